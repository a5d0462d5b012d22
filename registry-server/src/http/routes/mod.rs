//! Every route, a file for each resource.

mod cleanup;
mod compatibility;
mod config;
mod contexts;
mod mode;
mod registration;
mod schemas;
mod server;
mod subjects;

use std::sync::LazyLock;

pub(super) use registration::registered;

use super::route::Route;

pub(super) static ROUTES: LazyLock<Vec<Route>> = LazyLock::new(|| {
    let resources = [
        subjects::routes(),
        registration::routes(),
        schemas::routes(),
        compatibility::routes(),
        config::routes(),
        mode::routes(),
        contexts::routes(),
        cleanup::routes(),
        server::routes(),
    ];
    resources.into_iter().flatten().collect()
});
