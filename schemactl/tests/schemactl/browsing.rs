//! The commands that show and set, the global options, and `codegen`.

use schemawire_registry_core::Properties;
use schemawire_registry_server::TestRegistry;
use serde_json::json;

use crate::gateway::Gateway;
use crate::support::{ADDRESS, CUSTOMER, Shell, column, finish, has, optional, order};

#[test]
fn subjects_versions_and_schemas_are_shown() {
    let shell = Shell::new();
    shell.register("orders", "order.avsc", &order(""));
    shell.register("orders", "order.avsc", &order(&optional("note")));
    shell.register(":.eu:a/b", "text.avsc", "\"string\"");
    shell.run("delete orders 1 --yes").ok();

    assert_eq!(shell.run("subjects").ok(), ":.eu:a/b\norders\n");
    assert_eq!(shell.json("subjects --prefix :.eu:"), json!([":.eu:a/b"]));
    assert_eq!(column(&shell.json("versions orders"), "version"), ["2"]);
    assert_eq!(
        shell.run("versions orders --deleted").ok(),
        "SUBJECT  VERSION  ID  TYPE  STATE         REFERENCES\n\
         orders   1        1   AVRO  soft-deleted\n\
         orders   2        2   AVRO  live\n"
    );
    assert_eq!(shell.run("get orders").ok().trim(), order(&optional("note")));
    assert_eq!(shell.run("get orders 1 --deleted").ok().trim(), order(""));
    assert_eq!(shell.json("get --id 1 :.eu:")["schema"], "\"string\"");
    shell.run("get orders 1").fails(&["40402"]);
    shell.run("versions nothing").fails(&["nothing", "40401"]);
}

#[test]
fn configs_and_modes_are_set_shown_and_unset() {
    let shell = Shell::new();
    assert_eq!(shell.json("config --set full")["compatibilityLevel"], "FULL");
    let config = shell.json("config orders --set NONE --set normalize=true");
    assert_eq!((&config["compatibilityLevel"], &config["normalize"]), (&json!("NONE"), &json!(true)));
    has(&shell.run("config orders --unset").ok(), &["compatibilityLevel", "FULL"]);
    let misspelt = shell.run("config --set normalise=true");
    assert_eq!(misspelt.code, Some(2));
    has(&misspelt.err, &[r#"no field "normalise""#]);

    assert_eq!(shell.run("mode orders --set readonly").ok(), "READONLY\n");
    assert_eq!(shell.json("mode"), json!({"mode": "READWRITE"}));
    assert_eq!(shell.run("mode orders --unset").ok(), "READWRITE\n");
    shell.run("mode READONLY").fails(&["--set READONLY"]);
    shell.register("orders", "order.avsc", &order(""));
    shell.run("mode --set IMPORT").fails(&["42205"]);
    assert_eq!(shell.run("mode --set IMPORT --force").ok(), "IMPORT\n");
}

#[test]
fn describe_counts_schemas_with_and_without_the_usage_route() {
    let mut shell = Shell::with(TestRegistry::start_with(&Properties::from([("max.schemas", "10")])).unwrap());
    shell.register("orders", "order.avsc", &order(""));
    shell.register("gone", "text.avsc", "\"string\"");
    shell.run("delete gone --yes").ok();
    has(&shell.run("describe").ok(), &["Cluster id", "2 (1 live, 1 soft-deleted)", "BACKWARD", "READWRITE"]);
    let mut description = shell.json("describe");
    assert!(description["clusterId"].is_string());
    assert_eq!(description["available"].take(), 8);
    Gateway::as_confluent(&mut shell);
    assert_eq!(shell.json("describe"), description);
}

#[test]
fn the_flag_wins_over_the_variable_and_that_over_the_file() {
    let (shell, other) = (Shell::new(), Shell::new());
    shell.register("here", "text.avsc", "\"string\"");
    other.register("there", "text.avsc", "\"string\"");
    shell.write("client.properties", format!("\u{feff}schema.registry.url={}\r\n", other.url));
    let without_variable = |arguments| finish(shell.command(arguments).env_remove("SCHEMA_REGISTRY_URL"), b"");

    assert_eq!(shell.run(&format!("--registry {} subjects", other.url)).ok(), "there\n");
    assert_eq!(shell.run("subjects --config client.properties").ok(), "here\n");
    assert_eq!(without_variable("subjects --config client.properties").ok(), "there\n");
    without_variable("subjects").fails(&["--registry", "SCHEMA_REGISTRY_URL"]);
    shell.run("subjects --config absent.properties").fails(&["absent.properties"]);
}

#[test]
fn a_password_in_the_url_is_never_shown() {
    let mut shell = Shell::new();
    shell.url = shell.url.replace("http://", "http://ada:hunter2@");
    for arguments in ["--help", "get nothing"] {
        let outcome = shell.run(arguments);
        let shown = outcome.out + &outcome.err;
        assert!(!shown.is_empty() && !shown.contains("hunter2"), "{shown}");
    }
}

#[test]
fn each_shell_has_completions() {
    let shell = Shell::new();
    for name in ["bash", "zsh", "fish", "powershell"] {
        has(&shell.run(&format!("completions {name}")).ok(), &["cleanup", "reader-schema"]);
    }
}

#[test]
fn codegen_takes_files_and_subjects() {
    let shell = Shell::new();
    shell.write("shop/customer.avsc", CUSTOMER).write("shop/address.avsc", ADDRESS);
    let structs = ["pub struct Customer", "pub home: Address", "pub struct Address"];
    has(&shell.run("codegen shop/customer.avsc").ok(), &structs);
    shell.run("register shop").ok();
    shell.run("codegen shop.Customer:1 --output shop.rs").ok();
    has(&std::fs::read_to_string(shell.path("shop.rs")).unwrap(), &structs);

    shell.register("days", "day.avsc", &order(r#"{"name":"day","type":{"type":"int","logicalType":"date"}}"#));
    has(&shell.run("codegen --subject days --library jiff").ok(), &["jiff::civil::Date"]);
    shell.register("notes", "note.json", "{}");
    shell.run("codegen notes").fails(&["JSON"]);
}

#[test]
fn a_subject_of_another_context_does_not_stand_in_for_a_missing_one() {
    let shell = Shell::new();
    shell.register(":.staging:orders", "order.avsc", &order(""));
    for command in ["get orders", "encode --subject orders", "diff orders order.avsc"] {
        shell.pipe(command, r#"{"id": 1}"#).fails(&["did you mean \":.staging:orders\"?"]);
    }
}
