//! What is particular to JSON Schema and Protobuf, as the API shows it.

use std::io::ErrorKind;
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::fixtures::Server;
use crate::permissions::Files;

fn json_schema(schema: Value) -> Value {
    json!({ "schemaType": "JSON", "schema": schema.to_string() })
}

fn proto3(declarations: &str) -> Value {
    json!({ "schemaType": "PROTOBUF", "schema": format!("syntax = 'proto3'; {declarations}") })
}

#[test]
fn common_protobuf_imports_need_no_reference() {
    let imports = "import 'google/protobuf/duration.proto'; import 'google/type/money.proto';";
    let message = "message Rent { google.protobuf.Duration term = 1; google.type.Money price = 2; }";
    assert_eq!(Server::start().register("s", proto3(&format!("{imports} {message}"))), 1);
}

#[test]
fn a_protobuf_text_and_its_descriptor_find_each_other_when_normalized() {
    let server = Server::start();
    let text = proto3("message M { map<string, int32> counts = 1; optional string note = 2; }");
    let id = server.post("/subjects/text/versions?normalize=true", text.clone()).ok()["id"].take();
    let serialized = server.get("/schemas/ids/1?format=serialized").ok()["schema"].take();
    let descriptor = json!({ "schemaType": "PROTOBUF", "schema": serialized });

    assert_eq!(server.post("/subjects/text?normalize=true", descriptor.clone()).ok()["id"], id);
    let stored = server.post("/subjects/descriptor/versions?normalize=true", descriptor).ok()["schema"].take();
    assert!(["map<string, int32>", "optional string"].iter().all(|kept| stored.as_str().unwrap().contains(kept)));
    assert_eq!(server.post("/subjects/descriptor?normalize=true", text).ok()["id"], id);
}

#[test]
fn protobuf_changes_are_judged_by_number_and_wire_type() {
    let server = Server::start();
    server.register("s", proto3("message M { int32 a = 1; string b = 2; oneof o { bool c = 3; bool d = 4; } }"));
    for (fields, passes) in [
        ("int32 renamed = 1; string b = 2; oneof o { bool c = 3; bool d = 4; }", true),
        ("int64 a = 1; string b = 2; oneof o { bool c = 3; bool d = 4; }", true),
        ("int32 a = 1; string b = 2; oneof o { bool c = 3; }", false),
        ("oneof p { int32 a = 1; string b = 2; } oneof o { bool c = 3; bool d = 4; }", false),
    ] {
        let verdict = server.post("/compatibility/subjects/s/versions", proto3(&format!("message M {{ {fields} }}")));
        assert_eq!(verdict.ok()["is_compatible"], passes, "{fields}");
    }
}

#[test]
fn a_ref_that_is_not_a_declared_reference_is_never_fetched() {
    let server = Server::start();
    server.put("/mode/imported", json!({ "mode": "IMPORT" })).ok();
    let remote = TcpListener::bind("127.0.0.1:0").unwrap();
    let files = Files::new();
    let urls = [
        format!("http://{}/s.json", remote.local_addr().unwrap()),
        format!("file://{}", files.write("s.json", json!({ "type": "string" }))),
    ];
    for url in urls {
        let mut body = json_schema(json!({ "properties": { "a": { "$ref": url } } }));
        for path in ["/subjects/s/versions", "/subjects/s", "/compatibility/subjects/s/versions"] {
            assert!(server.post(path, body.clone()).refused(42201).contains(&url));
        }
        body["id"] = json!(7);
        assert!(server.try_register("imported", body).refused(42201).contains(&url));
    }
    remote.set_nonblocking(true).unwrap();
    assert_eq!(remote.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_property_added_to_an_open_object_is_refused_with_the_place_and_the_remedy() {
    let server = Server::start();
    server.register("s", json_schema(json!({ "type": "object" })));
    let added = json_schema(json!({ "type": "object", "properties": { "note": { "type": "string" } } }));
    let message = server.try_register("s", added).refused(40901);
    for part in ["OPTIONAL_PROPERTY_ADDED_TO_OPEN_CONTENT_MODEL", "#/properties/note", "additionalProperties"] {
        assert!(message.contains(part), "{part} is not in {message}");
    }
}

#[test]
fn a_recursive_json_schema_is_normalized_and_compatible_with_itself() {
    let server = Server::with([("schema.compatibility.level", "full")]);
    let list = |title| json_schema(json!({ "title": title, "properties": { "next": { "$ref": "#" } } }));
    let register = |title| server.post("/subjects/s/versions?normalize=true", list(title)).ok()["version"].take();
    assert_eq!(["a", "b", "a"].map(register), [1, 2, 1]);
}
