//! Turns Rapier's events, which are per pair of colliders, into changes per pair of members.

use std::collections::{BTreeMap, HashMap};

use super::super::members::MemberId;
use super::super::rapier::prelude::{ColliderHandle, CollisionEvent};
use super::{Contact, ContactChange};

/// Two colliders that touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ColliderPair {
    /// Sorted, since Rapier may name them in either order.
    colliders: [ColliderHandle; 2],
    by_sensor: bool,
}

impl ColliderPair {
    /// The pair that an event is about.
    pub(crate) fn of(event: CollisionEvent) -> Self {
        let mut colliders = [event.collider1(), event.collider2()];
        colliders.sort_unstable_by_key(|collider| collider.into_raw_parts());
        Self { colliders, by_sensor: event.sensor() }
    }
}

/// Counts the pairs of colliders in each contact. It begins with the first and ends with the last.
#[derive(Clone, Default)]
pub(crate) struct ContactCounts {
    /// The contact that each pair counts towards. It is kept from when the pair starts to touch,
    /// because a collider may be gone when it stops.
    contacts: HashMap<ColliderPair, Contact>,
    /// How many pairs of colliders touch: never zero.
    counts: BTreeMap<Contact, u32>,
    /// The contacts whose count changed in this step, and whether each existed before it.
    existed_before: BTreeMap<Contact, bool>,
}

impl ContactCounts {
    /// Counts a pair of colliders, which belong to these two members.
    pub(crate) fn start(&mut self, pair: ColliderPair, owners: [MemberId; 2]) {
        // A collider can change hands, or be reported again, without having stopped.
        self.stop(pair);
        let contact = Contact::new(owners, pair.by_sensor);
        self.contacts.insert(pair, contact);
        let count = self.counts.entry(contact).or_default();
        self.existed_before.entry(contact).or_insert(*count > 0);
        *count += 1;
    }

    /// Stops counting a pair of colliders, if it was counted.
    pub(crate) fn stop(&mut self, pair: ColliderPair) {
        let Some(contact) = self.contacts.remove(&pair) else { return };
        self.existed_before.entry(contact).or_insert(true);
        match self.counts.get_mut(&contact) {
            Some(count) if *count > 1 => *count -= 1,
            _ => {
                self.counts.remove(&contact);
            }
        }
    }

    /// Reports the contacts that ended in this step, and then those that began.
    pub(crate) fn finish_step(&mut self, mut report: impl FnMut(ContactChange)) {
        for (&contact, &existed) in &self.existed_before {
            if existed && !self.counts.contains_key(&contact) {
                report(ContactChange::Ended(contact));
            }
        }
        for (&contact, &existed) in &self.existed_before {
            if !existed {
                report(ContactChange::Began(contact));
                // A fast body can pass right through a sensor in one step.
                if !self.counts.contains_key(&contact) {
                    report(ContactChange::Ended(contact));
                }
            }
        }
        self.existed_before.clear();
    }
}
