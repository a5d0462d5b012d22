//! A refusal, as the REST API reports it.

use std::fmt::Display;

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use schemawire_registry_core::model::{ErrorBody, ErrorCode};

/// The media type of every reply for which the client asks for no other.
pub(crate) const MEDIA_TYPE: &str = "application/vnd.schemaregistry.v1+json";

/// Why a request was not carried out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub(crate) struct ApiError {
    pub code: ErrorCode,
    pub message: String,
}

impl ApiError {
    #[cold]
    pub fn new(code: ErrorCode, message: impl Display) -> Self {
        Self { code, message: message.to_string() }
    }

    /// A refusal for which Confluent has no code but the HTTP status.
    pub fn http(status: StatusCode, message: impl Display) -> Self {
        Self::new(ErrorCode(status.as_u16().into()), message)
    }

    /// The node cannot answer now, and another try may succeed.
    pub fn unavailable(message: impl Display) -> Self {
        Self::http(StatusCode::SERVICE_UNAVAILABLE, message)
    }

    pub fn status(&self) -> StatusCode {
        StatusCode::from_u16(self.code.status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }
}

/// The format crates fail only over the schemas that they are given.
impl From<schemawire_registry_core::Error> for ApiError {
    fn from(cause: schemawire_registry_core::Error) -> Self {
        Self::new(ErrorCode::INVALID_SCHEMA, format_args!("Invalid schema: {cause}"))
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let status = self.status();
        let head = [(header::CONTENT_TYPE, HeaderValue::from_static(MEDIA_TYPE))];
        let body = axum::Json(ErrorBody { error_code: self.code, message: self.message.clone() });
        // The error in the extensions lets the layers around the API react without reading the body.
        (status, head, axum::Extension(self), body).into_response()
    }
}
