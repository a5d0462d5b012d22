//! `encode` and `decode`.

use std::io::{BufRead, BufReader, Write};

use crate::support::{ADDRESS, CUSTOMER, Shell, finish, optional, order};

const PRICE: &str = r#"{"name":"price","type":{"type":"bytes","logicalType":"decimal","precision":30,"scale":4}}"#;

fn orders() -> Shell {
    let shell = Shell::new();
    shell.register("orders", "order.avsc", &order(&optional("note")));
    shell
}

#[test]
fn frames_are_the_registrys_wire_format() {
    let shell = orders();
    let frames = shell.pipe("encode --subject orders", "{\"id\": 1, \"note\": \"é\"}\n{\"id\": -2}").ok();
    assert_eq!(frames, "0000000001020204c3a9\n00000000010300\n");
    assert_eq!(shell.pipe("decode", &frames).ok(), "{\"id\":1,\"note\":\"é\"}\n{\"id\":-2,\"note\":null}\n");

    let wrapped = shell.pipe("decode --avro-json", &frames).ok();
    assert_eq!(wrapped, "{\"id\":1,\"note\":{\"string\":\"é\"}}\n{\"id\":-2,\"note\":null}\n");
    assert_eq!(shell.pipe("encode --subject orders --avro-json", wrapped).ok(), frames);
}

