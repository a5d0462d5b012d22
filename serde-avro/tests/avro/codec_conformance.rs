//! The values that Apache Avro for Java wrote and read.

use schemawire_serde_avro::schema::Kind;
use schemawire_serde_avro::{AvroJson, Decoder, Encoder, Generic, PlainJson};
use serde_json::Value;

use crate::codec_support::{hex, schema};
use crate::support::recorded;

/// Java prints a `float` with its own digits, so two numbers are the same if they are as an `f32` or an `f64`.
/// Writing the recorded JSON back to the recorded bytes checks each `double` exactly.
fn is_same(ours: &Value, java: &Value) -> bool {
    match (ours, java) {
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| is_same(a, b)))
        }
        (Value::Number(a), Value::Number(b)) if a.is_f64() && b.is_f64() => {
            a.as_f64().map(|a| a as f32) == b.as_f64().map(|b| b as f32)
        }
        _ => ours == java,
    }
}

/// The `json` member of each case as written, with its map entries in order.
fn json_texts(file: &str) -> Vec<Option<String>> {
    #[derive(serde::Deserialize)]
    struct Case {
        #[serde(default, deserialize_with = "present")]
        json: Option<String>,
    }
    fn present<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
        <&serde_json::value::RawValue as serde::Deserialize>::deserialize(from).map(|raw| Some(raw.get().to_owned()))
    }
    let lines = std::fs::read_to_string(format!("{}/../tests/conformance/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    lines.lines().map(|line| serde_json::from_str::<Case>(line).unwrap().json).collect()
}

#[test]
fn recorded_values_decode_and_encode() {
    for (case, json) in recorded("avro/values.jsonl").iter().zip(json_texts("avro/values.jsonl")) {
        let (schema, bytes) = (schema(case["schema"].as_str().unwrap()), hex(case["hex"].as_str().unwrap()));
        let (encoder, decoder) = (Encoder::new(&schema), Decoder::new(&schema).unwrap());
        let AvroJson(value) = decoder.decode::<AvroJson<Value>>(&bytes).unwrap();
        assert!(is_same(&value, &case["json"]), "{value} in {case}");
        assert_eq!(encoder.encode(&AvroJson(json.unwrap())).unwrap(), bytes, "{case}");
        assert_eq!(encoder.encode(&decoder.decode::<AvroJson>(&bytes).unwrap()).unwrap(), bytes, "{case}");
    }
}

#[test]
fn recorded_values_survive_each_dynamic_form() {
    for case in recorded("avro/values.jsonl") {
        let (schema, bytes) = (schema(case["schema"].as_str().unwrap()), hex(case["hex"].as_str().unwrap()));
        let (encoder, decoder) = (Encoder::new(&schema), Decoder::new(&schema).unwrap());
        let generic: Generic = decoder.decode(&bytes).unwrap();
        assert_eq!(decoder.decode::<Generic>(&encoder.encode(&generic).unwrap()).unwrap(), generic, "{case}");

        // Plain JSON may come back in another branch of a union, but as the same JSON.
        let (text, value): (PlainJson, Value) = (decoder.decode(&bytes).unwrap(), decoder.decode(&bytes).unwrap());
        assert!(is_same(&serde_json::from_str(&text.0).unwrap(), &value), "{text:?} is not {value}");
        for again in [encoder.encode(&text), encoder.encode(&value)] {
            let again: Value = decoder.decode(&again.unwrap_or_else(|error| panic!("{error}: {case}"))).unwrap();
            assert!(is_same(&again, &value), "{again} is not {value} in {case}");
        }
    }
}

#[test]
fn recorded_resolutions_give_the_same_value_or_an_error() {
    let mut failures = Vec::new();
    for (case, json) in recorded("avro/resolution.jsonl").iter().zip(json_texts("avro/resolution.jsonl")) {
        let [writer, reader] = ["writer", "reader"].map(|side| schema(case[side].as_str().unwrap()));
        let (decoder, bytes) = (Decoder::resolving(&writer, &reader).unwrap(), hex(case["hex"].as_str().unwrap()));
        let encoder = Encoder::new(&reader);
        // The bytes under the reader's schema compare every number exactly.
        let ours = decoder.decode::<AvroJson>(&bytes).and_then(|json| encoder.encode(&json));
        let as_value = |bytes: &[u8]| Decoder::new(&reader).unwrap().decode::<AvroJson<Value>>(bytes).unwrap();
        // Java's JSON encoder prints nothing for a record without fields, and the recording has null for that.
        let is_empty = matches!(&reader[reader.root()].kind, Kind::Record(record) if record.fields.is_empty());
        let json = json.map(|json| if is_empty && json == "null" { "{}".to_owned() } else { json });
        let java = json.map(|json| as_value(&encoder.encode(&AvroJson(json)).unwrap()));
        if ours.as_deref().ok().map(as_value) != java {
            failures.push(format!("{:?} in {case}", decoder.decode::<AvroJson>(&bytes)));
        }
        assert_eq!(decoder.decode::<Value>(&bytes).is_ok(), ours.is_ok(), "{case}");
        assert!(decoder.decode::<serde::de::IgnoredAny>(&bytes).is_ok() || ours.is_err(), "{case}");
    }
    assert!(failures.is_empty(), "{} cases differ:\n{}", failures.len(), failures.join("\n"));
}
