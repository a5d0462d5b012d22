//! The front for programs without `async`. It is safe with or without a tokio runtime around it.

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

use crate::{Decode, Deserializer, Encode, Format, Result, Serialized, Serializer, TopicWriter};

/// Blocks until a future of this SDK is done: `wait(client.subjects(Listing::default()))`.
///
/// With a warm cache it returns without blocking. It cannot drive futures that need the caller's own runtime.
#[inline]
pub fn wait<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    match future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => output,
        Poll::Pending => park_until_done(future),
    }
}

#[cold]
fn park_until_done<T>(future: Pin<&mut dyn Future<Output = T>>) -> T {
    struct Unpark(Thread);

    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }

    // Inside a tokio task whose budget has run out, a wake-up would be deferred until the task yields: for ever.
    let mut future = pin!(tokio::task::coop::unconstrained(future));
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}

/// A serializer or deserializer whose calls block on a cache miss. Errors are those of the async calls.
#[derive(Clone, Debug)]
pub struct Blocking<T>(T);

impl<F: Format> Serializer<F> {
    /// The blocking front of this serializer.
    pub fn blocking(self) -> Blocking<Self> {
        Blocking(self)
    }
}

impl<F: Format> Deserializer<F> {
    /// The blocking front of this deserializer.
    pub fn blocking(self) -> Blocking<Self> {
        Blocking(self)
    }
}

impl<F: Encode<<F as Format>::Value>> Blocking<Serializer<F>> {
    /// See [`Serializer::serialize`].
    #[inline]
    pub fn serialize(&self, topic: &str, value: &F::Value) -> Result<Vec<u8>> {
        wait(self.0.serialize(topic, value))
    }

    /// See [`Serializer::serialize_into`].
    #[inline]
    pub fn serialize_into(&self, topic: &str, value: &F::Value, out: &mut Vec<u8>) -> Result<()> {
        wait(self.0.serialize_into(topic, value, out))
    }

    /// See [`Serializer::serialize_record`].
    pub fn serialize_record(&self, topic: &str, value: Option<&F::Value>) -> Result<Serialized> {
        wait(self.0.serialize_record(topic, value))
    }

    /// See [`Serializer::for_topic`].
    pub fn for_topic(&self, topic: &str) -> Result<TopicWriter<F>> {
        wait(self.0.for_topic(topic))
    }
}

impl<F: Format> Blocking<Deserializer<F>> {
    /// See [`Deserializer::deserialize`].
    #[inline]
    pub fn deserialize<'de>(&self, topic: &str, payload: &'de [u8]) -> Result<F::Value>
    where
        F: Decode<'de, <F as Format>::Value>,
    {
        self.deserialize_as(topic, payload)
    }

    /// See [`Deserializer::deserialize_as`].
    #[inline]
    pub fn deserialize_as<'de, T>(&self, topic: &str, payload: &'de [u8]) -> Result<T>
    where
        F: Decode<'de, T>,
    {
        // A warm call builds no future, whose result would be copied once more.
        self.0
            .deserialize_if_cached(topic, payload, None)
            .unwrap_or_else(|| wait(self.0.deserialize_as(topic, payload)))
    }

    /// See [`Deserializer::deserialize_record`].
    pub fn deserialize_record<'de, 'h>(
        &self,
        topic: &str,
        payload: Option<&'de [u8]>,
        headers: impl IntoIterator<Item = (&'h str, &'h [u8])>,
    ) -> Result<Option<F::Value>>
    where
        F: Decode<'de, <F as Format>::Value>,
    {
        wait(self.0.deserialize_record(topic, payload, headers))
    }
}
