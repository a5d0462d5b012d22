//! Generated code is checked in under `generated/`, compiled here, and compared with what is generated now.

mod build_script;
mod input;
mod types;

mod logical {
    include!("generated/logical.rs");
}
mod odd {
    include!("generated/odd.rs");
}
mod shop {
    include!("generated/shop.rs");
}

use std::path::{Path, PathBuf};

use schemawire_serde_avro::codegen::{Codegen, Library};

fn here(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/avro/codegen").join(path)
}

#[test]
fn the_checked_in_code_is_what_is_generated() {
    let libraries = [Library::Chrono, Library::Uuid, Library::RustDecimal, Library::BigDecimal];
    for (name, libraries) in [("shop", &[][..]), ("odd", &[]), ("logical", &libraries)] {
        let codegen = libraries.iter().copied().fold(Codegen::new(), Codegen::library);
        let codegen = codegen.crate_path("schemawire_serde_avro").path(here(&format!("schemas/{name}"))).unwrap();
        let (code, file) = (codegen.generate().unwrap(), here(&format!("generated/{name}.rs")));
        if std::env::var_os("SCHEMAWIRE_UPDATE_SCHEMAS").is_some() {
            std::fs::write(&file, &code).unwrap();
        }
        let checked_in = std::fs::read_to_string(file).unwrap().replace("\r\n", "\n");
        assert_eq!(code, checked_in, "to accept the new code, set SCHEMAWIRE_UPDATE_SCHEMAS=1");
    }
}
