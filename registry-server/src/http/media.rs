//! The media types that the API takes and gives. All of them are JSON.

use axum::http::{HeaderMap, StatusCode, header};

use crate::error::{ApiError, MEDIA_TYPE};
use crate::operations::Result;

/// In order of preference.
pub(super) const MEDIA_TYPES: [&str; 3] = [MEDIA_TYPE, "application/vnd.schemaregistry+json", "application/json"];

/// The type to answer in, or `None` if the client accepts none of ours.
pub(super) fn negotiate(headers: &HeaderMap) -> Option<&'static str> {
    let values = headers.get_all(header::ACCEPT).into_iter().filter_map(|value| value.to_str().ok());
    let mut ranges = values.flat_map(|value| value.split(',')).filter(|range| !range.trim().is_empty()).peekable();
    if ranges.peek().is_none() {
        return Some(MEDIA_TYPE);
    }
    // The highest quality wins, then a type that is named over a wildcard, then our preference.
    let ranked = ranges.filter_map(|range| {
        let mut parts = range.split(';').map(str::trim);
        let name = parts.next()?;
        let quality = parts.find_map(|part| part.strip_prefix("q=")?.parse::<f32>().ok()).unwrap_or(1.0);
        let is_wildcard = matches!(name, "*" | "*/*" | "application/*");
        let rank = MEDIA_TYPES.iter().position(|ours| is_wildcard || ours.eq_ignore_ascii_case(name))?;
        (quality > 0.0).then_some((-(quality * 1000.0) as i32, is_wildcard, rank))
    });
    ranked.min().map(|(.., rank)| MEDIA_TYPES[rank])
}

pub(super) fn not_acceptable() -> ApiError {
    ApiError::http(StatusCode::NOT_ACCEPTABLE, format_args!("Accept must allow one of {}", MEDIA_TYPES.join(", ")))
}

pub(super) fn check_content_type(headers: &HeaderMap) -> Result<()> {
    let Some(value) = headers.get(header::CONTENT_TYPE) else { return Ok(()) };
    let name = value.to_str().unwrap_or("?").split(';').next().unwrap_or_default().trim();
    if MEDIA_TYPES.iter().chain(&["application/octet-stream", ""]).any(|ours| ours.eq_ignore_ascii_case(name)) {
        return Ok(());
    }
    let message = format!("A body cannot be {name}; send it with Content-Type: application/json");
    Err(ApiError::http(StatusCode::UNSUPPORTED_MEDIA_TYPE, message))
}
