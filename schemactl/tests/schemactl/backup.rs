//! `export` and `import`.

use std::sync::atomic::Ordering::SeqCst;

use schemawire_registry_core::blocking::wait;
use schemawire_registry_core::{Properties, WriteOptions};
use schemawire_registry_server::{TestRegistry, hash_password};
use serde_json::{Value, json};

use crate::gateway::{Gateway, answers};
use crate::support::{ADDRESS, CUSTOMER, Shell, has, optional, order};

fn post(shell: &Shell, subject: &str, request: Value) {
    let request = serde_json::from_value(request).unwrap();
    wait(shell.registry.client().register(subject, &request, &WriteOptions::default())).unwrap();
}

/// A registry with every kind of thing that a backup must keep. Its short pages make every list take several.
fn lived_in() -> Shell {
    let pages = Properties::from([("schema.search.max.limit", "4"), ("subject.search.max.limit", "3")]);
    let shell = Shell::with(TestRegistry::start_with(&pages).unwrap());
    shell.write("shop/a.avsc", CUSTOMER).write("shop/b.avsc", ADDRESS);
    shell.write("shop/cart.proto", "syntax = \"proto3\"; import \"item.proto\"; message Cart { Item item = 1; }");
    shell.write("shop/item.proto", "syntax = \"proto3\"; message Item { string sku = 1; }");
    shell.write("shop/note.json", r#"{"type": "string"}"#);
    shell.run("register shop").ok();
    shell.run("register shop/a.avsc --context eu").ok();
    for fields in [String::new(), optional("a"), optional("b"), optional("c")] {
        shell.register("orders", "order.avsc", &order(&fields));
    }
    shell.register("copy", "order.avsc", &order(""));
    post(&shell, "owned", json!({"schema": "\"int\"", "metadata": {"properties": {"owner": "ops"}}}));
    post(&shell, "purged", json!({"schema": "\"double\""}));
    for command in [
        "delete orders 2 --yes",
        "delete orders 3 --permanent --yes",
        "delete purged --permanent --yes",
        "delete :.eu:shop.Customer --yes",
        "delete :.eu:shop.Address --yes",
        "config :.eu:shop.Address --set NONE",
        "config --set FULL",
        "config :.eu: --set FORWARD",
        "config orders --set normalize=true --set NONE",
        "config nickname --set alias=orders",
        "mode copy --set READONLY",
        "mode --set READONLY",
    ] {
        shell.run(command).ok();
    }
    shell
}

/// Questions that Confluent's API can answer too.
fn questions() -> Vec<String> {
    let mut paths: Vec<_> = ["/contexts", "/config", "/mode"].map(String::from).into();
    for offset in (0..20).step_by(3) {
        for list in ["/subjects?deleted=false", "/subjects?deleted=true", "/schemas?subjectPrefix=:*:&deleted=true"] {
            paths.push(format!("{list}&offset={offset}&limit=3"));
        }
    }
    for subject in ["orders", "copy", "owned", "nickname", "shop.Address", "item.proto", ":.eu:", ":.eu:shop.Address"] {
        for route in ["versions", "versions?deleted=true", "versions/latest", "versions/1/referencedby?deleted=true"] {
            paths.push(format!("/subjects/{subject}/{route}"));
        }
        paths.extend([format!("/config/{subject}"), format!("/mode/{subject}")]);
    }
    for id in 1..14 {
        paths.extend([format!("/schemas/ids/{id}"), format!("/schemas/ids/{id}?subject=:.eu:")]);
    }
    paths
}

fn all_questions() -> Vec<String> {
    let own = ["/v1/scopes", "/v1/highest-ids", "/v1/usage", "/schemas?deleted=true&registeredAt=true&limit=4"];
    questions().into_iter().chain(own.map(String::from)).collect()
}

#[track_caller]
fn assert_same(source: &Shell, target: &Shell, questions: Vec<String>) {
    for (expected, found) in answers(source, questions.clone()).into_iter().zip(answers(target, questions)) {
        assert_eq!(found, expected);
    }
}

#[test]
fn an_empty_registry_gives_identical_answers_after_an_import() {
    let (source, target) = (lived_in(), Shell::new());
    assert_eq!(source.json("export backup.json")["versions"], 12);
    let backup = std::fs::read_to_string(source.path("backup.json")).unwrap();
    target.write("backup.json", &backup);

    assert_eq!(target.json("import backup.json --dry-run")["imported"], 12);
    assert_eq!(target.json("subjects"), json!([]));
    assert_eq!(target.json("import backup.json"), json!({"imported": 12, "alreadyPresent": 0}));
    assert_same(&source, &target, all_questions());
    assert_eq!(target.run("export").ok(), backup);

    let records = target.registry.records().len();
    assert_eq!(target.json("import backup.json"), json!({"imported": 0, "alreadyPresent": 12}));
    assert_eq!(target.registry.records().len(), records);

    // The id of the purged schema, 11, is not issued again.
    target.run("mode --unset").ok();
    assert_eq!(target.write("new.avsc", "\"float\"").json("register new.avsc")[0]["id"], 12);
}

#[test]
fn an_import_that_is_interrupted_after_any_write_can_be_run_again() {
    let source = lived_in();
    let backup = source.run("export").ok();
    for allowed in 0.. {
        let mut target = Shell::new();
        let gateway = Gateway::in_front_of(&mut target);
        gateway.writes_left.store(allowed, SeqCst);
        let first = target.pipe("import", &backup);
        if first.code == Some(0) {
            assert!(allowed > 20);
            break;
        }
        first.fails(&["run it again"]);
        gateway.writes_left.store(isize::MAX, SeqCst);
        target.pipe("import", &backup).ok();
        assert_eq!(target.run("export").ok(), backup, "after {allowed} writes");
    }
}

#[test]
fn a_registry_with_only_confluents_routes_can_be_exported() {
    let (mut source, target) = (lived_in(), Shell::new());
    let gateway = Gateway::as_confluent(&mut source);
    target.pipe("import", source.run("export").ok()).ok();
    // Confluent's API shows an inherited level as if it were the subject's own.
    let answerable = || questions().into_iter().filter(|path| path != "/config/nickname");
    assert_same(&source, &target, answerable().chain(["/v1/highest-ids".to_owned()]).collect());
    assert_eq!(target.json("config nickname")["alias"], "orders");

    let versions = || serde_json::from_str::<Value>(&source.run("export").ok()).unwrap()["versions"].take();
    let listed = versions();
    gateway.hides_schema_list.store(true, SeqCst);
    assert_eq!(versions(), listed);
}

#[test]
fn a_registry_with_only_confluents_routes_can_be_imported_into() {
    let (source, mut target) = (lived_in(), Shell::new());
    Gateway::as_confluent(&mut target);
    let backup = source.run("export").ok();
    let outcome = target.pipe("import", &backup);
    has(&outcome.err, &["warning", "ids up to 11"]);
    outcome.ok();
    assert_same(&source, &target, questions());
    has(&target.pipe("import", &backup).ok(), &["0 versions imported"]);
}

#[test]
fn rules_are_kept_and_a_registry_that_drops_them_fails_the_import() {
    let (source, ours, mut confluent) = (Shell::new(), Shell::new(), Shell::new());
    let rule = json!({"name": "positive", "kind": "CONDITION", "mode": "WRITE", "type": "CEL", "expr": "message > 0"});
    post(&source, "ruled", json!({"schema": "\"int\"", "ruleSet": {"domainRules": [rule]}}));
    let backup = source.run("export").ok();
    ours.pipe("import", &backup).ok();
    assert_eq!(ours.json("get ruled")["ruleSet"]["domainRules"][0]["expr"], "message > 0");
    Gateway::as_confluent(&mut confluent);
    for _ in 0..2 {
        confluent.pipe("import", &backup).fails(&[r#"version 1 of "ruled" has other rules"#]);
    }
}

#[test]
fn a_live_version_may_reference_a_soft_deleted_one() {
    let (source, target) = (Shell::new(), Shell::new());
    source.register("address", "address.avsc", ADDRESS);
    source.run("delete address --yes").ok();
    source.run("config --set validateNewSchemas=false").ok();
    let references = json!([{"name": "shop.Address", "subject": "address", "version": 1}]);
    post(&source, "customer", json!({"schema": CUSTOMER, "references": references}));
    let backup = source.run("export").ok();
    target.pipe("import", &backup).ok();
    assert_eq!(target.run("export").ok(), backup);
}

#[test]
fn a_later_backup_brings_a_copy_up_to_date_and_an_earlier_one_undoes_a_soft_delete() {
    let (source, target) = (Shell::new(), Shell::new());
    source.register("orders", "order.avsc", &order(""));
    let earlier = source.run("export").ok();
    source.register("orders", "order.avsc", &order(&optional("a")));
    source.run("delete orders 1 --yes").ok();
    let later = source.run("export").ok();
    target.pipe("import", &earlier).ok();
    target.pipe("import", &later).ok();
    assert_eq!(target.run("export").ok(), later);
    target.pipe("import", &earlier).ok();
    assert_eq!(target.json("get orders 1")["deleted"], false);
}

#[test]
fn a_conflict_a_locked_registry_or_a_damaged_file_changes_nothing() {
    let backup = lived_in().run("export").ok();
    let target = Shell::new();
    target.pipe("import", &backup[..backup.len() / 2]).fails(&["cannot read the backup", "EOF"]);
    let dangling = backup.replace(
        r#""name": "item.proto",
          "subject": "item.proto""#,
        r#""name": "item.proto", "subject": "gone""#,
    );
    target.pipe("import", dangling).fails(&[r#""gone", which is missing"#]);
    target.run("mode --set READONLY_OVERRIDE").ok();
    target.pipe("import", &backup).fails(&["nothing was imported", "read-only"]);
    target.run("mode --unset").ok();
    target.register("other", "other.avsc", "\"bytes\"");
    let records = target.registry.records().len();
    target.pipe("import", &backup).fails(&["nothing was imported", "the id 1 of", "names another schema"]);
    assert_eq!(target.registry.records().len(), records);
}

#[test]
fn an_id_that_was_purged_returns_only_within_its_own_history() {
    let (source, stranger) = (Shell::new(), Shell::new());
    source.register("orders", "order.avsc", &order(""));
    source.register("texts", "text.avsc", "\"string\"");
    let backup = source.run("export").ok();
    source.run("delete orders --permanent --yes").ok();
    source.pipe("import", &backup).ok();
    assert_eq!(source.run("export").ok(), backup);

    stranger.register("other", "other.avsc", "\"bytes\"");
    stranger.run("delete other --permanent --yes").ok();
    stranger.pipe("import", &backup).fails(&["nothing was imported", "the id 1 of"]);
    stranger.run("mode --set IMPORT --force").ok();
    stranger.pipe("import", &backup).ok();
    assert_eq!(stranger.run("export").ok(), backup);
}

#[test]
fn a_backup_of_only_the_readable_subjects_must_be_asked_for() {
    let files = Shell::new();
    files.write("users", format!("service:{}\n", hash_password("secret").unwrap()));
    files.write("rules.json", r#"[{"who": ["*"], "allow": ["create"], "subjects": ["orders*"]}]"#);
    let path = |name| files.path(name).display().to_string();
    let access = Properties::new()
        .with("authentication.users.file", path("users"))
        .with("authorization.permissions.file", path("rules.json"));
    let mut shell = Shell::with(TestRegistry::start_with(&access).unwrap());
    shell.url = shell.url.replace("://", "://service:secret@");
    shell.register("orders", "order.avsc", &order(""));

    shell.run("export backup.json").fails(&["--partial"]);
    assert!(!shell.path("backup.json").exists());
    has(&shell.run("export backup.json --partial").ok(), &["1 version written"]);
}
