//! A world's entities, each under its parent.

use std::fmt;

use super::{Inspection, text};
use crate::state::Core;
use crate::storage::{Place, Serial, WorldRef};
use crate::{AnyEntity, ClassId, CreationState, EntityId, EntityRef};

/// Deeper entities are indented no further and say their depth, or the text of a long chain would
/// grow with the square of its length.
const DEEPEST_INDENT: usize = 32;

/// Living entities, each before its children, and the oldest first among siblings.
///
/// It prints as a line for each. With `{:#}` their fields and facts are printed too.
#[derive(Clone)]
pub struct Tree<'a> {
    world: WorldRef<'a>,
    rows: Vec<Row>,
}

#[derive(Clone, Copy)]
struct Row {
    place: Place,
    /// How many of its ancestors are in the tree.
    depth: usize,
    /// Whether its parent is.
    is_under_parent: bool,
}

impl<'a> Tree<'a> {
    /// Of the classes that `includes` accepts.
    pub(crate) fn new(world: WorldRef<'a>, includes: fn(&Core, ClassId) -> bool) -> Self {
        let core = world.core;
        let is_alive = |id: EntityId| core.living_place(id).is_some();
        let mut rows = Vec::new();
        let mut to_visit = Vec::new();
        for id in core.creation_order::<dyn AnyEntity>() {
            // Partway through a cascade, a child still lives whose parent does not.
            if !core.parent(id).is_some_and(is_alive)
                && let Some(place) = core.place(id)
            {
                to_visit.push(Row { place, depth: 0, is_under_parent: false });
            }
            while let Some(row) = to_visit.pop() {
                let is_shown = includes(core, row.place.class);
                if is_shown {
                    rows.push(row);
                }
                let (depth, first_child) = (row.depth + usize::from(is_shown), to_visit.len());
                for (_, place) in core.children_from(row.place.id, Serial::MIN) {
                    if is_alive(place.id) {
                        to_visit.push(Row { place, depth, is_under_parent: is_shown });
                    }
                }
                to_visit[first_child..].reverse();
            }
        }
        Self { world, rows }
    }

    /// Each entity after its depth, which is how many of its ancestors are in this tree.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (usize, EntityRef)> {
        self.rows.iter().map(|row| (row.depth, EntityRef::from_id(row.place.id)))
    }

    fn write_row(&self, f: &mut fmt::Formatter<'_>, row: Row) -> fmt::Result {
        let level = row.depth.min(DEEPEST_INDENT);
        text::start_line(f, level)?;
        if row.depth > level {
            write!(f, "(depth {}) ", row.depth)?;
        }
        let heading = Inspection::heading(self.world, row.place);
        text::write_name(f, &heading)?;
        if heading.state != CreationState::LateConstructed {
            text::write_state(f, &heading)?;
        }
        if !row.is_under_parent {
            text::write_parent(f, &heading)?;
        }
        if f.alternate()
            && let Some(entity) = Inspection::new(self.world, row.place.id, None)
        {
            // Two levels in, so that they stand apart from its children.
            text::write_details(f, &entity, level + 2)?;
        }
        Ok(())
    }
}

impl fmt::Display for Tree<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (count, tick) = (self.rows.len(), self.world.core.clock.tick());
        write!(f, "{count} {} at tick {tick}", if count == 1 { "entity" } else { "entities" })?;
        for &row in &self.rows {
            self.write_row(f, row)?;
        }
        Ok(())
    }
}

/// The same as `Display`, so that `dbg!` shows the tree.
impl fmt::Debug for Tree<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
