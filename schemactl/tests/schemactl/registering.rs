//! `register`, and how files become subjects and references.

use serde_json::json;

use crate::support::{ADDRESS, CUSTOMER, Shell, column, has, optional, order};

const CART: &str = r#"syntax = "proto3"; package shop;
import "geo/place.proto"; import "google/protobuf/timestamp.proto";
message Cart { geo.Place place = 1; google.protobuf.Timestamp at = 2; }"#;
const PLACE: &str = r#"syntax = "proto3"; package geo; message Place { string city = 1; }"#;

fn references(shell: &Shell, subject: &str) -> Vec<String> {
    let references = &shell.json(&format!("get {subject}"))["references"];
    let parts = ["name", "subject", "version"].map(|part| column(references, part));
    (0..parts[0].len()).map(|at| format!("{}={}:{}", parts[0][at], parts[1][at], parts[2][at])).collect()
}

#[test]
fn one_file_goes_to_the_given_subject_once() {
    let shell = Shell::new();
    shell.write("order.avsc", order(""));
    let mut expected = json!([{"file": "order.avsc", "subject": "orders", "version": 1, "id": 1, "created": true}]);
    assert_eq!(shell.json("register order.avsc --subject orders"), expected);
    expected[0]["created"] = false.into();
    assert_eq!(shell.json("register order.avsc --subject orders"), expected);

    shell.write("order.avsc", order(r#"{"name":"email","type":"string"}"#));
    shell.run("register order.avsc --subject orders").fails(&["order.avsc", "BACKWARD", "give `email` a default"]);
}

#[test]
fn a_folder_is_registered_in_the_order_of_its_references() {
    let shell = Shell::new();
    shell.write("all/a/customers-value.avsc", CUSTOMER).write("all/z/ADDRESS.AVSC", ADDRESS);
    shell.write("all/a/cart.proto", CART).write("all/geo/place.proto", PLACE);
    shell.write("all/a/invoice.json", r##"{"properties": {"to": {"$ref": "../z/party.json#/$defs/Party"}}}"##);
    shell.write("all/z/party.json", r#"{"$id": "https://x.example/party", "$defs": {"Party": {"$ref": "name"}}}"#);
    shell.write("all/z/text.json", r#"{"$id": "https://x.example/name", "type": "string"}"#);
    shell.write("all/README.md", "not a schema").write("all/.hidden/broken.json", "{");

    let subjects = column(&shell.json("register all"), "subject");
    let expected = "geo/place.proto a/cart.proto shop.Address customers-value z/text.json z/party.json a/invoice.json";
    assert_eq!(subjects.join(" "), expected);
    assert_eq!(references(&shell, "a/cart.proto"), ["geo/place.proto=geo/place.proto:1"]);
    assert_eq!(references(&shell, "customers-value"), ["shop.Address=shop.Address:1"]);
    assert_eq!(references(&shell, "a/invoice.json"), ["../z/party.json=z/party.json:1"]);
    assert_eq!(references(&shell, "z/party.json"), ["name=z/text.json:1"]);
    assert_eq!(column(&shell.json("register all"), "created"), ["false"; 7]);

    shell.write("all/z/ADDRESS.AVSC", ADDRESS.replace("}]", &format!("}},{}]", optional("zip"))));
    shell.run("register all").ok();
    assert_eq!(references(&shell, "customers-value"), ["shop.Address=shop.Address:2"]);
}

#[test]
fn one_file_finds_its_references_beside_it_above_it_or_in_the_registry() {
    let shell = Shell::new();
    shell.write("proto/shop/cart.proto", CART).write("proto/geo/place.proto", PLACE);
    let done = shell.json("register proto/shop/cart.proto --subject :.eu:carts-value");
    assert_eq!(column(&done, "subject"), [":.eu:geo/place.proto", ":.eu:carts-value"]);

    shell.write("a/customer.avsc", CUSTOMER).write("b/address.avsc", ADDRESS);
    shell.run("register a/customer.avsc").fails(&[r#"No file or subject has "shop.Address""#]);
    shell.run("register a/customer.avsc --include b").ok();
    shell.run("register a/customer.avsc --subject again").ok();
    assert_eq!(references(&shell, "again"), ["shop.Address=shop.Address:1"]);
    shell.run("register b/address.avsc --subject places").ok();
    shell.run("register a/customer.avsc --subject pinned --reference shop.Address=places:1").ok();
    assert_eq!(references(&shell, "pinned"), ["shop.Address=places:1"]);
}

#[test]
fn a_namesake_in_another_context_does_not_count_as_registered() {
    let shell = Shell::new();
    shell.register(":.eu:orders", "order.avsc", &order(""));
    assert_eq!(shell.json("check order.avsc --subject orders")[0]["status"], "new");
    assert_eq!(shell.json("register order.avsc --subject orders")[0]["created"], true);
}

#[test]
fn a_fault_in_any_file_is_named_and_nothing_is_registered() {
    let shell = Shell::new();
    type Files<'a> = &'a [(&'a str, &'a str)];
    let cases: [(Files, &[&str]); 6] = [
        (&[("z.avsc", "{\n\"type\": }")], &["z.avsc", "line 2"]),
        (&[("z.proto", " \n")], &["z.proto", "empty"]),
        (&[("z.json", ADDRESS)], &["z.json", "--type avro"]),
        (&[("z.avsc", ADDRESS)], &["a.avsc", "z.avsc", "both"]),
        (&[("y.json", r#"{"$ref": "z.json"}"#), ("z.json", r#"{"$ref": "y.json"}"#)], &["cycle", "y.json -> "]),
        (&[("z.proto", "syntax = \"proto3\"; message A { Nothing b = 1; }")], &["z.proto", "Nothing"]),
    ];
    for (number, (files, causes)) in cases.into_iter().enumerate() {
        for (name, text) in files.iter().chain(&[("a.avsc", ADDRESS)]) {
            shell.write(&format!("{number}/{name}"), text);
        }
        shell.run(&format!("register {number}")).fails(causes);
    }
    shell.write("two/a.avsc", ADDRESS).write("two/b.json", "{}").write("none/notes.txt", "");
    shell.run("register two --subject one").fails(&["--subject could mean"]);
    shell.run("register none").fails(&["has no .avsc"]);
    shell.run("register absent.avsc").fails(&["absent.avsc"]);
    assert_eq!(shell.json("subjects"), json!([]));
}

#[test]
fn files_as_windows_saves_them_give_the_same_schemas() {
    let shell = Shell::new();
    let json = "{\n  \"title\": \"Größe\"\n}\n";
    for (name, text) in [
        ("a.avsc", ADDRESS.replace(", ", ",\n")),
        ("a.proto", PLACE.replace("; ", "; // why\n")),
        ("a.json", json.into()),
    ] {
        let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16: Vec<_> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
        shell.register(name, name, &text);
        for bytes in [saved.into_bytes(), utf16, text.replace('\n', "\r").into_bytes()] {
            has(&shell.write(name, bytes).run(&format!("register {name} --subject {name}")).ok(), &["unchanged"]);
        }
    }
    shell.write("latin.json", b"{\"title\": \"Gr\xf6\xdfe\"}").run("register latin.json").fails(&["not UTF-8"]);
}

#[test]
fn a_logical_type_that_avro_ignores_gets_a_warning() {
    let shell = Shell::new();
    for (precision, is_ignored) in [("9", false), (r#""9""#, true)] {
        shell
            .write("price.avsc", format!(r#"{{"type": "bytes", "logicalType": "decimal", "precision": {precision}}}"#));
        for command in ["check", "register"] {
            let outcome = shell.run(&format!("{command} price.avsc"));
            assert_eq!(outcome.err.contains(r#""decimal" is unknown or invalid"#), is_ignored, "{}", outcome.err);
            outcome.ok();
        }
    }
}
