//! Turns Rapier's events, which are per pair of colliders, into changes per pair of entities.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::{Mutex, PoisonError};

use super::events::Notice;
use super::rapier::prelude::{ColliderHandle, ColliderSet, CollisionEvent, ContactPair};
use super::rapier::prelude::{EventHandler, RigidBodySet, SoftBodySet, SoftBodyTearEvent};
use super::simulation::Serial;

/// Two entities that touch, the older first. They can do so as solids and by a sensor at once.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pair {
    pub(super) members: [Serial; 2],
    pub(super) sensor: bool,
}

impl Pair {
    fn new(mut members: [Serial; 2], sensor: bool) -> Self {
        members.sort_unstable();
        Self { members, sensor }
    }

    fn reversed(self) -> Self {
        Self { members: [self.members[1], self.members[0]], ..self }
    }
}

#[derive(Default)]
pub(super) struct Touches {
    /// Kept from the start of a contact, because a collider may be gone when it stops.
    by_colliders: HashMap<([ColliderHandle; 2], bool), Pair>,
    /// How many pairs of colliders touch.
    counts: BTreeMap<Pair, u32>,
    /// The pairs whose count changed in this step, and whether they touched before it.
    changed: BTreeMap<Pair, bool>,
    /// The pairs that have had a begin and are owed an end, each both ways round.
    open: BTreeSet<Pair>,
}

impl Touches {
    pub(super) fn start(&mut self, colliders: [ColliderHandle; 2], sensor: bool, of: [Serial; 2]) {
        let pair = Pair::new(of, sensor);
        // A collider can change hands, or be reported again, without having stopped.
        self.stop(colliders, sensor);
        self.by_colliders.insert((sorted(colliders), sensor), pair);
        let count = self.counts.entry(pair).or_default();
        self.changed.entry(pair).or_insert(*count > 0);
        *count += 1;
    }

    pub(super) fn stop(&mut self, colliders: [ColliderHandle; 2], sensor: bool) {
        let Some(pair) = self.by_colliders.remove(&(sorted(colliders), sensor)) else { return };
        self.changed.entry(pair).or_insert(true);
        if let Some(count @ 2..) = self.counts.remove(&pair) {
            self.counts.insert(pair, count - 1);
        }
    }

    /// Queues the step's ends, and then its begins.
    pub(super) fn report_changes(&mut self, pending: &mut VecDeque<Notice>) {
        let touches = |pair| self.counts.contains_key(pair);
        let ended = self.changed.iter().filter(|&(pair, &touched)| touched && !touches(pair));
        pending.extend(ended.map(|(&pair, _)| Notice::End(pair)));
        for (pair, _) in self.changed.iter().filter(|&(_, &touched)| !touched) {
            pending.push_back(Notice::Begin(*pair));
            // A fast body can pass right through a sensor in one step.
            if !touches(pair) {
                pending.push_back(Notice::End(*pair));
            }
        }
        self.changed.clear();
    }

    /// Notes that the pair is owed an end.
    pub(super) fn open(&mut self, pair: Pair) {
        self.open.extend([pair, pair.reversed()]);
    }

    /// Whether the pair was owed an end. It no longer is.
    pub(super) fn close(&mut self, pair: Pair) -> bool {
        self.open.remove(&pair) && self.open.remove(&pair.reversed())
    }

    /// Closes the member's first pair that is owed an end.
    pub(super) fn close_one_of(&mut self, serial: Serial) -> Option<Pair> {
        let first = self.open.range(Pair { members: [serial, 0], sensor: false }..).next();
        let pair = *first.filter(|pair| pair.members[0] == serial)?;
        self.close(pair);
        Some(Pair::new(pair.members, pair.sensor))
    }
}

fn sorted(mut colliders: [ColliderHandle; 2]) -> [ColliderHandle; 2] {
    colliders.sort_unstable_by_key(|collider| collider.into_raw_parts());
    colliders
}

/// Collects the collision events of a step.
#[derive(Default)]
pub(super) struct Recorder(Mutex<Vec<CollisionEvent>>);

impl Recorder {
    pub(super) fn drain(&mut self) -> impl Iterator<Item = CollisionEvent> {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner).drain(..)
    }
}

impl EventHandler for Recorder {
    fn handle_collision_event(
        &self,
        _: &RigidBodySet,
        _: &ColliderSet,
        event: CollisionEvent,
        _: Option<&ContactPair>,
    ) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(event);
    }

    fn handle_contact_force_event(
        &self,
        _: f32,
        _: &RigidBodySet,
        _: &ColliderSet,
        _: &ContactPair,
        _: f32,
    ) {
    }

    fn handle_soft_body_tear_event(&self, _: &SoftBodySet, _: &SoftBodyTearEvent) {}
}
