//! One node whose log is a local file.

use std::process::Command;
use std::sync::Mutex;
use std::thread;

use serde_json::json;

use super::node::{BINARY, Folder, Node, assert_mentions, command, configured, refusal, wait_until};
use crate::fixtures::user;
use crate::http_client::Http;

/// Checks that each id still names its schema, and that no two are the same.
#[track_caller]
fn assert_holds(node: &Node, acknowledged: &[(u64, String)]) {
    for (id, schema) in acknowledged {
        assert_eq!(node.get(&format!("/schemas/ids/{id}")).ok()["schema"], **schema);
    }
}

/// To the server, this limit is a disk of so many blocks.
fn with_file_size_limit(folder: &Folder, blocks: u32) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("ulimit -f {blocks} && exec \"$0\""), BINARY]);
    configured(shell, &folder.settings())
}

#[test]
fn acknowledged_writes_survive_kills_under_load() {
    let (folder, acknowledged) = (Folder::new(), Mutex::new(Vec::new()));
    let count = || acknowledged.lock().unwrap().len();
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..5 {
        let node = Node::start(&folder.settings());
        let (client, target) = (Http::clone(&node), count() + random.usize(20..100));
        let write = |writer: u32| {
            for schema in (0..100_000).map(|number| user((round * 8 + writer) * 100_000 + number)) {
                let path = format!("/subjects/users-{writer}/versions");
                let Ok(answer) = client.try_send("POST", &path, &json!({ "schema": schema })) else { return };
                let id = answer.ok()["id"].as_u64().unwrap();
                acknowledged.lock().unwrap().push((id, schema));
            }
        };
        thread::scope(|scope| {
            for writer in 0..8 {
                scope.spawn(move || write(writer));
            }
            wait_until("enough writes", || count() >= target);
            drop(node);
        });
    }
    assert_holds(&Node::start(&folder.settings()), &acknowledged.into_inner().unwrap());
}

#[test]
fn the_highest_id_outlives_its_schema_and_a_kill() {
    let folder = Folder::new();
    let node = Node::start(&folder.settings());
    assert_eq!(node.register("users", user(1)), 1);
    node.purge("/subjects/users");
    drop(node);
    assert_eq!(Node::start(&folder.settings()).register("users", user(2)), 2);
}

#[test]
fn on_a_full_disk_writes_fail_reads_go_on_and_nothing_is_lost() {
    let folder = Folder::new();
    let cramped = || Node::run(&mut with_file_size_limit(&folder, 8192));
    let large = |number| user(number).replace("\"fields\"", &format!("\"doc\":\"{}\",\"fields\"", "x".repeat(200_000)));
    let node = cramped();
    let mut acknowledged = Vec::new();
    let refused = (1..200).find_map(|number| {
        let answer = node.try_register(&format!("large-{number}"), large(number));
        if answer.status != 200 {
            return Some(answer);
        }
        acknowledged.push((answer.body["id"].as_u64().unwrap(), large(number)));
        None
    });
    assert_mentions(&refused.unwrap().refused(50001), &["Cannot write to the data folder"]);
    assert!(!acknowledged.is_empty());
    assert_holds(&node, &acknowledged);
    node.try_register("larger", large(0).replace('x', "yyyyy")).refused(50001);
    // What fits is written, with no restart.
    acknowledged.push((node.register("small", user(1)), user(1)));
    drop(node);

    assert_holds(&cramped(), &acknowledged);
    let node = Node::start(&folder.settings());
    acknowledged.push((node.register("roomy", large(0)), large(0)));
    assert_holds(&node, &acknowledged);
    assert_eq!(node.versions().len(), acknowledged.len());
}

#[test]
fn a_first_start_on_a_full_disk_leaves_nothing_in_the_way_of_the_next() {
    let folder = Folder::new();
    assert_mentions(&refusal(&mut with_file_size_limit(&folder, 1)), &["cannot create", folder.path()]);
    // A disk that fills up a moment later leaves the file sized but unwritten.
    for file in std::fs::read_dir(folder.path()).unwrap() {
        std::fs::write(file.unwrap().path(), [0; 4096]).unwrap();
    }
    assert_eq!(Node::start(&folder.settings()).register("users", user(1)), 1);
}

#[test]
fn a_folder_that_is_in_use_or_holds_a_damaged_log_is_refused() {
    let folder = Folder::new();
    let node = Node::start(&folder.settings());
    node.register("users", user(1));
    assert_mentions(&refusal(&mut command(&folder.settings())), &["another server is using", folder.path()]);
    node.stop();

    let file = format!("{}/schemas.redb", folder.path());
    let whole = std::fs::read(&file).unwrap();
    for damaged in [&whole[..whole.len() / 2], &whole[100..], &[]] {
        std::fs::write(&file, damaged).unwrap();
        assert_mentions(&refusal(&mut command(&folder.settings())), &["cannot open", &file]);
    }
}
