//! Contacts between members.
//!
//! Rapier reports contacts for each pair of colliders, which the [`Recorder`] collects.
//! [`ContactCounts`] turns those into one begin and one end for each pair of members. Handlers may
//! destroy an entity at any point, so [`OpenContacts`] keeps which pairs were really told of a
//! begin, and are owed an end.

mod counts;
mod open;
mod recorder;

pub(super) use counts::{ColliderPair, ContactCounts};
pub(super) use open::OpenContacts;
pub(super) use recorder::Recorder;

use super::members::MemberId;

/// Two members that touch. They can do so as solids and by a sensor at once, which is two contacts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Contact {
    /// The lower id first.
    members: [MemberId; 2],
    by_sensor: bool,
}

impl Contact {
    /// The members may be given in either order.
    fn new(mut members: [MemberId; 2], by_sensor: bool) -> Self {
        members.sort_unstable();
        Self { members, by_sensor }
    }

    /// The two members, in the order in which they hear of the contact.
    pub(super) fn members(self) -> [MemberId; 2] {
        self.members
    }

    /// Whether it makes trigger events, and not collision events.
    pub(super) fn is_by_sensor(self) -> bool {
        self.by_sensor
    }
}

/// What a step did to a contact.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ContactChange {
    Began(Contact),
    Ended(Contact),
}
