//! What is wrong with a scene, and where.

use std::fmt;

use entity_core::SpawnError;

/// Why a scene could not be read, spawned or written. Nothing was spawned.
///
/// It prints as `3:14: what is wrong`, to follow a file's name and a colon.
#[derive(Clone, Debug)]
pub struct SceneError {
    position: Option<(usize, usize)>,
    message: String,
    spawn_error: Option<SpawnError>,
}

impl SceneError {
    pub(super) fn new(message: impl fmt::Display) -> Self {
        Self { position: None, message: message.to_string(), spawn_error: None }
    }

    /// An error at a byte of `text`.
    pub(super) fn at(text: &str, offset: usize, message: impl fmt::Display) -> Self {
        Self { position: Some(position(text, offset)), ..Self::new(message) }
    }

    pub(super) fn refused(text: &str, offset: usize, error: SpawnError) -> Self {
        Self { spawn_error: Some(error.clone()), ..Self::at(text, offset, error) }
    }

    /// For a text that was just written, and that nobody has seen.
    pub(super) fn unreadable(self) -> Self {
        Self::new(format_args!("the scene could not be read back: {}", self.message))
    }

    /// The line and the column, both from 1, if it is about one place. A column counts characters.
    pub fn position(&self) -> Option<(usize, usize)> {
        self.position
    }

    /// Why the world refused an entity, if the text has no mistake but that: say, because this is a
    /// client, or the tick is being replayed.
    pub fn spawn_error(&self) -> Option<&SpawnError> {
        self.spawn_error.as_ref()
    }
}

/// The line and the column of a byte.
pub(super) fn position(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    let line = before.rsplit('\n').next().unwrap_or_default();
    (before.matches('\n').count() + 1, line.chars().count() + 1)
}

impl fmt::Display for SceneError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((line, column)) = self.position {
            write!(f, "{line}:{column}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for SceneError {}
