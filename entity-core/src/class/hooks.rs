//! A class's hooks and methods, in the forms that can be called without knowing the class.
//!
//! Each is shared, so that a caller can clone it out of the registry and hand it the whole world.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use super::RpcRun;
use super::{ClassId, Lens, Member};
use crate::EntityId;
use crate::schedule::{Binding, Moment};
use crate::state::Core;
use crate::storage::{Place, WorldMut};
use crate::value::Row;

/// The hooks that mark a change in an entity's life or family.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LifeHook {
    Constructed,
    LateConstructed,
    Destroy,
    BeforeParentDestroy,
    ParentChanged,
    ChildAdded,
    ChildRemoved,
}

impl LifeHook {
    pub(super) const COUNT: usize = 7;
}

/// What a profiler calls a hook. It has no size without the feature `tracing`.
#[derive(Clone, Copy)]
pub(crate) struct HookLabel {
    #[cfg(feature = "tracing")]
    class: &'static str,
    #[cfg(feature = "tracing")]
    hook: &'static str,
}

#[cfg(feature = "tracing")]
impl HookLabel {
    /// For the method `name` of `owner`, which is the class or one of its parts.
    pub(super) fn new(class: &'static str, owner: Member, name: &'static str) -> Self {
        Self { class, hook: owner.qualify(name) }
    }

    /// Enters a span for the hook, until the guard is dropped.
    pub(crate) fn enter(self) -> crate::spans::Guard {
        crate::spans::enter_hook(self.class, self.hook)
    }
}

#[cfg(not(feature = "tracing"))]
impl HookLabel {
    pub(super) fn new(_: &'static str, _: Member, _: &'static str) -> Self {
        Self {}
    }

    #[inline(always)]
    pub(crate) fn enter(self) -> Self {
        self
    }
}

/// Runs a [`LifeHook`] on one entity, with the other entity of a family hook.
pub(crate) type LifeHookFn = Arc<dyn Fn(&mut Core, Place, Option<EntityId>) + Send + Sync>;

/// Runs a step hook over a range of a class's cells, stops early once the hook leaves a task in
/// the queue, and gives the cell to go on from.
pub(crate) type StepLoop = Arc<dyn Fn(&mut Core, ClassId, Range<usize>) -> usize + Send + Sync>;

/// A step or frame hook, as its class declares it.
pub(crate) struct StepHook {
    /// With the path of its part, if it has one.
    pub(crate) name: &'static str,
    pub(crate) owner: Member,
    pub(crate) moment: Moment,
    pub(crate) binding: Binding,
    pub(crate) run: StepLoop,
}

/// Runs an RPC on one entity.
pub(crate) type RpcFn = Arc<dyn Fn(WorldMut<'_>, Place, Row<'_>) -> RpcRun + Send + Sync>;

/// A clone of one `#[rollback]` field.
pub(crate) type SavedField = Box<dyn Any + Send>;

/// Copies a `#[rollback]` field out of an entity, and back in.
pub(crate) trait RollbackField: Send + Sync {
    /// `None` if the entity is of another class.
    fn save(&self, entity: &mut dyn Any) -> Option<SavedField>;
    /// The same into what an earlier call gave, keeping its memory.
    fn save_again(&self, entity: &mut dyn Any, saved: &mut SavedField);
    fn restore(&self, entity: &mut dyn Any, saved: &SavedField);
}

/// A field is known by the way to its struct, and the function that reaches it from there.
pub(super) struct FieldOf<L, T, V> {
    pub(super) lens: L,
    pub(super) field: fn(&mut T) -> &mut V,
}

impl<L: Lens<T>, T, V: Clone + Send + 'static> RollbackField for FieldOf<L, T, V> {
    fn save(&self, entity: &mut dyn Any) -> Option<SavedField> {
        Some(Box::new((self.field)(self.lens.get_mut(entity.downcast_mut()?)).clone()))
    }

    fn save_again(&self, entity: &mut dyn Any, saved: &mut SavedField) {
        if let (Some(entity), Some(saved)) = (entity.downcast_mut(), saved.downcast_mut::<V>()) {
            saved.clone_from((self.field)(self.lens.get_mut(entity)));
        }
    }

    fn restore(&self, entity: &mut dyn Any, saved: &SavedField) {
        if let (Some(entity), Some(saved)) = (entity.downcast_mut(), saved.downcast_ref()) {
            (self.field)(self.lens.get_mut(entity)).clone_from(saved);
        }
    }
}
