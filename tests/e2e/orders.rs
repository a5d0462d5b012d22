//! One record in two releases.

use schemawire::avro::{Avro, AvroSchema};
use schemawire::model::{RegisteredSchema, SchemaRequest, SchemaType};
use schemawire::{Client, WriteOptions, schema_text};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
pub struct Order {
    pub id: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
#[serde(rename = "Order")]
pub struct NewerOrder {
    pub id: i64,
    pub note: Option<String>,
}

pub const ORDER: Order = Order { id: 7 };

/// [`ORDER`] as written with this schema id and the first release.
pub fn order_frame(id: u8) -> Vec<u8> {
    vec![0, 0, 0, 0, id, 14]
}

pub fn request<T>() -> SchemaRequest
where
    Avro<T>: schemawire::TypeSchema,
{
    SchemaRequest::new(SchemaType::Avro, schema_text::<Avro<T>>().unwrap())
}

pub async fn register(client: &Client, subject: &str, request: SchemaRequest) -> RegisteredSchema {
    client.register(subject, &request, &WriteOptions::default()).await.unwrap()
}

/// Makes the two releases versions 1 and 2 of `subject`, with ids 1 and 2 in an empty registry.
pub async fn register_both(client: &Client, subject: &str) {
    register(client, subject, request::<Order>()).await;
    register(client, subject, request::<NewerOrder>()).await;
}
