//! A blocking client that shows exactly what a server answered.

use std::sync::LazyLock;

use reqwest::header::HeaderMap;
use schemawire_registry_core::{TlsMaterial, https_config};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

#[derive(Clone)]
pub struct Http {
    url: String,
    client: reqwest::Client,
    headers: HeaderMap,
}

#[derive(Debug)]
pub struct Answer {
    pub request: String,
    pub status: u16,
    pub headers: HeaderMap,
    /// A reply that is not JSON is a string.
    pub body: Value,
}

impl Http {
    pub fn new(url: &str) -> Self {
        Self::with_tls(url, &TlsMaterial::default())
    }

    pub fn with_tls(url: &str, material: &TlsMaterial) -> Self {
        let tls = https_config(material, url.starts_with("https:"), true).unwrap();
        let client = reqwest::Client::builder().tls_backend_preconfigured(tls).no_proxy().build().unwrap();
        let http = Self { url: url.trim_end_matches('/').to_owned(), client, headers: HeaderMap::new() };
        http.with_header("content-type", "application/vnd.schemaregistry.v1+json")
    }

    pub fn with_header(&self, name: &str, value: &str) -> Self {
        let mut http = self.clone();
        http.headers.insert(name.parse::<reqwest::header::HeaderName>().unwrap(), value.parse().unwrap());
        http
    }

    /// A null body is none, and a string is sent as it stands.
    pub fn send(&self, method: &str, path: &str, body: &Value) -> Answer {
        self.try_send(method, path, body).unwrap()
    }

    /// Fails if the server gives no answer at all.
    pub fn try_send(&self, method: &str, path: &str, body: &Value) -> reqwest::Result<Answer> {
        let request = self.client.request(method.parse().unwrap(), format!("{}{path}", self.url));
        let request = match body {
            Value::Null => request,
            Value::String(text) => request.body(text.clone()),
            json => request.body(json.to_string()),
        };
        RUNTIME.block_on(async {
            let response = request.headers(self.headers.clone()).send().await?;
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            let text = response.text().await?;
            let body = serde_json::from_str(&text).unwrap_or(Value::String(text));
            Ok(Answer { request: format!("{method} {path}"), status, headers, body })
        })
    }

    pub fn get(&self, path: &str) -> Answer {
        self.send("GET", path, &Value::Null)
    }

    pub fn post(&self, path: &str, body: Value) -> Answer {
        self.send("POST", path, &body)
    }

    pub fn put(&self, path: &str, body: Value) -> Answer {
        self.send("PUT", path, &body)
    }

    pub fn delete(&self, path: &str) -> Answer {
        self.send("DELETE", path, &Value::Null)
    }

    /// Registers an Avro text, or a whole request, and returns the id.
    #[track_caller]
    pub fn register(&self, subject: &str, schema: impl Into<Value>) -> u64 {
        self.try_register(subject, schema).ok()["id"].as_u64().unwrap()
    }

    pub fn try_register(&self, subject: &str, schema: impl Into<Value>) -> Answer {
        let body = match schema.into() {
            Value::String(text) => json!({ "schema": text }),
            request => request,
        };
        self.post(&format!("/subjects/{subject}/versions"), body)
    }

    /// Deletes a subject or a version softly and then for good.
    #[track_caller]
    pub fn purge(&self, path: &str) {
        self.delete(path).ok();
        self.delete(&format!("{path}?permanent=true")).ok();
    }
}

impl Answer {
    #[track_caller]
    pub fn ok(self) -> Value {
        assert!(self.status < 300, "{} gave {}", self.request, self.body);
        self.body
    }

    /// Checks the error code, and returns the message.
    #[track_caller]
    pub fn refused(self, code: u32) -> String {
        assert_eq!(self.body["error_code"], code, "{} gave {} {}", self.request, self.status, self.body);
        assert!(code.to_string().starts_with(&self.status.to_string()));
        self.body["message"].as_str().unwrap().to_owned()
    }
}
