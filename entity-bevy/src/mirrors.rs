//! Keeps a Bevy entity for each of the game's, with the same family.

use std::collections::HashMap;

use bevy_ecs::prelude::{ChildOf, Component, Entity as BevyEntity, World as BevyWorld};
use bevy_ecs::world::CommandQueue;
use entity_core::{AnyEntity, EntityId, EntityRef, Scope, World, extend};

/// Marks a Bevy entity that stands for one of the game's. It is despawned when that is gone.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[component(immutable)]
pub struct Mirror(EntityRef);

impl Mirror {
    /// The game's entity. To reach its fields, [`cast`](Scope::cast) it.
    pub fn entity(self) -> EntityRef {
        self.0
    }
}

#[derive(Clone, Copy, Debug)]
struct Record {
    mirror: BevyEntity,
    /// After a `reconnect` to another server, an id can come to name an entity of another class.
    class: Option<&'static str>,
    /// The mirror of the parent that it had in the last frame.
    parent: Option<BevyEntity>,
}

/// The mirror of each entity.
#[derive(Debug, Default)]
pub(crate) struct Mirrors {
    records: HashMap<EntityId, Record>,
    /// Their ids in the order of creation, so that what is done to the mirrors has a fixed order.
    order: Vec<EntityId>,
}

impl Mirrors {
    pub(crate) fn of(&self, id: EntityId) -> Option<BevyEntity> {
        self.records.get(&id).map(|record| record.mirror)
    }

    /// Catches up with the `world`. What could run one of the app's observers goes into `commands`,
    /// and `on_new` can add to them for each entity that gets a mirror.
    pub(crate) fn follow(
        &mut self,
        world: &World,
        bevy: &mut BevyWorld,
        commands: &mut CommandQueue,
        mut on_new: impl FnMut(EntityRef, BevyEntity, &mut CommandQueue),
    ) {
        let gone = self.forget_the_gone(world, bevy, commands);
        self.order.clear();
        for (entity, _) in world.iter::<dyn AnyEntity>().filter(|(it, _)| world.is_alive(*it)) {
            self.order.push(entity.id());
            self.records.entry(entity.id()).or_insert_with(|| {
                let mirror = bevy.spawn_empty().id();
                on_new(entity, mirror, commands);
                // Last, so that an observer of it finds the other components.
                change(commands, mirror, move |it| _ = it.insert(Mirror(entity)));
                Record { mirror, class: world.class_name(entity), parent: None }
            });
        }
        self.follow_parents(world, commands);
        // Only now, since Bevy despawns children too, and some of them have just moved out.
        commands.push(move |bevy: &mut BevyWorld| despawn(&gone, bevy));
    }

    /// Gives the mirrors to despawn. One that the app has despawned itself is made again.
    fn forget_the_gone(
        &mut self,
        world: &World,
        bevy: &BevyWorld,
        commands: &mut CommandQueue,
    ) -> Vec<BevyEntity> {
        let mut gone = Vec::new();
        for &id in &self.order {
            let Some(&record) = self.records.get(&id) else { continue };
            let entity: EntityRef = EntityRef::from_id(id);
            let stays = world.is_alive(entity)
                && world.class_name(entity) == record.class
                && bevy.get_entity(record.mirror).is_ok();
            let present_id = extend::current_id(world, id).filter(|_| stays);
            if present_id == Some(id) {
                continue;
            }
            self.records.remove(&id);
            match present_id {
                // A predicted spawn takes the server's id when it is confirmed.
                Some(id) => {
                    gone.extend(self.records.insert(id, record).map(|earlier| earlier.mirror));
                    let renamed = Mirror(EntityRef::from_id(id));
                    change(commands, record.mirror, move |it| _ = it.insert(renamed));
                }
                None => gone.push(record.mirror),
            }
        }
        gone
    }

    fn follow_parents(&mut self, world: &World, commands: &mut CommandQueue) {
        for id in &self.order {
            let entity: EntityRef = EntityRef::from_id(*id);
            let parent = world.parent(entity).and_then(|parent| self.of(parent.id()));
            let Some(record) = self.records.get_mut(id).filter(|it| it.parent != parent) else {
                continue;
            };
            record.parent = parent;
            change(commands, record.mirror, move |mirror| match parent {
                Some(parent) => _ = mirror.insert(ChildOf(parent)),
                None => _ = mirror.remove::<ChildOf>(),
            });
        }
    }
}

/// Bevy despawns a family by recursion, which a deep one would overflow, so it is taken apart first.
pub(crate) fn despawn(mirrors: &[BevyEntity], bevy: &mut BevyWorld) {
    for &mirror in mirrors.iter().rev() {
        if let Ok(mut mirror) = bevy.get_entity_mut(mirror) {
            mirror.remove::<ChildOf>();
        }
    }
    for &mirror in mirrors {
        _ = bevy.try_despawn(mirror);
    }
}

/// Queues a change to a mirror, unless one of the app's observers despawns it first.
pub(crate) fn change(
    commands: &mut CommandQueue,
    mirror: BevyEntity,
    change: impl FnOnce(&mut bevy_ecs::world::EntityWorldMut<'_>) + Send + 'static,
) {
    commands.push(move |bevy: &mut BevyWorld| {
        if let Ok(mut mirror) = bevy.get_entity_mut(mirror) {
            change(&mut mirror);
        }
    });
}
