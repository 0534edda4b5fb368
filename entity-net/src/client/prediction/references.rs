//! Replaces an entity's id wherever flattened values hold it.

use entity_core::EntityId;
use entity_core::extend::{LeafKind, List, ListBuilder, Records, Schema};

/// An old id and a new one, as they stand in rows.
pub(super) struct Renaming {
    old: Records,
    new: Records,
}

impl Renaming {
    pub(super) fn new(old: EntityId, new: EntityId) -> Self {
        Self { old: Records::of(&old), new: Records::of(&new) }
    }

    /// True if the old id was there.
    pub(super) fn apply(&self, schema: &Schema, rows: &mut Records) -> bool {
        self.apply_to_layout(schema, 0, rows)
    }

    fn apply_to_layout(&self, schema: &Schema, layout: usize, rows: &mut Records) -> bool {
        let (layout, rows) = (schema.layout(layout), rows.flat_mut());
        let (old, new) = (self.old.flat().words, self.new.flat().words);
        let mut is_found = false;
        for (at, leaf) in (0..rows.words.len()).zip(layout.leaves.iter().cycle()) {
            if leaf.kind == LeafKind::Entity && rows.words[at..].starts_with(old) {
                rows.words[at..][..new.len()].copy_from_slice(new);
                is_found = true;
            }
        }
        for (list, &layout) in rows.lists.iter_mut().zip(layout.lists.iter().cycle()) {
            is_found |= self.apply_to_list(schema, layout, list);
        }
        is_found
    }

    /// The pieces that do not hold the old id stay shared.
    fn apply_to_list(&self, schema: &Schema, layout: usize, list: &mut List) -> bool {
        let mut renamed = ListBuilder::new(schema.layout(layout).shape());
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

pub(super) fn holds_references(schema: &Schema) -> bool {
    let mut leaves = schema.layouts().iter().flat_map(|layout| &layout.leaves);
    leaves.any(|leaf| leaf.kind == LeafKind::Entity)
}
