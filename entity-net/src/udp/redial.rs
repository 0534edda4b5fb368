//! When a client that has lost its connection tries again, and where it gets the tokens for that.

use std::net::SocketAddr;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, SystemTime};

use renetcode2::generate_random_bytes;

use super::routes::Routes;
use super::token::ConnectToken;
use crate::connection::LONGEST_FRAME;

/// The wait before the first attempt, which doubles with each until it is the longest.
const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(4);

/// A server in development, and who the client says that it is.
#[derive(Clone)]
pub(super) struct Development {
    pub(super) addresses: Vec<SocketAddr>,
    pub(super) user_id: Option<u64>,
}

/// Where each attempt's tokens come from.
pub(super) enum Source {
    Development(Development),
    /// The game's function, which may block.
    Login(Arc<dyn Fn() -> Option<ConnectToken> + Send + Sync>),
}

enum Stage {
    /// The next attempt begins when the outage has lasted this long.
    Waiting(Duration),
    Fetching(JoinHandle<Option<ConnectToken>>),
    /// An attempt has its routes.
    Dialling,
}

/// The attempts to end one outage.
pub(super) struct Redial {
    source: Source,
    within: Duration,
    /// For how long the outage has lasted, a long frame counting as less.
    outage: Duration,
    next_wait: Duration,
    stage: Stage,
    /// Why the last attempt failed.
    problem: Option<String>,
}

impl Redial {
    pub(super) fn new(source: Source, within: Duration) -> Self {
        let (outage, stage) = (Duration::ZERO, Stage::Dialling);
        Self { source, within, outage, next_wait: FIRST_WAIT, stage, problem: None }
    }

    /// The server has let the client in, which ends the outage.
    pub(super) fn note_success(&mut self) {
        (self.outage, self.next_wait, self.problem) = (Duration::ZERO, FIRST_WAIT, None);
    }

    /// Waits before the next attempt, since the last connection or attempt had this `problem`.
    pub(super) fn back_off(&mut self, problem: String) {
        // From half of the wait to all of it, so that a server's clients do not all come at once.
        let [random] = generate_random_bytes();
        let wait = self.next_wait.mul_f64(0.5 + f64::from(random) / 512.0);
        self.stage = Stage::Waiting(self.outage + wait);
        self.next_wait = (self.next_wait * 2).min(LONGEST_WAIT);
        self.problem = Some(problem);
    }

    /// Whether an attempt's routes are in use.
    pub(super) fn is_dialling(&self) -> bool {
        matches!(self.stage, Stage::Dialling)
    }

    /// Why it gives up, once the outage has lasted too long.
    pub(super) fn failure(&self) -> Option<String> {
        if self.outage < self.within {
            return None;
        }
        let problem = match self.stage {
            Stage::Fetching(_) => "the function that fetches a token has not returned",
            _ => self.problem.as_deref().unwrap_or("there was no answer"),
        };
        Some(format!("redialling for {:?} did not help: {problem}", self.within))
    }

    /// Counts a frame of the outage, which lasts until the server has let the client in.
    pub(super) fn count_frame(&mut self, elapsed: Duration) {
        self.outage += elapsed.min(LONGEST_FRAME);
    }

    /// The routes of the next attempt, if that begins now.
    pub(super) fn begin_attempt(&mut self, timeout: Duration) -> Option<Routes> {
        match self.next_attempt(timeout) {
            Ok(routes) => routes,
            Err(problem) => {
                self.back_off(problem);
                None
            }
        }
    }

    fn next_attempt(&mut self, timeout: Duration) -> Result<Option<Routes>, String> {
        let is_due = match &self.stage {
            Stage::Waiting(until) => self.outage >= *until,
            Stage::Fetching(fetch) => fetch.is_finished(),
            Stage::Dialling => false,
        };
        if !is_due {
            return Ok(None);
        }
        let routes = match (std::mem::replace(&mut self.stage, Stage::Dialling), &self.source) {
            (Stage::Fetching(fetch), _) => {
                let token =
                    fetch.join().map_err(|_| "the function that fetches a token panicked")?;
                Routes::open(
                    vec![token.ok_or("the function that fetches a token gave none")?],
                    timeout,
                )
            }
            (_, Source::Development(Development { addresses, user_id })) => {
                Routes::open_in_development(addresses, *user_id, timeout, SystemTime::now())
            }
            (_, Source::Login(fetch_token)) => {
                let fetch_token = Arc::clone(fetch_token);
                let fetch = thread::Builder::new().spawn(move || fetch_token());
                let fetch =
                    fetch.map_err(|error| format!("no thread can fetch a token: {error}"))?;
                self.stage = Stage::Fetching(fetch);
                return Ok(None);
            }
        };
        routes.map(Some).map_err(|error| error.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_waits_double_up_to_a_limit_and_start_over_after_a_success() {
        let mut redial = Redial::new(Source::Login(Arc::new(|| None)), Duration::MAX);
        for _ in 0..2 {
            for longest in [250, 500, 1000, 2000, 4000, 4000] {
                redial.back_off(String::new());
                let Stage::Waiting(wait) = redial.stage else { panic!("it does not wait") };
                assert!((longest / 2..=longest).contains(&wait.as_millis()), "{wait:?}");
            }
            redial.note_success();
        }
    }
}
