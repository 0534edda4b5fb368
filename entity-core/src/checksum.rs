//! One number for all of a world's synced values.

use crate::EntityId;
use crate::state::Core;
use crate::value::{FieldSelection, Layout, LeafKind, Records, Row, Schema};

/// The sum of the entities' hashes, since a client may have made them in another order.
pub(crate) fn of_world(core: &Core) -> u64 {
    let mut sum = 0_u64;
    for table in core.entities.tables() {
        let class = core.registry.class(table.class());
        if class.info().local {
            continue;
        }
        let schema = &class.info().schema;
        let mut values = Records::new(class.shape(), 1);
        for index in 0..table.cell_count() {
            let (Some(id), Some(cell)) = (table.living_id_at(index), table.cell(index as u32))
            else {
                continue;
            };
            cell.write_row(values.row_mut(0), FieldSelection::All);
            let mut hash = Hash::default();
            hash.add(table.class().index() as u32);
            hash.add(id.index());
            hash.add_row(core, schema, schema.root(), values.row(0));
            sum = sum.wrapping_add(hash.0);
        }
    }
    sum
}

/// A hash of words. The standard library's is not promised to stay the same.
#[derive(Default)]
struct Hash(u64);

impl Hash {
    /// A step of SplitMix64.
    fn add(&mut self, word: u32) {
        let mut bits = (self.0 ^ u64::from(word)).wrapping_add(0x9E37_79B9_7F4A_7C15);
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        self.0 = bits ^ (bits >> 31);
    }

    fn add_row(&mut self, core: &Core, schema: &Schema, layout: &Layout, row: Row<'_>) {
        let mut words = row.words.iter().zip(&layout.leaves);
        while let Some((&word, leaf)) = words.next() {
            self.add(word);
            if leaf.kind == LeafKind::Entity
                && let Some((&version, _)) = words.next()
            {
                // The zeros of a variant that is not active read as index 0, and name nobody.
                let may_be_padding = leaf.in_variant && word == 0;
                self.add(u32::from(!may_be_padding && is_counted(core, word, version)));
            }
        }
        for (place, (list, &items)) in row.lists.iter().zip(&layout.lists).enumerate() {
            self.add(list.len() as u32);
            // A hash map's entries are sorted by hashes that versions go into, so they are summed.
            let is_unordered = layout.unordered_lists.contains(&place);
            let mut sum = 0_u64;
            for item in list.items().rows() {
                let mut hash = if is_unordered { Self::default() } else { Self(sum) };
                hash.add_row(core, schema, schema.layout(items), item);
                sum = if is_unordered { sum.wrapping_add(hash.0) } else { hash.0 };
            }
            self.add(sum as u32);
            self.add((sum >> 32) as u32);
        }
    }
}

/// Whether a reference names an entity of the checksum, and not one that had its index before.
fn is_counted(core: &Core, index: u32, version: u32) -> bool {
    let place = EntityId::new(index, version).and_then(|id| core.living_place(id));
    place.is_some_and(|place| !core.class_info(place.class).local)
}
