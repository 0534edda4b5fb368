//! The list of a save's entities. It comes before their values, so that a reference can point ahead.

use super::LoadError;
use super::cbor::{self, Reader, Writer};

pub(super) const MOST_ENTITIES: usize = 1 << 24;

/// One entity.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    /// What references call it. The numbers are in the order in which those references compared.
    pub(super) number: u32,
    /// An index into the head's classes.
    pub(super) class: u32,
    /// The number of its parent.
    pub(super) parent: Option<u32>,
    pub(super) tag: Option<&'a str>,
}

/// There is one for each entity, so these take no detour through serde.
impl<'a> Entry<'a> {
    #[inline]
    pub(super) fn write(self, writer: &mut Writer) {
        writer.item((self.number, self.class, self.parent, self.tag));
    }

    #[inline]
    fn read(reader: &mut Reader<'a>) -> cbor::Result<Self> {
        let (number, class, parent, tag) = reader.item()?;
        Ok(Self { number, class, parent, tag })
    }
}

/// Reads the entries, in creation order, and checks that they make a forest.
pub(super) fn read<'a>(
    reader: &mut Reader<'a>,
    classes: usize,
) -> Result<Vec<Entry<'a>>, LoadError> {
    let count = reader.array().map_err(LoadError::damaged)?;
    if count > MOST_ENTITIES {
        let reason = format!("it has {count} entities, and the limit is {MOST_ENTITIES}");
        return Err(LoadError::TooLarge { reason });
    }
    // Each takes five bytes or more, which bounds what a wrong count can have allocated.
    if count > reader.remaining() / 5 {
        return Err(LoadError::damaged("it has fewer entities than it says"));
    }
    let mut entries = Vec::with_capacity(count);
    // By number. `None` until that number has been met.
    let mut parents = vec![None; count];
    for _ in 0..count {
        let entry = Entry::read(reader).map_err(LoadError::damaged)?;
        let Entry { number, class, parent, .. } = entry;
        let is_new =
            parents.get_mut(number as usize).is_some_and(|it| it.replace(parent).is_none());
        if !is_new || class as usize >= classes || parent.is_some_and(|it| it as usize >= count) {
            return Err(LoadError::damaged(format_args!("the entry of entity {number} is wrong")));
        }
        entries.push(entry);
    }
    if entries.iter().any(|entry| entry.parent.is_some())
        && has_cycle(count, |number| parents[number].flatten())
    {
        return Err(LoadError::damaged("an entity is its own ancestor"));
    }
    Ok(entries)
}

/// Walks up from each entity, as far as one that a walk has passed. If it was this walk, that is a cycle.
fn has_cycle(count: usize, parent_of: impl Fn(usize) -> Option<u32>) -> bool {
    let mut passed_by = vec![None; count];
    (0..count as u32).any(|start| {
        let mut at = start as usize;
        while passed_by[at].is_none() {
            passed_by[at] = Some(start);
            let Some(parent) = parent_of(at) else { return false };
            at = parent as usize;
            if passed_by[at] == Some(start) {
                return true;
            }
        }
        false
    })
}
