use std::error::Error as _;

use schemawire_registry_core::model::SchemaId;
use schemawire_registry_core::{Error, ErrorKind, Frame, FramingError, MessagePath, SchemaKey};

fn fault(header: Option<&[u8]>, payload: &[u8], indexed: bool) -> FramingError {
    let error = Frame::parse(header, payload, indexed).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Framing);
    assert!(error.is_bad_record() && !error.is_outage());
    *error.source().unwrap().downcast_ref().unwrap()
}

#[test]
fn each_malformed_prefix_has_its_own_error() {
    assert_eq!(fault(None, &[], false), FramingError::Empty);
    assert_eq!(fault(None, &[0, 0, 0, 1], false), FramingError::Truncated { found: 4, needed: 5 });
    assert_eq!(fault(None, &[1; 16], false), FramingError::Truncated { found: 16, needed: 17 });
    assert_eq!(fault(None, b"{\"a\":1}", false), FramingError::UnknownMagicByte(b'{'));
}

#[test]
fn an_id_with_no_body_is_a_whole_frame() {
    let frame = Frame::parse(None, &[0, 0, 0, 1, 2], false).unwrap();
    assert_eq!((frame.schema, frame.body), (SchemaKey::Id(SchemaId(258)), &[][..]));
}

#[test]
fn a_header_wins_over_the_prefix_and_a_malformed_one_has_no_fallback() {
    let payload = [0, 0, 0, 0, 1, 9];
    let frame = Frame::parse(Some(&[0, 0, 0, 0, 7]), &payload, false).unwrap();
    assert_eq!((frame.schema, frame.body), (SchemaKey::Id(SchemaId(7)), &payload[..]));
    assert_eq!(fault(Some(&[1, 2]), &payload, false), FramingError::Truncated { found: 2, needed: 17 });
}

#[test]
fn message_paths_are_written_as_java_writes_them() {
    for (positions, bytes) in [(&[0][..], &[0][..]), (&[1], &[2, 2]), (&[2, 1], &[4, 4, 2]), (&[64], &[2, 0x80, 1])] {
        let path = MessagePath::new(positions);
        assert_eq!(path.as_bytes(), bytes);
        assert_eq!(path.indexes().iter().collect::<Vec<_>>(), positions);
    }
}

#[test]
fn message_indexes_that_are_missing_short_negative_or_endless_are_refused() {
    for indexes in [&[][..], &[4, 2], &[1], &[2, 1], &[0xfe, 0xff, 0xff, 0xff, 0x0f, 0], &[0x80; 9]] {
        assert_eq!(fault(None, &[&[0, 0, 0, 0, 1], indexes].concat(), true), FramingError::MessageIndexes);
    }
}

#[test]
fn an_error_prints_its_path_and_shortens_a_long_one() {
    let error = Error::data("no").in_field("price").at_key("a\nb").at_index(2).in_field("lines").in_field("Order");
    assert_eq!(error.to_string(), r#"Order.lines[2]["a\nb"].price: no"#);
    let deep = (0..1000).fold(Error::data("no"), |error, _| error.in_field("next")).in_field("List");
    assert_eq!(deep.path(), format!("List{}.…{}", ".next".repeat(11), ".next".repeat(12)));
}
