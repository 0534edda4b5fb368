//! A top-down shooter: `cargo run -p arena` hosts a match with bots and plays in it, and
//! `cargo run -p arena -- --help` lists the rest.
//!
//! Read [`game`] first: it holds all of the rules. [`sides`] builds a server's world and a client's
//! from them, [`network`] puts those on UDP, and [`window`] is a player's main loop.

mod bot;
mod cli;
mod draw;
mod effect;
mod game;
mod inspector;
mod level;
mod network;
mod noise;
mod overlay;
mod paint;
mod sides;
mod soak;
#[cfg(test)]
mod tests;
mod window;

use std::error::Error;
use std::process::ExitCode;

use cli::{Command, Options};
use network::HostedServer;

fn main() -> ExitCode {
    let arguments = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    match cli::parse(arguments) {
        Ok((command, options)) => run(command, options).unwrap_or_else(|error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }),
        Err(mistake) => {
            eprintln!("error: {mistake}\nFor the commands and their options, use `--help`.");
            ExitCode::from(2)
        }
    }
}

fn run(command: Command, options: Options) -> Result<ExitCode, Box<dyn Error>> {
    match command {
        Command::Host => {
            let server = HostedServer::start(options)?;
            window::play(network::join(server.address())?, options.conditions, Some(server))?;
        }
        Command::Join => window::play(network::join(options.address)?, options.conditions, None)?,
        Command::Serve => network::serve(options)?,
        Command::Soak => return soak::run(options),
        Command::Help => println!("{}", cli::USAGE),
    }
    Ok(ExitCode::SUCCESS)
}
