//! `diff`.

use crate::support::{Shell, column, has, optional, order};

/// Each change as its kind, its place and the directions that it breaks.
fn changes(extension: &str, old: &str, new: &str) -> Vec<String> {
    let shell = Shell::new();
    shell.write(&format!("old.{extension}"), old).write(&format!("new.{extension}"), new);
    let report = shell.json(&format!("diff old.{extension} new.{extension}"));
    let line = |change: &serde_json::Value| {
        let mut words = vec![change["change"].as_str().unwrap().to_owned(), change["at"].as_str().unwrap().to_owned()];
        words.extend(column(&change["breaks"], "direction"));
        words.dedup();
        words.join(" ")
    };
    report["changes"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn avro_changes_are_marked_with_what_they_break() {
    let fields = |count: &str, symbols: &str, last: &str| {
        order(&format!(
            r#"{{"name":"count","type":"{count}"}},
               {{"name":"state","type":{{"type":"enum","name":"State","symbols":[{symbols}]}}}},{last}"#
        ))
    };
    let old = fields("int", r#""NEW""#, r#"{"name":"legacy","type":"string"}"#);
    let new = fields("long", r#""NEW","PAID""#, &format!(r#"{},{{"name":"email","type":"string"}}"#, optional("note")));
    let expected = [
        "removed Order.legacy forward",
        "changed Order.count forward",
        "added Order.note",
        "added Order.email backward",
        "changed State forward",
    ];
    assert_eq!(changes("avsc", &old, &new), expected);
}

#[test]
fn a_break_deep_in_avro_is_put_on_the_change_that_causes_it() {
    let with_line = |fields: &str| {
        let line = format!(r#"{{"type":"record","name":"Line","fields":[{fields}]}}"#);
        order(&format!(
            r#"{{"name":"lines","doc":"{}","type":["null",{{"type":"array","items":{line}}}]}}"#,
            fields.len()
        ))
    };
    let found = changes("avsc", &with_line(""), &with_line(r#"{"name":"sku","type":"string"}"#));
    assert_eq!(found, ["changed Order.lines", "added Line.sku backward"]);

    let priced = |scale| {
        order(&format!(
            r#"{{"name":"price","type":{{"type":"bytes","logicalType":"decimal","precision":9,"scale":{scale}}}}}"#
        ))
    };
    assert_eq!(changes("avsc", &priced(2), &priced(3)), ["changed Order.price"]);
}

#[test]
fn json_changes_are_marked_with_what_they_break() {
    let schema = |required: &str, length: u8, extra: &str| {
        format!(
            r##"{{"type":"object","additionalProperties":false,"required":[{required}],
                 "properties":{{"id":{{"type":"integer"}},"name":{{"$ref":"#/$defs/Name"}}{extra}}},
                 "$defs":{{"Name":{{"type":"string","maxLength":{length}}}}}}}"##
        )
    };
    let new = schema(r#""id""#, 20, r#","tags":{"type":"array","items":{"type":"string"}}"#);
    let expected =
        ["changed #/properties/id backward", "added #/properties/tags forward", "changed #/$defs/Name forward"];
    assert_eq!(changes("json", &schema("", 10, ""), &new), expected);
}

#[test]
fn protobuf_changes_are_marked_with_what_they_break() {
    let old = "syntax = \"proto3\"; package shop; message Old {}
               message Cart { int32 id = 1; int32 size = 2; oneof pay { string card = 3; string cash = 4; } }";
    let new = "syntax = \"proto3\"; package shop;
               message Cart { int64 id = 1; string size = 2; oneof pay { string card = 3; } optional bool gift = 5; }";
    let expected = [
        "removed Old backward",
        "removed Cart.cash backward",
        "changed Cart.id",
        "changed Cart.size backward forward",
        "added Cart.gift",
        "changed Cart.pay",
    ];
    assert_eq!(changes("proto", old, new), expected);
}

#[test]
fn versions_and_files_are_compared_in_any_mix() {
    let shell = Shell::new();
    for name in ["a", "b", "c"] {
        shell.register(":.eu:orders", "order.avsc", &order(&optional(name)));
    }
    let places = |operands: &str| column(&shell.json(&format!("diff {operands}"))["changes"], "at").join(" ");
    assert_eq!(places(":.eu:orders"), "Order.b Order.c");
    assert_eq!(places(":.eu:orders 1"), "Order.a Order.c");
    assert_eq!(places(":.eu:orders 2 1"), "Order.b Order.a");
    assert_eq!(places(":.eu:orders:1 order.avsc"), "Order.a Order.c");
    has(&shell.run("diff order.avsc :.eu:orders").ok(), &["are the same"]);

    let table = shell.write("note.json", "{}").run("diff :.eu:orders note.json").ok();
    has(&table, &["changed  schema type  backward, forward  AVRO -> JSON"]);
    shell.run("diff order.avsc absent.avsc").fails(&["absent.avsc"]);
}
