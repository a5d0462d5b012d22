//! The `registry-server` binary, run as an operator would run it.

use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command};
use std::time::Duration;

use test_support::output;

use super::Bench;
use crate::Result;
use crate::broker::Topic;

/// It stops when this is dropped.
pub struct ServerProcess {
    process: Child,
    pub address: SocketAddr,
}

impl ServerProcess {
    /// Returns once it listens. Requests then wait for its replay. Each of `settings` is a key and a value.
    pub fn start(bench: &Bench, topic: &Topic, settings: &[[&str; 2]]) -> Result<Self> {
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
        let variable = |key: &str| format!("SCHEMA_REGISTRY_{}", key.replace('.', "_").to_uppercase());
        let process = Command::new(&bench.binary)
            .args(["--listen", &address.to_string(), "--bootstrap-servers", bench.broker.address()])
            .args(["--topic", topic.name(), "--group-id", topic.name()])
            .envs(settings.iter().map(|[key, value]| (variable(key), value)))
            .stderr(tempfile::tempfile()?)
            .spawn()?;
        let mut server = Self { process, address };
        while TcpStream::connect(address).is_err() {
            if let Some(status) = server.process.try_wait()? {
                return Err(format!("the server ended with {status}").into());
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(server)
    }

    pub fn resident_bytes(&self) -> Result<u64> {
        let (kilobytes, _) = output(Command::new("ps").args(["-o", "rss=", "-p", &self.process.id().to_string()]))?;
        Ok(kilobytes.trim().parse::<u64>()? * 1024)
    }

    /// By SIGTERM, so that the next server on the topic need not wait for this one's session to end.
    fn stop(&mut self) -> Result<()> {
        if self.process.try_wait()?.is_none() {
            output(Command::new("kill").arg(self.process.id().to_string()))?;
            self.process.wait()?;
        }
        Ok(())
    }
}

impl Drop for ServerProcess {
    fn drop(&mut self) {
        if let Err(error) = self.stop() {
            eprintln!("cannot stop the server: {error}");
        }
    }
}
