//! What a converter costs above our own dynamic deserializer and serializer of the same bytes. There are no targets.

use schemawire_registry_core::{Decode, Deserializer, Encode, Format, Properties, Serializer, Side};
use schemawire_registry_server::TestRegistry;
use schemawire_serde_avro::{AvroSerializer, GenericAvro};
use schemawire_serde_json_schema::Json;
use schemawire_serde_kafka::connect::{Converter, Data};
use schemawire_serde_protobuf::{DynamicMessage, Protobuf};
use tokio::runtime::Runtime;

use crate::Result;
use crate::records::{Order, Record};
use crate::report::{Figure, Report, Target};
use crate::timing::{Contender, race};

struct Bench {
    runtime: Runtime,
    registry: TestRegistry,
}

pub fn run(report: &mut Report) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let bench = Bench { runtime, registry: TestRegistry::start() };
    let (serializer, avro) = (AvroSerializer::<Order>::new(&bench.registry.client())?, bench.converter("Avro")?);
    let convert =
        |order: &Order| bench.read(&avro, "orders", &bench.runtime.block_on(serializer.serialize("orders", order))?);
    let orders = Order::samples().iter().map(convert).collect::<Result<Vec<_>>>()?;
    bench.measure::<GenericAvro>("Avro", "apache-avro's Value", &orders, report)?;
    bench.measure::<Json<serde_json::Value>>("JsonSchema", "serde_json's Value", &orders, report)?;
    bench.measure::<Protobuf<DynamicMessage>>("Protobuf", "DynamicMessage", &orders, report)
}

impl Bench {
    fn converter(&self, format: &str) -> Result<Converter> {
        let properties = Properties::from([("schema.registry.url", self.registry.url())]);
        Ok(Converter::from_properties(&properties.with("value.converter", format!("{format}Converter")), Side::Value)?)
    }

    fn read(&self, converter: &Converter, topic: &str, frame: &[u8]) -> Result<Data> {
        Ok(self.runtime.block_on(converter.to_data(topic, Some(frame), &[]))?.ok_or("a frame was read as null")?)
    }

    /// `format` is also the topic, and `dynamic` names the values of `F`.
    fn measure<F>(&self, format: &str, dynamic: &str, orders: &[Data], report: &mut Report) -> Result<()>
    where
        F: Encode<<F as Format>::Value> + for<'de> Decode<'de, <F as Format>::Value>,
    {
        let (runtime, client, converter) = (&self.runtime, self.registry.client(), self.converter(format)?);
        let serializer = Serializer::<F>::builder(&client).build_without_schema()?;
        let deserializer = Deserializer::<F>::builder(&client).build_without_schema()?;
        let (mut frames, mut values) = (Vec::new(), Vec::new());
        for order in orders {
            let frame = runtime.block_on(converter.to_bytes(format, Some(order)))?.payload.unwrap_or_default();
            let value = runtime.block_on(deserializer.deserialize(format, &frame))?;
            let again = runtime.block_on(serializer.serialize(format, &value))?;
            if self.read(&converter, format, &again)?.value != order.value {
                return Err(format!("{dynamic} and the {format} converter give different values").into());
            }
            frames.push(frame);
            values.push(value);
        }
        let mut row = |direction: &str, times: [f64; 2]| {
            let [ours, plain] = times.map(|nanos| Figure::PerSecond(1e9 / nanos));
            report.compare(&format!("{format}: {direction} / ours with {dynamic}"), ours, plain, Target::None);
        };
        let reading = race([
            Contender::awaiting(runtime, &frames, |frame| converter.to_data(format, Some(frame), &[])),
            Contender::awaiting(runtime, &frames, |frame| deserializer.deserialize(format, frame)),
        ]);
        row("to a Connect value", reading);
        let writing = race([
            Contender::awaiting(runtime, orders, |order| converter.to_bytes(format, Some(order))),
            Contender::awaiting(runtime, &values, |value| serializer.serialize(format, value)),
        ]);
        row("back to bytes", writing);
        Ok(())
    }
}
