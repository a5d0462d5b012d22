//! Delivery reports. A failure reaches the record's future, or `flush` if nobody awaits that.

use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::task::{Context, Poll, Waker};

use rdkafka::client::OAuthToken;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::KafkaError;
use rdkafka::producer::{DeliveryResult, ProducerContext};
use rdkafka::{ClientContext, Message};
use schemawire_registry_core::{Error, Result};

use crate::kafka_error;

/// Where the broker put a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Delivered {
    /// The partition.
    pub partition: i32,
    /// The offset.
    pub offset: i64,
}

/// Resolves once the broker has acknowledged a queued record, or the producer has given up on it.
///
/// Dropping it does not stop the record. A failure then goes to [`Producer::flush`](crate::Producer::flush).
#[derive(Debug)]
pub struct Delivery(Arc<Ticket>);

impl Future for Delivery {
    type Output = Result<Delivered>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        match &mut *self.0.progress() {
            Progress::Queued { waker, .. } => {
                waker.clone_from(context.waker());
                Poll::Pending
            }
            Progress::Delivered(place) => Poll::Ready(Ok(*place)),
            Progress::Failed(failure) => {
                failure.is_seen = true;
                Poll::Ready(Err(failure.error.clone()))
            }
        }
    }
}

/// Travels through librdkafka with a record. Sharing it with the [`Delivery`] spares a channel's allocation.
#[derive(Debug)]
pub struct Ticket(Mutex<Progress>);

#[derive(Debug)]
enum Progress {
    Queued { waker: Waker, _epoch: Arc<Epoch> },
    Delivered(Delivered),
    Failed(Failure),
}

impl Ticket {
    pub(crate) fn issue(epoch: Arc<Epoch>) -> (Arc<Self>, Delivery) {
        let ticket = Arc::new(Self(Mutex::new(Progress::Queued { waker: Waker::noop().clone(), _epoch: epoch })));
        (Arc::clone(&ticket), Delivery(ticket))
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The records sent between two flushes. It lives until they and all earlier ones are reported, so that a flush need
/// not wait for records that other tasks send meanwhile.
#[derive(Debug, Default)]
pub(crate) struct Epoch {
    pub next: OnceLock<Arc<Epoch>>,
}

#[derive(Debug)]
struct Failure {
    error: Error,
    is_seen: bool,
    unseen: Arc<UnseenFailures>,
}

impl Drop for Failure {
    fn drop(&mut self) {
        if self.is_seen {
            return;
        }
        let mut unseen = self.unseen.lock().unwrap_or_else(PoisonError::into_inner);
        let (count, _) = unseen.get_or_insert_with(|| {
            tracing::error!(error = %self.error, "a record was not delivered");
            (0, self.error.clone())
        });
        *count += 1;
    }
}

/// How many there were since the last flush, and the first.
type UnseenFailures = Mutex<Option<(u64, Error)>>;

/// The rdkafka context of a [`Producer`](crate::Producer): the user's own, and the handling of delivery reports.
pub struct DeliveryContext<C> {
    user: C,
    unseen: Arc<UnseenFailures>,
}

impl<C> DeliveryContext<C> {
    pub(crate) fn new(user: C) -> Self {
        Self { user, unseen: Arc::default() }
    }

    /// The context that the user gave.
    pub fn user(&self) -> &C {
        &self.user
    }

    pub(crate) fn take_unseen_failures(&self) -> Result<()> {
        match self.unseen.lock().unwrap_or_else(PoisonError::into_inner).take() {
            None => Ok(()),
            Some((count, first)) => Err(first.context(format_args!("{count} of the records sent were not delivered"))),
        }
    }
}

impl<C: ClientContext> ProducerContext for DeliveryContext<C> {
    type DeliveryOpaque = Arc<Ticket>;

    fn delivery(&self, result: &DeliveryResult<'_>, ticket: Arc<Ticket>) {
        let report = match result {
            Ok(message) => Progress::Delivered(Delivered { partition: message.partition(), offset: message.offset() }),
            Err((cause, message)) => {
                let error = kafka_error(cause.clone()).context(format_args!("topic {:?}", message.topic()));
                Progress::Failed(Failure { error, is_seen: false, unseen: Arc::clone(&self.unseen) })
            }
        };
        let queued = std::mem::replace(&mut *ticket.progress(), report);
        // A failure that nobody waits for is counted here, before `queued` ends its epoch.
        drop(ticket);
        if let Progress::Queued { waker, .. } = queued {
            waker.wake();
        }
    }
}

impl<C: ClientContext> ClientContext for DeliveryContext<C> {
    const ENABLE_REFRESH_OAUTH_TOKEN: bool = C::ENABLE_REFRESH_OAUTH_TOKEN;

    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        self.user.log(level, facility, message);
    }

    fn stats_raw(&self, statistics: &[u8]) {
        self.user.stats_raw(statistics);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        self.user.error(error, reason);
    }

    fn generate_oauth_token(&self, config: Option<&str>) -> Result<OAuthToken, Box<dyn std::error::Error>> {
        self.user.generate_oauth_token(config)
    }
}
