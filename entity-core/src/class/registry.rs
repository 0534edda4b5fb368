//! What is fixed when a world is built.

use std::any::{Any, TypeId};
use std::sync::Arc;

use super::cast::{Casts, Conflict};
use super::hooks::{LifeHook, LifeHookFn, RollbackField, RpcFn, StepHook};
use super::member::{Member, MemberFields};
use super::{AnyEntity, ClassId, ClassInfo, Entity, is_part};
use crate::changes::ChangeHook;
use crate::events::DeclaredHandler;
use crate::extend::ReadOnlyWorld;
use crate::inspect::{Fact, Outline};
use crate::riding::RideHook;
#[cfg(feature = "serde")]
use crate::saving::SavedClass;
use crate::state::Core;
use crate::storage::{AnyColumn, ClassTable, Place, WorldMut};
use crate::timer::TimerHook;
use crate::type_map::TypeMap;
use crate::value::Shape;
use crate::{Ctx, EntityId, ForkError, SetupError, World};

/// An extension's code, which gets the entity that something is happening to.
pub(crate) type EntityObserver = Arc<dyn Fn(&mut Ctx<'_, dyn AnyEntity>) + Send + Sync>;

/// An extension's code, which gets the whole world.
type WorldObserver = Box<dyn Fn(&mut World) + Send + Sync>;

/// The same, with the rate of a runner.
type TurnObserver = Box<dyn Fn(&mut World, Option<f64>) + Send + Sync>;

/// An extension's code, which says what it knows of an entity.
type InspectObserver = Box<dyn Fn(&ReadOnlyWorld<'_>, EntityId, &mut Vec<Fact>) + Send + Sync>;

/// What extensions have asked to hear of.
#[derive(Default)]
pub(crate) struct Observers {
    /// Of each entity that is about to have its `on_destroy`.
    pub(crate) dying: Vec<EntityObserver>,
    pub(crate) teleport: Vec<EntityObserver>,
    pub(crate) reset: Vec<WorldObserver>,
    pub(crate) turn_end: Vec<TurnObserver>,
    pub(crate) inspect: Vec<InspectObserver>,
    /// Each tells whether another world follows this one.
    pub(crate) followed: Vec<fn(&World) -> bool>,
}

/// [`storage::lend`](crate::storage::lend), for a caller that does not know the class.
type LendFn = fn(WorldMut<'_>, Place, &mut dyn FnMut(&mut dyn Any, WorldMut<'_>));

/// [`Core::create`] with no `init`, for a caller that does not know the class.
type CreateFn = fn(&mut Core, ClassId, EntityId);

/// The description and the code of one class, with its type erased. It holds no entities.
/// A [`Definition`](super::Definition) fills it in.
pub(crate) struct RegisteredClass {
    pub(super) info: ClassInfo,
    pub(super) type_id: TypeId,
    /// Its parts at every depth, and last the class itself.
    pub(super) members: Vec<MemberFields>,
    /// Of each hook, those of the class and its parts in the order that they run.
    pub(super) life_hooks: [Vec<LifeHookFn>; LifeHook::COUNT],
    pub(super) timer_hooks: Vec<TimerHook>,
    pub(super) ride_hooks: Vec<RideHook>,
    pub(super) handlers: Vec<DeclaredHandler>,
    /// Whether a `Timer` is among its synced values, at any depth.
    pub(super) syncs_timers: bool,
    pub(super) step_hooks: Vec<StepHook>,
    pub(super) change_hooks: Vec<ChangeHook>,
    /// In the order of [`ClassInfo::rpcs`].
    pub(super) rpcs: Vec<RpcFn>,
    pub(super) rollback_fields: Vec<Box<dyn RollbackField>>,
    pub(super) outline: Outline,
    pub(super) casts: Casts,
    pub(super) new_column: fn() -> Box<dyn AnyColumn>,
    /// `None` if the class is not `Clone`.
    pub(super) clone_table: Option<fn(&ClassTable) -> ClassTable>,
    pub(super) lend: LendFn,
    pub(super) create: CreateFn,
    /// `None` if the class is not marked `save`.
    #[cfg(feature = "serde")]
    pub(super) saved: Option<SavedClass>,
}

impl RegisteredClass {
    #[inline]
    pub(crate) fn info(&self) -> &ClassInfo {
        &self.info
    }

    /// The type of the struct.
    pub(crate) fn entity_type(&self) -> TypeId {
        self.type_id
    }

    /// The shape of an entity's row.
    pub(crate) fn shape(&self) -> Shape {
        self.info.schema.root().shape()
    }

    #[inline]
    pub(crate) fn life_hooks(&self, hook: LifeHook) -> &[LifeHookFn] {
        &self.life_hooks[hook as usize]
    }

    #[inline]
    pub(crate) fn has_hook(&self, hook: LifeHook) -> bool {
        !self.life_hooks(hook).is_empty()
    }

    /// The class itself or its part of this type, if it has one.
    pub(crate) fn member(&self, type_id: TypeId) -> Option<&MemberFields> {
        self.members.iter().find(|held| held.member.type_id == type_id)
    }

    /// As they are written.
    pub(crate) fn timer_hooks(&self) -> &[TimerHook] {
        &self.timer_hooks
    }

    /// As they are written.
    pub(crate) fn ride_hooks(&self) -> &[RideHook] {
        &self.ride_hooks
    }

    /// The `#[on_event]` methods, as they are written.
    #[inline]
    pub(crate) fn handlers(&self) -> &[DeclaredHandler] {
        &self.handlers
    }

    #[inline]
    pub(crate) fn syncs_timers(&self) -> bool {
        self.syncs_timers
    }

    /// The step and frame hooks, as they are written.
    pub(crate) fn step_hooks(&self) -> &[StepHook] {
        &self.step_hooks
    }

    /// As they are written.
    pub(crate) fn change_hooks(&self) -> &[ChangeHook] {
        &self.change_hooks
    }

    #[inline]
    pub(crate) fn has_change_hooks(&self) -> bool {
        !self.change_hooks.is_empty()
    }

    pub(crate) fn rpc(&self, index: usize) -> Option<&RpcFn> {
        self.rpcs.get(index)
    }

    pub(crate) fn rollback_fields(&self) -> &[Box<dyn RollbackField>] {
        &self.rollback_fields
    }

    pub(crate) fn outline(&self) -> &Outline {
        &self.outline
    }

    pub(crate) fn new_column(&self) -> Box<dyn AnyColumn> {
        (self.new_column)()
    }

    /// A copy of this class's table.
    pub(crate) fn fork(&self, table: &ClassTable) -> Result<ClassTable, ForkError> {
        match self.clone_table {
            Some(clone_table) => Ok(clone_table(table)),
            None => table.cloned_if_empty().ok_or(ForkError::Class { class: self.info.name }),
        }
    }

    #[cfg(feature = "serde")]
    #[inline]
    pub(crate) fn saved(&self) -> Option<&SavedClass> {
        self.saved.as_ref()
    }

    /// Whether it is `kind`, or has that as a part or a trait.
    #[cfg(feature = "serde")]
    pub(crate) fn is_a(&self, kind: TypeId) -> bool {
        self.type_id == kind || self.casts.has(kind)
    }

    pub(crate) fn create_fn(&self) -> CreateFn {
        self.create
    }
}

/// A world's classes, and the extensions' code that applies to all of them. It never changes and
/// holds no entities, so worlds can share it.
pub(crate) struct Registry {
    /// By id.
    classes: Vec<RegisteredClass>,
    ids: TypeMap<ClassId>,
    observers: Observers,
}

impl Registry {
    /// Numbers the classes, which come in the order that they were registered. Synced classes go
    /// first, so that a local class on one side shifts none of their numbers.
    pub(crate) fn new(
        mut classes: Vec<RegisteredClass>,
        observers: Observers,
    ) -> Result<Self, SetupError> {
        let mut local: Vec<_> = classes.extract_if(.., |class| class.info.local).collect();
        classes.append(&mut local);
        let mut ids = TypeMap::default();
        for (number, class) in classes.iter_mut().enumerate() {
            if number >= usize::from(u16::MAX) {
                return Err(SetupError::TooManyClasses);
            }
            if let Some(Conflict { name, paths }) = class.casts.conflict {
                let class = class.info.name;
                return Err(SetupError::TraitInTwoParts { class, name, parts: paths });
            }
            class.info.id = ClassId(number as u16);
            if ids.insert(class.type_id, class.info.id).is_some() {
                return Err(SetupError::RegisteredTwice { class: class.info.name });
            }
        }
        Ok(Self { classes, ids, observers })
    }

    #[inline]
    pub(crate) fn class(&self, class: ClassId) -> &RegisteredClass {
        &self.classes[class.index()]
    }

    /// By id.
    #[inline]
    pub(crate) fn classes(&self) -> &[RegisteredClass] {
        &self.classes
    }

    /// `None` if `T` is not registered.
    #[inline]
    pub(crate) fn id_of<T: Entity>(&self) -> Option<ClassId> {
        self.id_of_type(TypeId::of::<T>())
    }

    #[inline]
    pub(crate) fn id_of_type(&self, entity_type: TypeId) -> Option<ClassId> {
        self.ids.get(&entity_type).copied()
    }

    /// The classes that `named` stands for, each with where it has that struct. There is at least one.
    pub(crate) fn resolve(&self, named: Named) -> Result<Vec<(ClassId, Member)>, SetupError> {
        let classes = self.classes.iter();
        let found: Vec<_> = classes
            .filter_map(|class| Some((class.info.id, class.member(named.type_id)?.member)))
            .collect();
        match (found.is_empty(), named.is_part) {
            (false, _) => Ok(found),
            (true, false) => Err(SetupError::Unregistered { class: named.name }),
            (true, true) => Err(SetupError::PartNotHeld { part: named.name }),
        }
    }

    #[inline]
    pub(crate) fn observers(&self) -> &Observers {
        &self.observers
    }
}

/// A class or a part that a setting names, which the world may or may not have.
#[derive(Clone, Copy)]
pub(crate) struct Named {
    type_id: TypeId,
    name: &'static str,
    is_part: bool,
}

impl Named {
    pub(crate) fn of<T: Entity>() -> Self {
        Self { type_id: TypeId::of::<T>(), name: short_name::<T>(), is_part: is_part::<T>() }
    }
}

/// A type's name without its modules, for a class that is not registered and so never gave its own.
pub(crate) fn short_name<T>() -> &'static str {
    let name = std::any::type_name::<T>();
    name.rsplit("::").next().unwrap_or(name)
}
