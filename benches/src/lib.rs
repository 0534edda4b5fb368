//! Measures the library beside the ones a user would pick instead. `docs/performance.md` defines the
//! workloads.
//!
//! It prints each figure with its ratio and target, and panics if any side ends in the wrong state.
//! Arguments keep only the workloads that they name, such as `W1 W6`. `build` is run only when named,
//! and `--chart FILE` also draws the ratios.

mod baseline;
mod build_time;
mod chart;
mod measure;
mod model;
mod ours;
#[cfg(feature = "peers")]
mod peers;
mod targets;
mod workloads;

use std::error::Error;

use measure::Figures;
pub use ours::memory::print_memory;

const NAMES: [&str; 16] = [
    "W0", "W1", "W2", "W3", "W4", "W5", "W6", "W7", "W8", "W9", "W10", "W11", "fork", "save",
    "memory", "build",
];

/// Runs the workloads that the command line names.
pub fn run() -> Result<(), Box<dyn Error>> {
    let mut names: Vec<String> = std::env::args().skip(1).collect();
    let chart = match names.iter().position(|name| name == "--chart") {
        Some(at) if at + 1 < names.len() => names.drain(at..at + 2).next_back(),
        Some(_) => return Err("`--chart` needs the name of the SVG file to write".into()),
        None => None,
    };
    if let Some(unknown) = names.iter().find(|name| !NAMES.contains(&name.as_str())) {
        return Err(
            format!("there is no workload {unknown}: choose from {}", NAMES.join(" ")).into()
        );
    }
    let named = |name: &str| names.iter().any(|other| other == name);
    let wanted = |name: &str| names.is_empty() || named(name);

    let figures = &mut Figures::default();
    // The local workloads go first: `Box<dyn>` would suffer from a heap that Bevy had fragmented.
    workloads::run_local(figures, wanted);
    if wanted("fork") {
        ours::fork::run(figures);
    }
    if wanted("save") {
        ours::save::run(figures);
    }
    workloads::run_networked(figures, wanted);
    if wanted("memory") {
        ours::memory::run(figures)?;
    }
    if named("build") {
        build_time::run(figures)?;
    }

    let rows = targets::rows(figures);
    print!("{}", targets::table(&rows));
    if let Some(path) = chart {
        std::fs::write(path, chart::draw(&rows))?;
    }
    Ok(())
}
