//! Keys that Java and librdkafka spell differently.

use schemawire_registry_core::{Error, Properties, Result};

const RENAMED: [(&str, &str); 4] = [
    ("max.request.size", "message.max.bytes"),
    ("fetch.max.wait.ms", "fetch.wait.max.ms"),
    ("send.buffer.bytes", "socket.send.buffer.bytes"),
    ("receive.buffer.bytes", "socket.receive.buffer.bytes"),
];

pub(super) fn translate(keys: &mut Properties) -> Result<()> {
    for (java, native) in RENAMED {
        // -1 leaves a socket's buffer to the system, as librdkafka does by default.
        if let Some(value) = keys.remove(java).filter(|value| value != "-1" && keys.get(native).is_none()) {
            keys.set(native, value);
        }
    }
    if let Some(bytes) = keys.parsed::<u64>("buffer.memory")? {
        keys.remove("buffer.memory");
        keys.set("queue.buffering.max.kbytes", bytes.div_ceil(1024).to_string());
    }
    // The typed producer reads this one itself.
    keys.remove("max.block.ms");
    if keys.get("auto.offset.reset").is_some_and(|reset| reset.eq_ignore_ascii_case("none")) {
        keys.set("auto.offset.reset", "error");
    }
    translate_assignors(keys);
    refuse_other_partitioners(keys)
}

fn translate_assignors(keys: &mut Properties) {
    let Some(classes) = keys.non_empty("partition.assignment.strategy") else { return };
    let native = |class: &'_ str| match class.trim().rsplit('.').next().unwrap_or_default() {
        "RangeAssignor" => "range".to_owned(),
        "RoundRobinAssignor" => "roundrobin".to_owned(),
        "CooperativeStickyAssignor" => "cooperative-sticky".to_owned(),
        _ => class.trim().to_owned(),
    };
    let mut names: Vec<_> = classes.split(',').map(native).collect();
    // Java mixes eager and cooperative assignors, and then rebalances eagerly. librdkafka refuses the mix.
    if names.len() > 1 {
        names.retain(|name| name != "cooperative-sticky");
    }
    keys.set("partition.assignment.strategy", names.join(","));
}

/// Ignoring a partitioner would send equal keys to other partitions than the team's Java producers do.
fn refuse_other_partitioners(keys: &mut Properties) -> Result<()> {
    match keys.remove("partitioner.class") {
        Some(class) if !class.is_empty() && !class.ends_with(".DefaultPartitioner") => {
            Err(Error::config(format_args!(
                "partitioner.class cannot be {class:?} outside the JVM; remove it, and give each record its partition"
            )))
        }
        _ => Ok(()),
    }
}
