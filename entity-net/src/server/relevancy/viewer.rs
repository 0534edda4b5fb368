//! What is kept for each client between ticks.

use crate::bit_set::BitSet;
use crate::config::Point;

/// Where one client looks from, and what it had in view. Entities are named by index.
#[derive(Debug, Default)]
pub(crate) struct Viewer {
    /// Whether it has been sent the world.
    pub(super) has_joined: bool,
    /// `None` until it has had a viewpoint.
    pub(super) centre: Option<Point>,
    /// The entities that were within the radius at the last tick.
    pub(super) near: Vec<u32>,
    /// The entities that their class's rule has accepted.
    pub(super) accepted: BitSet,
    /// The entities that it may have begun or ceased to see.
    pub(super) to_check: Vec<u32>,
    /// The entities that it sees wherever they are, because of a ride.
    brought_along: Vec<u32>,
    is_brought_along: BitSet,
    /// Those of them that carry one of its own entities.
    is_carrier: BitSet,
    /// The entities that it has been sent. With no rules or positions, only its join keeps this up.
    known: BitSet,
}

impl Viewer {
    pub(crate) fn centre(&self) -> Option<Point> {
        self.centre
    }

    /// Sets where it looks from, until it has a viewpoint.
    pub(crate) fn look_from(&mut self, centre: Point) {
        self.centre = Some(centre);
    }

    #[inline]
    pub(crate) fn knows(&self, index: u32) -> bool {
        self.known.contains(index)
    }

    #[inline]
    pub(crate) fn set_known(&mut self, index: u32, known: bool) {
        self.known.set(index, known);
    }

    #[inline]
    pub(super) fn is_brought_along(&self, index: u32) -> bool {
        self.is_brought_along.contains(index)
    }

    pub(super) fn bring_along(&mut self, index: u32) {
        if self.is_brought_along.set(index, true) {
            self.brought_along.push(index);
            self.to_check.push(index);
        }
    }

    pub(super) fn is_carrier(&self, index: u32) -> bool {
        self.is_carrier.contains(index)
    }

    pub(super) fn bring_carrier(&mut self, index: u32) {
        self.bring_along(index);
        self.is_carrier.set(index, true);
    }

    /// A number that grows whenever an entity is brought along.
    pub(super) fn brought_along_count(&self) -> usize {
        self.brought_along.len()
    }

    /// Takes back what was brought along in the last tick, apart from that which `stays`.
    pub(super) fn restart_brought_along(&mut self, stays: impl Fn(u32) -> bool) {
        for &index in &self.brought_along {
            self.is_carrier.set(index, false);
        }
        for index in self.brought_along.extract_if(.., |index| !stays(*index)) {
            self.is_brought_along.set(index, false);
            self.to_check.push(index);
        }
    }

    /// Forgets that the `dead` were brought along, before their indices are used again.
    pub(super) fn leave_behind(&mut self, dead: &[u32]) {
        if !self.brought_along.is_empty() {
            for &index in dead {
                self.is_brought_along.set(index, false);
                self.is_carrier.set(index, false);
            }
            self.brought_along.retain(|&index| self.is_brought_along.contains(index));
        }
    }
}
