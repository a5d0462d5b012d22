//! `check`.

use serde_json::{Value, json};

use crate::support::{ADDRESS, CUSTOMER, Shell, column, finish, has, optional, order};

const EMAIL: &str = r#"{"name":"email","type":"string"}"#;

#[test]
fn a_check_says_what_registering_would_do_and_changes_nothing() {
    let shell = Shell::new();
    let status =
        |text: &str| shell.write("order.avsc", text).json("check order.avsc --subject orders")[0]["status"].take();
    assert_eq!(status(&order("")), "new");
    shell.register("orders", "order.avsc", &order(""));
    assert_eq!(status(&order("")), "registered");
    assert_eq!(status(&order(&optional("note"))), "compatible");

    shell.write("order.avsc", order(EMAIL));
    let report = shell.run("check order.avsc --subject orders").fails(&["1 of 1 file would not register"]);
    has(&report, &["incompatible", "against version 1, breaks backward", "/fields/1", "give `email` a default"]);
    let report = shell.run("check order.avsc --subject orders --json").fails(&[]);
    let problem = &serde_json::from_str::<Value>(&report).unwrap()[0]["problems"][0];
    assert_eq!(
        (&problem["direction"], &problem["kind"]),
        (&json!("backward"), &json!("READER_FIELD_MISSING_DEFAULT_VALUE"))
    );
    shell.run("check order.avsc --subject orders --level FORWARD").ok();

    shell.run("config orders --set NONE").ok();
    assert_eq!(status(&order(EMAIL)), "compatible");
    shell.run("mode --set READONLY").ok();
    has(&shell.run("check order.avsc --subject orders").fails(&[]), &["READONLY mode"]);
    assert_eq!(status(&order("")), "registered");
    shell.write("order.avsc", order(r#"{"name":"n","type":"int","default":"x"}"#));
    has(&shell.run("check order.avsc --subject orders").fails(&[]), &["invalid", "default"]);
    assert_eq!(column(&shell.json("versions orders"), "version"), ["1"]);
}

#[test]
fn a_file_is_checked_with_references_that_are_not_registered_yet() {
    let shell = Shell::new();
    shell.write("shop/customer.avsc", CUSTOMER).write("shop/address.avsc", ADDRESS);
    assert_eq!(column(&shell.json("check shop"), "status"), ["new", "new"]);
    shell.run("register shop").ok();
    shell.run("config shop.Address --set NONE").ok();
    shell.write("shop/address.avsc", ADDRESS.replace("string", "int"));
    has(&shell.run("check shop").fails(&["1 of 2 files"]), &["customer.avsc:", "/fields/0/type/fields/0/type"]);
    shell.run("register shop").fails(&["customer.avsc", "incompatible"]);
}

#[test]
fn older_files_stand_in_for_the_registry() {
    let shell = Shell::new();
    let offline = |arguments: &str| finish(shell.command(arguments).env_remove("SCHEMA_REGISTRY_URL"), b"");
    shell.write("v1/order.avsc", order("")).write("v2/order.avsc", order(&optional("email")));
    shell.write("v3/order.avsc", order(r#"{"name":"email","type":["null","string"]}"#)).write("v3/new.json", "{}");

    offline("check v3/order.avsc --against v2/order.avsc").ok();
    offline("check v3/order.avsc --against v1/order.avsc v2/order.avsc --level BACKWARD").ok();
    has(&offline("check v3/order.avsc --against v1/order.avsc v2/order.avsc").fails(&[]), &["against v1/order.avsc"]);
    has(&offline("check v3 --against v2").ok(), &["compatible", "new"]);
    offline("check v3 --against v1").fails(&["1 of 2 files"]);
    offline("check v3/new.json --against v1").fails(&["nothing to compare"]);
    offline("check v3").fails(&["--registry", "--against"]);

    shell.write("renamed.avsc", order("").replace("Order", "Purchase"));
    has(&offline("check renamed.avsc --against v1/order.avsc").fails(&[]), &["named `Purchase`"]);
}

#[test]
fn a_failed_check_fails_even_if_nobody_reads_it() {
    let shell = Shell::new();
    shell.write("old.avsc", order("")).write("new.avsc", order(EMAIL));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    finish(shell.command("check new.avsc --against old.avsc").stdout(writer), b"").fails(&["would not register"]);
}
