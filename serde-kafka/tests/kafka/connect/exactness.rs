//! Values that a converter must refuse or keep, and never write as something else.

use schemawire_registry_core::model::SchemaType;
use schemawire_serde_kafka::connect::{Data, Field, Schema, TimeUnit, Type, Value};

use super::{AVRO, Bench, JSON, PROTOBUF, assert_bad, branch, decimal, read, write};

const LATEST: [(&str, &str); 2] = [("use.latest.version", "true"), ("latest.compatibility.strict", "false")];

fn row(field: Field, value: impl Into<Value>) -> Data {
    let value = Value::structure([(&*field.name, value.into())]);
    Data::new(Schema::named("Row", Type::Struct(vec![field])), value)
}

fn event(name: &str) -> Field {
    Field::new(name, Schema::named(name, Type::Struct(vec![Field::new("id", Type::Int64)])))
}

fn id() -> Value {
    Value::structure([("id", Value::from(1))])
}

#[test]
fn a_branch_is_never_written_as_another_of_the_same_shape() {
    let bench = Bench::start();
    let union = || Field::new("event", Type::Union(vec![event("shop.Paid"), Field::new("note", Type::String)]));
    for class in [AVRO, JSON, PROTOBUF] {
        for stranger in [branch("Refunded", id()), branch("reason", "late")] {
            assert_bad(bench.round_trip(class, &[], &row(union(), stranger)), "the schema has no branch");
        }
        for (given, expected) in [
            (branch("paid", id()), branch("shop.Paid", id())),
            (id(), branch("shop.Paid", id())),
            (branch("string", "late"), branch("note", "late")),
        ] {
            let read = bench.round_trip(class, &[], &row(union(), given)).unwrap();
            assert_eq!(read.value.get("event"), Some(&expected), "{class}");
        }
        let alone = Schema::new(Type::Union(vec![Field::new("only", event("Paid").schema)])).optional();
        let data = row(Field::new("event", alone), branch("only", id()));
        assert_eq!(bench.round_trip(class, &[], &data).unwrap().value, data.value, "{class}");
    }
}

#[test]
fn a_branch_that_the_latest_version_lacks_is_refused() {
    let bench = Bench::start();
    let converter = bench.converter(AVRO, &LATEST);
    let paid = r#"{"type":"record","name":"Paid","fields":[{"name":"id","type":"long"}]}"#;
    for other in ["null", "string"] {
        let text =
            format!(r#"{{"type":"record","name":"Row","fields":[{{"name":"event","type":["{other}",{paid}]}}]}}"#);
        bench.register(other, SchemaType::Avro, &text, &[]);
        let data =
            |name| row(Field::new("event", Type::Union(vec![event("Paid"), event("Refunded")])), branch(name, id()));
        write(&converter, other, &data("Paid")).unwrap();
        assert_bad(write(&converter, other, &data("Refunded")), r#"no branch "Refunded""#);
    }
}

#[test]
fn a_missing_field_gets_its_own_default_even_if_the_format_cannot_spell_it() {
    let bench = Bench::start();
    let either = Type::Union(vec![Field::new("text", Type::String), Field::new("count", Type::Int64)]);
    let by_number = Type::Map(Type::Int32.into(), Type::String.into());
    let defaults = [(either, branch("count", 7)), (by_number, Value::Map(vec![(1.into(), "one".into())]))];
    for (class, (kind, default)) in
        [AVRO, JSON, PROTOBUF].into_iter().flat_map(|class| defaults.clone().map(|it| (class, it)))
    {
        for schema in [Schema::new(kind.clone()), Schema::new(kind).optional()] {
            let inner =
                Schema::named("Inner", Type::Struct(vec![Field::new("x", schema).with_default(default.clone())]));
            let data = row(Field::new("all", Type::Array(inner)), Value::Array(vec![Value::Struct(Vec::new())]));
            let read = bench.round_trip(class, &[], &data).unwrap();
            assert_eq!(read.value.get("all"), Some(&Value::Array(vec![Value::structure([("x", default.clone())])])));
        }
    }

    let text = r#"{"type":"record","name":"Row","fields":[{"name":"x","type":"long","default":0}]}"#;
    bench.register("t", SchemaType::Avro, text, &[]);
    let schema = Schema::named("Row", Type::Struct(vec![Field::new("x", Type::Int64).with_default(7)]));
    let converter = bench.converter(AVRO, &LATEST);
    let frame = write(&converter, "t", &Data::new(schema, Value::Struct(Vec::new()))).unwrap();
    assert_eq!(read(&converter, "t", &frame).unwrap().value.get("x"), Some(&7.into()));
}

#[test]
fn what_no_reader_would_get_back_is_refused() {
    let bench = Bench::start();
    let nullable =
        Type::Union(vec![Field::new("a", Type::String), Field::new("b", Schema::new(Type::String).optional())]);
    let cases = [
        (Type::Decimal { scale: 2, precision: Some(3) }, decimal("123.45"), "Row.x: 123.45 has too many digits"),
        (Type::Decimal { scale: 0, precision: None }, decimal(&"9".repeat(65)), "too many digits"),
        (Type::Time(TimeUnit::Millis), Value::Time(25 * 3600 * 1_000_000_000), "not within a day"),
        (Type::Time(TimeUnit::Micros), Value::Time(-1_000), "not within a day"),
        (nullable, branch("b", Value::Null), "Row.x.b: Avro cannot tell"),
    ];
    for (kind, value, words) in cases {
        assert_bad(
            write(&bench.converter(AVRO, &[]), &format!("t{}", fastrand::u64(..)), &row(Field::new("x", kind), value)),
            words,
        );
    }
    for class in [AVRO, JSON, PROTOBUF] {
        let converter = bench.converter(class, &[]);
        let huge = row(Field::new("x", Type::VariableDecimal), decimal("1e5000"));
        assert_bad(write(&converter, &format!("huge-{class}"), &huge), "a decimal may have");
        let mut twice = row(Field::new("x", Type::Int64), 1);
        twice.value = Value::structure([("x", Value::from(1)), ("x", Value::Json("2".into()))]);
        assert_bad(write(&converter, &format!("twice-{class}"), &twice), "twice");
    }
}

#[test]
fn a_struct_in_a_union_gets_its_defaults_however_the_branch_is_given() {
    let bench = Bench::start();
    let by_number = Schema::new(Type::Map(Type::Int32.into(), Type::String.into())).optional();
    let default = Value::Map(vec![(1.into(), "one".into())]);
    let paid = Schema::named("Paid", Type::Struct(vec![Field::new("x", by_number).with_default(default.clone())]));
    let union = Type::Union(vec![Field::new("Paid", paid.clone()), Field::new("note", Type::String)]);
    let (empty, filled) = (|| Value::Struct(Vec::new()), Value::structure([("x", default)]));
    for given in [branch("Paid", empty()), branch("paid", empty()), empty()] {
        let read = bench.round_trip(AVRO, &[], &row(Field::new("event", union.clone()), given)).unwrap();
        assert_eq!(read.value.get("event"), Some(&branch("Paid", filled.clone())));
    }
    let read = bench.round_trip(AVRO, &[], &row(Field::new("event", paid), branch("Paid", empty()))).unwrap();
    assert_eq!(read.value.get("event"), Some(&filled));
}
