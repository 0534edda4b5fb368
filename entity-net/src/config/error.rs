//! What can be wrong with a configuration.

use std::fmt;

use entity_core::SetupError;

/// Why a server or client could not be made.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub enum ConfigError {
    /// The world could not be built.
    World(SetupError),
    /// The [`Config`](super::Config) names a class that is not registered.
    #[non_exhaustive]
    Unregistered {
        /// The class.
        class: &'static str,
    },
    /// The [`Config`](super::Config) names a group that its class does not have.
    #[non_exhaustive]
    UnknownGroup {
        /// The class.
        class: &'static str,
        /// The name.
        group: String,
        /// The groups that it has.
        known: Vec<&'static str>,
    },
    /// A setting of the [`Config`](super::Config) is out of range.
    #[non_exhaustive]
    BadSetting {
        /// The method that sets it.
        setting: &'static str,
        /// What it must do.
        must: &'static str,
    },
}

impl From<SetupError> for ConfigError {
    fn from(error: SetupError) -> Self {
        Self::World(error)
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::World(error) => error.fmt(f),
            Self::Unregistered { class } => write!(
                f,
                "the `Config` names `{class}`, which is not registered: add `.register::<{class}>()` \
                 to the world's builder"
            ),
            Self::UnknownGroup { class, group, known } => {
                write!(f, "`{class}` has no group named {group:?}: its groups are {known:?}")
            }
            Self::BadSetting { setting, must } => write!(f, "`Config::{setting}` must {must}"),
        }
    }
}

impl std::error::Error for ConfigError {}

/// The same as `Display`, so that `unwrap`, and `?` in `main`, show the fix.
impl fmt::Debug for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
