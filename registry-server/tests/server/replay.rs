//! The state is a function of the log that compaction does not change, whoever wrote the log.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use schemawire_registry_server::Record;
use serde_json::{Value, json};

use crate::fixtures::{Server, compact, record, referrer, schema_key, schema_record, schema_value, user};

const SUBJECTS: &[&str] = &["a", "b", "c", ":.eu:a"];
/// The order of fields in which Karapace and old releases of Confluent write keys.
const OLD_KEY: &str = r#"{"subject":"s","version":1,"magic":0,"keytype":"SCHEMA"}"#;

/// Everything that clients can learn, and the ids that come next.
fn everything(server: &Server) -> Vec<Value> {
    let paths = [
        "/schemas?subjectPrefix=:*:&deleted=true&registeredAt=true",
        "/v1/scopes",
        "/contexts",
        "/v1/highest-ids",
        "/v1/usage",
    ];
    let mut answers: Vec<_> = paths.iter().map(|path| server.get(path).ok()).collect();
    for version in answers[0].as_array().unwrap().clone() {
        let (subject, guid) = (version["subject"].as_str().unwrap(), version["guid"].as_str().unwrap());
        let referrers = format!("/subjects/{subject}/versions/{}/referencedby?deleted=true", version["version"]);
        answers.extend([server.get(&referrers).ok(), server.get(&format!("/schemas/guids/{guid}/ids")).ok()]);
    }
    answers
}

#[track_caller]
fn assert_compaction_changes_nothing(server: &Server) {
    assert_eq!(everything(&server.after_compaction()), everything(server));
}

fn request() -> impl Strategy<Value = (&'static str, String, Value)> {
    (0..20, prop::sample::select(SUBJECTS), 1..5u32, 1..8u32, any::<bool>()).prop_map(
        |(kind, subject, version, number, flag)| {
            let versions = format!("/subjects/{subject}/versions");
            match kind {
                0..=4 => ("POST", versions, json!({ "schema": user(number) })),
                5 => {
                    ("POST", versions, json!({ "schema": user(number), "metadata": { "properties": { "odd": flag } } }))
                }
                6 => ("POST", format!("/subjects/{subject}-referrer/versions"), referrer("Visit", subject, -1)),
                7 | 8 => ("POST", versions, json!({ "schema": user(number), "id": number * 3, "version": version })),
                9..=11 => ("DELETE", format!("{versions}/{version}?permanent={flag}"), Value::Null),
                12 | 13 => ("DELETE", format!("/subjects/{subject}?permanent={flag}"), Value::Null),
                14 => ("DELETE", format!("/subjects/{subject}-referrer?permanent={flag}"), Value::Null),
                15 => ("PUT", format!("/config/{subject}"), json!({ "compatibility": "FULL", "normalize": flag })),
                16 => ("PUT", format!("/mode/{subject}?force=true"), json!({ "mode": flag.then_some("IMPORT") })),
                17 => ("DELETE", format!("/{}/{subject}", if flag { "config" } else { "mode" }), Value::Null),
                18 => ("DELETE", "/contexts/eu".to_owned(), Value::Null),
                _ => ("DELETE", format!("/cleanup/by/latest/version?subjectPrefix={subject}"), Value::Null),
            }
        },
    )
}

