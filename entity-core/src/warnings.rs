//! Warnings about mistakes in game code.

use std::fmt::Display;

/// The warnings that have been logged, each as the call at fault and the name of the class.
#[derive(Clone, Debug, Default)]
pub(crate) struct Warnings(Vec<(&'static str, &'static str)>);

impl Warnings {
    /// Logs a mistake once for each call and class, since a hook would repeat it every tick.
    #[cold]
    pub(crate) fn warn_once(
        &mut self,
        call: &'static str,
        class: &'static str,
        text: impl Display,
    ) {
        if !self.0.contains(&(call, class)) {
            self.0.push((call, class));
            // A fixed target, so that users' log filters do not depend on how modules are arranged.
            log::warn!(target: "entity_core::state", "{text}");
        }
    }
}
