//! Replaces the first ids of confirmed spawns with the server's, wherever flattened values hold them.

use std::collections::BTreeMap;

use entity_core::extend::{self, LeafKind, List, ListBuilder, Records, Row, Schema};
use entity_core::{EntityId, World};

use crate::client::replicas::ALL_FIELDS;

/// How many words an id takes in a row.
const ID_WORDS: usize = 2;

/// The server's id for each of some first ids.
#[derive(Debug, Default)]
pub(super) struct Renaming {
    new_ids: BTreeMap<EntityId, EntityId>,
    old_ids: BTreeMap<EntityId, EntityId>,
}

impl Renaming {
    pub(super) fn is_empty(&self) -> bool {
        self.new_ids.is_empty()
    }

    pub(super) fn insert(&mut self, old: EntityId, new: EntityId) {
        self.new_ids.insert(old, new);
        self.old_ids.insert(new, old);
    }

    pub(super) fn remove(&mut self, new: EntityId) {
        if let Some(old) = self.old_ids.remove(&new) {
            self.new_ids.remove(&old);
        }
    }

    /// True if an old id was there.
    pub(super) fn apply(&self, schema: &Schema, rows: &mut Records) -> bool {
        !self.is_empty() && holds_references(schema) && self.apply_to_layout(schema, 0, rows)
    }

    /// Applies it to an entity's synced fields.
    pub(super) fn apply_to_entity(&self, world: &mut World, id: EntityId, schema: &Schema) {
        if self.is_empty() || !holds_references(schema) {
            return;
        }
        let mut values = Records::new(schema.root().shape(), 1);
        if extend::capture(world, id, values.row_mut(0), ALL_FIELDS).is_some()
            && self.apply(schema, &mut values)
        {
            extend::restore(world, id, values.row(0), ALL_FIELDS);
        }
    }

    fn apply_to_layout(&self, schema: &Schema, layout: usize, rows: &mut Records) -> bool {
        let (layout, rows) = (schema.layout(layout), rows.flat_mut());
        let mut is_found = false;
        let leaves = (0..rows.words.len()).zip(layout.leaves.iter().cycle());
        for (at, _) in leaves.filter(|(_, leaf)| leaf.kind == LeafKind::Entity) {
            let words = &mut rows.words[at..][..ID_WORDS];
            let old = Row { words, lists: &[] }.read();
            if let Some(new) = old.and_then(|old| self.new_ids.get(&old)) {
                words.copy_from_slice(Records::of(new).flat().words);
                is_found = true;
            }
        }
        for (list, &layout) in rows.lists.iter_mut().zip(layout.lists.iter().cycle()) {
            is_found |= self.apply_to_list(schema, layout, list);
        }
        is_found
    }

    /// The pieces that do not hold an old id stay shared.
    fn apply_to_list(&self, schema: &Schema, layout: usize, list: &mut List) -> bool {
        let item = schema.layout(layout);
        if item.lists.is_empty() && item.leaves.iter().all(|leaf| leaf.kind != LeafKind::Entity) {
            return false;
        }
        let mut renamed = ListBuilder::new(item.shape());
        let (mut next, mut renamed_len) = (0, 0);
        while let Some((piece, start)) = list.piece_at(next) {
            next += piece.len();
            let mut items = piece.clone();
            if self.apply_to_layout(schema, layout, &mut items) {
                renamed.copy(list, renamed_len..start);
                items.rows().for_each(|item| renamed.push(item));
                renamed_len = next;
            }
        }
        let is_found = renamed_len > 0;
        if is_found {
            renamed.copy(list, renamed_len..list.len());
            *list = renamed.finish();
        }
        is_found
    }
}

fn holds_references(schema: &Schema) -> bool {
    let mut leaves = schema.layouts().iter().flat_map(|layout| &layout.leaves);
    leaves.any(|leaf| leaf.kind == LeafKind::Entity)
}
