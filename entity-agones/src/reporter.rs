//! The threads that talk to the sidecar, so that the game's loop only writes and reads a few numbers.
//!
//! Each kind of call has a thread of its own, so that a slow one cannot hold up the health.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use crate::sidecar::Sidecar;

/// The name of the Agones counter that holds the number of players.
const PLAYERS: &str = "players";

/// How often a thread looks for something to say.
const TURN: Duration = Duration::from_millis(50);

/// How often health is reported and the state is read, and how soon a call that failed is tried again.
const INTERVAL: Duration = Duration::from_secs(1);

/// What the loop and the threads tell each other. The threads end when it is dropped.
#[derive(Debug, Default)]
pub(crate) struct Board {
    pub(crate) is_ready: AtomicBool,
    /// Whether the loop has ticked since health was last reported.
    pub(crate) has_ticked: AtomicBool,
    pub(crate) players: AtomicUsize,
    pub(crate) is_allocated: AtomicBool,
    /// Whether Agones has asked for the end. The loop may run on for a while, and is healthy meanwhile.
    pub(crate) is_ending: AtomicBool,
    pub(crate) is_shut_down: AtomicBool,
}

/// How one turn of a thread went.
enum Turn {
    /// It may have something to say soon.
    Watch,
    /// It has said something, and may have more to say soon.
    Said,
    /// It has nothing to say for an interval.
    Rest,
}

pub(crate) fn start(sidecar: Sidecar) -> io::Result<Arc<Board>> {
    let board = Arc::new(Board::default());
    let mut has_said_ready = false;
    repeat("ready", &board, move |board| {
        if !has_said_ready && board.is_ready.load(Relaxed) {
            // A call that failed may have arrived, and a second would free an allocated server.
            let game_server = sidecar.game_server()?;
            if !game_server.has_been_ready() && !game_server.is_ending() {
                sidecar.post("/ready")?;
            }
            has_said_ready = true;
        }
        Ok(if has_said_ready { Turn::Rest } else { Turn::Watch })
    })?;
    repeat("health", &board, move |board| {
        if !board.has_ticked.swap(false, Relaxed) {
            return Ok(Turn::Watch);
        }
        sidecar.post("/health").map(|()| Turn::Rest)
    })?;
    let mut said = None;
    repeat("player count", &board, move |board| {
        let players = board.players.load(Relaxed);
        if said != Some(players) && board.is_ready.load(Relaxed) {
            // A call that fails may have arrived all the same.
            said = None;
            sidecar.set_counter(PLAYERS, players).map_err(|error| {
                format!("{error}; the Fleet needs a counter `{PLAYERS}` with room for every player")
            })?;
            said = Some(players);
            return Ok(Turn::Said);
        }
        Ok(Turn::Watch)
    })?;
    repeat("state", &board, move |board| {
        let game_server = sidecar.game_server()?;
        board.is_allocated.store(game_server.is_allocated(), Relaxed);
        board.is_ending.fetch_or(game_server.is_ending(), Relaxed);
        Ok(Turn::Rest)
    })?;
    Ok(board)
}

/// Has a thread take turns for as long as the board lasts. It warns of the first of a run of failures.
fn repeat(
    what: &'static str,
    board: &Arc<Board>,
    mut take_turn: impl FnMut(&Board) -> Result<Turn, String> + Send + 'static,
) -> io::Result<()> {
    let board = Arc::downgrade(board);
    let run = move || {
        let mut is_failing = false;
        while let Some(board) = Weak::upgrade(&board).filter(|it| !it.is_shut_down.load(Relaxed)) {
            let started = Instant::now();
            let turn = take_turn(&board);
            drop(board);
            match &turn {
                Err(error) if !is_failing => log::warn!("Agones, {what}: {error}"),
                _ => {}
            }
            is_failing = turn.is_err() || (is_failing && matches!(turn, Ok(Turn::Watch)));
            let wait = if matches!(turn, Ok(Turn::Watch | Turn::Said)) { TURN } else { INTERVAL };
            thread::sleep(wait.saturating_sub(started.elapsed()));
        }
    };
    thread::Builder::new().name(format!("agones {what}")).spawn(run).map(drop)
}
