//! The real executable, against the real server and a real broker.

mod backup;
mod browsing;
mod checking;
mod deleting;
mod diffs;
mod gateway;
mod kafka;
mod records;
mod registering;
mod support;
