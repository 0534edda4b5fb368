//! The app's rules for what a mirror holds, each seen without its types.

use std::marker::PhantomData;

use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::{Bundle, Component, Entity as BevyEntity, Mut, World as BevyWorld};
use bevy_ecs::world::CommandQueue;
use entity_core::{EntityRef, Kind, Scope, World};

use crate::mirrors::{Mirrors, change};

pub(crate) trait Rule: Send + Sync {
    /// Adds to a new mirror, if the rule is for its entity.
    fn equip(
        &self,
        world: &World,
        entity: EntityRef,
        mirror: BevyEntity,
        commands: &mut CommandQueue,
    );

    /// Brings the mirrors of all that the rule is for up to date.
    fn write(&self, _world: &World, _mirrors: &Mirrors, _bevy: &mut BevyWorld) {}
}

/// A function that makes a bundle from a `T`.
pub(crate) struct Insert<T: ?Sized, F>(pub(crate) F, pub(crate) PhantomData<fn(&T)>);

impl<T: Kind + ?Sized, B: Bundle, F: Fn(&T) -> B + Send + Sync> Rule for Insert<T, F> {
    fn equip(
        &self,
        world: &World,
        entity: EntityRef,
        mirror: BevyEntity,
        commands: &mut CommandQueue,
    ) {
        if let Some(value) = world.cast::<T>(entity).and_then(|entity| world.get(entity)) {
            let bundle = self.0(value);
            change(commands, mirror, move |mirror| _ = mirror.insert(bundle));
        }
    }
}

/// A function that writes a `T` to a `C`.
pub(crate) struct Write<T: ?Sized, C, F>(pub(crate) F, pub(crate) PhantomData<fn(&T, C)>);

impl<T, C, F> Rule for Write<T, C, F>
where
    T: Kind + ?Sized,
    C: Component<Mutability = Mutable> + Default,
    F: Fn(&T, Mut<'_, C>) + Send + Sync,
{
    fn equip(
        &self,
        world: &World,
        entity: EntityRef,
        mirror: BevyEntity,
        commands: &mut CommandQueue,
    ) {
        if world.cast::<T>(entity).is_some() {
            change(commands, mirror, |mirror| _ = mirror.insert_if_new(C::default()));
        }
    }

    fn write(&self, world: &World, mirrors: &Mirrors, bevy: &mut BevyWorld) {
        for (entity, value) in world.iter::<T>() {
            if let Some(component) = mirrors.of(entity.id()).and_then(|it| bevy.get_mut::<C>(it)) {
                self.0(value, component);
            }
        }
    }
}
