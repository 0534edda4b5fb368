//! One body, kept equal to a transform field of its entity.

use entity_core::{World, extend};

use super::super::field::{TransformField, describe};
use super::super::rapier::prelude::{
    PhysicsWorld, Pose, RigidBody, RigidBodyHandle, RigidBodyType,
};
use super::super::{LOG_TARGET, Transform};
use super::finite::{Fault, repair};
use super::travel::{Rates, Travel};

/// A body to attach, and the field to tie it to.
pub(crate) struct NewBody {
    pub(crate) body: RigidBody,
    pub(crate) field: TransformField,
    /// What the field holds now, which is where the body starts.
    pub(crate) transform: Transform,
}

/// A body in Rapier that is tied to a field.
///
/// Converting between a transform and a pose rounds. So to tell which of the two has changed, each
/// is compared with what it was itself when they last agreed.
#[derive(Clone)]
pub(super) struct Body {
    handle: RigidBodyHandle,
    field: TransformField,
    /// Whether a server simulates it, so that here it only follows its field.
    is_remote: bool,
    agreed_transform: Transform,
    /// Always finite. While the body travels, this is where it has come to.
    agreed_pose: Pose,
    travel: Travel,
    /// Whether its entity has teleported since the last step.
    has_teleported: bool,
    /// If a server simulates it, the tick of its last move.
    moved_in_tick: Option<u64>,
    /// Whether it is disabled only because its field is not finite.
    is_suspended: bool,
    /// Whether a number that is not finite has been reported. Its cause may recur in every step.
    is_reported: bool,
}

impl Body {
    /// Puts the body into Rapier.
    pub(super) fn insert(rapier: &mut PhysicsWorld, new: NewBody, is_remote: bool) -> Self {
        let NewBody { mut body, field, mut transform } = new;
        let mut is_suspended = false;
        if !Pose::from(transform).is_finite() {
            // The first step finds that the field differs from this, and reports it.
            transform = Transform::default();
            is_suspended = body.is_enabled();
            body.set_enabled(false);
        }
        let pose = Pose::from(transform);
        body.set_position(pose, false);
        Self {
            handle: rapier.insert_body(body),
            field,
            is_remote,
            agreed_transform: transform,
            agreed_pose: pose,
            travel: Travel::at_rest(pose),
            has_teleported: false,
            moved_in_tick: None,
            is_suspended,
            is_reported: false,
        }
    }

    pub(super) fn handle(&self) -> RigidBodyHandle {
        self.handle
    }

    pub(super) fn note_teleport(&mut self) {
        self.has_teleported = true;
    }

    /// Takes in what game code or the network has done to the field and the body since the last step.
    ///
    /// Rapier counts a body as modified once it is borrowed mutably, so that waits for a change.
    pub(super) fn before_step(
        &mut self,
        rapier: &mut PhysicsWorld,
        world: &mut World,
        rates: Rates,
    ) {
        let Some(body) = rapier.bodies.get(self.handle) else { return };
        if self.is_remote && !is_position_based(body) && !body.is_fixed() {
            rapier.bodies[self.handle].set_body_type(RigidBodyType::KinematicPositionBased, true);
        }
        self.repair_what_is_not_finite(rapier, world);
        self.notice_direct_moves(rapier, world, rates);
        if let Some(transform) = self.field.read(world)
            && (transform != self.agreed_transform || self.is_suspended)
        {
            self.follow_field(&mut rapier.bodies[self.handle], world, transform, rates);
        }
        if std::mem::take(&mut self.has_teleported)
            && let Some(target) = self.travel.target()
        {
            self.jump(&mut rapier.bodies[self.handle], target);
        }
        if let Some(pose) = self.travel.step(&self.agreed_pose) {
            rapier.bodies[self.handle].set_next_kinematic_position(pose);
            self.agreed_pose = pose;
        }
    }

