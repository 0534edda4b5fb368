//! The options of `#[sync(..)]` that are not about how a value is flattened.

use super::Audience;

/// The options of a synced field that concern the field as a whole.
#[derive(Clone, Copy, Debug)]
pub struct FieldOptions {
    pub(super) audience: Audience,
    pub(super) group: Option<&'static str>,
    pub(super) predicted: bool,
    pub(super) rewind: bool,
}

impl FieldOptions {
    /// A plain `#[sync]`.
    pub const PLAIN: Self =
        Self { audience: Audience::All, group: None, predicted: true, rewind: false };

    /// `owner_only`
    pub const fn owner_only(self) -> Self {
        Self { audience: Audience::Owner, ..self }
    }

    /// `others_only`
    pub const fn others_only(self) -> Self {
        Self { audience: Audience::Others, ..self }
    }

    /// `group = "name"`
    pub const fn group(self, name: &'static str) -> Self {
        Self { group: Some(name), ..self }
    }

    /// `predict = false`
    pub const fn unpredicted(self) -> Self {
        Self { predicted: false, ..self }
    }

    /// `rewind`
    pub const fn rewind(self) -> Self {
        Self { rewind: true, ..self }
    }
}
