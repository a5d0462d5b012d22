//! Storing and committing a consumer's offsets.

use std::sync::Arc;

use rdkafka::consumer::{CommitMode, Consumer as _, ConsumerContext, DefaultConsumerContext};
use rdkafka::error::{KafkaResult, RDKafkaErrorCode};
use rdkafka::{Offset, TopicPartitionList};
use schemawire_registry_core::{Result, runtime};

use crate::{Position, RawConsumer, kafka_error};

/// Acknowledges and commits for a [`Consumer`](crate::Consumer) that is busy elsewhere: in a stream, or another task.
pub struct Offsets<C: ConsumerContext + 'static = DefaultConsumerContext>(pub(crate) Arc<RawConsumer<C>>);

impl<C: ConsumerContext + 'static> Offsets<C> {
    /// Marks this record, and so all before it in its partition, as done. The next commit includes it.
    ///
    /// It does nothing if the partition has gone to another consumer, which will read the record again.
    ///
    /// # Errors
    /// A `Kafka` error if librdkafka refuses the offset.
    #[inline]
    pub fn acknowledge(&self, position: &Position) -> Result<()> {
        // This call stores the offset after the one given, which is what a commit means.
        let stored = self.0.store_offset(&position.topic, position.partition, position.offset);
        unless(stored, RDKafkaErrorCode::State)
    }

    /// Commits what has been acknowledged, and waits for the broker. If cancelled, the commit may still happen.
    ///
    /// # Errors
    /// A `Kafka` error if the broker refuses it, as it does after a rebalance.
    pub async fn commit(&self) -> Result<()> {
        let raw = Arc::clone(&self.0);
        unless(
            runtime::run_blocking(move || raw.commit_consumer_state(CommitMode::Sync)).await,
            RDKafkaErrorCode::NoOffset,
        )
    }
}

/// Acknowledges record after record of one partition. Storing by name looks the topic up each time; a list remembers it.
#[derive(Default)]
pub(crate) struct Run(Option<(Position, TopicPartitionList)>);

impl Run {
    #[inline]
    pub fn acknowledge<C: ConsumerContext>(
        &mut self,
        offsets: &Offsets<C>,
        topic: &Arc<str>,
        partition: i32,
        offset: i64,
    ) -> Result<()> {
        if let Some((first, list)) = &mut self.0
            && (first.partition, &first.topic) == (partition, topic)
            && list.set_all_offsets(Offset::Offset(offset + 1)).is_ok()
            && offsets.0.store_offsets(list).is_ok()
        {
            return Ok(());
        }
        // A failure starts afresh too, since the list may remember a partition whose topic was deleted and made again.
        let mut list = TopicPartitionList::with_capacity(1);
        list.add_partition(topic, partition);
        let position = Position { topic: Arc::clone(topic), partition, offset };
        offsets.acknowledge(&self.0.insert((position, list)).0)
    }
}

fn unless(outcome: KafkaResult<()>, harmless: RDKafkaErrorCode) -> Result<()> {
    outcome.or_else(|cause| if cause.rdkafka_error_code() == Some(harmless) { Ok(()) } else { Err(kafka_error(cause)) })
}

impl<C: ConsumerContext + 'static> Clone for Offsets<C> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<C: ConsumerContext + 'static> std::fmt::Debug for Offsets<C> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Offsets").finish_non_exhaustive()
    }
}
