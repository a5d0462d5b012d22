//! Finding the schemas, and refusing those that cannot become one module.

use schemawire_registry_core::{ErrorKind, Result};
use schemawire_serde_avro::codegen::{Codegen, Library};

use super::here;
use crate::support::record;

fn from_files(files: &[(impl AsRef<str>, String)]) -> Result<String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join(name.as_ref()), text).unwrap();
    }
    Codegen::new().path(folder.path())?.generate()
}

fn holding(name: &str, inner: &str) -> String {
    record(name, &format!(r#"{{"name":"inner","type":"{inner}"}}"#))
}

#[test]
fn one_file_brings_only_the_files_that_it_needs() {
    let code = Codegen::new().path(here("schemas/shop/customer.avsc")).unwrap().generate().unwrap();
    assert!(code.contains("pub struct Customer") && code.contains("pub struct Address"), "{code}");
    assert!(!code.contains("Order"), "{code}");
}

#[test]
fn one_file_imports_from_the_nearest_and_refuses_a_tie() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: String| {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    };
    let generate = || Codegen::new().path(folder.path().join("order.avsc"))?.generate();
    write("order.avsc", holding("Order", "Price"));
    write("archive/price.avsc", holding("Price", "float"));
    write("price.avsc", holding("Price", "long"));
    assert!(generate().unwrap().contains("pub inner: i64"));

    write("price-draft.avsc", holding("Price", "int"));
    let error = generate().unwrap_err().to_string();
    assert!(error.contains("price-draft.avsc and ") && error.contains("keep one"), "{error}");
}

#[test]
#[cfg(unix)]
fn links_count_only_if_they_lead_to_a_schema_that_is_new() {
    let folder = tempfile::tempdir().unwrap();
    let link = |name, to| std::os::unix::fs::symlink(to, folder.path().join(name)).unwrap();
    let generate = || Codegen::new().path(folder.path())?.generate();
    std::fs::write(folder.path().join("ids.avsc"), r#"["int", "string"]"#).unwrap();
    let alone = generate().unwrap();
    for (name, to) in [(".#ids.avsc", "nowhere"), ("notes.txt", "nowhere"), ("loop", "."), ("same.avsc", "ids.avsc")] {
        link(name, to);
    }
    assert_eq!(generate().unwrap(), alone);
    link("lost.avsc", "nowhere");
    assert!(generate().unwrap_err().to_string().contains("lost.avsc"));
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let text = std::fs::read_to_string(here("schemas/odd/recursion.avsc")).unwrap().replace("\r\n", "\n");
    let saved = format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
    assert_eq!(from_files(&[("TREE.AVSC", saved)]).unwrap(), from_files(&[("tree.avsc", text)]).unwrap());
}

#[test]
fn errors_name_the_file_and_the_cause() {
    let cases = [
        (vec![("notes.txt", String::new())], "no .avsc file", ""),
        (vec![("a.avsc", "{".to_owned())], "line 1", "a.avsc"),
        (vec![("a.avsc", holding("A", "Missing"))], "unknown type `Missing`", "a.avsc"),
        (vec![("a.avsc", holding("A", "B")), ("b.avsc", holding("B", "A"))], "lead back", "a.avsc"),
        (vec![("a.avsc", holding("A", "int")), ("b.avsc", holding("A", "long"))], "define A differently", ""),
    ];
    for (files, cause, file) in cases {
        let error = from_files(&files).unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains(file), "{error}");
    }
}

#[test]
fn a_chain_of_imports_has_a_limit_in_either_order() {
    for position in [|at: usize| at, |at: usize| 999 - at] {
        let link = |at: usize| holding(&format!("R{at}"), &if at == 0 { "int".into() } else { format!("R{}", at - 1) });
        let files: Vec<_> = (0..110).map(|at| (format!("{:03}.avsc", position(at)), link(at))).collect();
        assert!(from_files(&files).unwrap_err().to_string().contains("more than 100 deep"));
    }
}

#[test]
fn a_default_that_doubles_at_each_level_is_left_to_the_schema() {
    let text = (1..40).fold(record("R0", ""), |inner, level| {
        let left = format!(r#"{{"name":"left","type":{inner},"default":{{}}}}"#);
        record(&format!("R{level}"), &format!(r#"{left},{{"name":"right","type":"R{}","default":{{}}}}"#, level - 1))
    });
    let code = Codegen::new().source("", text).unwrap().generate().unwrap();
    assert!(code.contains("R2::default_left") && !code.contains("R39::default_left"));
}

#[test]
fn libraries_go_by_the_names_of_their_crates() {
    assert_eq!("Rust-Decimal".parse::<Library>().unwrap(), Library::RustDecimal);
    let error = "moment".parse::<Library>().unwrap_err();
    assert_eq!((error.kind(), error.message().contains("chrono, jiff")), (ErrorKind::Config, true));
}
