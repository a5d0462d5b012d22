//! Random schemas and values, with apache-avro as the second opinion.

use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::types::Value;
use apache_avro::writer::datum::GenericDatumWriter;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use schemawire_serde_avro::schema::{Kind, LogicalType, NodeId};
use schemawire_serde_avro::{AvroJson, Decoder, Encoder, Generic, Schema};
use serde_json::{Value as Json, json};

struct Generator {
    random: fastrand::Rng,
    /// The named types defined so far, which later ones may use.
    names: Vec<String>,
    count: usize,
}

impl Generator {
    fn name(&mut self) -> String {
        self.count += 1;
        format!("{}.T{}", ["a", "a.b", "c"][self.random.usize(..3)], self.count)
    }

    fn schema(&mut self, depth: usize, may_be_union: bool) -> Json {
        let logical = |kind: &str, name: &str| json!({"type": kind, "logicalType": name});
        let name = self.name();
        let schema = match self.random.usize(..if depth == 0 { 10 } else { 17 }) {
            0..=3 => self.pick(&["null", "boolean", "int", "long", "float", "double", "bytes", "string"]).into(),
            4 => logical("int", self.pick(&["date", "time-millis"])),
            5 => logical(
                "long",
                self.pick(&["time-micros", "timestamp-millis", "timestamp-nanos", "local-timestamp-micros"]),
            ),
            6 => [
                logical("string", "uuid"),
                json!({"type": "bytes", "logicalType": "decimal", "precision": 20, "scale": 3}),
            ][self.random.usize(..2)]
            .clone(),
            7 => json!({"type": "fixed", "name": name, "size": self.random.usize(1..20)}),
            8 => json!({"type": "enum", "name": name, "symbols": ["A", "B", "C"]}),
            9 => self.random.choice(&self.names).map_or("long", String::as_str).into(),
            10 => json!({"type": "array", "items": self.schema(depth - 1, true)}),
            11 => json!({"type": "map", "values": self.schema(depth - 1, true)}),
            12 | 13 if may_be_union => self.union(depth - 1),
            _ => self.record(&name, depth - 1),
        };
        if schema.get("name").is_some() {
            self.names.push(name);
        }
        schema
    }

    fn record(&mut self, name: &str, depth: usize) -> Json {
        let mut fields = Vec::new();
        for index in 0..self.random.usize(..6) {
            let recursive = self.random.u8(..10) == 0;
            let schema = if recursive { json!(["null", name]) } else { self.schema(depth, true) };
            fields.push(json!({"name": format!("f{index}"), "type": schema}));
        }
        json!({"type": "record", "name": name, "fields": fields})
    }

    fn union(&mut self, depth: usize) -> Json {
        let identity = |schema: &Json| schema.get("name").or(schema.get("type")).unwrap_or(schema).clone();
        let mut branches: Vec<Json> = Vec::new();
        for _ in 0..self.random.usize(1..5) {
            let known = self.names.len();
            let branch = if self.random.u8(..4) == 0 { "null".into() } else { self.schema(depth, false) };
            if branches.iter().any(|other| identity(other) == identity(&branch)) {
                self.names.truncate(known);
            } else {
                branches.push(branch);
            }
        }
        branches.into()
    }

