//! Measures the library beside the ones a user would pick instead. `docs/performance.md` defines the
//! workloads.
//!
//! It prints each figure with its ratio and target, and panics if any side ends in the wrong state.
//! Arguments keep only the workloads that they name, such as `W1 W6`. `build` is run only when named,
//! `--recording FILE` plays a recording, and `--chart FILE` also draws the ratios.

mod baseline;
mod build_time;
mod chart;
mod measure;
mod model;
mod motion;
mod ours;
#[cfg(feature = "peers")]
mod peers;
mod targets;
mod workloads;

use std::error::Error;

use measure::Figures;
pub use ours::memory::print_memory;

const NAMES: [&str; 19] = [
    "W0",
    "W1",
    "W2",
    "W3",
    "W4",
    "W5",
    "W6",
    "W7",
    "W8",
    "W9",
    "W10",
    "W11",
    "game",
    "recording",
    "cores",
    "fork",
    "save",
    "memory",
    "build",
];

/// Takes an option and its file's name out of the arguments.
fn take_option(
    words: &mut Vec<String>,
    option: &str,
    file: &str,
) -> Result<Option<String>, String> {
    match words.iter().position(|word| word == option) {
        Some(at) if at + 1 < words.len() => Ok(words.drain(at..at + 2).next_back()),
        Some(_) => Err(format!("`{option}` needs the name of {file}")),
        None => Ok(None),
    }
}

/// Runs the workloads that the command line names.
pub fn run() -> Result<(), Box<dyn Error>> {
    let mut names: Vec<String> = std::env::args().skip(1).collect();
    let chart = take_option(&mut names, "--chart", "the SVG file to write")?;
    let recording = take_option(&mut names, "--recording", "the CSV file to play")?;
    if let Some(unknown) = names.iter().find(|name| !NAMES.contains(&name.as_str())) {
        return Err(
            format!("there is no workload {unknown}: choose from {}", NAMES.join(" ")).into()
        );
    }
    let named = |name: &str| names.iter().any(|other| other == name);
    let wanted = |name: &str| names.is_empty() || named(name);

    let recording = recording.map(|path| motion::recording::read(path.as_ref())).transpose()?;
    if named("recording") && recording.is_none() {
        return Err("name the file to play, as in `recording --recording match.csv`".into());
    }

    // Only `cores` uses more than one thread, in a pool of its own.
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global()?;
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
    if wanted("game") {
        workloads::run_game(figures);
    }
    if let Some(frames) = &recording {
        workloads::run_recording(figures, frames);
    }
    if wanted("cores") {
        ours::cores::run(figures);
    }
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
