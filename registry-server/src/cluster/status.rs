//! What this node knows of its place in the cluster.

use std::sync::Arc;
use std::time::Instant;

/// The outcome of the election for this node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Seat {
    /// The node has not joined the group yet, or has dropped out of it.
    Undecided,
    /// The instant tells one tenure from the next.
    Won(Instant),
    /// Another node was elected, or this one does not stand.
    Lost(Instant),
    /// The node cannot join the group, for this reason.
    Barred(Arc<str>),
}

/// What the node's writer is doing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Writing {
    Idle,
    Leading,
    /// It is elected, and is trying again after this failure.
    Retrying(Arc<str>),
    /// It is elected, and will not write again in this tenure.
    Halted(Arc<str>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Status {
    pub seat: Seat,
    pub writing: Writing,
    /// The address that the latest leader wrote to the log.
    pub leader: Option<Arc<str>>,
    /// Why the last question to Kafka went unanswered.
    pub outage: Option<Arc<str>>,
    /// The node is shutting down and no longer stands for election.
    pub resigned: bool,
}

impl Status {
    pub fn tenure(&self) -> Option<Instant> {
        match self.seat {
            Seat::Won(since) if !self.resigned => Some(since),
            _ => None,
        }
    }

    pub fn is_leading(&self) -> bool {
        self.tenure().is_some() && self.writing == Writing::Leading
    }
}
