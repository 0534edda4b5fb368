//! Finds the entities that have crossed a client's view radius.

use super::grid::{Grid, distance_squared};
use super::viewer::Viewer;
use crate::bit_set::BitSet;
use crate::config::Point;

/// An entity within the margin.
#[derive(Clone, Copy, Debug, Default)]
struct Found {
    index: u32,
    is_within_radius: bool,
}

/// The radius and its margin.
#[derive(Debug)]
pub(super) struct Radius {
    /// How near an entity must come to be seen, squared.
    inner: f64,
    /// How far it must go to be lost, squared.
    outer: f64,
    /// What died in the last tick. The next holder of its id must not count as having been near.
    departed: Vec<u32>,
}

/// Working memory for one search at a time.
#[derive(Debug, Default)]
pub(super) struct Search {
    was_near: BitSet,
    found: Vec<Found>,
    /// What the last search found to be near.
    near: Vec<u32>,
    /// Whether `was_near` holds `near`, as it does from the first question about the margin until the
    /// next search. Otherwise it is empty between searches.
    is_near_marked: bool,
}

impl Radius {
    pub(super) fn new(radius: f64, reach: f64) -> Self {
        Self { inner: radius.powi(2), outer: reach.powi(2), departed: Vec::new() }
    }

    /// How near an entity must come to be seen.
    pub(super) fn inner(&self) -> f32 {
        self.inner.sqrt() as f32
    }

    pub(super) fn set_departed(&mut self, departed: impl Iterator<Item = u32>) {
        self.departed.clear();
        self.departed.extend(departed);
    }
}

impl Search {
    /// Whether the viewer has the entity at `point` in range, after [`renew`](Self::renew).
    pub(super) fn contains(
        &mut self,
        radius: &Radius,
        viewer: &Viewer,
        index: u32,
        point: Point,
    ) -> bool {
        let Some(centre) = viewer.centre else { return false };
        let distance = distance_squared(point, centre);
        distance <= radius.inner || (distance <= radius.outer && self.is_near(index))
    }

    fn is_near(&mut self, index: u32) -> bool {
        self.mark_near(true);
        self.was_near.contains(index)
    }

    fn mark_near(&mut self, is_marked: bool) {
        if std::mem::replace(&mut self.is_near_marked, is_marked) != is_marked {
            for &index in &self.near {
                self.was_near.set(index, is_marked);
            }
        }
    }

    /// Renews what is near the viewer, and has it check each entity that came or went.
    pub(super) fn renew(&mut self, radius: &Radius, grid: &Grid, viewer: &mut Viewer) {
        let Some(centre) = viewer.centre else { return };
        self.mark_near(false);
        let count = self.find_within_margin(radius, grid, centre);
        for &index in &viewer.near {
            self.was_near.set(index, true);
        }
        for &index in &radius.departed {
            self.was_near.set(index, false);
        }
        self.near.clear();
        for &Found { index, is_within_radius } in &self.found[..count] {
            if self.was_near.set(index, false) {
                self.near.push(index);
            } else if is_within_radius {
                self.near.push(index);
                viewer.to_check.push(index);
            }
        }
        // Those that are still marked were not found again.
        for &index in &viewer.near {
            if self.was_near.set(index, false) {
                viewer.to_check.push(index);
            }
        }
        viewer.near.clone_from(&self.near);
    }

    /// Fills the start of `found`, and gives how much of it.
    fn find_within_margin(&mut self, radius: &Radius, grid: &Grid, centre: Point) -> usize {
        let (inner, outer) = (radius.inner, radius.outer);
        let mut count = 0;
        for cell in grid.around(centre) {
            self.found.resize(self.found.len().max(count + cell.len()), Found::default());
            // With no branch, since whether a point is inside cannot be predicted.
            for &(index, point) in cell {
                let distance = distance_squared(point, centre);
                self.found[count] = Found { index, is_within_radius: distance <= inner };
                count += usize::from(distance <= outer);
            }
        }
        count
    }
}
