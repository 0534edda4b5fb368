//! Works out the force and torque on a joint from what Rapier's solver leaves behind.
//!
//! The solver keeps one impulse for each of a joint's constraints, from its last substep. Those are
//! not the parts of a force and a torque, because it first makes the constraints orthogonal to each
//! other: the weld of a loaded cantilever shows no angular impulse at all. So this module builds
//! the same directions, and adds the impulses up along them.

use std::collections::HashMap;

use super::rapier::math::glamx::Vec3;
use super::rapier::math::{ANG_DIM, DIM, SPATIAL_DIM};
use super::rapier::prelude::{GenericJoint, ImpulseJoint, JointAxesMask, PhysicsWorld};
use super::rapier::prelude::{Pose, RigidBody, RigidBodyHandle};
use super::space;

/// The sizes of the force on a joint and of the torque about its anchor.
pub(super) struct Load {
    pub(super) force: f32,
    pub(super) torque: f32,
}

impl Load {
    /// `None` if the last step did not solve this joint.
    pub(super) fn on(
        joint: &ImpulseJoint,
        rapier: &PhysicsWorld,
        substeps: &mut Substeps,
    ) -> Option<Self> {
        let handles = [joint.body1(), joint.body2()];
        let bodies = [rapier.bodies.get(handles[0])?, rapier.bodies.get(handles[1])?];
        let moving = handles.into_iter().find(|&body| is_simulated(&rapier.bodies[body]))?;
        if !joint.data.is_enabled() {
            return None;
        }
        let impulse = Geometry::new(&joint.data, bodies).total_impulse(joint);
        let per_second = substeps.of(moving, rapier) as f32 / rapier.integration_parameters.dt;
        Some(Self {
            force: impulse.linear.length() * per_second,
            torque: impulse.angular.length() * per_second,
        })
    }
}

/// A push at the joint's anchor together with a twist about it.
#[derive(Clone, Copy, Default)]
struct Wrench {
    linear: Vec3,
    angular: Vec3,
}

impl Wrench {
    fn push(linear: Vec3) -> Self {
        Self { linear, angular: Vec3::ZERO }
    }

    fn twist(angular: Vec3) -> Self {
        Self { linear: Vec3::ZERO, angular }
    }

    fn plus(self, scale: f32, other: Self) -> Self {
        Self {
            linear: self.linear + scale * other.linear,
            angular: self.angular + scale * other.angular,
        }
    }
}

/// A joint's place between its bodies. Axes are numbered as in Rapier, the linear ones first.
struct Geometry<'a> {
    bodies: [&'a RigidBody; 2],
    frames: [Pose; 2],
    coupled: JointAxesMask,
}

