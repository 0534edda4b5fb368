//! Installs Rapier in a world, and steps it.

use std::borrow::Cow;

use entity_core::extend::{self, Plugin};
use entity_core::{Binding, Phase, Scope, World, WorldBuilder};

use super::rapier::prelude::{PhysicsWorld, Vector};
use super::simulation::Simulation;
use super::{PLUGIN_NAME, events, lifecycle};

/// Rapier, as a plugin: `World::builder().plugin(Physics::new())`. Of several
/// in one dimension, the last counts.
///
/// It turns the Physics phase on. In that phase, each step of its runner has this order:
///
/// 1. Hooks of priority 0 or less, such as a plain `on_physics_update`.
/// 2. Bodies move to the transform fields that were written, and Rapier steps by the runner's `ts`.
/// 3. The new poses are written to the fields, and overloaded joints are removed.
/// 4. Events: contacts that ended, contacts that began, joints that broke.
/// 5. Hooks of a higher priority.
///
/// A client simulates only its `local` entities. The bodies of synced entities follow their fields
/// there, and events between two of those are sent on the server alone.
#[derive(Clone, Debug)]
#[must_use]
pub struct Physics {
    binding: Binding,
    gravity: Vector,
}

impl Physics {
    /// Physics on runner 0, with a gravity of 9.81 down the y axis.
    pub fn new() -> Self {
        Self { binding: Binding::new(), gravity: Vector::Y * -9.81 }
    }

    /// Steps on this runner; see [`WorldBuilder::runner`].
    pub fn runner(self, name: impl Into<Cow<'static, str>>) -> Self {
        Self { binding: self.binding.runner(name), ..self }
    }

    /// Sets the gravity that the world starts with.
    pub fn gravity(self, gravity: Vector) -> Self {
        Self { gravity, ..self }
    }
}

impl Default for Physics {
    fn default() -> Self {
        Self::new()
    }
}

impl Plugin for Physics {
    fn install(self, builder: WorldBuilder) -> WorldBuilder {
        let rapier = PhysicsWorld { gravity: self.gravity, ..PhysicsWorld::default() };
        let builder = builder.enable(Phase::Physics).resource(Simulation::new(rapier));
        let builder = builder.clone_on_fork::<Simulation>();
        let builder = extend::set_system(builder, PLUGIN_NAME, Phase::Physics, self.binding, step);
        let builder = extend::on_reset(builder, |world| Simulation::of_mut(world).reset());
        let builder = extend::on_turn_end(builder, note_writes);
        let builder = extend::on_teleport(builder, lifecycle::teleport);
        extend::on_dying(builder, lifecycle::leave)
    }
}

/// Finds the kinematic bodies whose targets a runner of this rate has just moved, and the velocities
/// that it has changed.
fn note_writes(world: &mut World, runner_hz: Option<f64>) {
    let simulation = Simulation::of(world);
    if simulation.has_targets() || simulation.keeps_velocities() {
        world.with_resource(|simulation: &mut Simulation, world| {
            simulation.note_writes(world, runner_hz);
        });
    }
}

/// The plugin's system. Handlers may use Rapier, so they run once the simulation is back in the world.
fn step(world: &mut World, ts: f32) {
    world.with_resource(|simulation: &mut Simulation, world| simulation.step(world, ts));
    events::send_pending(world);
}