    fn pick(&mut self, words: &[&'static str]) -> &'static str {
        words[self.random.usize(..words.len())]
    }

    fn long(&mut self) -> i64 {
        self.random.i64(..) >> self.random.u8(..64)
    }

    fn bytes(&mut self, length: usize) -> Vec<u8> {
        (0..length).map(|_| self.random.u8(..)).collect()
    }

    fn text(&mut self) -> String {
        let last = if self.random.bool() { '~' } else { char::MAX };
        (0..self.random.usize(..70)).map(|_| self.random.char(..=last)).collect()
    }

    fn value(&mut self, schema: &Schema, id: NodeId, depth: usize) -> Value {
        let count = self.random.usize(..if depth < 6 { 4 } else { 1 });
        match (&schema[id].kind, schema[id].logical) {
            (_, Some(LogicalType::Date)) => Value::Date(self.long() as i32),
            (_, Some(LogicalType::TimeMillis)) => Value::TimeMillis(self.long().rem_euclid(86_400_000) as i32),
            (_, Some(LogicalType::TimeMicros)) => Value::TimeMicros(self.long().rem_euclid(86_400_000_000)),
            (_, Some(LogicalType::TimestampMillis)) => Value::TimestampMillis(self.long()),
            (_, Some(LogicalType::TimestampNanos)) => Value::TimestampNanos(self.long()),
            (_, Some(LogicalType::LocalTimestampMicros)) => Value::LocalTimestampMicros(self.long()),
            (_, Some(LogicalType::Uuid)) => Value::Uuid(uuid::Uuid::from_u128(self.random.u128(..))),
            (_, Some(_)) => Value::Decimal(apache_avro::Decimal::new(self.bytes(1 + 2 * count)).unwrap()),
            (Kind::Null, _) => Value::Null,
            (Kind::Boolean, _) => Value::Boolean(self.random.bool()),
            (Kind::Int, _) => Value::Int(self.long() as i32),
            (Kind::Long, _) => Value::Long(self.long()),
            (Kind::Float, _) => Value::Float(self.long() as f32 / 7.0),
            (Kind::Double, _) => Value::Double(self.long() as f64 / 7.0),
            (Kind::Bytes, _) => Value::Bytes(self.bytes(30 * count)),
            (Kind::String, _) => Value::String(self.text()),
            (Kind::Fixed(fixed), _) => Value::Fixed(fixed.size, self.bytes(fixed.size)),
            (Kind::Enum(all), _) => Value::Enum(count as u32 % 3, all.symbols[count % 3].clone()),
            (Kind::Array(item), _) => Value::Array((0..count).map(|_| self.value(schema, *item, depth + 1)).collect()),
            (Kind::Map(item), _) => {
                Value::Map((0..count).map(|_| (self.text(), self.value(schema, *item, depth + 1))).collect())
            }
            (Kind::Union(branches), _) => {
                let index = if depth < 6 { self.random.usize(..branches.len()) } else { 0 };
                Value::Union(index as u32, self.value(schema, branches[index], depth + 1).into())
            }
            (Kind::Record(record), _) => Value::Record(
                record.fields.iter().map(|it| (it.name.clone(), self.value(schema, it.schema, depth + 1))).collect(),
            ),
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn each_reads_what_the_other_writes(seed: u64) {
        let mut generator = Generator { random: fastrand::Rng::with_seed(seed), names: Vec::new(), count: 0 };
        let text = generator.schema(4, true).to_string();
        let (ours, theirs) = (text.parse::<Schema>().unwrap(), apache_avro::Schema::parse_str(&text).unwrap());
        let (encoder, decoder) = (Encoder::new(&ours), Decoder::new(&ours).unwrap());
        let (writer, reader) =
            (GenericDatumWriter::builder(&theirs).build().unwrap(), GenericDatumReader::builder(&theirs).build().unwrap());
        for _ in 0..4 {
            let value = generator.value(&ours, ours.root(), 0);
            let bytes = writer.write_value_to_vec(value.clone()).unwrap();
            prop_assert_eq!(&decoder.decode::<Generic>(&bytes).unwrap().0, &value, "{}", text);
            let written = encoder.encode(&Generic(&value)).unwrap();
            prop_assert_eq!(&reader.read_value(&mut &written[..]).unwrap(), &value, "{}", text);
            prop_assert_eq!(encoder.encode(&decoder.decode::<AvroJson>(&bytes).unwrap()).unwrap(), bytes, "{}", text);
        }
    }

    #[test]
    fn fields_may_be_dropped_and_shuffled_on_either_side(seed: u64) {
        let mut generator = Generator { random: fastrand::Rng::with_seed(seed), names: Vec::new(), count: 0 };
        let mut fields = Vec::new();
        for index in 0..6 {
            generator.names.clear();
            fields.push(json!({"name": format!("f{index}"), "type": generator.schema(2, true)}));
        }
        let record = |fields: &[Json]| json!({"type": "record", "name": "R", "fields": fields}).to_string().parse::<Schema>();
        let writer = record(&fields).unwrap();
        let Value::Record(mut values) = generator.value(&writer, writer.root(), 0) else { unreachable!() };
        generator.random.shuffle(&mut values);
        let bytes = Encoder::new(&writer).encode(&Generic(Value::Record(values.clone()))).unwrap();

        values.truncate(generator.random.usize(..=6));
        let kept = values.iter().filter_map(|(name, _)| fields.iter().find(|field| field["name"] == **name).cloned());
        let decoder = Decoder::resolving(&writer, &record(&kept.collect::<Vec<_>>()).unwrap()).unwrap();
        let decoder = decoder.with_options(schemawire_serde_avro::AvroOptions::default().fail_on_trailing_data(true));
        prop_assert_eq!(decoder.decode::<Generic>(&bytes).unwrap().0, Value::Record(values));
    }
}
