//! What is kept for each client between ticks.

use crate::bit_set::BitSet;
use crate::config::Point;

/// Where one client looks from, and what it had in view. Entities are named by index.
#[derive(Debug, Default)]
pub(crate) struct Viewer {
    /// `None` until it has had a viewpoint.
    pub(super) centre: Option<Point>,
    /// The entities that were within the radius at the last tick.
    pub(super) near: Vec<u32>,
    /// The entities that their class's rule has accepted.
    pub(super) accepted: BitSet,
    /// The entities that it may have begun or ceased to see.
    pub(super) to_check: Vec<u32>,
    /// The entities that it has been sent. With no rules or positions, only its join keeps this up.
    known: BitSet,
}

impl Viewer {
    #[inline]
    pub(crate) fn knows(&self, index: u32) -> bool {
        self.known.contains(index)
    }

    #[inline]
    pub(crate) fn set_known(&mut self, index: u32, known: bool) {
        self.known.set(index, known);
    }
}
