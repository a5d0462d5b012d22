//! A load generator in the manner of wrk: prepared bytes over kept-alive connections, and no parsing but the length.

use std::borrow::Cow;
use std::cell::RefCell;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::Result;

pub const CONNECTIONS: usize = 32;
const READ_BYTES: usize = 16 << 10;

/// The bytes of one request.
#[derive(Clone)]
pub struct Request(Vec<u8>);

impl Request {
    pub fn get(path: &str) -> Self {
        Self::new("GET", path, "", "")
    }

    pub fn with_body(method: &str, path: &str, body: &str) -> Self {
        let headers = format!("Content-Type: application/json\r\nContent-Length: {}\r\n", body.len());
        Self::new(method, path, &headers, body)
    }

    /// Each of `headers` ends its own line.
    pub fn new(method: &str, path: &str, headers: &str, body: &str) -> Self {
        Self([method, " ", path, " HTTP/1.1\r\nHost: localhost\r\n", headers, "\r\n", body].concat().into_bytes())
    }
}

pub struct Connection {
    stream: TcpStream,
    reply: Vec<u8>,
}

impl Connection {
    pub async fn open(address: SocketAddr) -> Result<Self> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        Ok(Self { stream, reply: Vec::with_capacity(READ_BYTES) })
    }

    /// The body of the reply. Any status but 200 is an error.
    pub async fn exchange(&mut self, request: &Request) -> Result<&[u8]> {
        self.stream.write_all(&request.0).await?;
        self.reply.clear();
        let (start, length) = loop {
            self.receive().await?;
            if let Some(extent) = extent_of_body(&self.reply)? {
                break extent;
            }
        };
        self.reply.reserve((start + length).saturating_sub(self.reply.len()));
        while self.reply.len() < start + length {
            self.receive().await?;
        }
        if !self.reply.starts_with(b"HTTP/1.1 200") {
            let excerpt =
                |bytes: &[u8], most: usize| String::from_utf8_lossy(&bytes[..most.min(bytes.len())]).into_owned();
            return Err(format!("{:?} got {:?}", excerpt(&request.0, 80), excerpt(&self.reply, 600)).into());
        }
        Ok(&self.reply[start..])
    }

    async fn receive(&mut self) -> Result<()> {
        match self.stream.read_buf(&mut self.reply).await? {
            0 => Err("the server closed a connection".into()),
            _ => Ok(()),
        }
    }
}

/// Where the body starts and how long it is, or `None` while the head is incomplete.
fn extent_of_body(reply: &[u8]) -> Result<Option<(usize, usize)>> {
    let (mut start, mut length) = (0, None);
    for line in reply.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n")) {
        start += line.len();
        if line == b"\r\n" {
            return Ok(Some((start, length.ok_or("a reply has no content-length")?)));
        }
        // hyper writes names in lower case.
        if let Some(digits) = line.strip_prefix(b"content-length:") {
            length = Some(std::str::from_utf8(digits)?.trim().parse()?);
        }
    }
    Ok(None)
}

/// What one spell of load gave.
pub struct Sample {
    elapsed: Duration,
    latencies: Vec<Duration>,
}

impl Sample {
    pub fn per_second(&self) -> f64 {
        self.latencies.len() as f64 / self.elapsed.as_secs_f64()
    }

    pub fn p99_nanos(mut self) -> f64 {
        let rank = self.latencies.len() * 99 / 100;
        self.latencies.select_nth_unstable(rank).1.as_nanos() as f64
    }
}

/// Keeps one request in flight on each connection for `duration`. Each connection sends at least one.
pub async fn drive<'a>(
    address: SocketAddr,
    connections: usize,
    duration: Duration,
    next: impl Fn() -> Cow<'a, Request>,
) -> Result<Sample> {
    let connections = try_join_all((0..connections).map(|_| Connection::open(address))).await?;
    let latencies = RefCell::new(Vec::with_capacity(1 << 16));
    let started = Instant::now();
    let keep_busy = async |mut connection: Connection| -> Result<()> {
        loop {
            let request = next();
            let sent = Instant::now();
            connection.exchange(&request).await?;
            let answered = Instant::now();
            latencies.borrow_mut().push(answered - sent);
            if answered - started > duration {
                return Ok(());
            }
        }
    };
    try_join_all(connections.into_iter().map(keep_busy)).await?;
    Ok(Sample { elapsed: started.elapsed(), latencies: latencies.into_inner() })
}

/// Draws from `requests` at random.
pub fn any_of<'a>(requests: &'a [Request]) -> impl Fn() -> Cow<'a, Request> {
    move || Cow::Borrowed(&requests[fastrand::usize(..requests.len())])
}

/// The highest rate of each contender over some rounds, after one to warm up.
///
/// They take turns, so that a slow spell hits them all, and each is judged by its best, since noise only subtracts.
pub fn best_rates<const N: usize>(rounds: usize, contenders: [&dyn Fn() -> Result<f64>; N]) -> Result<[f64; N]> {
    let mut best = [0.0; N];
    for round in 0..=rounds {
        for (contender, best) in contenders.iter().zip(&mut best) {
            let rate = contender()?;
            *best = if round == 0 { 0.0 } else { rate.max(*best) };
        }
    }
    Ok(best)
}
