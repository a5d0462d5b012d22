//! Compiles the sample messages.

fn main() -> std::io::Result<()> {
    schemawire_protobuf_build::compile("proto")
}
