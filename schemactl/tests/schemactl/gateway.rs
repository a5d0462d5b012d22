//! A gateway in front of the real server, which can hide what Confluent's registry lacks, or stop taking writes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::SeqCst};

use axum::extract::State;
use axum::http::{Method, StatusCode, Uri};
use schemawire_registry_core::blocking::wait;
use schemawire_registry_core::{TlsMaterial, https_config, runtime};
use serde_json::Value;

use crate::support::Shell;

const OWN_ROUTES: [&str; 4] = ["/v1/scopes", "/v1/highest-ids", "/v1/usage", "/cleanup"];

pub struct Gateway {
    upstream: String,
    http: reqwest::Client,
    /// Answers as Confluent's registry does: without Schemawire's routes and fields, and dropping rules.
    pub is_confluent: AtomicBool,
    pub hides_schema_list: AtomicBool,
    pub writes_left: AtomicIsize,
}

impl Gateway {
    pub fn in_front_of(shell: &mut Shell) -> Arc<Self> {
        let (upstream, writes_left) = (shell.url.clone(), isize::MAX.into());
        let (is_confluent, hides_schema_list) = Default::default();
        let gateway = Arc::new(Self { upstream, http: http(), is_confluent, hides_schema_list, writes_left });
        let listener = runtime::handle().block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        shell.url = format!("http://{}", listener.local_addr().unwrap());
        let router = axum::Router::new().fallback(forward).with_state(Arc::clone(&gateway));
        runtime::handle().spawn(async move { axum::serve(listener, router).await });
        gateway
    }

    pub fn as_confluent(shell: &mut Shell) -> Arc<Self> {
        let gateway = Self::in_front_of(shell);
        gateway.is_confluent.store(true, SeqCst);
        gateway
    }
}

fn http() -> reqwest::Client {
    let tls = https_config(&TlsMaterial::default(), false, true).unwrap();
    reqwest::Client::builder().tls_backend_preconfigured(tls).no_proxy().build().unwrap()
}

async fn forward(
    State(gateway): State<Arc<Gateway>>,
    method: Method,
    uri: Uri,
    mut body: String,
) -> (StatusCode, String) {
    let refusal = |status: StatusCode| (status, format!(r#"{{"error_code":{},"message":"staged"}}"#, status.as_u16()));
    let mut target = uri.to_string();
    if uri.path() == "/schemas" && gateway.hides_schema_list.load(SeqCst) {
        return refusal(StatusCode::NOT_FOUND);
    }
    if gateway.is_confluent.load(SeqCst) {
        if OWN_ROUTES.iter().any(|route| target.starts_with(route)) {
            return refusal(StatusCode::NOT_FOUND);
        }
        target = target.replace("registeredAt=true", "");
        if let Ok(Value::Object(mut members)) = serde_json::from_str(&body) {
            members.retain(|name, _| name != "registeredAt" && name != "ruleSet");
            body = Value::from(members).to_string();
        }
    }
    if method != Method::GET && gateway.writes_left.fetch_sub(1, SeqCst) <= 0 {
        return refusal(StatusCode::FORBIDDEN);
    }
    let reply = gateway.http.request(method, format!("{}{target}", gateway.upstream)).body(body).send().await.unwrap();
    (reply.status(), reply.text().await.unwrap())
}

/// The server's own answers to some paths, without the times at which records were written.
pub fn answers(shell: &Shell, paths: Vec<String>) -> Vec<(String, u16, Value)> {
    fn without_ts(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(without_ts),
            Value::Object(members) => drop(members.remove("ts")),
            _ => {}
        }
    }
    let (url, http) = (shell.registry.url().to_owned(), http());
    let fetch = async move {
        let mut answers = Vec::new();
        for path in paths {
            let reply = http.get(format!("{url}{path}")).send().await.unwrap();
            let status = reply.status().as_u16();
            let mut body = serde_json::from_str(&reply.text().await.unwrap()).unwrap();
            without_ts(&mut body);
            answers.push((path, status, body));
        }
        answers
    };
    wait(runtime::handle().spawn(fetch)).unwrap()
}
