//! Requests that change nothing, beside a bare axum handler that gives the same bytes.

use std::net::SocketAddr;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use schemawire_registry_server::hash_password;
use serde_json::json;

use super::children::Child;
use super::corpus::{VERSIONS_PER_SUBJECT, Version};
use super::load::{self, CONNECTIONS, Request};
use super::process::ServerProcess;
use super::registry::{exchange, fetch_by_id, require_schema, submit};
use super::{Bench, Filled};
use crate::Result;
use crate::report::{Figure, Report, Target};

const SPELL: Duration = Duration::from_millis(300);
const ROUNDS: usize = 10;

/// One kind of request.
struct Read {
    measure: &'static str,
    route: &'static str,
    share_of_floor: f64,
    /// Which versions are asked for.
    covers: fn(&Version) -> bool,
    request: fn(&Version) -> Request,
}

const READS: [Read; 5] = [
    Read {
        measure: "fetch by id",
        route: "/schemas/ids/{id}",
        share_of_floor: 0.8,
        covers: |_| true,
        request: fetch_by_id,
    },
    Read {
        measure: "fetch latest",
        route: "/subjects/{subject}/versions/{version}",
        share_of_floor: 0.8,
        covers: |version| version.number == VERSIONS_PER_SUBJECT,
        request: |version| Request::get(&format!("/subjects/{}/versions/latest", version.subject)),
    },
    Read {
        measure: "look-up",
        route: "/subjects/{subject}",
        share_of_floor: 0.5,
        covers: |_| true,
        request: |version| submit(&format!("/subjects/{}", version.subject), "AVRO", &version.text),
    },
    Read {
        measure: "look-up of 1,000 respelt texts",
        route: "/subjects/{subject}",
        share_of_floor: 0.5,
        covers: |version| version.id <= 1000,
        request: |version| submit(&format!("/subjects/{}", version.subject), "AVRO", &version.text.replace(',', ", ")),
    },
    Read {
        measure: "register what exists",
        route: "/subjects/{subject}/versions",
        share_of_floor: 0.5,
        covers: |_| true,
        request: |version| submit(&format!("/subjects/{}/versions", version.subject), "AVRO", &version.text),
    },
];

pub fn rates(bench: &Bench, filled: &Filled, report: &mut Report) -> Result<()> {
    let Filled { registry, corpus, .. } = filled;
    for Read { measure, route, share_of_floor, covers, request } in READS {
        let versions: Vec<_> = corpus.versions.iter().filter(|version| covers(version)).collect();
        let requests: Vec<_> = versions.iter().copied().map(request).collect();
        for (version, request) in versions.iter().zip(&requests).step_by(versions.len() / 100 + 1) {
            require_schema(&registry.send(request)?, version)?;
        }
        let typical = Some(corpus.typical()).filter(|typical| covers(typical)).unwrap_or(versions[4]);
        let floor = Child::bare_handler(route, &registry.send(&request(typical))?.to_string())?;
        let [ours, floor] = race(bench, [(registry.server.address, &requests), (floor.address()?, &requests)])?;
        report.compare(&filled.label(&format!("{measure} / bare axum")), ours, floor, Target::Times(share_of_floor));
    }
    Ok(())
}

/// Two followers of the same topic, of which one checks a password and a permission.
pub fn authenticated(bench: &Bench, filled: &Filled, report: &mut Report) -> Result<()> {
    let Filled { registry, corpus, .. } = filled;
    let folder = tempfile::tempdir()?;
    let write = |name: &str, text: String| -> Result<String> {
        let path = folder.path().join(name);
        std::fs::write(&path, text)?;
        Ok(path.display().to_string())
    };
    let users = write("users", format!("reader:{}", hash_password("secret")?))?;
    let rules = json!([{ "who": ["user:reader"], "allow": ["read"], "subjects": ["common-*", "table-*-value"] }]);
    let rules = write("permissions", rules.to_string())?;
    let follows = ["leader.eligibility", "false"];
    let guards = [follows, ["authentication.users.file", &users], ["authorization.permissions.file", &rules]];
    let (open, guarded) = (
        ServerProcess::start(bench, &registry.topic, &[follows])?,
        ServerProcess::start(bench, &registry.topic, &guards)?,
    );

    let header = format!("Authorization: Basic {}\r\n", BASE64_STANDARD.encode("reader:secret"));
    let signed = |version: &Version| Request::new("GET", &format!("/schemas/ids/{}", version.id), &header, "");
    require_schema(&exchange(bench, guarded.address, &signed(corpus.typical()))?.0, corpus.typical())?;
    if exchange(bench, guarded.address, &fetch_by_id(corpus.typical())).is_ok() {
        return Err("the guarded server answered without a password".into());
    }
    let signed: Vec<_> = corpus.versions.iter().map(signed).collect();
    let anonymous: Vec<_> = corpus.versions.iter().map(fetch_by_id).collect();
    let [ours, peer] = race(bench, [(guarded.address, &signed), (open.address, &anonymous)])?;
    report.compare(&filled.label("authenticated fetch / anonymous"), ours, peer, Target::Times(0.8));
    Ok(())
}

fn race(bench: &Bench, sides: [(SocketAddr, &[Request]); 2]) -> Result<[Figure; 2]> {
    let [first, second] = sides.map(|(address, requests)| {
        move || {
            Ok(bench.runtime.block_on(load::drive(address, CONNECTIONS, SPELL, load::any_of(requests)))?.per_second())
        }
    });
    Ok(load::best_rates(ROUNDS, [&first, &second])?.map(Figure::PerSecond))
}
