use schemawire_protobuf_build::Protos;

fn generate(files: &[(&str, &str)], settings: fn(Protos) -> Protos) -> std::io::Result<String> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    settings(Protos::new(folder.path())).generate()
}

#[test]
fn a_mistake_is_reported_with_its_file_and_line() {
    let error =
        generate(&[("bad.proto", "syntax = 'proto3';\nmessage M { Gone a = 1; }")], |protos| protos).unwrap_err();
    assert!(error.to_string().starts_with("bad.proto:2:13: "), "{error}");
    let error = generate(&[("notes.txt", "")], |protos| protos).unwrap_err();
    assert!(error.to_string().ends_with("the folder has no .proto file"), "{error}");
}

#[test]
fn only_messages_that_get_a_struct_are_described() {
    let files = [
        (
            "a.proto",
            "\u{feff}package a.type;\r\nimport 'b.proto'; message HTTPCall { map<int32, b.B> m = 1; message Self {} }",
        ),
        ("b.proto", "package b; message B {}"),
    ];
    let code = generate(&files, |protos| protos.configure(|prost| prost.extern_path(".b", "::elsewhere"))).unwrap();
    let described: Vec<_> =
        code.lines().filter(|line| line.starts_with("    ") && line.ends_with("\",")).map(str::trim).collect();
    assert_eq!(
        described,
        ["a::r#type::HttpCall = \"a.type.HTTPCall\",", "a::r#type::http_call::Self_ = \"a.type.HTTPCall.Self\","]
    );
}
