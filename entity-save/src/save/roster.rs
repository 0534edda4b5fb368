//! The list of a save's entities. It comes before their values, so that a reference can point ahead.

use std::mem;

use serde::de;

use super::LoadError;
use super::cbor::{self, Reader, Writer};

pub(super) const MOST_ENTITIES: usize = 1 << 24;

/// One entity.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// What references call it. The numbers are in the order in which those references compared.
    pub(super) number: u32,
    /// An index into the head's classes.
    pub(super) class: u32,
}

/// The rest of an entry, which for most entities is empty.
#[derive(Clone, Copy, Default)]
pub(super) struct Extras<'a> {
    /// The number of its parent.
    pub(super) parent: Option<u32>,
    pub(super) tag: Option<&'a str>,
}

/// A forest of entities, in creation order.
pub(super) struct Roster<'a> {
    pub(super) entries: Vec<Entry>,
    /// Those that are not empty, each with its entity's number, in the order of `entries`.
    extras: Vec<(u32, Extras<'a>)>,
}

impl<'a> Roster<'a> {
    pub(super) fn iter(&self) -> impl Iterator<Item = (Entry, Extras<'a>)> {
        let mut extras = self.extras.iter().peekable();
        self.entries.iter().map(move |&entry| {
            let own = extras.next_if(|(number, _)| *number == entry.number);
            (entry, own.map(|&(_, extras)| extras).unwrap_or_default())
        })
    }

    /// Walks up from each child, as far as an entity that a walk has passed. If it was this walk,
    /// that is a cycle.
    fn has_cycle(&self) -> bool {
        if self.extras.is_empty() {
            return false;
        }
        let mut parents = vec![None; self.entries.len()];
        for &(number, extras) in &self.extras {
            parents[number as usize] = extras.parent;
        }
        let mut passed_by = vec![None; self.entries.len()];
        self.extras.iter().any(|&(start, _)| {
            let mut at = start as usize;
            while passed_by[at].is_none() {
                passed_by[at] = Some(start);
                let Some(parent) = parents[at] else { return false };
                at = parent as usize;
                if passed_by[at] == Some(start) {
                    return true;
                }
            }
            false
        })
    }
}

/// There is one for each entity, so entries take no detour through serde.
#[inline]
pub(super) fn write_entry(writer: &mut Writer, entry: Entry, extras: Extras<'_>) {
    writer.item((entry.number, entry.class, extras.parent, extras.tag));
}

#[inline]
fn read_entry<'a>(reader: &mut Reader<'a>) -> cbor::Result<(Entry, Extras<'a>)> {
    if reader.array()? != 4 {
        return Err(de::Error::custom("an entry of its roster does not have four items"));
    }
    let entry = Entry { number: reader.item()?, class: reader.item()? };
    Ok((entry, Extras { parent: reader.item_or_null()?, tag: reader.item_or_null()? }))
}

/// Reads the entries, and checks that they make a forest.
pub(super) fn read<'a>(reader: &mut Reader<'a>, classes: usize) -> Result<Roster<'a>, LoadError> {
    let count = reader.array().map_err(LoadError::damaged)?;
    if count > MOST_ENTITIES {
        let reason = format!("it has {count} entities, and the limit is {MOST_ENTITIES}");
        return Err(LoadError::TooLarge { reason });
    }
    // Each takes five bytes or more, which bounds what a wrong count can have allocated.
    if count > reader.remaining() / 5 {
        return Err(LoadError::damaged("it has fewer entities than it says"));
    }
    let mut roster = Roster { entries: Vec::with_capacity(count), extras: Vec::new() };
    let mut is_taken = vec![false; count];
    for _ in 0..count {
        let (entry, extras) = read_entry(reader).map_err(LoadError::damaged)?;
        let Entry { number, class } = entry;
        let is_new = is_taken.get_mut(number as usize).is_some_and(|it| !mem::replace(it, true));
        let has_no_such_parent = extras.parent.is_some_and(|parent| parent as usize >= count);
        if !is_new || class as usize >= classes || has_no_such_parent {
            return Err(LoadError::damaged(format_args!("the entry of entity {number} is wrong")));
        }
        roster.entries.push(entry);
        if extras.parent.is_some() || extras.tag.is_some() {
            roster.extras.push((number, extras));
        }
    }
    if roster.has_cycle() {
        return Err(LoadError::damaged("an entity is its own ancestor"));
    }
    Ok(roster)
}
