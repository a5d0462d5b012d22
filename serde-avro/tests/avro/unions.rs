//! Options and enums against unions and Avro enums.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use schemawire_serde_avro::{AvroSchema, Decoder};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::codec_support::*;
use crate::support::record;

const SUIT: &str = r#"{"type":"enum","name":"Suit","symbols":["Spades","Clubs","Hearts"]}"#;

#[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
enum Suit {
    Hearts,
    Spades,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
struct Paid {
    id: i32,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
struct Refunded {
    id: i32,
}

fn event(name: &str) -> String {
    record(name, r#"{"name":"id","type":"int"}"#)
}

fn events(names: &[&str]) -> String {
    format!("[{}]", names.iter().map(|name| event(name)).collect::<Vec<_>>().join(","))
}

#[test]
fn a_variant_picks_its_branch_by_name() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Inline {
        Paid { id: i32 },
        Refunded { id: i32 },
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Wrapped {
        In(Paid),
        Out(Refunded),
    }
    let union = events(&["shop.Refunded", "shop.Paid"]);
    assert_wire(&union, Inline::Paid { id: 1 }, "02 02");
    assert_wire(&union, Inline::Refunded { id: 1 }, "00 02");
    assert_wire(&union, Wrapped::In(Paid { id: 1 }), "02 02");
    assert_wire(&union, Wrapped::Out(Refunded { id: 1 }), "00 02");
    assert_eq!(encode(&union, &Paid { id: 1 }).unwrap(), hex("02 02"));

    assert_wire(&event("Refunded"), Wrapped::Out(Refunded { id: 1 }), "02");
    for only_paid in [event("Paid"), events(&["Paid"]), format!(r#"["null",{}]"#, event("Paid"))] {
        assert_refused(encode(&only_paid, &Inline::Refunded { id: 1 }), "found Inline::Refunded");
        assert_refused(encode(&only_paid, &Wrapped::Out(Refunded { id: 1 })), "found struct Refunded");
    }
    assert_mismatch(
        decode::<Wrapped>(&event("Voided"), &[2]),
        r#"none of the variants ["In", "Out"] holds record Voided"#,
    );
}

#[test]
fn an_ambiguous_branch_is_an_error() {
    #[derive(Debug, Serialize, Deserialize)]
    enum Words {
        First(String),
        Second(String),
    }
    let union = events(&["Paid", "Refunded"]);
    assert_refused(encode(&union, &json!({"id": 1})), "the value fits both record Paid and record Refunded");
    assert_refused(encode(&events(&["a.Paid", "b.Paid"]), &Paid { id: 1 }), "found struct Paid");
    assert_mismatch(decode::<Words>(r#"["string","int"]"#, &hex("00 00")), "several of the variants");
}

#[test]
fn an_option_takes_its_indexes_from_the_schema() {
    for (union, some, none) in [
        (format!(r#"["null",{SUIT}]"#), "02 04", "00"),
        (format!(r#"[{SUIT},"null"]"#), "00 04", "02"),
        (format!(r#"["null","string",{SUIT}]"#), "04 04", "00"),
    ] {
        assert_wire(&union, Some(Suit::Hearts), some);
        assert_wire(&union, None::<Suit>, none);
    }
    assert_wire(SUIT, Some(Suit::Spades), "00");
    assert_wire(r#"["null","string"]"#, Some(Suit::Hearts), "02 0C486561727473");
    assert_wire(r#"["null","long"]"#, 1_i32, "02 02");
    assert_refused(encode(SUIT, &None::<Suit>), "expected enum Suit, found null");
    assert_refused(decode::<Suit>(SUIT, &[2]), "unknown variant `Clubs`");
}

#[test]
fn variants_are_matched_with_branches_by_what_they_hold() {
    #[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
    enum Cell {
        #[serde(alias = "Label")]
        Text(String),
        Float(f64),
        Count(i64),
        Small(i32),
        Price(#[avro(precision = 9, scale = 2, fixed = 4)] Decimal),
        Blob(Vec<u8>),
        List(Vec<Cell2>),
        Table(BTreeMap<String, bool>),
        Card(Suit),
        Hash([u8; 2]),
        Pair(i32, i32),
        Empty,
        Null,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
    enum Cell2 {
        Text(String),
        At(chrono::DateTime<chrono::Utc>),
    }
    let cells = || {
        vec![
            Cell::Text("1.5".into()),
            Cell::Float(0.1),
            Cell::Count(1),
            Cell::Small(1),
            Cell::Price(Decimal::new(150, 2)),
            Cell::Blob(vec![1]),
            Cell::List(vec![Cell2::At(chrono::DateTime::UNIX_EPOCH), Cell2::Text("1970-01-01T00:00:00Z".into())]),
            Cell::Table([("a".into(), true)].into()),
            Cell::Card(Suit::Spades),
            Cell::Hash([1, 2]),
            Cell::Pair(1, 2),
            Cell::Empty,
            Cell::Null,
        ]
    };
    cells().into_iter().for_each(assert_round_trip);
    assert_round_trip(cells());
}

#[test]
fn enums_with_the_same_names_share_a_plan_without_mixing() {
    #[derive(Debug, PartialEq, Deserialize)]
    enum Either<A, B> {
        Left(A),
        Right(B),
    }
    let decoder = Decoder::new(&schema(&events(&["Paid", "Refunded"]))).unwrap();
    for _ in 0..2 {
        assert_eq!(decoder.decode(&[0, 2]).ok(), Some(Either::<Paid, Refunded>::Left(Paid { id: 1 })));
        assert_eq!(decoder.decode(&[0, 2]).ok(), Some(Either::<Refunded, Paid>::Right(Paid { id: 1 })));
    }
}

#[test]
fn several_event_types_are_read_into_one_enum() {
    #[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
    enum Event {
        Paid(Paid),
        Back(Refunded),
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
    enum Tolerant {
        Paid(Paid),
        #[serde(other)]
        Unknown,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
    enum OnlyPaid {
        Paid(Paid),
    }
    assert_eq!(evolve(&Refunded { id: 1 }).ok(), Some(Event::Back(Refunded { id: 1 })));
    let both = vec![Event::Back(Refunded { id: 1 }), Event::Paid(Paid { id: 2 })];
    assert_eq!(evolve(&both).ok(), Some(vec![Tolerant::Unknown, Tolerant::Paid(Paid { id: 2 })]));
    assert_mismatch(evolve::<_, OnlyPaid>(&Refunded { id: 1 }), "no branch for the writer's record Refunded");
    assert_refused(
        evolve::<_, Vec<Paid>>(&both),
        "[0]: expected record Paid, but the writer's schema has record Refunded",
    );
    assert_refused(evolve::<_, Vec<Option<Paid>>>(&both), "no branch for the writer's record Refunded");
}

#[test]
fn an_untagged_enum_is_written_by_its_content() {
    #[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
    #[serde(untagged)]
    enum Id {
        Number(i64),
        Text(String),
        Event(Paid),
    }
    assert_round_trip(vec![Id::Number(1), Id::Text("a".into()), Id::Event(Paid { id: 1 })]);
}

#[test]
fn a_map_takes_the_record_that_it_fits_best() {
    let longer = record("Longer", r#"{"name":"id","type":"int"},{"name":"note","type":"string","default":""}"#);
    let union = format!(r#"[{{"type":"map","values":"int"}},{longer},{}]"#, event("Paid"));
    assert_eq!(encode(&union, &json!({"id": 1})).unwrap(), hex("04 02"));
    assert_eq!(encode(&union, &json!({"id": 1, "note": "A"})).unwrap(), hex("02 02 0241"));
    assert_eq!(encode(&union, &json!({"A": 1})).unwrap(), hex("00 02 0241 02 00"));
}