/// What Confluent and Karapace may write, races and differently spelt keys included.
fn foreign_record() -> impl Strategy<Value = Record> {
    (0..10, prop::sample::select(SUBJECTS), 1..4u32, 1..6u32, any::<bool>()).prop_map(
        |(kind, subject, version, id, flag)| {
            let old_key = format!(r#"{{"subject":"{subject}","version":{version},"magic":1,"keytype":"SCHEMA"}}"#);
            let key = if flag { schema_key(subject, version) } else { old_key };
            let scoped = |keytype| format!(r#"{{"keytype":"{keytype}","subject":"{subject}","magic":0}}"#);
            match kind {
                0..=3 => record(&key, Some(&schema_value(subject, version, id, &user(id)))),
                4 => record(&key, Some(&schema_value(subject, version, id, &user(id + 100)))),
                5 => record(&key, None),
                6 => record(&key, Some("")),
                7 | 8 => record(
                    &scoped("DELETE_SUBJECT"),
                    Some(&json!({ "subject": subject, "version": version }).to_string()),
                ),
                _ => record(&scoped("CLEAR_SUBJECT"), Some(&json!({ "subject": subject }).to_string())),
            }
        },
    )
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn random_operations_replay_to_the_same_state_with_and_without_compaction(
        requests in prop::collection::vec(request(), 20..120),
        share in 0.0..1.0,
    ) {
        let server = Server::start();
        for (method, path, body) in &requests {
            prop_assert!(server.send(method, path, body).status < 500);
        }
        let (log, expected) = (server.records(), everything(&server));
        for cleaned in [0, (share * log.len() as f64) as usize, log.len()] {
            prop_assert_eq!(&everything(&Server::on_log(compact(&log, cleaned))), &expected);
        }
    }

    #[test]
    fn once_we_have_led_a_foreign_log_compaction_cannot_change_it(
        log in prop::collection::vec(foreign_record(), 1..40),
        requests in prop::collection::vec(request(), 0..15),
    ) {
        let server = Server::on_log(log);
        requests.iter().for_each(|(method, path, body)| drop(server.send(method, path, body)));
        prop_assert_eq!(everything(&server.after_compaction()), everything(&server));
    }
}

#[test]
fn records_are_spelt_as_confluent_spells_them() {
    let server = Server::start();
    server.register(":.eu:a%2F%22%C3%A9%F0%9F%98%80", r#""int""#);
    server.register("s", r#""int""#);
    server.put("/config", json!({ "compatibility": "full" })).ok();
    server.put("/mode/:.eu:", json!({ "mode": "readonly" })).ok();
    server.delete("/subjects/s").ok();

    let records: Vec<_> =
        server.records().into_iter().filter(|record| !record.key.starts_with(br#"{"keytype":"NOOP""#)).collect();
    let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
    let keys: Vec<_> = records.iter().map(|record| text(&record.key)).collect();
    let values: Vec<_> = records.iter().map(|record| text(record.value.as_ref().unwrap())).collect();
    assert_eq!(
        keys,
        [
            r#"{"keytype":"CONTEXT","tenant":"default","context":".eu","magic":0}"#,
            r#"{"keytype":"SCHEMA","subject":":.eu:a/\"é\uD83D\uDE00","version":1,"magic":1}"#,
            r#"{"keytype":"SCHEMA","subject":"s","version":1,"magic":1}"#,
            r#"{"keytype":"CONFIG","magic":0}"#,
            r#"{"keytype":"MODE","subject":":.eu:","magic":0}"#,
            r#"{"keytype":"DELETE_SUBJECT","subject":"s","magic":0}"#,
        ]
    );
    assert_eq!(
        values[2..],
        [
            r#"{"subject":"s","version":1,"id":1,"schemaType":"AVRO","schema":"\"int\"","deleted":false}"#,
            r#"{"compatibilityLevel":"FULL"}"#,
            r#"{"subject":":.eu:","mode":"READONLY"}"#,
            r#"{"subject":"s","version":1}"#,
        ]
    );
}

#[test]
fn the_highest_id_outlives_its_schema_and_compaction() {
    let server = Server::start();
    for subject in ["s", ":.eu:s"] {
        server.register(subject, user(1));
        server.register(subject, user(2));
        server.purge(&format!("/subjects/{subject}"));
    }
    server.delete("/contexts/eu").ok();
    let restarted = server.after_compaction();
    assert!(restarted.records().iter().all(|record| record.key.starts_with(br#"{"keytype":"NOOP""#)));
    assert_eq!([restarted.register("s", user(3)), restarted.register(":.eu:s", user(3))], [3, 3]);
}

#[test]
fn ids_that_confluent_deleted_are_not_issued_again() {
    let server = Server::on_log(vec![schema_record("s", 1, 9, &user(1)), record(&schema_key("s", 1), None)]);
    assert_eq!(server.after_compaction().register("s", user(2)), 10);
}

#[test]
fn a_tombstone_repeats_each_spelling_of_its_key() {
    let config_key = r#"{"keytype":"CONFIG","subject":null,"magic":0}"#;
    let server = Server::on_log(vec![
        record(OLD_KEY, Some(&schema_value("s", 1, 1, &user(1)))),
        record(config_key, Some(r#"{"compatibilityLevel":"NONE"}"#)),
    ]);
    server.purge("/subjects/s/versions/1");
    assert_eq!(server.delete("/config").ok(), json!({ "compatibilityLevel": "NONE" }));
    let restarted = server.after_compaction();
    assert_eq!(restarted.get("/subjects?deleted=true").ok(), json!([]));
    assert_eq!(restarted.get("/config").ok(), json!({ "compatibilityLevel": "BACKWARD" }));
}

#[test]
fn what_others_deleted_under_another_spelling_or_with_an_empty_value_stays_deleted() {
    for deletion in
        [record(&schema_key("s", 1), None), record(&schema_key("s", 1), Some("")), record(OLD_KEY, Some(""))]
    {
        let server = Server::on_log(vec![record(OLD_KEY, Some(&schema_value("s", 1, 1, &user(1)))), deletion]);
        server.get("/schemas/ids/1").refused(40403);
        assert_compaction_changes_nothing(&server);
    }
}

#[test]
fn a_deletion_whose_creation_was_compacted_away_changes_nothing() {
    let server = Server::on_log(vec![
        record(&schema_key("s", 1), None),
        record(r#"{"keytype":"DELETE_SUBJECT","subject":"s","magic":0}"#, Some(r#"{"subject":"s","version":3}"#)),
        schema_record("s", 2, 5, &user(1)),
    ]);
    assert_eq!(server.get("/subjects/s/versions").ok(), json!([2]));
}

#[test]
fn deleting_a_subject_again_below_its_highest_version_revives_nothing() {
    let server = Server::start();
    server.put("/mode", json!({ "mode": "IMPORT" })).ok();
    for version in [5, 1] {
        server.register("s", json!({ "schema": user(version), "id": version, "version": version }));
        assert_eq!(server.delete("/subjects/s").ok(), json!([version]));
    }
    assert_eq!(server.after_compaction().get("/subjects/s/versions?deletedOnly=true").ok(), json!([1, 5]));
}

#[test]
fn an_id_that_two_leaders_gave_out_keeps_its_first_meaning() {
    let server = Server::on_log(vec![schema_record("first", 1, 1, &user(1)), schema_record("second", 1, 1, &user(2))]);
    // This moves the first record behind the second, were that still in the log.
    server.delete("/subjects/first/versions/1").ok();
    assert_eq!(server.after_compaction().get("/schemas/ids/1").ok()["schema"], user(1));
}

#[test]
fn a_refused_claim_is_erased_even_if_its_key_is_then_written_in_another_spelling() {
    for later in ["{", &schema_value("s", 1, 2, &user(3))] {
        let server = Server::on_log(vec![
            schema_record("first", 1, 1, &user(1)),
            record(OLD_KEY, Some(&schema_value("s", 1, 1, &user(2)))),
            record(&schema_key("s", 1), Some(later)),
        ]);
        server.delete("/subjects/first/versions/1").ok();
        assert_eq!(server.after_compaction().get("/schemas/ids/1").ok()["schema"], user(1));
        assert_compaction_changes_nothing(&server);
    }
}

#[test]
fn an_unreadable_record_costs_no_other_and_its_id_is_never_issued() {
    let key = schema_key("broken", 1);
    let cases = [
        (record(&key, Some(r#"{"subject":"broken","version":1,"id":40,"schema":"cut sh"#)), 41),
        (record(&key, Some(r#"{"id": 40, "schemaType": "THRIFT", "schema": "struct {}"}"#)), 41),
        (record("not a key", Some(&schema_value("broken", 1, 40, &user(9)))), 41),
        (record(&key.replace(r#""magic":1"#, r#""magic":7"#), Some(&schema_value("broken", 1, 40, &user(9)))), 41),
        (record(&key, Some("\0\0\0")), 3),
        (record(r#"{"keytype":"FUTURE","magic":0}"#, Some("{}")), 2),
        (record("", None), 2),
    ];
    for (unreadable, next_id) in cases {
        let config = record(r#"{"keytype":"CONFIG","magic":0}"#, Some(r#"{"compatibilityLevel":"FULL"}"#));
        let server = Server::on_log(vec![schema_record("s", 1, 1, &user(1)), unreadable, config]);
        assert_eq!(server.get("/subjects").ok(), json!(["s"]));
        assert_eq!(server.get("/config").ok()["compatibilityLevel"], "FULL");
        assert_eq!(server.register("s", user(2)), next_id);
    }
}

#[test]
fn ids_and_versions_end_instead_of_wrapping() {
    let last = i32::MAX.unsigned_abs();
    let server = Server::on_log(vec![schema_record("s", last, last, &user(1))]);
    assert!(server.try_register("t", user(2)).refused(42205).contains("id 2147483647"));
    assert!(server.try_register("s", user(2)).refused(42205).contains("version 2147483647"));
    assert_eq!(server.register("t", user(1)), u64::from(last));
}

#[test]
fn a_text_that_does_not_parse_is_served_and_can_be_replaced() {
    let server = Server::on_log(vec![schema_record("s", 1, 1, "no schema\t\u{1}")]);
    assert_eq!(server.get("/schemas/ids/1").ok()["schema"], "no schema\t\u{1}");
    assert!(server.try_register("s", user(1)).refused(42201).contains("version 1 of subject 's'"));
    server.put("/config/s", json!({ "compatibility": "NONE" })).ok();
    assert_eq!(server.register("s", user(1)), 2);
}

#[test]
fn a_text_as_karapace_stores_it_is_found_again() {
    let sorted = r#"{"fields":[{"default":0,"name":"field1","type":"int"}],"name":"User","type":"record"}"#;
    let server = Server::on_log(vec![record(OLD_KEY, Some(&schema_value("s", 1, 7, sorted)))]);
    assert_eq!([server.register("s", user(1)), server.register("s", sorted)], [7, 7]);
    assert_eq!(server.get("/subjects/s/versions").ok(), json!([1]));
}

#[test]
fn a_guid_over_encrypted_metadata_survives_a_soft_delete() {
    let value = json!({ "id": 1, "md5": "AAECAwQFBgcICQoLDA0ODw==", "schema": "\"int\"", "metadata": { "properties": { "__enc__": "true" } } });
    let server = Server::on_log(vec![record(&schema_key("s", 1), Some(&value.to_string()))]);
    server.delete("/subjects/s/versions/1").ok();
    assert_eq!(server.after_compaction().get("/schemas/ids/1").ok()["guid"], "00010203-0405-0607-0809-0a0b0c0d0e0f");
}

#[test]
fn thousands_of_subjects_can_share_one_schema_and_are_paged() {
    let server =
        Server::on_log((0..5_000).map(|number| schema_record(&format!("s{number:04}"), 1, 1, &user(1))).collect());
    assert_eq!(server.get("/schemas").ok().as_array().unwrap().len(), 1000);
    assert_eq!(server.get("/schemas/ids/1/subjects?offset=4998&limit=5").ok(), json!(["s4998", "s4999"]));
    server.purge("/subjects/s0000");
    assert_eq!(server.get("/schemas/ids/1").ok()["subject"], "s0001");
}

#[test]
fn a_page_too_long_to_buffer_arrives_whole() {
    let text = json!({ "type": "string", "doc": "x".repeat(1 << 20) }).to_string();
    let server = Server::on_log((0..9).map(|number| schema_record(&format!("s{number}"), 1, 1, &text)).collect());
    let page = server.get("/schemas");
    assert_eq!(page.headers["transfer-encoding"], "chunked");
    let items = page.ok();
    assert_eq!(items.as_array().unwrap().iter().filter(|item| item["schema"] == text).count(), 9);
}
