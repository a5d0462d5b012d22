//! The call for `build.rs`, in a process of its own, since it takes `OUT_DIR` from the environment and prints.

use std::process::Command;

use schemawire_serde_avro::codegen::{self, Codegen};

use super::here;

const IS_SCRIPT: &str = "SCHEMAWIRE_TEST_IS_BUILD_SCRIPT";

#[test]
fn compile_writes_the_module_and_watches_every_file() {
    let schemas = here("schemas/shop");
    if std::env::var_os(IS_SCRIPT).is_some() {
        codegen::compile(schemas).unwrap();
    } else {
        let out_dir = tempfile::tempdir().unwrap();
        let mut script = Command::new(std::env::current_exe().unwrap());
        script.args(["--nocapture", "codegen::build_script::"]).env(IS_SCRIPT, "1").env("OUT_DIR", out_dir.path());
        let output = script.output().unwrap();
        assert!(output.status.success(), "{output:?}");

        let written = std::fs::read_to_string(out_dir.path().join("schemawire_avro.rs")).unwrap();
        assert_eq!(written, Codegen::new().path(&schemas).unwrap().generate().unwrap());
        let printed = String::from_utf8(output.stdout).unwrap();
        // The folder too, so that a new file counts.
        for watched in [schemas.join("common").join("address.avsc"), schemas] {
            assert!(printed.contains(&format!("cargo::rerun-if-changed={}\n", watched.display())), "{printed}");
        }
    }
}