impl<'a> Geometry<'a> {
    fn new(joint: &GenericJoint, bodies: [&'a RigidBody; 2]) -> Self {
        let frames = [
            *bodies[0].position() * joint.local_frame1,
            *bodies[1].position() * joint.local_frame2,
        ];
        Self { bodies, frames, coupled: joint.coupled_axes }
    }

    fn total_impulse(&self, joint: &ImpulseJoint) -> Wrench {
        let data = &joint.data;
        let mut total = Wrench::default();
        let mut locks = [Wrench::default(); SPATIAL_DIM];
        let in_solver_order = (DIM..SPATIAL_DIM).chain(0..DIM);
        for (count, axis) in in_solver_order.filter(|&it| has(data.locked_axes, it)).enumerate() {
            locks[count] = self.orthogonal_to(&locks[..count], self.lock_direction(axis));
            total = total.plus(joint.impulses[axis], locks[count]);
        }
        for axis in (0..SPATIAL_DIM).filter(|&axis| !has(data.locked_axes, axis)) {
            if has(data.limit_axes, axis) {
                let direction = self.orthogonal_to(&locks, self.free_direction(axis));
                total = total.plus(data.limits[axis].impulse, direction);
            }
            if has(data.motor_axes, axis) {
                total = total.plus(data.motors[axis].impulse, self.free_direction(axis));
            }
        }
        total
    }

    fn lock_direction(&self, axis: usize) -> Wrench {
        let [first, second] = self.frames.map(|frame| frame.rotation);
        if axis < DIM {
            Wrench::push(space::basis(first).col(axis))
        } else {
            Wrench::twist(space::locked_rotation_axes(first, second).col(column(axis)))
        }
    }

    /// The direction in which a limit or a motor acts. Coupled axes act as one, like a rope's.
    fn free_direction(&self, axis: usize) -> Wrench {
        let [first, second] = self.frames.map(|frame| space::basis(frame.rotation));
        match (axis < DIM, has(self.coupled, axis)) {
            (true, false) => Wrench::push(first.col(axis)),
            (false, false) => Wrench::twist(first.col(column(axis))),
            (true, true) => {
                let gap = space::vector(self.frames[1].translation - self.frames[0].translation);
                let coupled = (0..DIM).filter(|&it| has(self.coupled, it)).map(|it| first.col(it));
                let along: Vec3 = coupled.map(|axis| gap.project_onto(axis)).sum();
                Wrench::push(along.normalize_or_zero())
            }
            (false, true) => {
                let cone = (DIM..SPATIAL_DIM).find(|&it| !has(self.coupled, it)).map(column);
                let tilt = cone.map(|cone| first.col(cone).cross(second.col(cone)));
                Wrench::twist(tilt.unwrap_or_default().normalize_or_zero())
            }
        }
    }

    /// The Gram-Schmidt step, in the metric of the bodies' inverse masses.
    fn orthogonal_to(&self, locks: &[Wrench], direction: Wrench) -> Wrench {
        locks.iter().fold(direction, |direction, &lock| match self.dot(lock, lock) {
            0.0 => direction,
            length => direction.plus(-self.dot(direction, lock) / length, lock),
        })
    }

    fn dot(&self, a: Wrench, b: Wrench) -> f32 {
        let of_body = |body: &RigidBody| {
            let mass = body.mass_properties();
            let arm = space::vector(self.frames[1].translation - mass.world_com);
            let [turn_a, turn_b] = [a, b].map(|it| it.angular + arm.cross(it.linear));
            a.linear.dot(space::vector(mass.effective_inv_mass) * b.linear)
                + turn_a.dot(space::spin_from(body, turn_b))
        };
        self.bodies.into_iter().map(of_body).sum()
    }
}

fn has(mask: JointAxesMask, axis: usize) -> bool {
    mask.bits() >> axis & 1 == 1
}

/// The axis in space of one of a joint's angular axes. In 2D the only one is z.
fn column(angular_axis: usize) -> usize {
    angular_axis - DIM + (3 - ANG_DIM)
}

fn is_simulated(body: &RigidBody) -> bool {
    body.is_dynamic() && body.is_enabled() && !body.is_sleeping()
}

/// How many substeps the last step took, found when first asked.
///
/// A body's `additional_solver_iterations` go to all that it is joined to or touches, however
/// indirectly, and to every body if the world has a multibody.
#[derive(Default)]
pub(super) struct Substeps(Option<HashMap<RigidBodyHandle, usize>>);

impl Substeps {
    fn of(&mut self, body: RigidBodyHandle, rapier: &PhysicsWorld) -> usize {
        let extra = self.0.get_or_insert_with(|| extra_substeps(rapier));
        rapier.integration_parameters.num_solver_iterations + extra.get(&body).unwrap_or(&0)
    }
}

fn extra_substeps(rapier: &PhysicsWorld) -> HashMap<RigidBodyHandle, usize> {
    let awake = || rapier.islands.active_bodies().filter(|&body| rapier.bodies.contains(body));
    let asked = awake().map(|body| (rapier.bodies[body].additional_solver_iterations(), body));
    let mut asked: Vec<_> = asked.filter(|&(extra, _)| extra > 0).collect();
    asked.sort_by_key(|&(extra, _)| std::cmp::Reverse(extra));
    if let Some(&(most, _)) = asked.first()
        && rapier.multibody_joints.iter().next().is_some()
    {
        return awake().map(|body| (body, most)).collect();
    }

    let mut found = HashMap::new();
    for (extra, source) in asked {
        let mut frontier = vec![source];
        while let Some(body) = frontier.pop() {
            if is_simulated(&rapier.bodies[body]) && !found.contains_key(&body) {
                found.insert(body, extra);
                frontier.extend(neighbours(body, rapier));
            }
        }
    }
    found
}

/// The bodies at both ends of each of a body's joints and contacts.
fn neighbours(
    body: RigidBodyHandle,
    rapier: &PhysicsWorld,
) -> impl Iterator<Item = RigidBodyHandle> {
    let joined = rapier.impulse_joints_with(body).flat_map(|(first, second, ..)| [first, second]);
    let colliders = rapier.bodies[body].colliders().iter();
    let contacts = colliders.flat_map(|&it| rapier.narrow_phase.contact_pairs_with(it));
    let touching = contacts.filter(|pair| pair.has_any_active_contact());
    let touched = touching.flat_map(|pair| [pair.collider1, pair.collider2]);
    joined.chain(touched.filter_map(|collider| rapier.colliders.get(collider)?.parent()))
}
