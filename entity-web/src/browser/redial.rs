//! When a page that has lost its connection tries again.

use std::time::Duration;

use super::attempt::Attempt;
use super::source::Source;

/// The wait before the first attempt, which doubles with each until it is the longest.
const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(4);

/// The attempts to end one outage.
pub(super) struct Redial {
    source: Source,
    within: Duration,
    /// For how long the outage has lasted while the page ran.
    outage: Duration,
    next_attempt: Duration,
    next_wait: Duration,
    /// Why the last connection or attempt failed.
    problem: String,
}

impl Redial {
    pub(super) fn new(source: Source, within: Duration) -> Self {
        let (outage, next_attempt, next_wait) = (Duration::ZERO, Duration::ZERO, FIRST_WAIT);
        Self { source, within, outage, next_attempt, next_wait, problem: String::new() }
    }

    /// The next failure begins a new outage.
    pub(super) fn start_over(&mut self) {
        (self.outage, self.next_wait) = (Duration::ZERO, FIRST_WAIT);
    }

    pub(super) fn back_off(&mut self, problem: String) {
        // From half of the wait to all of it, so that a server's clients do not all come at once.
        self.next_attempt =
            self.outage + self.next_wait.mul_f64(0.5 + js_sys::Math::random() / 2.0);
        self.next_wait = (self.next_wait * 2).min(LONGEST_WAIT);
        self.problem = problem;
    }

    pub(super) fn count_frame(&mut self, elapsed: Duration) {
        self.outage += elapsed;
    }

    /// The next attempt, if it is time for one.
    pub(super) fn attempt(&self) -> Option<Attempt> {
        (self.outage >= self.next_attempt).then(|| Attempt::begin((self.source)()))
    }

    /// Why it gives up, once the outage has lasted too long.
    pub(super) fn failure(&self) -> Option<String> {
        let Self { within, problem, .. } = self;
        (self.outage >= *within)
            .then(|| format!("redialling for {within:?} did not help: {problem}"))
    }
}