#[test]
fn every_digit_survives_in_all_three_formats_on_one_stream() {
    let shell = Shell::new();
    shell.register("avro", "a.avsc", &order(PRICE));
    shell.register("json", "a.json", r#"{"type": "object"}"#);
    shell.register("proto", "a.proto", "syntax = \"proto3\"; message A {} message B { int64 id = 1; uint64 top = 2; }");
    let lines = [
        ("avro", r#"{"id":9223372036854775807,"price":"12345678901234567890123456.7891"}"#),
        ("json", r#"{"z":-9223372036854775808,"a":123456789012345678901234567890.10}"#),
        ("proto --message B", r#"{"id":"9007199254740993","top":"18446744073709551615"}"#),
    ];
    let encode = |subject: &str, line: &str| shell.pipe(&format!("encode --subject {subject}"), line).ok();
    let frames = lines.map(|(subject, line)| encode(subject, line));
    assert_eq!(
        shell.pipe("decode", frames.concat().repeat(2)).ok(),
        lines.map(|(_, line)| format!("{line}\n")).concat().repeat(2)
    );

    assert_eq!(encode("avro", r#"{"id":9223372036854775807,"price":12345678901234567890123456.7891}"#), frames[0]);
    assert_eq!(encode("proto --message B", r#"{"id":9007199254740993,"top":18446744073709551615}"#), frames[2]);
    shell.pipe("encode --subject avro", r#"{"id":9223372036854775808,"price":"1"}"#).fails(&["line 1: Order.id"]);
    shell.pipe("encode --subject avro", r#"{"id":1,"price":"1.23456"}"#).fails(&["line 1: Order.price"]);

    let indented = format!("0000000002{}", const_hex::encode("{\r\n  \"a\" : \" b \"\n}"));
    assert_eq!(shell.pipe("decode", indented).ok(), "{\"a\" : \" b \"}\n");
}

#[test]
fn a_bad_line_names_its_number_and_field_and_the_rest_go_on() {
    let shell = orders();
    let lines = b"{\"id\":1}\n\n{\"id\":\"x\"}\n{\"id\":\n{\"id\":1,\"nite\":null}\n\xff\n{\"id\":2}\n";
    let causes = [
        "line 3: Order.id",
        "line 4:",
        "text at column 7",
        "line 5:",
        "nite",
        "line 6: it is not UTF-8",
        "4 lines failed",
    ];
    assert_eq!(shell.pipe("encode --subject orders", lines).fails(&causes), "00000000010200\n00000000010400\n");
    let stopped = shell.pipe("encode --subject orders --fail-fast", lines);
    assert_eq!(stopped.fails(&["line 3", "nothing after it was read"]), "00000000010200\n");

    let frames = "xyz\n000\n07\n00000000630200\n00000000010202\n00000000010400\n";
    let causes = [
        "line 1: it is not hex",
        "line 2: it has an odd",
        "line 3:",
        "magic",
        "line 4:",
        "id 99",
        "line 5: Order.note",
    ];
    assert_eq!(shell.pipe("decode", frames).fails(&causes), "{\"id\":2,\"note\":null}\n");

    shell.register("json", "a.json", r#"{"properties": {"id": {"type": "integer"}}}"#);
    shell.register("proto", "a.proto", "syntax = \"proto3\"; message A { int32 id = 1; }");
    shell.pipe("encode --subject json", "{}\n{\"id\":\"x\"}").fails(&["line 2: $.id"]);
    shell.pipe("encode --subject proto", "{}\n{\"id\":\"x\"}").fails(&["line 2: A.id"]);
}

#[test]
fn an_outage_stops_the_run_and_is_not_blamed_on_the_lines() {
    let mut shell = orders();
    shell.url += "/not/a/registry";
    shell.pipe("decode", "00000000010200\n00000000010200\n").fails(&["line 1:", "nothing after it was read"]);
}

#[test]
fn a_reader_schema_a_version_and_a_context_are_followed() {
    let shell = orders();
    shell.register("orders", "order.avsc", &order(""));
    let frame = shell.pipe("encode --subject orders --version 1", r#"{"id":1,"note":"x"}"#).ok();
    shell.write("app.properties", "use.latest.version=true");
    assert_eq!(shell.pipe("decode --config app.properties", &frame).ok(), "{\"id\":1,\"note\":\"x\"}\n");
    assert_eq!(shell.pipe("decode --config app.properties --subject orders", &frame).ok(), "{\"id\":1}\n");
    shell.write("reader.avsc", order(r#"{"name":"count","type":"int","default":7}"#));
    assert_eq!(shell.pipe("decode --reader-schema reader.avsc", &frame).ok(), "{\"id\":1,\"count\":7}\n");
    shell.write("reader.avsc", order(r#"{"name":"count","type":"int"}"#));
    shell.pipe("decode --reader-schema reader.avsc", &frame).fails(&["line 1", "count"]);

    shell.write("shop/address.avsc", ADDRESS).register(":.eu:customers", "shop/customer.avsc", CUSTOMER);
    let customer = "{\"home\":{\"city\":\"Oslo\"}}\n";
    let frame = shell.pipe("encode --subject :.eu:customers", customer).ok();
    for options in ["--context eu", "--subject :.eu:customers", "--context eu --reader-schema shop/customer.avsc"] {
        assert_eq!(shell.pipe(&format!("decode {options}"), &frame).ok(), customer);
    }
}

#[test]
fn lines_as_windows_and_people_write_them_give_the_same_result() {
    let shell = orders();
    let saved = "\u{feff}{\"id\":1}\r\n \r\n\t{\"id\":2} \r\n";
    let utf16: Vec<_> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for input in [saved.as_bytes(), &utf16] {
        assert_eq!(shell.pipe("encode --subject orders", input).ok(), "00000000010200\n00000000010400\n");
    }
    let decoded = shell.pipe("decode", "\u{feff}0x00000000011A00\r00000000011a00\r\n00 00 00 00 01 1a 00").ok();
    assert_eq!(decoded, "{\"id\":13,\"note\":null}\n".repeat(3));
    shell.pipe("decode", "\r\n\r00000000011a00 00000000011a00").fails(&["line 3: it holds several runs"]);
}

#[test]
fn each_answer_comes_before_the_next_line_is_complete() {
    let shell = orders();
    let mut child = shell.command("decode").spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for (chunk, id) in [("00000000010200\n0000", 1), ("0000010400\n\n", 2)] {
        input.write_all(chunk.as_bytes()).unwrap();
        assert_eq!(output.next().unwrap().unwrap(), format!(r#"{{"id":{id},"note":null}}"#));
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let shell = orders();
    for arguments in ["decode", "subjects", "export", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let outcome = finish(shell.command(arguments).stdout(writer), "00000000010200\n".repeat(50_000).as_bytes());
        // Progress may show on a slow machine.
        assert!(!outcome.err.contains("error") && !outcome.err.contains("pipe"), "{}", outcome.err);
        outcome.ok();
    }
}

#[test]
fn a_line_past_the_limit_is_refused_and_the_next_is_read() {
    let lines = "0".repeat(65 << 20) + "\n00000000010200";
    assert_eq!(
        orders().pipe("decode", lines).fails(&["line 1: it is longer than 64 MiB"]),
        "{\"id\":1,\"note\":null}\n"
    );
}

#[test]
fn a_protobuf_integer_is_never_rounded() {
    let shell = Shell::new();
    shell.register("proto", "a.proto", "syntax = \"proto3\"; message A { repeated int64 ids = 1; double mass = 2; }");
    for number in ["9007199254740993.0", "-9223372036854775809"] {
        let outcome = shell.pipe("encode --subject proto", format!(r#"{{"mass":1e30,"ids":[1,{number}]}}"#));
        assert_eq!(outcome.fails(&["line 1: A.ids[1]: an integer this large"]), "");
    }
    let frame = shell.pipe("encode --subject proto", r#"{"ids":[2.0],"mass":1e30}"#).ok();
    let decoded: serde_json::Value = serde_json::from_str(&shell.pipe("decode", frame).ok()).unwrap();
    assert_eq!((decoded["ids"][0].as_str(), decoded["mass"].as_f64()), (Some("2"), Some(1e30)));
}
