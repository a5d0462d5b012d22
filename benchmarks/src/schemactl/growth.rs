//! How the commands that handle a whole folder or registry grow with ten times the schemas.

use std::fs;
use std::process::Command;
use std::time::Instant;

use schemawire_registry_server::TestRegistry;
use tempfile::TempDir;
use test_support::output;

use crate::report::Report;
use crate::{Result, agree};

const FILES: [usize; 2] = [500, 5_000];
const ROUNDS: usize = 2;
const COMMANDS: [&str; 4] = ["register", "check", "export", "import"];

pub fn run(schemactl: &str, report: &mut Report) -> Result<()> {
    let mut best = [[f64::INFINITY; 2]; COMMANDS.len()];
    for _ in 0..ROUNDS {
        for (size, files) in FILES.into_iter().enumerate() {
            for (best, nanos) in best.iter_mut().zip(time_commands(schemactl, files)?) {
                best[size] = best[size].min(nanos);
            }
        }
    }
    for (command, times) in COMMANDS.into_iter().zip(best) {
        report.growth(&format!("schemas: {command}"), times);
    }
    Ok(())
}

/// The nanoseconds of each of [`COMMANDS`], on files that all reference one more.
fn time_commands(schemactl: &str, files: usize) -> Result<[f64; 4]> {
    let (folder, source, copy) = (TempDir::new()?, TestRegistry::start(), TestRegistry::start());
    let write = |name: &str, kind: &str| {
        let text = format!(r#"{{"type":"record","name":"{name}","fields":[{{"name":"id","type":"{kind}"}}]}}"#);
        fs::write(folder.path().join(format!("schemas/{name}.avsc")), text)
    };
    fs::create_dir(folder.path().join("schemas"))?;
    write("Key", "long")?;
    (1..files).try_for_each(|number| write(&format!("Table{number}"), "Key"))?;
    let run = |registry: &TestRegistry, arguments: &[&str]| -> Result<(f64, String)> {
        let mut command = Command::new(schemactl);
        let started = Instant::now();
        let (printed, _) = output(command.args(["--registry", registry.url()]).args(arguments).current_dir(&folder))?;
        Ok((started.elapsed().as_nanos() as f64, printed))
    };
    let times = [
        run(&source, &["register", "schemas"])?.0,
        run(&source, &["check", "schemas"])?.0,
        run(&source, &["export", "backup.json"])?.0,
        run(&copy, &["import", "backup.json"])?.0,
    ];
    let subjects: Vec<String> = serde_json::from_str(&run(&copy, &["subjects", "--json"])?.1)?;
    agree("the imported registry", subjects.len() == files)?;
    Ok(times)
}
