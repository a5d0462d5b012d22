//! What a converter costs above our own dynamic deserializer and serializer of the same bytes. There are no targets.

use schemawire_registry_core::{Decode, Deserializer, Encode, Format, Properties, Serializer, Side};
use schemawire_registry_server::TestRegistry;
use schemawire_serde_avro::{AvroSchema, AvroSerializer, GenericAvro};
use schemawire_serde_json_schema::Json;
use schemawire_serde_kafka::connect::{Converter, Data};
use schemawire_serde_protobuf::{DynamicMessage, Protobuf};
use tokio::runtime::Runtime;

use crate::Result;
use crate::avro::Batch;
use crate::broker::fresh_name;
use crate::records::{Change, Order, Record};
use crate::report::{Figure, Report, Target};
use crate::timing::{Contender, race};

struct Bench {
    runtime: Runtime,
    registry: TestRegistry,
}

pub fn run(report: &mut Report) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let bench = Bench { runtime, registry: TestRegistry::start() };
    bench.every_format(<Order>::NAME, &bench.samples::<Order>()?, report)?;
    bench.every_format(<Change>::NAME, &bench.samples::<Change>()?, report)?;
    bench.every_format(<Batch>::NAME, &bench.samples::<Batch>()?, report)
}

impl Bench {
    fn samples<R: Record + AvroSchema>(&self) -> Result<Vec<Data>> {
        let (serializer, avro) = (AvroSerializer::<R>::new(&self.registry.client())?, self.converter("Avro")?);
        let topic = &fresh_name("samples");
        let convert = |value: &R| self.read(&avro, topic, &self.runtime.block_on(serializer.serialize(topic, value))?);
        R::samples().iter().map(convert).collect()
    }

    fn every_format(&self, input: &str, samples: &[Data], report: &mut Report) -> Result<()> {
        self.measure::<GenericAvro>("Avro", input, samples, report)?;
        self.measure::<Json<serde_json::Value>>("JsonSchema", input, samples, report)?;
        self.measure::<Protobuf<DynamicMessage>>("Protobuf", input, samples, report)
    }

    fn converter(&self, format: &str) -> Result<Converter> {
        let properties = Properties::from([("schema.registry.url", self.registry.url())]);
        Ok(Converter::from_properties(&properties.with("value.converter", format!("{format}Converter")), Side::Value)?)
    }

    fn read(&self, converter: &Converter, topic: &str, frame: &[u8]) -> Result<Data> {
        Ok(self.runtime.block_on(converter.to_data(topic, Some(frame), &[]))?.ok_or("a frame was read as null")?)
    }

    fn measure<F>(&self, format: &str, input: &str, samples: &[Data], report: &mut Report) -> Result<()>
    where
        F: Encode<<F as Format>::Value> + for<'de> Decode<'de, <F as Format>::Value>,
    {
        let (runtime, client, converter) = (&self.runtime, self.registry.client(), self.converter(format)?);
        let serializer = Serializer::<F>::builder(&client).build_without_schema()?;
        let deserializer = Deserializer::<F>::builder(&client).build_without_schema()?;
        let (topic, mut frames, mut values) = (&fresh_name(format), Vec::new(), Vec::new());
        for sample in samples {
            let frame = runtime.block_on(converter.to_bytes(topic, Some(sample)))?.payload.unwrap_or_default();
            let value = runtime.block_on(deserializer.deserialize(topic, &frame))?;
            let again = runtime.block_on(serializer.serialize(topic, &value))?;
            if self.read(&converter, topic, &again)?.value != sample.value {
                return Err(format!("the {format} converter gives another value for {input}").into());
            }
            frames.push(frame);
            values.push(value);
        }
        let mut row = |direction: &str, times: [f64; 2]| {
            let [ours, plain] = times.map(Figure::Nanos);
            report.compare(&format!("{format}: {direction} / our dynamic value: {input}"), ours, plain, Target::None);
        };
        let reading = race([
            Contender::awaiting(runtime, &frames, |frame| converter.to_data(topic, Some(frame), &[])),
            Contender::awaiting(runtime, &frames, |frame| deserializer.deserialize(topic, frame)),
        ]);
        row("to a Connect value", reading);
        let writing = race([
            Contender::awaiting(runtime, samples, |sample| converter.to_bytes(topic, Some(sample))),
            Contender::awaiting(runtime, &values, |value| serializer.serialize(topic, value)),
        ]);
        row("back to bytes", writing);
        Ok(())
    }
}
