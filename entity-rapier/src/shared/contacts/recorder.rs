//! Hears Rapier's events while it steps.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use super::super::rapier::prelude::{ColliderSet, CollisionEvent, ContactPair, EventHandler};
use super::super::rapier::prelude::{RigidBodySet, SoftBodySet, SoftBodyTearEvent};

/// Collects the collision events of a step, and ignores Rapier's other events.
#[derive(Default)]
pub(crate) struct Recorder {
    /// Locked, because Rapier's handlers get `&self` and must be `Sync`.
    events: Mutex<VecDeque<CollisionEvent>>,
}

impl Recorder {
    /// Takes the oldest event.
    pub(crate) fn next_event(&mut self) -> Option<CollisionEvent> {
        self.events.get_mut().unwrap_or_else(PoisonError::into_inner).pop_front()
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
        self.events.lock().unwrap_or_else(PoisonError::into_inner).push_back(event);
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
