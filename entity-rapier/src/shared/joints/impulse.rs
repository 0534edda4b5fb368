//! Works out the impulse on a joint from what Rapier's solver leaves behind.
//!
//! The solver keeps one impulse for each of a joint's constraints, from its last substep. Those are
//! not the parts of a force and a torque, because it may first make the constraints orthogonal to each
//! other: the weld of a loaded cantilever shows no angular impulse at all. So this module builds
//! the same directions, and adds the impulses up along them.
//!
//! A joint's axes are numbered as in Rapier: the linear ones first, then the angular ones.

use std::ops::Range;

use super::super::rapier::math::glamx::{Mat3, Vec3};
use super::super::rapier::math::{ANG_DIM, DIM, SPATIAL_DIM};
use super::super::rapier::prelude::{GenericJoint, ImpulseJoint, JointAxesMask, Pose, RigidBody};
use super::super::space;
use super::solver::Solver;

const LINEAR_AXES: Range<usize> = 0..DIM;
const ANGULAR_AXES: Range<usize> = DIM..SPATIAL_DIM;

/// A push at the joint's anchor together with a twist about it.
#[derive(Clone, Copy, Default)]
pub(super) struct Wrench {
    pub(super) linear: Vec3,
    pub(super) angular: Vec3,
}

impl Wrench {
    fn push(linear: Vec3) -> Self {
        Self { linear, angular: Vec3::ZERO }
    }

    fn twist(angular: Vec3) -> Self {
        Self { linear: Vec3::ZERO, angular }
    }

    fn add_scaled(&mut self, other: Self, scale: f32) {
        self.linear += scale * other.linear;
        self.angular += scale * other.angular;
    }
}

/// The sum of the impulses of a joint's locks, limits and motors in the last substep.
pub(super) fn total_impulse(
    joint: &ImpulseJoint,
    bodies: [&RigidBody; 2],
    solver: Solver,
) -> Wrench {
    let data = &joint.data;
    let geometry = Geometry::new(data, bodies, solver);
    let mut total = Wrench::default();

    // Each lock is made orthogonal to those before it, and the solver takes the angular ones first.
    let mut locks = [Wrench::default(); SPATIAL_DIM];
    let mut lock_count = 0;
    for axis in ANGULAR_AXES.chain(LINEAR_AXES) {
        if has_axis(data.locked_axes, axis) {
            let direction =
                geometry.orthogonal_to(&locks[..lock_count], geometry.lock_direction(axis));
            total.add_scaled(direction, joint.impulses[axis]);
            locks[lock_count] = direction;
            lock_count += 1;
        }
    }

    // A limit is made orthogonal to all the locks, and a motor is left as it is.
    for axis in LINEAR_AXES.chain(ANGULAR_AXES) {
        if has_axis(data.locked_axes, axis) {
            continue;
        }
        if has_axis(data.limit_axes, axis) {
            let direction =
                geometry.orthogonal_to(&locks[..lock_count], geometry.free_direction(axis));
            total.add_scaled(direction, data.limits[axis].impulse);
        }
        if has_axis(data.motor_axes, axis) {
            total.add_scaled(geometry.free_direction(axis), data.motors[axis].impulse);
        }
    }
    total
}

/// A joint's place between its bodies.
struct Geometry<'a> {
    bodies: [&'a RigidBody; 2],
    /// The joint's frame on each body, in the world.
    frames: [Pose; 2],
    /// The axes that share one limit and one motor, as a rope's do.
    coupled: JointAxesMask,
    solver: Solver,
}

impl<'a> Geometry<'a> {
    fn new(joint: &GenericJoint, bodies: [&'a RigidBody; 2], solver: Solver) -> Self {
        let frames = [
            *bodies[0].position() * joint.local_frame1,
            *bodies[1].position() * joint.local_frame2,
        ];
        let coupled = match solver {
            Solver::Scalar => joint.coupled_axes,
            Solver::Multibody => JointAxesMask::empty(),
        };
        Self { bodies, frames, coupled, solver }
    }

    /// The axes of each of the two frames, as columns.
    fn bases(&self) -> [Mat3; 2] {
        self.frames.map(|frame| space::basis(frame.rotation))
    }

    /// The direction in which a locked axis is held.
    fn lock_direction(&self, axis: usize) -> Wrench {
        let [first, second] = self.frames.map(|frame| frame.rotation);
        if LINEAR_AXES.contains(&axis) {
            Wrench::push(space::basis(first).col(axis))
        } else {
            Wrench::twist(space::locked_rotation_axes(first, second).col(column_of(axis)))
        }
    }

    /// The direction in which an axis's limit or motor acts.
    fn free_direction(&self, axis: usize) -> Wrench {
        let basis = space::basis(self.frames[0].rotation);
        let is_coupled = has_axis(self.coupled, axis);
        if LINEAR_AXES.contains(&axis) {
            Wrench::push(if is_coupled { self.rope_direction() } else { basis.col(axis) })
        } else {
            Wrench::twist(if is_coupled {
                self.cone_direction()
            } else {
                basis.col(column_of(axis))
            })
        }
    }

    /// Coupled linear axes act along the gap between the anchors, as far as it lies in those axes.
    fn rope_direction(&self) -> Vec3 {
        let basis = space::basis(self.frames[0].rotation);
        let gap = space::vector(self.frames[1].translation - self.frames[0].translation);
        let mut coupled_gap = Vec3::ZERO;
        for axis in LINEAR_AXES {
            if has_axis(self.coupled, axis) {
                coupled_gap += gap.project_onto(basis.col(axis));
            }
        }
        coupled_gap.normalize_or_zero()
    }

    /// Coupled angular axes make a cone around the one that is not coupled. They act about the line
    /// on which that axis has tilted from one frame to the other.
    fn cone_direction(&self) -> Vec3 {
        let [first, second] = self.bases();
        for axis in ANGULAR_AXES {
            if !has_axis(self.coupled, axis) {
                let column = column_of(axis);
                return first.col(column).cross(second.col(column)).normalize_or_zero();
            }
        }
        Vec3::ZERO
    }

    /// `direction` without its parts along `locks`: a Gram-Schmidt step, by [`dot`](Self::dot).
    fn orthogonal_to(&self, locks: &[Wrench], mut direction: Wrench) -> Wrench {
        if self.solver == Solver::Multibody {
            return direction;
        }
        for &lock in locks {
            let length_squared = self.dot(lock, lock);
            if length_squared != 0.0 {
                direction.add_scaled(lock, -self.dot(direction, lock) / length_squared);
            }
        }
        direction
    }

    /// The solver's dot product, which is weighted by the bodies' inverse masses and inertias.
    fn dot(&self, a: Wrench, b: Wrench) -> f32 {
        let mut sum = 0.0;
        for body in self.bodies {
            let mass = body.mass_properties();
            let lever = space::vector(self.frames[1].translation - mass.world_com);
            let torque_a = a.angular + lever.cross(a.linear);
            let torque_b = b.angular + lever.cross(b.linear);
            let linear = a.linear.dot(space::vector(mass.effective_inv_mass) * b.linear);
            let angular = torque_a.dot(space::spin_from(body, torque_b));
            sum += linear + angular;
        }
        sum
    }
}

fn has_axis(mask: JointAxesMask, axis: usize) -> bool {
    mask.bits() >> axis & 1 == 1
}

/// The column of a basis in space that one of a joint's angular axes turns about. In 2D the only
/// one is z.
fn column_of(angular_axis: usize) -> usize {
    angular_axis - DIM + (3 - ANG_DIM)
}
