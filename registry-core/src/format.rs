//! What a format gives to [`Serializer`](crate::Serializer) and [`Deserializer`](crate::Deserializer).
//!
//! They choose the schema, name the subject, cache and frame. A format only compiles plans and runs them.

use std::sync::Arc;

use crate::framing::{MessageIndexes, MessagePath};
use crate::{ParsedSchema, Properties, Result, SchemaSource};

/// A schema language paired with the Rust type of its values, such as `Avro<Order>`.
///
/// This trait and those that extend it are bounds for generic code. Only Schemawire's crates implement them.
pub trait Format: Send + Sync + 'static {
    /// The Rust type written and read.
    type Value;
    /// The parsed schema.
    #[doc(hidden)]
    type Schema: ParsedSchema;
    /// The settings that only this format has.
    type Options: Clone + Default + Send + Sync + 'static;
    /// Everything that writing needs, worked out once for each schema.
    #[doc(hidden)]
    type WritePlan: Send + Sync + 'static;
    /// Everything that reading needs, worked out once for each pair of schemas.
    #[doc(hidden)]
    type ReadPlan: Send + Sync + 'static;

    /// Reads the format's own keys. Prefixes such as `value.serializer.` are already resolved.
    #[doc(hidden)]
    fn options(properties: &Properties) -> Result<Self::Options>;

    /// Applies `options` to the program's own schema before it is parsed or registered.
    #[doc(hidden)]
    fn prepare(source: SchemaSource, _options: &Self::Options) -> Result<SchemaSource> {
        Ok(source)
    }

    /// Compiles the plan for writing with `schema`. `record_name` is that of the program's own schema, if it has one.
    #[doc(hidden)]
    fn write_plan(
        schema: &Arc<Self::Schema>,
        record_name: Option<&str>,
        options: &Self::Options,
    ) -> Result<Self::WritePlan>;

    /// The same for a schema that was `chosen` from the registry, in a format where the program's `own` schema still
    /// says what its values mean.
    #[doc(hidden)]
    fn write_plan_in_place_of(
        _own: &Self::Schema,
        chosen: &Arc<Self::Schema>,
        record_name: Option<&str>,
        options: &Self::Options,
    ) -> Result<Self::WritePlan> {
        Self::write_plan(chosen, record_name, options)
    }

    /// Compiles the plan for reading data that was written with `writer`.
    ///
    /// # Errors
    /// A `Schema` error if the reader's schema can read none of this writer's data.
    #[doc(hidden)]
    fn read_plan(
        writer: &Arc<Self::Schema>,
        reader: ReaderSchema<'_, Self::Schema>,
        options: &Self::Options,
    ) -> Result<Self::ReadPlan>;

    /// The same for a reader's schema that was `chosen` from the registry, in a format where the program's `own` schema
    /// still says what its values mean.
    #[doc(hidden)]
    fn read_plan_in_place_of(
        _own: &Self::Schema,
        writer: &Arc<Self::Schema>,
        chosen: &Arc<Self::Schema>,
        options: &Self::Options,
    ) -> Result<Self::ReadPlan> {
        Self::read_plan(writer, ReaderSchema::Chosen(chosen), options)
    }
}

/// The schema to read with, and where it came from.
#[derive(Debug)]
pub enum ReaderSchema<'a, S> {
    /// The program gave it as text, or its settings chose it from the registry.
    Chosen(&'a Arc<S>),
    /// It is that of the Rust type.
    Derived(&'a Arc<S>),
    /// There is none, so the writer's serves.
    Writer,
}

/// A format whose Rust type says what its schema is.
pub trait TypeSchema: Format {
    /// The type's schema, or `None` for a dynamic type, which takes whatever schema it meets.
    #[doc(hidden)]
    fn type_schema() -> Result<Option<SchemaSource>>;

    /// The same, for a format whose options shape derived schemas.
    #[doc(hidden)]
    fn type_schema_with(_options: &Self::Options) -> Result<Option<SchemaSource>> {
        Self::type_schema()
    }
}

/// A format that can write values of type `T`.
pub trait Encode<T: ?Sized>: Format {
    /// Appends the body. After an error the caller discards whatever was appended.
    #[doc(hidden)]
    fn encode(plan: &Self::WritePlan, value: &T, out: &mut Vec<u8>) -> Result<()>;

    /// The place of the value's message in a Protobuf schema.
    #[inline]
    #[doc(hidden)]
    fn message_path<'p>(_plan: &'p Self::WritePlan, _value: &T) -> Result<Option<&'p MessagePath>> {
        Ok(None)
    }
}

/// A format that can read values of type `T`, which may borrow from the payload.
pub trait Decode<'de, T>: Format {
    /// Reads the body. `indexes` has a meaning only in Protobuf.
    #[doc(hidden)]
    fn decode(plan: &Self::ReadPlan, indexes: MessageIndexes<'_>, body: &'de [u8]) -> Result<T>;
}

/// The text of a Rust type's schema, as a serializer registers it: `schema_text::<Avro<Order>>()`.
///
/// # Errors
/// A `Schema` error if the type has no valid schema, or is a dynamic one.
pub fn schema_text<F: TypeSchema>() -> Result<String> {
    F::type_schema()?.map(|source| source.text).ok_or_else(|| crate::Error::schema("a dynamic type has no schema"))
}
