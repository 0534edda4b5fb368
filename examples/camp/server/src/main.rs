//! The camp's dedicated server: `cargo run -p camp-server`, with `--features web` for browsers too.
//!
//! Under Agones it reports to the sidecar, and ends when its match is over. Otherwise it runs until
//! it is told to stop.

mod options;
#[cfg(feature = "web")]
mod web;

use std::error::Error;
use std::io::ErrorKind;
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use entity_agones::Agones;
use entity_core::prelude::*;
use entity_net::Server;
use entity_net::prelude::*;
use entity_net::udp::{Access, UdpServer};
use entity_save::LoadError;
use options::{Options, USAGE};

/// How long the sidecar may take to start.
const SIDECAR_PATIENCE: Duration = Duration::from_secs(60);

fn main() -> ExitCode {
    let mut arguments = pico_args::Arguments::from_env();
    if arguments.contains(["-h", "--help"]) {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    _ = simple_logger::SimpleLogger::new().with_level(log::LevelFilter::Warn).env().init();
    match Options::parse(arguments).and_then(serve) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn serve(options: Options) -> Result<(), Box<dyn Error>> {
    let mut agones = Agones::from_env()?;
    let mut server = Server::new(camp::rules(), camp::config())?;
    load_or_begin(server.world_mut(), &options.save)?;

    let mut access = options.key.as_ref().map_or_else(Access::insecure_development, Access::tokens);
    if let Some(address) = agones.public_address("game", SIDECAR_PATIENCE)? {
        access = access.public_address(address);
    }
    let mut server = UdpServer::bind(server, options.listen, access)?;
    #[cfg(feature = "web")]
    let gateway = options.web.open(&server)?;
    println!("native clients: {}", server.local_addr());
    agones.ready();

    play(&mut server, &mut agones, &options);

    // First, since a shutdown destroys the entities.
    let saved = entity_save::save_to(server.world(), &options.save);
    server.server_mut().shut_down();
    while server.server().is_any_draining() {
        server.update();
        server.wait_for_tick();
    }
    drop(server);
    #[cfg(feature = "web")]
    drop(gateway);
    if let Err(error) = agones.shut_down() {
        log::warn!("{error}");
    }
    Ok(saved?)
}

/// A save that cannot be read ends the server, so that it is not written over.
fn load_or_begin(world: &mut World, save: &Path) -> Result<(), Box<dyn Error>> {
    match entity_save::load_from(world, save) {
        Ok(_) => println!("loaded {}", save.display()),
        Err(LoadError::Io { source, .. }) if source.kind() == ErrorKind::NotFound => {
            camp::spawn_level(world)?;
            // If that fails, it is best known before anyone has played.
            entity_save::save_to(world, save)?;
        }
        Err(error) => return Err(format!("{} cannot be loaded: {error}", save.display()).into()),
    }
    Ok(())
}

/// Runs until it is told to stop, or an allocated server has been empty for long.
fn play(server: &mut UdpServer, agones: &mut Agones, options: &Options) {
    let (mut last_save, mut last_needed) = (Instant::now(), Instant::now());
    while !agones.should_stop() {
        server.update();
        agones.update(server.world());
        if !agones.is_allocated() || server.world().clients().next().is_some() {
            last_needed = Instant::now();
        } else if last_needed.elapsed() >= options.end_when_empty {
            return println!("the match is over");
        }
        if last_save.elapsed() >= options.save_every {
            last_save = Instant::now();
            if let Err(error) = entity_save::save_to(server.world(), &options.save) {
                log::error!("{error}");
            }
        }
        server.wait_for_tick();
    }
}
