use schemawire_registry_core::model::{Reference, SchemaType, Version, VersionRef};
use schemawire_registry_core::{Error, MAX_REFERENCE_DEPTH, ReferenceTarget, Result, resolve_references};

fn to(subject: &str, version: u32) -> Reference {
    Reference::new(subject, subject, Version(version))
}

/// The texts that `root` resolves to, where each is `subject@version` and `below` gives each subject's references.
fn texts(
    schema_type: SchemaType,
    context: &str,
    root: &[Reference],
    below: impl Fn(&str) -> Vec<Reference>,
) -> Result<Vec<String>> {
    let resolved = resolve_references(schema_type, context, root, |subject, version| {
        let VersionRef::Number(version) = version else { panic!("only numbers are asked for") };
        Ok::<_, Error>(ReferenceTarget {
            version,
            text: format!("{subject}@{version}").into(),
            references: below(subject),
        })
    })?;
    Ok(resolved.iter().map(|reference| reference.text.to_string()).collect())
}

#[test]
fn a_diamond_loads_its_base_once_and_first() {
    let below = |subject: &str| if subject == "d" { vec![] } else { vec![to("d", 1)] };
    assert_eq!(texts(SchemaType::Avro, ".", &[to("b", 1), to("c", 1)], below).unwrap(), ["d@1", "b@1", "c@1"]);
}

#[test]
fn an_unqualified_reference_lies_in_its_referrers_context() {
    let below = |subject: &str| if subject == ":.us:b" { vec![to("d", 1)] } else { vec![] };
    let root = [to("a", 1), to(":.us:b", 1), to(":.:c", 1)];
    assert_eq!(texts(SchemaType::Avro, ".eu", &root, below).unwrap(), [":.eu:a@1", ":.us:d@1", ":.us:b@1", "c@1"]);
}

#[test]
fn two_versions_of_one_name_conflict_except_in_protobuf() {
    let below = |subject: &str| if subject == "b" { vec![to("d", 2)] } else { vec![] };
    let root = [to("d", 1), to("b", 1)];
    let error = texts(SchemaType::Avro, ".", &root, below).unwrap_err();
    assert!(error.message().contains(r#""d" version 1 and "d" version 2"#), "{error}");
    assert_eq!(texts(SchemaType::Protobuf, ".", &root, below).unwrap(), ["d@1", "b@1"]);
}

#[test]
fn a_cycle_and_an_endless_chain_are_reported() {
    let cycle =
        texts(SchemaType::Avro, ".", &[to("a", 1)], |subject| vec![to(if subject == "a" { "b" } else { "a" }, 1)]);
    assert!(cycle.unwrap_err().message().ends_with(r#""a" version 1 -> "b" version 1 -> "a" version 1"#));
    let chain = texts(SchemaType::Avro, ".", &[to("a", 1)], |subject| vec![to(&format!("{subject}a"), 1)]);
    assert!(chain.unwrap_err().message().contains(&format!("more than {MAX_REFERENCE_DEPTH} deep")));
}
