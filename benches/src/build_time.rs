//! How long an empty game takes to build from clean, on this library and on bevy_ecs.

use std::collections::BTreeSet;
use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::measure::{Figures, OURS, micros};

fn cargo(folder: &Path, arguments: &str) -> Result<String, Box<dyn Error>> {
    let mut command = Command::new(env!("CARGO"));
    let output = command
        .args(arguments.split(' '))
        .current_dir(folder)
        .env("CARGO_TARGET_DIR", "target")
        .output()?;
    if !output.status.success() {
        return Err(format!(
            "`cargo {arguments}` failed: {}",
            String::from_utf8_lossy(&output.stderr)
        )
        .into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

pub fn run(figures: &mut Figures) -> Result<(), Box<dyn Error>> {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let ours = format!("entity-core = {{ path = {:?} }}", here.join("../entity-core"));
    for (library, dependency) in [(OURS, ours.as_str()), ("bevy_ecs", "bevy_ecs = \"0.19\"")] {
        let folder = here.join("target/build-time").join(library);
        fs::create_dir_all(folder.join("src"))?;
        fs::write(folder.join("src/main.rs"), "fn main() {}\n")?;
        let package =
            "[workspace]\n[package]\nname = \"game\"\nedition = \"2024\"\n[dependencies]\n";
        fs::write(folder.join("Cargo.toml"), format!("{package}{dependency}\n"))?;
        cargo(&folder, "fetch")?;
        cargo(&folder, "clean")?;
        let mut built = Ok(String::new());
        let time = micros(|| built = cargo(&folder, "build"));
        built?;
        let tree = cargo(&folder, "tree --edges normal,build --prefix none --no-dedupe")?;
        figures.put("build", library, "seconds", time / 1e6);
        figures.put(
            "build",
            library,
            "crates",
            tree.lines().skip(1).collect::<BTreeSet<_>>().len() as f64,
        );
    }
    Ok(())
}
