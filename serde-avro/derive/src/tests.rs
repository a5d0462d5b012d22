//! The errors that the derive reports at compile time.

fn error(item: &str) -> String {
    let input = syn::parse_str(item).expect("the item parses");
    crate::expand::derive(&input).expect_err(item).to_string()
}

#[test]
fn each_mistake_is_named_with_its_remedy() {
    let cases = [
        (r#"#[serde(rename_all = "kebab-case")] struct A { unit_price: i32 }"#, "`unit-price` is not an Avro name"),
        (r#"enum A { #[serde(rename = "1st")] First }"#, "`1st` is not an Avro name"),
        (r#"#[avro(namespace = "my-shop.orders")] struct A;"#, "`my-shop` is not an Avro name"),
        (r#"struct A { #[serde(rename(serialize = "b"))] a: i32 }"#, "the same name for serializing and deserializing"),
        (r#"#[serde(tag = "type")] enum A { B { c: i32 } }"#, "a union carries its own tag"),
        ("#[serde(untagged)] enum A { B { c: i32 } }", "make it hold a struct"),
        (r#"struct A { #[serde(with = "hex")] a: Vec<u8> }"#, "add `#[avro(as = Type)]`"),
        (
            "struct A { #[avro(precison = 4)] a: D }",
            "`precison` is not an avro attribute here; use alias, doc, logical",
        ),
        ("#[avro(fixed = 4)] struct A;", "`fixed` is not an avro attribute here; use namespace"),
        ("struct A { #[avro(scale = 2)] a: D }", "a scale needs a `precision`"),
        ("struct A { #[avro(precision = 3, scale = 9)] a: D }", "the scale exceeds the precision"),
        (r#"struct A { #[avro(logical = "decimal")] a: D }"#, "a decimal needs a `precision`"),
        (r#"struct A { #[avro(schema = "\"int\"", fixed = 2)] a: D }"#, "`schema` gives the whole type"),
        (r#"struct A { #[avro(default = "1", no_default)] a: i32 }"#, "contradicts"),
        (r#"enum A { #[avro(doc = "b")] B }"#, "symbols of an Avro enum have no attributes"),
        ("union A { a: i32 }", "unions"),
    ];
    for (item, expected) in cases {
        let message = error(item);
        assert!(message.contains(expected), "{item}: {message}");
    }
}
