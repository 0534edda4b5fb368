//! A client's requests, from when they are sent until the game has their outcomes.
//!
//! The server answers each request once, in the order of sending, so they need no numbers.

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

use entity_core::World;
use entity_core::extend::Row;

use super::Session;
use super::promise::{Outcome, Promise};
use crate::catalog::Catalog;
use crate::peer::RequestError;
use crate::wire::{Allowance, Answer, Decoded, Malformed};

/// How long an answer waits for a checkpoint, on a link that is too poor to complete one.
const CHECKPOINT_PATIENCE: Duration = Duration::from_secs(2);

/// A request that the server has yet to answer.
pub(crate) struct Expected {
    pub(crate) class: usize,
    pub(crate) method: usize,
    /// Whether a row is of the type that the method returns.
    pub(crate) is_answer: Box<dyn Fn(Row<'_>) -> bool + Send>,
    pub(crate) promise: Promise,
}

impl fmt::Debug for Expected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Expected");
        fields.field("class", &self.class).field("method", &self.method).finish_non_exhaustive()
    }
}

/// A request whose answer's tick has been applied.
#[derive(Debug)]
struct Answered {
    promise: Promise,
    outcome: Outcome,
    /// How much longer it waits for predicted entities to get the server's values.
    patience: Duration,
}

/// The requests that have not ended, oldest first.
#[derive(Debug, Default)]
pub(crate) struct Requests {
    /// Whether there is a connection to send more on.
    is_open: bool,
    answered: VecDeque<Answered>,
    expected: VecDeque<Expected>,
}

impl Requests {
    pub(super) fn open() -> Self {
        Self { is_open: true, ..Self::default() }
    }

    pub(crate) fn is_open(&self) -> bool {
        self.is_open
    }

    pub(crate) fn expect(&mut self, request: Expected) {
        self.expected.push_back(request);
    }

    /// Takes the server's answer to the oldest request that has none.
    pub(crate) fn receive(
        &mut self,
        answer: Answer<'_>,
        catalog: &Catalog,
        allowance: Allowance,
    ) -> Decoded<()> {
        let request = self.expected.front().ok_or(Malformed("an answer is for no request"))?;
        let outcome = match answer.outcome {
            Ok(coded) => {
                let value =
                    catalog[request.class].answers[request.method].decode(coded, allowance)?;
                if !(request.is_answer)(value.row(0)) {
                    return Err(Malformed("an answer is not of its type"));
                }
                Ok(value)
            }
            Err(error) => Err(error),
        };
        let patience = if answer.awaits_checkpoint { CHECKPOINT_PATIENCE } else { Duration::ZERO };
        if let Some(Expected { promise, .. }) = self.expected.pop_front() {
            self.answered.push_back(Answered { promise, outcome, patience });
        }
        Ok(())
    }

    /// The predicted entities have the server's values, as of the answers so far.
    pub(crate) fn note_checkpoint(&mut self) {
        self.note_time(Duration::MAX);
    }

    pub(crate) fn note_time(&mut self, elapsed: Duration) {
        for answered in &mut self.answered {
            answered.patience = answered.patience.saturating_sub(elapsed);
        }
    }

    fn next_to_end(&mut self) -> Option<(Promise, Outcome)> {
        if let Some(answered) = self.answered.pop_front_if(|it| it.patience.is_zero()) {
            return Some((answered.promise, answered.outcome));
        }
        let unanswered = self.expected.pop_front_if(|_| !self.is_open)?;
        Some((unanswered.promise, Err(RequestError::Disconnected)))
    }
}

/// Gives the game the answers that wait for nothing more. After a hook's panic, the next call goes
/// on with the rest.
pub(crate) fn deliver_answers(world: &mut World) {
    while let Some((promise, outcome)) = Session::of(world).requests.next_to_end() {
        promise.keep(world, outcome);
    }
}

/// Ends every request, and refuses more, since the connection is over.
pub(crate) fn end_requests(world: &mut World) {
    let requests = &mut Session::of(world).requests;
    requests.is_open = false;
    requests.note_time(Duration::MAX);
    deliver_answers(world);
}
