//! What producers and consumers need of the format of a key or a value.

use schemawire_registry_core::{
    Decode, Deserializer, Encode, Format, IdHeader, Properties, Result, Serializer, Side, TypeSchema,
};

/// A format that a [`Producer`](crate::Producer) can write: a registry format such as `Avro<Order>`, or a plain one
/// such as [`Utf8`](crate::Utf8).
pub trait WriteFormat: 'static {
    /// What `send` borrows.
    type Input: ?Sized + Sync;
    /// What does the work: a [`Serializer`], or the plain format itself.
    type Serializer: Clone + Send + Sync + 'static;

    /// Appends the bytes, and returns the header that must go with them, if any.
    #[doc(hidden)]
    fn write(
        serializer: &Self::Serializer,
        topic: &str,
        value: &Self::Input,
        out: &mut Vec<u8>,
    ) -> impl Future<Output = Result<Option<IdHeader>>> + Send;

    /// The side whose schema it names, if it names one.
    #[doc(hidden)]
    fn side(serializer: &Self::Serializer) -> Option<Side>;
}

/// A [`WriteFormat`] that needs nothing but settings.
pub trait WriteFormatFromProperties: WriteFormat {
    /// Makes the serializer for one side.
    #[doc(hidden)]
    fn serializer(properties: &Properties, side: Side) -> Result<Self::Serializer>;
}

/// A format that a [`Consumer`](crate::Consumer) can read.
pub trait ReadFormat: 'static {
    /// What a record holds.
    type Output: Send + 'static;
    /// What does the work: a [`Deserializer`], or the plain format itself.
    type Deserializer: Clone + Send + Sync + 'static;

    /// Reads a payload, or returns `None` if that would have to wait for the registry.
    #[doc(hidden)]
    fn read_now(
        deserializer: &Self::Deserializer,
        topic: &str,
        payload: &[u8],
        id_header: Option<&[u8]>,
    ) -> Option<Result<Self::Output>>;

    /// Reads a payload.
    #[doc(hidden)]
    fn read(
        deserializer: &Self::Deserializer,
        topic: &str,
        payload: &[u8],
        id_header: Option<&[u8]>,
    ) -> impl Future<Output = Result<Self::Output>> + Send;

    /// The side whose schema it looks for, if it looks for one.
    #[doc(hidden)]
    fn side(deserializer: &Self::Deserializer) -> Option<Side>;
}

/// A [`ReadFormat`] that needs nothing but settings.
pub trait ReadFormatFromProperties: ReadFormat {
    /// Makes the deserializer for one side.
    #[doc(hidden)]
    fn deserializer(properties: &Properties, side: Side) -> Result<Self::Deserializer>;
}

impl<F: Format<Value: Sync> + Encode<<F as Format>::Value>> WriteFormat for F {
    type Input = F::Value;
    type Serializer = Serializer<F>;

    #[inline]
    fn write(
        serializer: &Serializer<F>,
        topic: &str,
        value: &F::Value,
        out: &mut Vec<u8>,
    ) -> impl Future<Output = Result<Option<IdHeader>>> + Send {
        serializer.serialize_record_into(topic, value, out)
    }

    fn side(serializer: &Serializer<F>) -> Option<Side> {
        Some(serializer.side())
    }
}

impl<F: TypeSchema<Value: Sync> + Encode<<F as Format>::Value>> WriteFormatFromProperties for F {
    fn serializer(properties: &Properties, side: Side) -> Result<Serializer<F>> {
        Serializer::from_properties(properties, side)
    }
}

impl<F: Format<Value: Send> + for<'de> Decode<'de, <F as Format>::Value>> ReadFormat for F {
    type Output = F::Value;
    type Deserializer = Deserializer<F>;

    #[inline]
    fn read_now(
        deserializer: &Deserializer<F>,
        topic: &str,
        payload: &[u8],
        id_header: Option<&[u8]>,
    ) -> Option<Result<F::Value>> {
        deserializer.deserialize_if_cached(topic, payload, id_header)
    }

    async fn read(
        deserializer: &Deserializer<F>,
        topic: &str,
        payload: &[u8],
        id_header: Option<&[u8]>,
    ) -> Result<F::Value> {
        deserializer.deserialize_with_header(topic, payload, id_header).await
    }

    fn side(deserializer: &Deserializer<F>) -> Option<Side> {
        Some(deserializer.side())
    }
}

impl<F: TypeSchema<Value: Send> + for<'de> Decode<'de, <F as Format>::Value>> ReadFormatFromProperties for F {
    fn deserializer(properties: &Properties, side: Side) -> Result<Deserializer<F>> {
        Deserializer::from_properties(properties, side)
    }
}

/// A serializer built for values would register a key's schema under `<topic>-value`.
pub(crate) fn check_side(built_for: Option<Side>, used_for: Side) -> Result<()> {
    match built_for {
        Some(side) if side != used_for => Err(schemawire_registry_core::Error::config(format_args!(
            "the {used_for} format was built for {side}s; build it with .side(Side::{used_for:?})"
        ))),
        _ => Ok(()),
    }
}
