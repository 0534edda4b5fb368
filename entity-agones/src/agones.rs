//! What the game's loop holds.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, io, thread};

use entity_core::{Scope, World};
use entity_net::NetScope;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::AgonesError;
use crate::reporter::{self, Board};
use crate::sidecar::Sidecar;

const PORT_VARIABLE: &str = "AGONES_SDK_HTTP_PORT";

/// How long a call that blocks waits before it tries again.
const RETRY: Duration = Duration::from_millis(100);

/// For how long the end is told again to a sidecar that does not answer.
const PARTING_TIME: Duration = Duration::from_secs(2);

/// A server's tie to its Agones sidecar, if it has one.
///
/// Only [`public_address`](Self::public_address) and [`shut_down`](Self::shut_down) wait for the
/// sidecar. The rest is said by threads of its own, which try again and log a warning if that fails.
#[derive(Debug)]
pub struct Agones {
    sidecar: Option<Sidecar>,
    board: Arc<Board>,
    is_signalled: Arc<AtomicBool>,
    last_tick: Option<u64>,
}

impl Agones {
    /// For the sidecar that `AGONES_SDK_HTTP_PORT` names, or for none if that is unset or empty.
    ///
    /// Either way, SIGTERM and SIGINT from now on make [`should_stop`](Self::should_stop) true, and
    /// do not end the process. A SIGINT after either does. That stays so for the life of the process.
    pub fn from_env() -> Result<Self, AgonesError> {
        let value = env::var_os(PORT_VARIABLE).unwrap_or_default().to_string_lossy().into_owned();
        let agones = match value.trim() {
            "" => Self::new(None, Arc::default()),
            port => match port.parse() {
                Ok(port @ 1..) => Self::at_port(port)?,
                _ => return Err(AgonesError::BadVariable { value }),
            },
        };
        agones.watch_signals().map_err(|source| AgonesError::System { source })?;
        Ok(agones)
    }

    /// For the sidecar at this port of the machine, such as a stand-in in a test. It leaves signals alone.
    pub fn at_port(port: u16) -> Result<Self, AgonesError> {
        let sidecar = Sidecar { port };
        let board = reporter::start(sidecar).map_err(|source| AgonesError::System { source })?;
        Ok(Self::new(Some(sidecar), board))
    }

    fn new(sidecar: Option<Sidecar>, board: Arc<Board>) -> Self {
        Self { sidecar, board, is_signalled: Arc::default(), last_tick: None }
    }

    fn watch_signals(&self) -> io::Result<()> {
        // This one is first, so that it finds the flag set only the second time.
        flag::register_conditional_default(SIGINT, Arc::clone(&self.is_signalled))?;
        flag::register(SIGINT, Arc::clone(&self.is_signalled))?;
        flag::register(SIGTERM, Arc::clone(&self.is_signalled)).map(drop)
    }

    /// Where players reach the `GameServer`'s port of this name, for `Access::public_address` and for
    /// their tokens. `None` with no sidecar.
    ///
    /// The sidecar may start after the game, so this keeps asking for the time `within`. A last call
    /// that hangs adds up to 4 s. Call it before the loop.
    pub fn public_address(
        &self,
        port_name: &str,
        within: Duration,
    ) -> Result<Option<SocketAddr>, AgonesError> {
        let Some(sidecar) = self.sidecar else { return Ok(None) };
        let started = Instant::now();
        while !self.should_stop() {
            let reason = match sidecar.game_server() {
                Ok(game_server) => match game_server.address(port_name)? {
                    Some(address) => return Ok(Some(address)),
                    None => "it has no address for this server".to_owned(),
                },
                Err(reason) => reason,
            };
            if started.elapsed() >= within && !self.should_stop() {
                return Err(AgonesError::Sidecar { reason });
            }
            thread::sleep(RETRY);
        }
        Err(AgonesError::Stopped)
    }

    /// Says that players can join, so that Agones may allocate the server.
    pub fn ready(&mut self) {
        self.board.is_ready.store(true, Relaxed);
    }

    /// Call it after each frame, with the server's world. It reports health for as long as that
    /// ticks or is paused, and sets the counter `players` to the number of its clients.
    pub fn update(&mut self, world: &World) {
        if self.last_tick.replace(world.tick()) != Some(world.tick()) || world.time_scale() == 0.0 {
            self.board.has_ticked.store(true, Relaxed);
        }
        self.board.players.store(world.clients().count(), Relaxed);
    }

    /// Whether Agones has given the server to a match, as of about a second ago.
    pub fn is_allocated(&self) -> bool {
        self.board.is_allocated.load(Relaxed)
    }

    /// Whether a signal or Agones has asked for the end. Then save, shut the server down, and call
    /// [`shut_down`](Self::shut_down).
    pub fn should_stop(&self) -> bool {
        self.is_signalled.load(Relaxed) || self.board.is_ending.load(Relaxed)
    }

    /// Tells Agones that the server is done, so that it is replaced. Call it last, since the process
    /// may be ended soon after. It waits for the sidecar for 6 s at most.
    pub fn shut_down(self) -> Result<(), AgonesError> {
        self.board.is_shut_down.store(true, Relaxed);
        let Some(sidecar) = self.sidecar else { return Ok(()) };
        let started = Instant::now();
        loop {
            match sidecar.post("/shutdown") {
                Err(_) if started.elapsed() + RETRY < PARTING_TIME => thread::sleep(RETRY),
                outcome => return outcome.map_err(|reason| AgonesError::Sidecar { reason }),
            }
        }
    }
}
