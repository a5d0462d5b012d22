//! The Rust types whose messages are known at compile time.

use prost::DecodeError;
use prost_reflect::{MessageDescriptor, ReflectMessage};

/// A prost message that knows its descriptor. [`include_protos!`](crate::include_protos) implements it.
///
/// A message that already has [`ReflectMessage`], for example from `prost-reflect-build`, needs only
/// `impl TypedMessage for Order {}`.
pub trait TypedMessage: ReflectMessage + Default + 'static {}

impl TypedMessage for prost_types::Any {}
impl TypedMessage for prost_types::Duration {}
impl TypedMessage for prost_types::Struct {}
impl TypedMessage for prost_types::Timestamp {}

/// A type that holds one of a fixed list of messages: a [`TypedMessage`], or an enum from
/// [`message_enum!`](crate::message_enum).
pub trait MessageSet: Sized + 'static {
    /// The list.
    #[doc(hidden)]
    fn descriptors() -> Vec<MessageDescriptor>;

    /// The place in the list of the message that this value holds.
    #[doc(hidden)]
    fn position(&self) -> usize;

    /// Appends the message's bytes.
    #[doc(hidden)]
    fn encode_body(&self, out: &mut Vec<u8>);

    /// Reads the message that has this place in the list.
    ///
    /// # Errors
    /// The bytes are not such a message.
    #[doc(hidden)]
    fn decode_body(position: usize, body: &[u8]) -> Result<Self, DecodeError>;
}

impl<T: TypedMessage> MessageSet for T {
    fn descriptors() -> Vec<MessageDescriptor> {
        vec![T::default().descriptor()]
    }

    #[inline]
    fn position(&self) -> usize {
        0
    }

    #[inline]
    fn encode_body(&self, out: &mut Vec<u8>) {
        // `encode` first walks the whole message to learn whether it fits, which it always does in a `Vec`.
        self.encode_raw(out);
    }

    #[inline]
    fn decode_body(_position: usize, body: &[u8]) -> Result<Self, DecodeError> {
        T::decode(body)
    }
}

/// Declares a module for each package that `schemawire_protobuf_build::compile` compiled in `build.rs`.
#[macro_export]
macro_rules! include_protos {
    () => {
        ::std::include!(::std::concat!(::std::env!("OUT_DIR"), "/schemawire_protos.rs"));
    };
}

/// What generated code calls to link its structs to an encoded `FileDescriptorSet`.
#[doc(hidden)]
#[macro_export]
macro_rules! describe_messages {
    ($descriptors:literal; $($message:ty = $name:literal,)*) => {
        const _: () = {
            use $crate::prost_reflect::{DescriptorPool, MessageDescriptor, ReflectMessage};

            static POOL: ::std::sync::LazyLock<DescriptorPool> = ::std::sync::LazyLock::new(|| {
                DescriptorPool::decode(&$descriptors[..]).expect("the build script encoded a valid pool")
            });
            $(
                impl ReflectMessage for $message {
                    fn descriptor(&self) -> MessageDescriptor {
                        POOL.get_message_by_name($name).expect("the build script found the message in this pool")
                    }
                }
                impl $crate::TypedMessage for $message {}
            )*
        };
    };
}

/// Declares an enum with one prost message in each variant, for a topic that carries several types of event.
///
/// A record is read into the variant whose message has the full name that its writer used.
///
/// ```
/// # use protobuf_samples::shop::{Paid, Refunded};
/// schemawire_serde_protobuf::message_enum! {
///     #[derive(Debug, PartialEq)]
///     pub enum Payment { Paid(Paid), Refunded(Refunded) }
/// }
/// ```
#[macro_export]
macro_rules! message_enum {
    (
        $(#[$attribute:meta])*
        $visibility:vis enum $name:ident { $($(#[$variant_attribute:meta])* $variant:ident($message:ty)),+ $(,)? }
    ) => {
        $(#[$attribute])*
        $visibility enum $name { $($(#[$variant_attribute])* $variant($message)),+ }

        const _: () = {
            enum __Position { $($variant),+ }

            impl $crate::MessageSet for $name {
                fn descriptors() -> ::std::vec::Vec<$crate::prost_reflect::MessageDescriptor> {
                    ::std::vec![$($crate::prost_reflect::ReflectMessage::descriptor(&<$message>::default())),+]
                }

                fn position(&self) -> usize {
                    match self { $(Self::$variant(_) => __Position::$variant as usize),+ }
                }

                fn encode_body(&self, out: &mut ::std::vec::Vec<u8>) {
                    match self { $(Self::$variant(message) => $crate::prost::Message::encode_raw(message, out)),+ }
                }

                fn decode_body(position: usize, body: &[u8]) -> ::std::result::Result<Self, $crate::prost::DecodeError> {
                    let decoders: &[fn(&[u8]) -> ::std::result::Result<Self, $crate::prost::DecodeError>] =
                        &[$(|body| $crate::prost::Message::decode(body).map(Self::$variant)),+];
                    decoders[position](body)
                }
            }
        };
    };
}