    /// Writes the body's pose to its field, if it has moved.
    pub(super) fn after_step(&mut self, rapier: &PhysicsWorld, world: &mut World) {
        let Some(body) = rapier.bodies.get(self.handle) else { return };
        let pose = *body.position();
        if pose == self.agreed_pose || !pose.is_finite() || self.is_suspended {
            return;
        }
        self.agreed_pose = pose;
        // A server's field is not ours to write, and a travelling body's holds its target.
        if !self.is_remote && !self.travel.is_under_way() {
            self.write_field(world, pose);
        }
    }

    /// Lets the body go on after Rapier has disabled it for a step that was not finite.
    pub(super) fn leave_quarantine(&mut self, rapier: &mut PhysicsWorld, world: &World) {
        self.report(world, Fault::Step);
        // A link's pose follows from its joints' coordinates, which Rapier does not put back.
        if rapier.multibody_joints.rigid_body_link(self.handle).is_none() {
            let body = &mut rapier.bodies[self.handle];
            repair(body, self.agreed_pose);
            body.set_enabled(true);
        }
    }

    fn repair_what_is_not_finite(&mut self, rapier: &mut PhysicsWorld, world: &World) {
        let body = &rapier.bodies[self.handle];
        if body.is_enabled()
            && !body.is_sleeping()
            && let Some(fault) = Fault::of(body)
        {
            self.report(world, fault);
            repair(&mut rapier.bodies[self.handle], self.agreed_pose);
        }
    }

    /// Game code may have placed a kinematic body, or set its target, through Rapier.
    fn notice_direct_moves(&mut self, rapier: &PhysicsWorld, world: &mut World, rates: Rates) {
        let body = &rapier.bodies[self.handle];
        let (pose, target) = (*body.position(), *body.next_position());
        if self.travel.is_under_way() && (pose != self.agreed_pose || !is_position_based(body)) {
            self.travel = Travel::at_rest(pose);
        }
        if is_position_based(body)
            && target != pose
            && body.is_enabled()
            && !self.is_remote
            && self.field.read(world) == Some(self.agreed_transform)
        {
            self.write_field(world, target);
            self.agreed_pose = pose;
            self.travel.follow_writes(&pose, target, rates);
        }
    }

    /// Sends the body to a transform that was written to its field.
    fn follow_field(
        &mut self,
        body: &mut RigidBody,
        world: &World,
        transform: Transform,
        rates: Rates,
    ) {
        self.agreed_transform = transform;
        let target = Pose::from(transform);
        if !target.is_finite() {
            self.report(world, Fault::Field);
            self.is_suspended |= body.is_enabled();
            self.travel = Travel::at_rest(self.agreed_pose);
            body.set_enabled(false);
        } else if is_position_based(body) && body.is_enabled() {
            self.agreed_pose = *body.position();
            if !self.is_remote {
                self.travel.follow_writes(&self.agreed_pose, target, rates);
                return;
            }
            let tick = extend::tick_of_fields(world, self.field.entity().id());
            let ticks = self.moved_in_tick.replace(tick).and_then(|last| tick.checked_sub(last));
            if !self.travel.follow_server(&self.agreed_pose, target, ticks, rates) {
                body.set_position(target, true);
                self.agreed_pose = target;
            }
        } else {
            if std::mem::take(&mut self.is_suspended) {
                body.set_enabled(true);
                body.wake_up(true);
            }
            self.jump(body, target);
        }
    }

    fn jump(&mut self, body: &mut RigidBody, to: Pose) {
        body.set_position(to, true);
        self.agreed_pose = to;
        self.travel = Travel::at_rest(to);
    }

    fn write_field(&mut self, world: &mut World, pose: Pose) {
        let transform = pose.into();
        if self.field.write(world, transform) {
            self.agreed_transform = transform;
        }
    }

    fn report(&mut self, world: &World, fault: Fault) {
        if !std::mem::replace(&mut self.is_reported, true) {
            let entity = describe(world, self.field.entity());
            log::warn!(target: LOG_TARGET, "{entity} {}", fault.explanation());
        }
    }
}

fn is_position_based(body: &RigidBody) -> bool {
    body.body_type() == RigidBodyType::KinematicPositionBased
}
