//! A `_schemas` log: a record on each line, with a tab between key and value. A line without one is a tombstone.

#![no_main]

use std::collections::HashSet;

use schemawire_registry_server::{Record, replay};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let record = |line: &[u8]| {
        let mut parts = line.splitn(2, |&byte| byte == b'\t').map(|part| part.to_vec().into());
        Record { key: parts.next().unwrap_or_default(), value: parts.next(), timestamp: 0 }
    };
    let mut log: Vec<Record> = input.split(|&byte| byte == b'\n').map(record).collect();
    let (versions, repairs) = replay(&log);

    // Once a leader has written its repairs, compaction changes no version.
    log.extend(repairs);
    assert_eq!(replay(&log).0, versions);
    let mut keys = HashSet::new();
    log.reverse();
    log.retain(|record| keys.insert(record.key.clone()) && record.value.is_some());
    log.reverse();
    assert_eq!(replay(&log).0, versions);
});
