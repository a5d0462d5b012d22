//! Replays the answers recorded from Confluent's registry against a server.

use std::path::PathBuf;

use serde_json::{Map, Value, json};

use crate::http_client::{Answer, Http};

fn folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../tests/conformance")
}

/// The files of a folder, such as `rest/basics.jsonl`.
pub fn files(kind: &str) -> Vec<String> {
    let entries = std::fs::read_dir(folder().join(kind)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| format!("{kind}/{}", entry.unwrap().file_name().display())).collect();
    assert!(!names.is_empty());
    names.sort();
    names
}

pub fn cases(file: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(folder().join(file)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Runs a file of requests, verdicts or texts, and fails at the first answer that differs.
pub fn replay(http: &Http, file: &str) {
    for (case, line) in cases(file).iter().zip(1..) {
        let subject = format!("case-{line}");
        let observed = match (case.get("method"), case.get("old")) {
            (Some(_), _) => exchange(http, case),
            (None, Some(_)) => verdicts(http, case, &subject),
            (None, None) => texts(http, case, &subject),
        };
        for (field, value) in observed.as_object().unwrap() {
            assert_eq!(value, &case[field], "{file}:{line}: {field} of {} {}", case["method"], case["path"]);
        }
    }
}

fn exchange(http: &Http, case: &Value) -> Value {
    let headers = case["headers"].as_object().into_iter().flatten();
    let http = headers.fold(http.clone(), |http, (name, value)| http.with_header(name, value.as_str().unwrap()));
    let path = case["path"].as_str().unwrap();
    let answer = http.send(case["method"].as_str().unwrap(), path, &case["body"]);
    let status = answer.status;
    let mut reply = essentials(answer);

    let segments: Vec<_> = path.split('?').next().unwrap().split('/').collect();
    match (&segments[..], &mut reply) {
        // Any of the versions that hold the id may be named.
        ([.., "schemas", "ids" | "guids", _], Value::Object(fields)) => {
            fields.retain(|name, _| !["subject", "version", "deleted"].contains(&name.as_str()));
        }
        ([.., "schemas", "types"] | [.., "schemas", "ids", _, "subjects" | "versions"], Value::Array(items)) => {
            items.sort_by_key(|item| (item["subject"].to_string(), item.to_string()));
        }
        _ => {}
    }
    if let (true, Value::Object(fields)) = (case["partial"] == true, &mut reply) {
        fields.retain(|name, _| case["reply"].get(name).is_some());
    }
    json!({ "status": status, "reply": reply })
}

/// What clients rely on. The wording of messages and the readings of clocks are each server's own.
fn essentials(answer: Answer) -> Value {
    fn strip(value: Value) -> Value {
        match value {
            Value::Array(items) => items.into_iter().map(strip).collect(),
            Value::Object(fields) => {
                let kept = fields.into_iter().filter_map(|(name, value)| match (name.as_str(), &value) {
                    ("ts", _) | ("deleted", Value::Bool(false)) => None,
                    ("messages", Value::Array(messages)) => Some((name, json!(!messages.is_empty()))),
                    _ => Some((name, value)),
                });
                kept.collect::<Map<_, _>>().into()
            }
            other => other,
        }
    }
    if answer.status >= 400 { json!({ "error_code": answer.body["error_code"] }) } else { strip(answer.body) }
}

fn verdicts(http: &Http, case: &Value, subject: &str) -> Value {
    let body = |side: &str| json!({ "schemaType": case["schemaType"], "schema": case[side] });
    let accepts = |first, second| {
        let subject = format!("{subject}-{first}");
        let mut answer = http.try_register(&subject, body(first));
        if answer.status == 200 {
            answer = http.post(&format!("/compatibility/subjects/{subject}/versions/latest"), body(second));
        }
        if answer.status == 200 {
            answer.body["is_compatible"].take()
        } else {
            json!(format!("HTTP {}", answer.status))
        }
    };
    json!({ "backward": accepts("old", "new"), "forward": accepts("new", "old") })
}

fn texts(http: &Http, case: &Value, subject: &str) -> Value {
    let stored = |normalize: bool| {
        let path = format!("/subjects/{subject}-{normalize}/versions");
        let body = json!({ "schemaType": case["schemaType"], "schema": case["schema"] });
        match http.post(&format!("{path}?normalize={normalize}"), body) {
            Answer { status: 200, .. } => http.get(&format!("{path}/1")).ok()["schema"].take(),
            refusal => essentials(refusal),
        }
    };
    json!({ "stored": stored(false), "normalized": stored(true) })
}
