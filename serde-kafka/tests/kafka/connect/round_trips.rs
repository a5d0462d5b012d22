//! Every type through every format, and from each format into each other.

use fastrand::Rng;
use schemawire_registry_core::blocking::wait;
use schemawire_serde_kafka::connect::TimeUnit::{Micros, Millis, Nanos};
use schemawire_serde_kafka::connect::{Annotations, BigDecimal, Data, Field, Schema, Type, Value};

use super::{AVRO, Bench, JSON, PROTOBUF, assert_bad, branch, decimal, read, write};

const FORMATS: [&str; 3] = [AVRO, JSON, PROTOBUF];

fn scalars() -> Vec<(Schema, Value)> {
    let colours = ["RED", "GREEN"].map(str::to_owned).to_vec();
    let plain = [
        (Type::Boolean, true.into()),
        (Type::Int8, (-128).into()),
        (Type::Int16, 32_767.into()),
        (Type::Int32, i32::MIN.into()),
        (Type::Int64, i64::MAX.into()),
        (Type::Int64, i64::MIN.into()),
        (Type::Float32, 0.1_f32.into()),
        (Type::Float32, f32::MAX.into()),
        (Type::Float64, (0.1 + 0.2).into()),
        (Type::Float64, 5e-324.into()),
        (Type::String, "Größe \"\\\n\0😀".into()),
        (Type::String, "".into()),
        (Type::Bytes, vec![0, 255, 128].into()),
        (Type::Fixed(2), vec![1, 2].into()),
        (Type::Decimal { scale: 9, precision: Some(38) }, decimal("-12345678901234567890123456789.000000001")),
        (Type::Decimal { scale: -2, precision: Some(5) }, decimal("1200")),
        (Type::Decimal { scale: -2, precision: Some(5) }, decimal("0")),
        (Type::Decimal { scale: 7, precision: Some(2) }, decimal("0.0000012")),
        (Type::VariableDecimal, decimal("3.14159265358979323846264338327950288")),
        (Type::Date, Value::Date(-1)),
        (Type::Time(Millis), Value::Time(86_399_999_000_000)),
        (Type::Time(Micros), Value::Time(1_000)),
        (Type::Time(Nanos), Value::Time(3_723_000_000_004)),
        (Type::Timestamp(Millis), Value::Timestamp(-1_000_000)),
        (Type::Timestamp(Micros), Value::Timestamp(1_700_000_000_123_456_000)),
        (Type::Timestamp(Nanos), Value::Timestamp(i64::MAX.into())),
        (Type::LocalTimestamp(Millis), Value::LocalTimestamp(1_000_000)),
        (Type::LocalTimestamp(Micros), Value::LocalTimestamp(-1_000)),
        (Type::LocalTimestamp(Nanos), Value::LocalTimestamp(1)),
        (Type::ZonedTimestamp, Value::ZonedTimestamp("2024-02-29T12:00:00.123456+05:30".into())),
        (Type::Json, Value::Json(r#"{"a":[1.10,12345678901234567890123]}"#.into())),
        (Type::Enum(vec!["not a name".into()]), "not a name".into()),
    ];
    let named = (Schema::named("paint.Colour", Type::Enum(colours)), "GREEN".into());
    plain.into_iter().map(|(kind, value)| (kind.into(), value)).chain([named]).collect()
}

fn structure(name: &str, members: Vec<(Schema, Value)>) -> Data {
    let names: Vec<_> = (0..members.len()).map(|position| format!("f{position}")).collect();
    let (schemas, values): (Vec<_>, Vec<_>) = members.into_iter().unzip();
    let fields = names.iter().zip(schemas).map(|(name, schema)| Field::new(name, schema)).collect();
    Data::new(Schema::named(name, Type::Struct(fields)), Value::structure(names.iter().map(String::as_str).zip(values)))
}

/// A random type with one of its values.
fn random(rng: &mut Rng, depth: usize) -> (Schema, Value) {
    if depth == 0 {
        return rng.choice(scalars()).unwrap();
    }
    let ((schema, value), (other, other_value)) = (random(rng, depth - 1), random(rng, depth - 1));
    match rng.u8(..8) {
        0 => (schema.optional(), value),
        1 => (schema.optional(), Value::Null),
        2 => (Type::Array(schema).into(), Value::Array(vec![value; rng.usize(..3)])),
        3 => (Type::Map(Type::String.into(), schema).into(), Value::Map(vec![("k".into(), value)])),
        4 => (Type::Map(other, schema).into(), Value::Map(vec![(other_value, value)])),
        5 if !schema.is_optional() && !other.is_optional() => {
            (Type::Union(vec![Field::new("left", other), Field::new("right", schema)]).into(), branch("right", value))
        }
        _ => {
            let data = structure(&format!("shop.Part{}", rng.u8(..3)), vec![(schema, value), (other, other_value)]);
            (data.schema, data.value)
        }
    }
}

fn assert_survives_each_pair(bench: &Bench, data: &Data) {
    for first in FORMATS {
        let once = bench.round_trip(first, &[], data).unwrap_or_else(|error| panic!("{first}: {error}\n{data:?}"));
        assert_eq!(once.value, data.value, "{first}");
        for second in FORMATS {
            let twice = bench.round_trip(second, &[], &once).map(|data| data.value);
            assert_eq!(twice.map_err(|error| error.to_string()).as_ref(), Ok(&data.value), "{first}, {second}");
        }
    }
}

#[test]
fn scalars_keep_their_values_and_types() {
    let (bench, data) = (Bench::start(), structure("shop.Row", scalars()));
    assert_survives_each_pair(&bench, &data);
    for format in FORMATS {
        let back = bench.round_trip(format, &[], &data).unwrap().schema;
        assert_eq!(back.annotations().name.as_deref(), Some("shop.Row"));
        for (position, (schema, _)) in
            scalars().iter().enumerate().filter(|(_, (_, value))| *value != "not a name".into())
        {
            assert_eq!(back.field(&format!("f{position}")).unwrap().required().kind(), schema.kind(), "{format}");
        }
    }
    assert_eq!(bench.round_trip(JSON, &[("decimal.format", "NUMERIC")], &data).unwrap().value, data.value);
}

#[test]
fn switches_that_simplify_a_schema_change_no_value() {
    let (bench, data) = (Bench::start(), structure("shop.Row", scalars()));
    for (format, key, gone) in [
        (AVRO, "connect.meta.data", "org.apache.kafka.connect.data.Date"),
        (AVRO, "enhanced.avro.schema.support", "GREEN"),
        (PROTOBUF, "enhanced.protobuf.schema.support", "GREEN"),
    ] {
        for is_on in [true, false] {
            let (converter, topic) = (bench.converter(format, &[(key, &is_on.to_string())]), format!("{key}{is_on}"));
            let frame = write(&converter, &topic, &data).unwrap();
            assert_eq!(bench.schema_of(&frame).contains(gone), is_on, "{key}");
            assert_eq!(read(&converter, &topic, &frame).unwrap().value, data.value, "{key}");
        }
    }
}

#[test]
fn a_scalar_may_be_the_whole_value() {
    let bench = Bench::start();
    for format in FORMATS {
        let converter = bench.converter(format, &[]);
        for (position, (schema, value)) in scalars().into_iter().enumerate() {
            let (topic, data) = (format!("{format}{position}"), Data::new(schema, value));
            let frame = write(&converter, &topic, &data).unwrap();
            assert_eq!(read(&converter, &topic, &frame).unwrap().value, data.value, "{format}");
        }
    }
}

#[test]
fn nested_types_keep_their_values() {
    let (bench, mut rng) = (Bench::start(), Rng::with_seed(7));
    for _ in 0..6 {
        assert_survives_each_pair(&bench, &structure("shop.Row", (0..12).map(|_| random(&mut rng, 3)).collect()));
    }
}

#[test]
fn names_documentation_parameters_and_defaults_are_kept() {
    let odd = "a \"quote\", a \\, a\nline and ü";
    let notes = Annotations {
        name: Some("db-1.inventory.Value".into()),
        doc: Some(odd.into()),
        version: Some(3),
        parameters: [("source".to_owned(), odd.to_owned())].into(),
    };
    let fields = vec![
        Field::new("unit price", Schema::new(Type::Int32).optional()).with_default(5),
        Field::new("size", Type::String).with_default("M"),
    ];
    let data =
        Data::new(Schema::annotated(Type::Struct(fields), notes), Value::structure([("unit price", Value::Null)]));
    let bench = Bench::start();
    for format in FORMATS {
        let back = bench.round_trip(format, &[("scrub.invalid.names", "true")], &data).unwrap();
        assert_eq!(back.schema.annotations(), data.schema.annotations(), "{format}");
        assert_eq!(back.value, Value::structure([("unit price", Value::Null), ("size", "M".into())]), "{format}");
        for replacing in [("ignore.default.for.nullables", "false"), ("replace.null.with.default", "true")] {
            let back = bench.round_trip(format, &[("scrub.invalid.names", "true"), replacing], &data).unwrap();
            assert_eq!(back.value.get("unit price"), Some(&5.into()), "{format}");
        }
    }
    assert!(bench.round_trip(AVRO, &[], &data).unwrap_err().to_string().contains("scrub.invalid.names"));
}

#[test]
fn a_value_that_would_change_is_refused_with_its_field() {
    let bench = Bench::start();
    let cents = Type::Decimal { scale: 2, precision: Some(10) };
    let misfits = [
        (Type::Int8, 128.into(), "does not fit"),
        (Type::Float64, ((1_i64 << 53) + 1).into(), "lose digits"),
        (Type::Float32, 0.1_f64.into(), "lose digits"),
        (cents.clone(), decimal("0.001"), "lose digits"),
        (cents, Value::Decimal(BigDecimal::new(1.into(), -1_000_000_000)), "a scale of"),
        (Type::Timestamp(Millis), Value::Timestamp(1), "finer"),
        (Type::Timestamp(Millis), Value::LocalTimestamp(0), "expected timestamp"),
        (Type::String, Value::Null, "found null"),
        (Type::Struct(Vec::new()), Value::structure([("extra", 1.into())]), "no such field"),
    ];
    for format in FORMATS {
        for (kind, value, words) in misfits.clone() {
            let outcome = bench.round_trip(format, &[], &structure("Row", vec![(kind.into(), value)]));
            assert_bad(outcome.clone(), words);
            assert_bad(outcome, "f0");
        }
    }
    assert_bad(bench.round_trip(JSON, &[], &Data::new(Type::Float64, f64::NAN)), "finite");
}

#[test]
fn deep_types_are_converted_or_refused() {
    let bench = Bench::start();
    let nested = |depth| {
        let wrap = |Data { schema, value }, _| Data::new(Type::Array(schema), Value::Array(vec![value]));
        (0..depth).fold(Data::new(Type::Int32, 1), wrap)
    };
    for format in FORMATS {
        assert_eq!(bench.round_trip(format, &[], &nested(40)).unwrap().value, nested(40).value, "{format}");
        for depth in [190, 400] {
            let error = bench.round_trip(format, &[], &nested(depth)).unwrap_err();
            assert!(error.to_string().contains("nest"), "{format}: {error}");
        }
    }
}

#[test]
fn null_stays_null_and_needs_no_registry() {
    let bench = Bench::start();
    let converters = FORMATS.map(|format| bench.converter(format, &[]));
    drop(bench);
    for converter in converters {
        assert_eq!(wait(converter.to_data("t", None, &[])).unwrap(), None);
        assert_eq!(wait(converter.to_bytes("t", None)).unwrap().payload, None);
    }
}

#[test]
fn damaged_frames_are_read_or_called_bad() {
    let (bench, mut rng) = (Bench::start(), Rng::with_seed(11));
    let data = structure("shop.Row", (0..12).map(|_| random(&mut rng, 2)).collect());
    for format in FORMATS {
        let converter = bench.converter(format, &[]);
        let frame = write(&converter, format, &data).unwrap();
        let mut refused = 0;
        for _ in 0..500 {
            let mut damaged = frame.clone();
            damaged[rng.usize(5..frame.len())] = rng.u8(..);
            if let Err(error) = read(&converter, format, &damaged) {
                assert!(error.is_bad_record(), "{format}: {error:?}");
                refused += 1;
            }
        }
        assert!(refused > 0, "{format}");
    }
}
