//! What the constructor gave to entities that are made aside from their world. A change hook's
//! first call has those values as the old ones.

use super::Changes;
use crate::class::RegisteredClass;
use crate::value::{FieldMask, Records, Writer};
use crate::{ClassId, Entity};

/// A row for each staged entity of a class, if that has change hooks.
pub(crate) struct ConstructedRows {
    fields: FieldMask,
    rows: Option<Records>,
    /// How many of them the world has taken.
    taken: usize,
}

impl ConstructedRows {
    pub(crate) fn new(class: &RegisteredClass) -> Self {
        let rows = class.has_change_hooks().then(|| Records::new(class.shape(), 0));
        Self { fields: super::watched::fields_with_hooks(class), rows, taken: 0 }
    }

    #[inline]
    pub(crate) fn note<T: Entity>(&mut self, entity: &T) {
        let Some(rows) = &mut self.rows else { return };
        let last = rows.len();
        rows.resize(last + 1);
        let writer = Writer::storing(rows.row_mut(last));
        T::write_fields(entity, &mut writer.select(self.fields.selection()));
    }
}

impl Changes {
    /// Follows a column that has gained the next of the staged entities.
    #[inline]
    pub(crate) fn add_staged_cell(&mut self, class: ClassId, staged: &mut ConstructedRows) {
        if let (Some(watched), Some(rows)) = (&mut self.by_class[class.index()], &staged.rows) {
            watched.add_cell_with(rows.row(staged.taken));
            staged.taken += 1;
        }
    }
}
