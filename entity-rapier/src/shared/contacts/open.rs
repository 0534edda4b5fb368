//! The contacts whose members have been told of a begin, and are owed an end.

use std::collections::BTreeSet;

use super::super::members::MemberId;
use super::Contact;

/// A contact as one of its members sees it. The order of the fields keeps a member's sides together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Side {
    member: MemberId,
    other: MemberId,
    by_sensor: bool,
}

impl Side {
    fn both_of(contact: Contact) -> [Self; 2] {
        let Contact { members: [first, second], by_sensor } = contact;
        [
            Self { member: first, other: second, by_sensor },
            Self { member: second, other: first, by_sensor },
        ]
    }
}

/// A set of contacts that can be searched by either member.
#[derive(Clone, Default)]
pub(crate) struct OpenContacts {
    /// Both sides of each contact.
    sides: BTreeSet<Side>,
}

impl OpenContacts {
    /// Notes that the contact is owed an end.
    pub(crate) fn open(&mut self, contact: Contact) {
        self.sides.extend(Side::both_of(contact));
    }

    /// Whether the contact was owed an end. It no longer is.
    pub(crate) fn close(&mut self, contact: Contact) -> bool {
        let [first, second] = Side::both_of(contact);
        self.sides.remove(&second);
        self.sides.remove(&first)
    }

    /// Closes the first of a member's contacts that is owed an end, and returns it.
    pub(crate) fn close_one_of(&mut self, member: MemberId) -> Option<Contact> {
        let lowest = Side { member, other: MemberId::MIN, by_sensor: false };
        let side = *self.sides.range(lowest..).next()?;
        if side.member != member {
            return None;
        }
        let contact = Contact::new([side.member, side.other], side.by_sensor);
        self.close(contact);
        Some(contact)
    }
}
