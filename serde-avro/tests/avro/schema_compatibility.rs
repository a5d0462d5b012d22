//! Whether a reader's schema reads a writer's data.

use schemawire_registry_core::model::CompatibilityPolicy;
use schemawire_registry_core::{Difference, ParsedSchema};
use schemawire_serde_avro::Schema;

use crate::support::{record, recorded};

fn differences(reader: &str, writer: &str) -> Vec<Difference> {
    let (reader, writer) = (Schema::parse_str(reader).unwrap(), Schema::parse_str(writer).unwrap());
    reader.differences(&writer, CompatibilityPolicy::Strict).unwrap()
}

fn places(differences: &[Difference]) -> Vec<(&str, &str)> {
    differences.iter().map(|difference| (difference.kind, difference.path.as_str())).collect()
}

#[test]
fn verdicts_match_those_of_confluents_registry() {
    for case in recorded("verdicts/avro.jsonl") {
        let (old, new) = (case["old"].as_str().unwrap(), case["new"].as_str().unwrap());
        assert_eq!(differences(new, old).is_empty(), case["backward"], "{case}");
        assert_eq!(differences(old, new).is_empty(), case["forward"], "{case}");
    }
}

#[test]
fn every_difference_has_a_kind_a_path_and_a_remedy() {
    let writer = record(
        "User",
        r#"{"name":"id","type":"long"},{"name":"key","type":{"type":"fixed","name":"Key","size":4}},
           {"name":"tier","type":{"type":"enum","name":"Tier","symbols":["A","B"]}},
           {"name":"note","type":["null","string"]}"#,
    );
    let reader = record(
        "Member",
        r#"{"name":"id","type":"int"},{"name":"key","type":{"type":"fixed","name":"Key","size":8}},
           {"name":"tier","type":{"type":"enum","name":"Tier","symbols":["A"]}},
           {"name":"note","type":["null","int"]},{"name":"email","type":"string"}"#,
    );
    let found = differences(&reader, &writer);
    let expected = [
        ("NAME_MISMATCH", "/name"),
        ("TYPE_MISMATCH", "/fields/0/type"),
        ("FIXED_SIZE_MISMATCH", "/fields/1/type/size"),
        ("MISSING_ENUM_SYMBOLS", "/fields/2/type/symbols"),
        ("MISSING_UNION_BRANCH", "/fields/3/type/1"),
        ("READER_FIELD_MISSING_DEFAULT_VALUE", "/fields/4"),
    ];
    assert_eq!(places(&found), expected);
    assert_eq!(found[5].remedy, "give `email` a default");
}

#[test]
fn a_name_inside_a_union_is_judged_by_its_definition() {
    let list = |extra: &str| record("Node", &format!(r#"{{"name":"next","type":["null","Node"]}}{extra}"#));
    assert_eq!(differences(&list(r#",{"name":"size","type":"int","default":0}"#), &list("")), []);
    let found = differences(&list(r#",{"name":"size","type":"int"}"#), &list(""));
    let expected = [("MISSING_UNION_BRANCH", "/fields/0/type/1"), ("READER_FIELD_MISSING_DEFAULT_VALUE", "/fields/1")];
    assert_eq!(places(&found), expected);
}

#[test]
fn a_verdict_does_not_rest_on_a_branch_that_failed() {
    let inner = record("w.Inner", r#"{"name":"back","type":{"type":"array","items":"x.R"}}"#);
    let writer = record("x.R", &format!(r#"{{"name":"inner","type":{inner}}}"#));
    let failing = record("x.R", &format!(r#"{{"name":"inner","type":{inner}}},{{"name":"new","type":"int"}}"#));
    let leaning = record("y.R", r#"{"name":"inner","type":"w.Inner"}"#);
    assert_ne!(differences(&format!("[{failing},{leaning}]"), &writer), []);
}

#[test]
fn wide_unions_and_shared_types_stay_within_the_limit_of_work() {
    let events: Vec<_> = (0..5_000).map(|n| record(&format!("E{n}"), "")).collect();
    let wide = format!("[{}]", events.join(","));
    assert_eq!(differences(&wide, &wide), []);

    let doubling = |leaf: &str| {
        (0..100).fold(record("T0", &format!(r#"{{"name":"v","type":"{leaf}"}}"#)), |inner, n| {
            record(&format!("T{}", n + 1), &format!(r#"{{"name":"a","type":{inner}}},{{"name":"b","type":"T{n}"}}"#))
        })
    };
    assert_eq!(differences(&doubling("int"), &doubling("long")).len(), 1);
}
