//! An extension's code that runs in a phase.

use super::{Binding, Phase};
use crate::World;

/// A system, as it was added to the builder.
pub(crate) struct System {
    pub(crate) name: &'static str,
    pub(crate) phase: Phase,
    pub(crate) binding: Binding,
    pub(crate) run: SystemFn,
}

/// A system's code that cannot be cloned.
type UniqueSystem = dyn FnMut(&mut World, f32) + Send;

/// A system's code that can be cloned.
pub(crate) trait CloneSystem: FnMut(&mut World, f32) + Send {
    fn clone_boxed(&self) -> Box<dyn CloneSystem>;
}

impl<F: FnMut(&mut World, f32) + Clone + Send + 'static> CloneSystem for F {
    fn clone_boxed(&self) -> Box<dyn CloneSystem> {
        Box::new(self.clone())
    }
}

/// A system's code, which gets the world and the step's `ts`.
pub(crate) enum SystemFn {
    Unique(Box<UniqueSystem>),
    Cloneable(Box<dyn CloneSystem>),
}

impl SystemFn {
    pub(super) fn run(&mut self, world: &mut World, ts: f32) {
        match self {
            Self::Unique(system) => system(world, ts),
            Self::Cloneable(system) => system(world, ts),
        }
    }

    pub(super) fn fork(&self) -> Option<Self> {
        match self {
            Self::Unique(_) => None,
            Self::Cloneable(system) => Some(Self::Cloneable((**system).clone_boxed())),
        }
    }
}
