//! Avro, JSON Schema and Protobuf serializers for Kafka, compatible with Confluent's schema registry.

#[cfg(feature = "testing")]
pub mod testing;

pub use schemawire_registry_core::*;
#[cfg(feature = "avro")]
pub use schemawire_serde_avro as avro;
#[cfg(feature = "json-schema")]
pub use schemawire_serde_json_schema as json_schema;
#[cfg(feature = "kafka")]
pub use schemawire_serde_kafka as kafka;
#[cfg(feature = "protobuf")]
pub use schemawire_serde_protobuf as protobuf;

/// Compiles and runs the manual's examples.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($name:ident: $file:literal,)*) => {$(
            #[doc = include_str!(concat!("../docs/", $file))]
            mod $name {}
        )*};
    }

    pages! {}
}
