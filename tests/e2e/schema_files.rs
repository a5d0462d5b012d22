//! The check that a checked-in schema matches its type.

use schemawire::avro::Avro;
use schemawire::testing::assert_schema_file;

use crate::orders::{NewerOrder, Order};

fn order_file() -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = "\u{feff}// Orders\r\n{\"name\": \"Order\", \"type\": \"record\",\r\n \"fields\": [{\"name\": \"id\", \"type\": \"long\"}]}\r\n";
    std::fs::write(&file, text).unwrap();
    file
}

#[test]
fn layout_does_not_count_and_a_new_field_does() {
    let file = order_file();
    assert_schema_file::<Avro<Order>>(&file);
    let panic = std::panic::catch_unwind(|| assert_schema_file::<Avro<NewerOrder>>(file.path())).unwrap_err();
    assert!(panic.downcast_ref::<String>().unwrap().contains(r#"only the program has the field "note""#));
}
