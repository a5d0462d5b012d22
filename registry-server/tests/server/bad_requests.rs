//! Bad input gets Confluent's code and a message naming the cause, and changes nothing.

use serde_json::{Value, json};

use crate::fixtures::{Server, referrer, user};

#[test]
fn each_fault_has_its_code_and_changes_nothing() {
    let server = Server::start();
    server.register("s", user(1));
    let before = server.records();
    let schema = json!({ "schema": user(2) });
    let deep = |open: &str, close: &str| format!("{}{}", open.repeat(100_000), close.repeat(100_000));
    for (method, path, body, code) in [
        ("GET", "/subjects/t/versions/1", Value::Null, 40401),
        ("GET", "/subjects/s/versions/2", Value::Null, 40402),
        ("GET", "/schemas/ids/2", Value::Null, 40403),
        ("GET", "/schemas/ids/-1/schema", Value::Null, 40403),
        ("GET", "/schemas/guids/nonsense", Value::Null, 40403),
        ("GET", "/schemas/ids/4294967297", Value::Null, 404),
        ("GET", "/subjects?limit=many", Value::Null, 404),
        ("GET", "/subjects?offset=-1", Value::Null, 400),
        ("GET", "/subjects//versions", Value::Null, 400),
        ("GET", "/subjects/%FF/versions", Value::Null, 400),
        ("GET", "/subjects/100%/versions", Value::Null, 400),
        ("GET", "/contexts/a:b/subjects", Value::Null, 400),
        ("PUT", "/config", json!({ "compatibility": "BACKWARDS" }), 42203),
        ("PUT", "/config", json!({ "normalize": "perhaps" }), 400),
        ("PUT", "/config", Value::Null, 422),
        ("PUT", "/config/t", json!({ "alias": "a\nb" }), 42208),
        ("PUT", "/config/__EMPTY", json!({}), 42208),
        ("PUT", "/mode/s", json!({ "mode": "FORWARD" }), 42204),
        ("POST", "/subjects/a%C2%85/versions", schema.clone(), 42208),
        ("POST", "/subjects/:.__GLOBAL:s/versions", schema.clone(), 42208),
        ("POST", "/subjects/:.::.::.eu:s/versions", schema.clone(), 42208),
        ("POST", "/subjects/s/versions", json!([user(2)]), 400),
        ("POST", "/subjects/s/versions", json!({ "schema": user(2), "schemaType": "avro" }), 42201),
        ("POST", "/subjects/s/versions", json!({ "schema": user(2), "version": -2 }), 42201),
        ("POST", "/subjects/s/versions", json!({ "schema": user(2), "id": 1u64 << 32 }), 400),
        ("POST", "/subjects/s/versions", json!({ "schema": user(2), "references": [{ "name": "x" }] }), 42201),
        ("POST", "/subjects/s/versions", json!(format!(r#"{{"id":{}}}"#, deep("[", "]"))), 400),
        ("POST", "/subjects/t/versions", json!({ "schema": deep("[", "]") }), 42201),
        ("POST", "/subjects/t/versions", json!({ "schemaType": "JSON", "schema": deep(r#"{"not":"#, "}") }), 42201),
        (
            "POST",
            "/subjects/t/versions",
            json!({ "schemaType": "PROTOBUF", "schema": deep("message M {", "}") }),
            42201,
        ),
        ("POST", "/subjects/t", referrer("Visit", "s", 9), 42201),
        ("POST", "/compatibility/subjects/t/versions/1", schema.clone(), 40402),
    ] {
        let answer = server.send(method, path, &body);
        assert_eq!(answer.body.as_object().unwrap().len(), 2, "{answer:?}");
        assert!(answer.refused(code).len() < 1_000);
    }
    assert_eq!(server.records(), before);
}

#[test]
fn an_invalid_schema_is_a_verdict_when_reasons_are_asked_for() {
    let server = Server::start();
    let path = "/compatibility/subjects/s/versions";
    server.post(path, json!({ "schema": "{" })).refused(42201);
    let verdict = server.post(&format!("{path}?verbose=true"), json!({ "schema": "{" })).ok();
    assert_eq!((&verdict["is_compatible"], verdict["messages"].as_array().unwrap().len()), (&json!(false), 1));
}

#[test]
fn a_chain_of_references_has_a_limit() {
    let server = Server::start();
    let link = |number: usize| {
        let below = number
            .checked_sub(1)
            .map(|below| json!({ "name": format!("s{below}"), "subject": format!("s{below}"), "version": 1 }));
        server.try_register(
            &format!("s{number}"),
            json!({ "schemaType": "JSON", "schema": "{}", "references": Vec::from_iter(below) }),
        )
    };
    let depth = schemawire_registry_core::MAX_REFERENCE_DEPTH;
    (0..=depth).for_each(|number| drop(link(number).ok()));
    assert!(link(depth + 1).refused(42201).contains("deep"));
}

#[test]
fn a_small_request_cannot_have_a_large_text_parsed_thousands_of_times() {
    let server = Server::start();
    let large = json!({ "description": "x".repeat(1 << 20) }).to_string();
    server.register("large", json!({ "schemaType": "JSON", "schema": large }));
    let reference = |number| json!({ "name": format!("r{number}"), "subject": "large", "version": 1 });
    let references: Vec<_> = (0..4_000).map(reference).collect();
    let answer = server.try_register("s", json!({ "schemaType": "JSON", "schema": "{}", "references": references }));
    assert!(answer.refused(42201).contains("16 MiB"));
}

#[test]
fn a_body_within_its_limit_cannot_grow_without_bound() {
    let server = Server::start();
    let dense = format!(r#"{{"type":"int","zeros":[{}0]}}"#, "0,".repeat(1_000_000));
    assert!(server.try_register("s", dense).refused(42201).contains("1000000 parts"));

    let option = format!("option (a) = {{b: [{}0]}};", "0,".repeat(150_000));
    let indented = format!("{}{option}{}", "message M {".repeat(60), "}".repeat(60));
    let answer = server.try_register("s", json!({ "schemaType": "PROTOBUF", "schema": indented }));
    assert!(answer.refused(42209).contains("16 MiB"));
}

#[test]
fn media_types_are_negotiated() {
    let server = Server::start();
    let answered_in = |accept| server.with_header("accept", accept).get("/subjects").headers["content-type"].clone();
    assert_eq!(answered_in("text/html, */*; q=.2"), "application/vnd.schemaregistry.v1+json");
    assert_eq!(answered_in("application/json, */*"), "application/json");
    assert_eq!(
        answered_in("application/json;q=0.5, application/vnd.schemaregistry+json"),
        "application/vnd.schemaregistry+json"
    );
    server.with_header("accept", "text/html").get("/subjects").refused(406);
    server.with_header("content-type", "text/plain").try_register("s", user(1)).refused(415);
    server.post("/subjects/s/versions", json!(format!("\u{feff}{}\r\n", json!({ "schema": user(1) })))).ok();
}

#[test]
fn the_openapi_document_defines_every_type_that_it_names() {
    let document = Server::start().get("/openapi.json").ok();
    let text = document.to_string();
    let references: Vec<_> = text.split(r##""$ref":"#"##).skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(references.contains(&"/components/schemas/Metadata"));
    for reference in references {
        assert!(document.pointer(reference).is_some(), "{reference} is not defined");
    }
}
