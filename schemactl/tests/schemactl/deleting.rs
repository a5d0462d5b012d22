//! `delete` and `cleanup`.

use std::io::{BufRead, BufReader, Write};

use serde_json::json;

use crate::gateway::Gateway;
use crate::support::{ADDRESS, CUSTOMER, Shell, column, has, optional, order};

fn three_versions() -> Shell {
    let shell = Shell::new();
    for name in ["a", "b", "c"] {
        shell.register("orders", "order.avsc", &order(&optional(name)));
    }
    shell
}

fn held(shell: &Shell) -> Vec<String> {
    column(&shell.json("versions orders --deleted"), "version")
}

#[test]
fn delete_shows_what_will_go_and_asks() {
    let shell = three_versions();
    for answer in ["", "\n", "no\n"] {
        shell.pipe("delete orders", answer).fails(&["orders   3", "Soft-delete 3 versions?", "nothing was deleted"]);
    }
    has(&shell.run("delete orders --dry-run --yes").ok(), &["3 versions would be soft-deleted"]);
    assert_eq!(shell.pipe("delete orders latest", "Y\r\n").ok(), "1 version soft-deleted\n");
    assert_eq!(column(&shell.json("versions orders"), "version"), ["1", "2"]);
    shell.run("delete orders 3 --yes").fails(&["no live version 3"]);

    let gone = shell.json("delete orders latest --permanent --yes");
    assert_eq!(gone["deleted"], json!([{"subject": "orders", "version": 2, "id": 2}]));
    assert_eq!(held(&shell), ["1", "3"]);
    shell.pipe("delete orders --permanent", "yes\n").ok();
    assert_eq!(shell.json("subjects --deleted"), json!([]));
}

#[test]
fn nothing_goes_that_was_not_shown() {
    for (command, name) in [("delete orders", "d"), ("cleanup --keep-latest", "e")] {
        let shell = three_versions();
        let mut child = shell.command(command).spawn().unwrap();
        let mut messages = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        assert!(messages.any(|line| line.contains("[y/N]")));
        shell.register("orders", "order.avsc", &order(&optional(name)));
        child.stdin.take().unwrap().write_all(b"y\n").unwrap();
        has(&messages.collect::<String>(), &["has changed meanwhile"]);
        assert_eq!(child.wait().unwrap().code(), Some(1));
        assert_eq!(column(&shell.json("versions orders"), "version"), ["1", "2", "3", "4"]);
    }
}

#[test]
fn cleanup_follows_its_rule() {
    let mut shell = three_versions();
    assert_eq!(shell.run("cleanup --yes").code, Some(2));
    for rule in ["--older-than 1d", "--before 2001-01-01", "--keep-latest --prefix other"] {
        assert_eq!(shell.json(&format!("cleanup {rule}"))["deleted"], json!([]));
    }
    shell.run("cleanup --keep-latest").fails(&["orders   2", "Delete 2 versions for good?", "nothing was deleted"]);
    assert_eq!(
        column(&shell.json("cleanup --before 2999-01-01T12:00:00Z --dry-run")["deleted"], "id"),
        ["1", "2", "3"]
    );
    assert_eq!(held(&shell), ["1", "2", "3"]);
    has(&shell.pipe("cleanup --keep-latest", "y\n").ok(), &["2 versions deleted for good"]);
    assert_eq!(held(&shell), ["3"]);
    shell.run("mode orders --set READONLY").ok();
    has(&shell.run("cleanup --before 2999-01-01 --yes").ok(), &["keep (readonly)"]);
    Gateway::as_confluent(&mut shell);
    shell.run("cleanup --keep-latest --yes").fails(&["only Schemawire's server"]);
}

#[test]
fn a_dry_run_fails_where_a_reference_would_stop_the_delete() {
    let shell = Shell::new();
    shell.write("shop/address.avsc", ADDRESS).write("shop/customer.avsc", CUSTOMER).run("register shop").ok();
    shell.run("delete shop.Address --permanent --dry-run").fails(&["referenced by the schema with the id 2"]);
}
