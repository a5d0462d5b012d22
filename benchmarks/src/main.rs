//! Schemawire beside its peers.

fn main() {}
