//! Tests of the real server, through its API.

mod authentication;
mod bad_requests;
mod conformance;
#[cfg(unix)]
mod deployment;
mod fixtures;
mod formats;
mod housekeeping;
mod http_client;
mod permissions;
mod recordings;
mod registration;
mod replay;
mod scopes;
