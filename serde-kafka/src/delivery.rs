//! Delivery reports. A failure reaches the record's future, or `flush` if nobody awaits that.

use std::pin::Pin;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::task::{Context, Poll};

use rdkafka::client::OAuthToken;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::KafkaError;
use rdkafka::producer::{DeliveryResult, ProducerContext};
use rdkafka::{ClientContext, Message};
use schemawire_registry_core::{Error, ErrorKind, Result};
use tokio::sync::oneshot;

use crate::kafka_error;

/// Where the broker put a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
pub struct Delivery(oneshot::Receiver<Result<Delivered, Failure>>);

impl Future for Delivery {
    type Output = Result<Delivered>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.0).poll(context).map(|report| {
            let report = report.ok().and_then(|report| {
                report.map_or_else(|mut failure| failure.error.take().map(Err), |done| Some(Ok(done)))
            });
            report.unwrap_or_else(|| {
                Err(Error::new(ErrorKind::Kafka, "the producer was closed before the record was delivered"))
            })
        })
    }
}

/// Travels through librdkafka with a record.
pub struct Ticket {
    report: oneshot::Sender<Result<Delivered, Failure>>,
    _epoch: Arc<Epoch>,
}

impl Ticket {
    pub(crate) fn issue(epoch: Arc<Epoch>) -> (Box<Self>, Delivery) {
        let (report, receiver) = oneshot::channel();
        (Box::new(Self { report, _epoch: epoch }), Delivery(receiver))
    }
}

/// The records sent between two flushes. It lives until they and all earlier ones are reported, so that a flush need
/// not wait for records that other tasks send meanwhile.
#[derive(Default)]
pub(crate) struct Epoch {
    pub next: OnceLock<Arc<Epoch>>,
}

#[derive(Debug)]
struct Failure {
    /// Taken by whoever awaits the delivery.
    error: Option<Error>,
    unseen: Arc<UnseenFailures>,
}

impl Drop for Failure {
    fn drop(&mut self) {
        let Some(error) = self.error.take() else { return };
        let mut unseen = self.unseen.lock().unwrap_or_else(PoisonError::into_inner);
        let (count, _) = unseen.get_or_insert_with(|| {
            tracing::error!(%error, "a record was not delivered");
            (0, error)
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
    type DeliveryOpaque = Box<Ticket>;

    fn delivery(&self, result: &DeliveryResult<'_>, ticket: Box<Ticket>) {
        let report = match result {
            Ok(message) => Ok(Delivered { partition: message.partition(), offset: message.offset() }),
            Err((cause, message)) => {
                let error = kafka_error(cause.clone()).context(format_args!("topic {:?}", message.topic()));
                Err(Failure { error: Some(error), unseen: Arc::clone(&self.unseen) })
            }
        };
        // A report that nobody waits for is dropped here, before the ticket ends its epoch.
        drop(ticket.report.send(report));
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
