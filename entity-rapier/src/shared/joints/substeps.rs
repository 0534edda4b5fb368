//! How many substeps Rapier's last step took for each body, which it does not tell.
//!
//! A body's `additional_solver_iterations` go to all that it is joined to or touches, however
//! indirectly, and to every body if the world has a multibody.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::super::rapier::prelude::{PhysicsWorld, RigidBody, RigidBodyHandle};

/// The substeps of one step.
#[derive(Default)]
pub(super) struct Substeps {
    /// For the bodies that took more than the world's usual number, how many more. It is worked out
    /// when it is first needed.
    extra: Option<HashMap<RigidBodyHandle, usize>>,
}

impl Substeps {
    /// How many this body took.
    pub(super) fn of(&mut self, body: RigidBodyHandle, rapier: &PhysicsWorld) -> usize {
        let extra = self.extra.get_or_insert_with(|| extra_substeps(rapier));
        rapier.integration_parameters.num_solver_iterations + extra.get(&body).unwrap_or(&0)
    }
}

/// Whether the solver moves this body.
pub(super) fn is_simulated(body: &RigidBody) -> bool {
    body.is_dynamic() && body.is_enabled() && !body.is_sleeping()
}

/// A body that asks for more substeps.
struct Request {
    body: RigidBodyHandle,
    extra: usize,
}

fn extra_substeps(rapier: &PhysicsWorld) -> HashMap<RigidBodyHandle, usize> {
    let mut requests = Vec::new();
    for body in awake_bodies(rapier) {
        let extra = rapier.bodies[body].additional_solver_iterations();
        if extra > 0 {
            requests.push(Request { body, extra });
        }
    }
    // The largest request that reaches a body is the one that counts, so those spread first.
    requests.sort_by_key(|request| Reverse(request.extra));

    if let Some(largest) = requests.first()
        && rapier.multibody_joints.iter().next().is_some()
    {
        return awake_bodies(rapier).map(|body| (body, largest.extra)).collect();
    }

    let mut reached = HashMap::new();
    for request in requests {
        let mut frontier = vec![request.body];
        while let Some(body) = frontier.pop() {
            if is_simulated(&rapier.bodies[body]) && !reached.contains_key(&body) {
                reached.insert(body, request.extra);
                add_neighbours(body, rapier, &mut frontier);
            }
        }
    }
    reached
}

fn awake_bodies(rapier: &PhysicsWorld) -> impl Iterator<Item = RigidBodyHandle> {
    rapier.islands.active_bodies().filter(|&body| rapier.bodies.contains(body))
}

/// Adds the bodies at both ends of each of a body's joints and contacts, so itself too.
fn add_neighbours(body: RigidBodyHandle, rapier: &PhysicsWorld, bodies: &mut Vec<RigidBodyHandle>) {
    for (first, second, ..) in rapier.impulse_joints_with(body) {
        bodies.extend([first, second]);
    }
    let parent_of = |collider| rapier.colliders.get(collider)?.parent();
    for &collider in rapier.bodies[body].colliders() {
        for pair in rapier.narrow_phase.contact_pairs_with(collider) {
            if pair.has_any_active_contact() {
                bodies.extend(parent_of(pair.collider1));
                bodies.extend(parent_of(pair.collider2));
            }
        }
    }
}
