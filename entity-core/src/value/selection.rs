//! Which of an entity's synced fields to read or write.

use std::slice;

/// For each synced field of a class, whether it is selected.
#[derive(Clone, Debug)]
pub(crate) struct FieldMask(Vec<bool>);

impl FieldMask {
    #[inline]
    pub(crate) fn selection(&self) -> FieldSelection<'_> {
        FieldSelection::Only(&self.0)
    }

    pub(crate) fn selects_none(&self) -> bool {
        !self.0.contains(&true)
    }
}

impl FromIterator<bool> for FieldMask {
    fn from_iter<I: IntoIterator<Item = bool>>(selected: I) -> Self {
        Self(selected.into_iter().collect())
    }
}

/// The fields that a reader or a writer acts on. It passes over the rest.
#[derive(Clone, Copy, Debug)]
pub enum FieldSelection<'a> {
    All,
    /// For each field in order, whether it is selected.
    Only(&'a [bool]),
}

impl<'a> FieldSelection<'a> {
    /// What a `fields` argument of [`extend`](crate::extend) means, where an empty one selects all.
    #[inline]
    pub(crate) fn from_argument(fields: &'a [bool]) -> Self {
        if fields.is_empty() { Self::All } else { Self::Only(fields) }
    }

    /// Whether each field in turn is selected. The fields past its end are.
    #[inline]
    pub(super) fn flags(self) -> slice::Iter<'a, bool> {
        match self {
            Self::All => [].iter(),
            Self::Only(fields) => fields.iter(),
        }
    }
}
