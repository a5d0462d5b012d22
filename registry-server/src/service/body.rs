//! Reads a request's body whole, since a follower may have to send it on.

use std::future::poll_fn;
use std::pin::Pin;

use axum::http::StatusCode;
use bytes::Bytes;
use hyper::body::{Body, Incoming};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use crate::error::ApiError;
use crate::settings::Limits;

/// All bodies together may take as much memory as this many of the largest.
const LARGEST_BODIES: usize = 32;
/// A body of at most this size costs no more than its connection's buffer, and is never short of memory.
const SMALL_BODY: usize = 16 << 10;

pub(super) struct BodyReader {
    limits: Limits,
    /// In bytes.
    memory: Semaphore,
}

#[derive(Default)]
pub(super) struct Buffered<'a> {
    pub bytes: Bytes,
    _memory: Option<SemaphorePermit<'a>>,
}

impl BodyReader {
    pub fn new(limits: Limits) -> Self {
        let memory = limits.body_bytes.saturating_mul(LARGEST_BODIES).min(Semaphore::MAX_PERMITS);
        Self { limits, memory: Semaphore::new(memory) }
    }

    pub async fn read(&self, body: Incoming) -> Result<Buffered<'_>, ApiError> {
        if body.is_end_stream() {
            return Ok(Buffered::default());
        }
        let late =
            |_| ApiError::http(StatusCode::REQUEST_TIMEOUT, "The request's body took longer than idle.timeout.ms");
        timeout(self.limits.idle_timeout, self.collect(body)).await.map_err(late)?
    }

    async fn collect(&self, mut body: Incoming) -> Result<Buffered<'_>, ApiError> {
        let limit = self.limits.body_bytes;
        let (mut bytes, mut memory, mut length) = (Vec::new(), None::<SemaphorePermit>, 0);
        let announced = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
        // A refusal in mid-upload reaches most clients as a broken pipe, so a body somewhat too large is read to its end.
        while announced.max(length) / 2 <= limit
            && let Some(frame) = poll_fn(|cx| Pin::new(&mut body).poll_frame(cx)).await
        {
            let broken =
                |cause| ApiError::http(StatusCode::BAD_REQUEST, format_args!("The request's body is broken: {cause}"));
            let Ok(chunk) = frame.map_err(broken)?.into_data() else { continue };
            length += chunk.len();
            if announced.max(length) > limit {
                continue;
            }
            if length > SMALL_BODY {
                let permit = self.memory.try_acquire_many(u32::try_from(chunk.len()).unwrap_or(u32::MAX));
                let mut permit = permit.map_err(|_| ApiError::unavailable("Too many large requests are in flight"))?;
                memory.take().into_iter().for_each(|earlier| permit.merge(earlier));
                memory = Some(permit);
            }
            if length == chunk.len() && body.is_end_stream() {
                return Ok(Buffered { bytes: chunk, _memory: memory });
            }
            bytes.extend_from_slice(&chunk);
        }
        if announced.max(length) > limit {
            let message =
                format!("The request's body is larger than {limit} bytes, the size.limit.filter.max.request.body.size");
            return Err(ApiError::http(StatusCode::PAYLOAD_TOO_LARGE, message));
        }
        Ok(Buffered { bytes: bytes.into(), _memory: memory })
    }
}
