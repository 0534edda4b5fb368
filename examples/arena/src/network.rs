//! The server and the client, on UDP.
//!
//! Anyone who can reach the port may join. A game that ships uses `Access::tokens`.

use std::error::Error;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use entity_net::prelude::*;
use entity_net::udp::{Access, UdpClient, UdpServer};
use entity_net::{Client, Server};

use crate::cli::Options;
use crate::sides;

/// Starts to connect to a server.
pub fn join(address: SocketAddr) -> Result<UdpClient, Box<dyn Error>> {
    let config = Config::new().ease_corrections(Duration::from_millis(150));
    let client = Client::new(sides::client(), config)?;
    Ok(UdpClient::connect_insecure_development(client, address)?)
}

/// Runs a server on this thread, until its time is up.
pub fn serve(options: Options) -> Result<(), Box<dyn Error>> {
    let (server, started) = (listen(options)?, Instant::now());
    run(server, || options.seconds.is_some_and(|end| started.elapsed().as_secs() >= end.into()));
    Ok(())
}

/// A server on a thread of its own, which a stalled window cannot hold up. Dropping it ends the match.
pub struct HostedServer {
    address: SocketAddr,
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl HostedServer {
    pub fn start(options: Options) -> Result<Self, Box<dyn Error>> {
        let (server, stop) = (listen(options)?, Arc::new(AtomicBool::new(false)));
        let (address, stopped) = (server.local_addr(), Arc::clone(&stop));
        let thread = thread::spawn(move || run(server, || stopped.load(Ordering::Relaxed)));
        Ok(Self { address, stop, thread: Some(thread) })
    }

    /// Where a player on this machine finds it.
    pub fn address(&self) -> SocketAddr {
        match self.address {
            exact if !exact.ip().is_unspecified() => exact,
            SocketAddr::V4(any) => (Ipv4Addr::LOCALHOST, any.port()).into(),
            SocketAddr::V6(any) => (Ipv6Addr::LOCALHOST, any.port()).into(),
        }
    }
}

impl Drop for HostedServer {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        // Waiting lets it say goodbye to the other players. A panic has already printed itself.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn listen(options: Options) -> Result<UdpServer, Box<dyn Error>> {
    let mut server = Server::new(sides::server(), Config::new())?;
    sides::open(server.world_mut(), options.bots);
    let server = UdpServer::bind(server, options.address, Access::insecure_development())?;
    println!("serving on {}", server.local_addr());
    Ok(server)
}

fn run(mut server: UdpServer, is_over: impl Fn() -> bool) {
    let joins = server.world_mut().listen::<Connected>();
    let departures = server.world_mut().listen::<Disconnected>();
    while !is_over() {
        server.update();
        for (_, Connected { client, .. }) in joins.drain() {
            println!("{client} joined");
        }
        for (_, Disconnected { client, reason, .. }) in departures.drain() {
            client.inspect(|client| println!("{client} is gone: {reason}"));
        }
        thread::sleep(Duration::from_millis(2));
    }
}
