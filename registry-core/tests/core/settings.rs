use schemawire_registry_core::{Client, ClientBuilder, ErrorKind, Jaas, Properties, Role, Side, is_registry_key};

fn load(bytes: &[u8]) -> schemawire_registry_core::Result<Properties> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Properties::load(&file)
}

fn refusal(entries: &[(&str, &str)]) -> String {
    let mut properties = Properties::from([("schema.registry.url", "http://127.0.0.1:1")]);
    properties.extend(entries.iter().copied());
    let error = Client::from_properties(&properties).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config);
    error.to_string()
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let expected = Properties::from([("a.b", "Größe"), ("long", "one two")]);
    for text in [
        "a.b=Größe\nlong=one two\n",
        "\u{feff}a.b=Größe\r\n\r\n# note\r\nlong=one two",
        "  a.b : Gr\\u00f6\\u00dfe  \n! note\nlong one \\\r\n    two\n\n",
    ] {
        assert_eq!(load(text.as_bytes()).unwrap(), expected, "{text:?}");
    }
}

#[test]
fn an_unreadable_file_is_an_error_that_quotes_no_value() {
    assert!(load(b"a=Gr\xf6\xdfe").unwrap_err().message().contains("UTF-8"));
    let error = load(b"a=1\npassword=hunter\\u2").unwrap_err().to_string();
    assert!(error.contains("line 2") && !error.contains("hunter"), "{error}");
}

#[test]
fn a_prefix_sets_one_side_and_role_only() {
    let properties =
        Properties::from([("k", "plain"), ("value.converter.k", "converter"), ("value.serializer.k", "own")]);
    let seen = |side, role| properties.for_side(side, role).get("k").unwrap().to_owned();
    assert_eq!(seen(Side::Value, Role::Serializer), "own");
    assert_eq!(seen(Side::Value, Role::Deserializer), "converter");
    assert_eq!(seen(Side::Key, Role::Serializer), "plain");
}

#[test]
fn a_misspelt_key_is_refused_with_the_right_one() {
    for (typed, meant) in [
        ("auto.register.schema", "auto.register.schemas"),
        ("use.lastest.version", "use.latest.version"),
        ("AUTO_REGISTER_SCHEMAS", "auto.register.schemas"),
        ("value.serializer.normalise.schemas", "value.serializer.normalize.schemas"),
        ("value.serialiser.normalize.schemas", "value.serializer.normalize.schemas"),
        ("schema.registry.ssl.truststore.locaton", "schema.registry.ssl.truststore.location"),
        ("subject.name.strategy", "value.subject.name.strategy"),
        ("key.converter.subject.name.strategy", "key.converter.key.subject.name.strategy"),
    ] {
        let error = refusal(&[(typed, "true")]);
        assert!(error.ends_with(&format!("did you mean {meant:?}?")), "{error}");
    }
    assert!(refusal(&[("accounts-value.verison", "2")]).ends_with("did you mean \"accounts-value.version\"?"));
    assert!(refusal(&[("schema.registry.ssl.provider", "x")]).contains("not supported"));
}

#[test]
fn kafkas_keys_are_not_mistaken_for_ours() {
    let kafka = [
        "retries",
        "max.poll.records",
        "retry.backoff.ms",
        "ssl.truststore.location",
        "client.software.version",
        "topic",
    ];
    let properties: Properties = kafka.map(|key| (key, "1")).into();
    Client::from_properties(&properties.with("schema.registry.url", "http://127.0.0.1:1")).unwrap();
    assert!(!kafka.into_iter().any(is_registry_key));
    assert!(
        ["accounts.version", "value.serializer", "key.converter.x", "basic.auth.user.info"]
            .into_iter()
            .all(is_registry_key)
    );
}

#[test]
fn contradictory_or_unusable_client_settings_name_their_key() {
    assert!(refusal(&[("basic.auth.user.info", "a:b"), ("bearer.auth.token", "t")]).contains("keep one"));
    assert!(refusal(&[("basic.auth.credentials.source", "USER_INFO")]).contains("basic.auth.user.info is required"));
    assert!(refusal(&[("bearer.auth.credentials.source", "CUSTOM")]).contains("token_provider"));
    assert!(refusal(&[("max.retries", "many")]).starts_with("max.retries cannot be \"many\""));
    assert!(refusal(&[("request.header.X-Team", "a\r\nX-Admin: yes")]).contains("X-Team"));
    assert!(refusal(&[("schema.registry.url", "localhost:8081")]).contains("http://"));
}

#[test]
fn secrets_reach_neither_debug_nor_errors() {
    let properties =
        Properties::from([("schema.registry.url", "http://ann:hunter2@127.0.0.1:1"), ("bearer.auth.token", "hunter2")]);
    let builder = ClientBuilder::from_properties(&properties).unwrap();
    let mut shown = format!("{properties:?} {builder:?} {:?}", builder.clone().build().unwrap());
    for url in ["http://ann:hunter2@[bad", "http://ann:1/hunter2@host", "http://ann:1#hunter2@host", "hunter2:x@host"] {
        shown += &format!("{:?}", Client::new(url).unwrap_err());
    }
    shown += &refusal(&[("basic.auth.user.info", "hunter2")]);
    shown += &refusal(&[
        ("basic.auth.credentials.source", "SASL_INHERIT"),
        ("sasl.jaas.config", "M required password=\"hunter2"),
    ]);
    assert!(!shown.contains("hunter2"), "{shown}");
}

#[test]
fn a_secret_that_is_parsed_as_a_key_is_named_only_by_its_line() {
    let token = format!("eyJhbGc.hunter2.{} expires in May", "x".repeat(43));
    for stray in [
        "hunter2",
        "hunter2:password",
        "hunter2 and three more words",
        "correct.hunter2.staple",
        "Xy.hunter2=9",
        "ab/cd+hunter2==",
        "sg.hunter2.abc==",
        &token,
    ] {
        let properties: Properties = format!("acks=all\nsasl.password=\\\n\n{stray}\nlinger.ms=5").parse().unwrap();
        let shown = format!("{properties:?}");
        assert!(!shown.contains("hunter2"), "{shown}");
        assert!(["acks", "line 4", "linger.ms"].iter().all(|part| shown.contains(part)), "{shown}");
        let copy: Properties = properties.iter().collect();
        assert!(!format!("{copy:?}").contains("hunter2"), "{copy:?}");
    }

    let glued = "schema.registry.url=http://127.0.0.1:1\nbearer.auth.tokenhunter2".parse().unwrap();
    let error = Client::from_properties(&glued).unwrap_err().to_string();
    assert!(error.contains("line 2") && !error.contains("hunter2"), "{error}");
}

#[test]
fn jaas_options_keep_quotes_semicolons_and_escapes() {
    let text = r#"org.example.ScramLoginModule required username=ann password = "a\"b;\\ \101" realm='x y';"#;
    let jaas = Jaas::from_properties(&Properties::from([("sasl.jaas.config", text)])).unwrap().unwrap();
    assert_eq!(jaas.module(), "ScramLoginModule");
    assert_eq!(jaas.options().collect::<Vec<_>>(), [("password", "a\"b;\\ A"), ("realm", "x y"), ("username", "ann")]);
    for malformed in ["M username=a;", "M required a;", "M required a=b; N required c=d;"] {
        assert!(Jaas::from_properties(&Properties::from([("sasl.jaas.config", malformed)])).is_err(), "{malformed}");
    }
}
