//! The answers that one client is yet to be sent.

use std::collections::BTreeSet;

use entity_core::EntityId;

use crate::peer::RequestError;

/// What a method returned, coded, or why the request failed.
pub(crate) type CodedOutcome = Result<Vec<u8>, RequestError>;

/// The outcomes of a client's requests, in order, with the entities that those may have changed.
#[derive(Debug, Default)]
pub(crate) struct Answers {
    outcomes: Vec<CodedOutcome>,
    touched: BTreeSet<EntityId>,
    bytes: usize,
    /// Whether the snapshot has all that the requests did.
    is_taken_in: bool,
}

impl Answers {
    pub(crate) fn outcomes(&self) -> &[CodedOutcome] {
        &self.outcomes
    }

    pub(crate) fn touched(&self) -> impl Iterator<Item = EntityId> {
        self.touched.iter().copied()
    }

    /// Whether there are any, and they can go out now.
    #[inline]
    pub(crate) fn are_due(&self) -> bool {
        self.is_taken_in && !self.outcomes.is_empty()
    }

    #[inline]
    pub(crate) fn note_taken_in(&mut self) {
        self.is_taken_in = true;
    }

    /// The memory that the outcomes take.
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn push(&mut self, outcome: CodedOutcome, touched: Vec<EntityId>) {
        self.bytes += size_of::<CodedOutcome>() + outcome.as_ref().map_or(0, Vec::len);
        self.outcomes.push(outcome);
        self.touched.extend(touched);
        self.is_taken_in = false;
    }
}
