//! Ordinary Rust keeps working around the macros, and every option reaches the class.

mod attributes;
mod conditional;
mod hooks;
mod names;
mod options;
mod places;
mod values;

use entity_core::extend::{self, ClassInfo};
use entity_core::prelude::*;

/// A world with one entity of the class `T`, after `steps` steps.
fn stepped<T: Entity>(steps: usize) -> (World, EntityRef<T>) {
    let mut world = World::builder().register::<T>().build().unwrap();
    let entity = world.spawn::<T>(|_| ());
    (0..steps).for_each(|_| world.step());
    (world, entity)
}

fn info<T: Entity>(world: &World, entity: EntityRef<T>) -> &ClassInfo {
    extend::class_of(world, entity.id()).unwrap()
}

fn synced_fields<T: Entity>(world: &World, entity: EntityRef<T>) -> Vec<&'static str> {
    info(world, entity).fields.iter().map(|field| field.name).collect()
}

/// Gives `to` the synced fields of `from`, by way of a snapshot.
fn copy_synced<T: Entity>(world: &mut World, from: EntityRef<T>, to: EntityRef<T>) {
    let mut snapshot = extend::Records::new(info(world, from).schema.root().shape(), 1);
    extend::capture(world, from.id(), snapshot.row_mut(0), &[]).unwrap();
    assert!(extend::restore(world, to.id(), snapshot.row(0), &[]));
}

/// Sends an RPC to an entity of the same world.
fn deliver<T: Entity>(world: &mut World, entity: EntityRef<T>, rpc: entity_core::Rpc<T>) {
    let (name, arguments) = extend::rpc_parts(rpc);
    let index = info(world, entity).rpcs.iter().position(|rpc| rpc.name == name).unwrap();
    assert!(extend::call_rpc(world, entity.id(), index, arguments.row(0)));
}
