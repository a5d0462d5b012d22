//! A real registry behind a gateway that records each request, and can answer or stall in its place.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use schemawire::testing::TestRegistry;
use schemawire::{Client, ClientBuilder, TlsMaterial};
use schemawire_registry_core::https_config;

/// The gateway's own path, which it strips, as a hosted registry has one.
pub const BASE_PATH: &str = "/v1/projects/p/locations/l/schemaRegistries/r";

#[derive(Clone, Debug)]
pub struct Seen {
    /// The method, path and query: `GET /subjects?deleted=true`.
    pub line: String,
    pub headers: HeaderMap,
    pub body: String,
}

pub enum Action {
    Pass,
    Delay(Duration),
    Reply(Response),
}

impl Action {
    pub fn hang() -> Self {
        Self::Delay(Duration::from_secs(3600))
    }

    pub fn text(status: u16, body: &str) -> Self {
        Self::Reply((StatusCode::from_u16(status).unwrap(), body.to_owned()).into_response())
    }

    pub fn error(code: u32) -> Self {
        Self::text(
            schemawire::model::ErrorCode(code).status(),
            &format!(r#"{{"error_code":{code},"message":"staged"}}"#),
        )
    }
}

type Script = Box<dyn FnMut(&Seen) -> Action + Send>;

pub struct Gateway {
    pub registry: TestRegistry,
    pub address: std::net::SocketAddr,
    shared: Arc<Shared>,
}

struct Shared {
    upstream: String,
    http: reqwest::Client,
    script: Mutex<Script>,
    seen: Mutex<Vec<Seen>>,
}

impl Gateway {
    /// It serves on the test's runtime, until that ends.
    pub async fn start() -> Self {
        let registry = TestRegistry::start();
        let tls = https_config(&TlsMaterial::default(), false, true).unwrap();
        let http = reqwest::Client::builder().tls_backend_preconfigured(tls).no_proxy().build().unwrap();
        let script: Script = Box::new(|_| Action::Pass);
        let shared = Arc::new(Shared {
            upstream: registry.url().to_owned(),
            http,
            script: script.into(),
            seen: Mutex::default(),
        });
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let router = axum::Router::new().fallback(handle).with_state(Arc::clone(&shared));
        tokio::spawn(async move { axum::serve(listener, router).await });
        Self { registry, address, shared }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Settings that keep tests quick: no retries.
    pub fn builder(&self) -> ClientBuilder {
        Client::builder(&self.url()).max_retries(0)
    }

    pub fn client(&self) -> Client {
        self.builder().build().unwrap()
    }

    pub fn script(&self, script: impl FnMut(&Seen) -> Action + Send + 'static) {
        *self.shared.script.lock().unwrap() = Box::new(script);
    }

    /// Takes these actions in turn, and then passes requests on again.
    pub fn next(&self, actions: impl IntoIterator<Item = Action, IntoIter: Send + 'static>) {
        let mut actions = actions.into_iter();
        self.script(move |_| actions.next().unwrap_or(Action::Pass));
    }

    pub fn recover(&self) {
        self.next([]);
    }

    /// The requests since the last call.
    pub fn take_seen(&self) -> Vec<Seen> {
        std::mem::take(&mut self.shared.seen.lock().unwrap())
    }

    pub fn take_lines(&self) -> Vec<String> {
        self.take_seen().into_iter().map(|seen| seen.line).collect()
    }
}

async fn handle(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let body = String::from_utf8(to_bytes(body, usize::MAX).await.unwrap().into()).unwrap();
    let seen = Seen { line: format!("{} {}", parts.method, parts.uri), headers: parts.headers, body };
    shared.seen.lock().unwrap().push(seen.clone());
    let action = (shared.script.lock().unwrap())(&seen);
    match action {
        Action::Pass => {}
        Action::Delay(duration) => tokio::time::sleep(duration).await,
        Action::Reply(response) => return response,
    }
    let target = parts.uri.path_and_query().unwrap().as_str().trim_start_matches(BASE_PATH);
    let reply =
        shared.http.request(parts.method, format!("{}{target}", shared.upstream)).body(seen.body).send().await.unwrap();
    (reply.status(), Body::from(reply.bytes().await.unwrap())).into_response()
}
