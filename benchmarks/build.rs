//! Compiles the Protobuf form of the records.

fn main() -> std::io::Result<()> {
    // A sorted map, as in the other formats, also makes each message's bytes the same every time.
    schemawire_protobuf_build::Protos::new("proto").configure(|config| config.btree_map(["."])).compile()
}
