//! One body, kept equal to a transform field of its entity.

use entity_core::{EntityRef, World, extend};

use super::super::Transform;
use super::super::field::{TransformField, warn};
use super::super::rapier::prelude::{
    PhysicsWorld, Pose, RigidBody, RigidBodyHandle, RigidBodyType,
};
use super::finite::{Fault, repair};
use super::rates::Rates;
use super::travel::{Pace, Travel, Write, Written};

/// The last write to a position-based kinematic body's target since the last step.
#[derive(Clone, Copy)]
struct LastWrite {
    /// The field, and the target in Rapier, as that write left them.
    target: (Transform, Pose),
    /// The rate of the runner whose hook made it. `None` for code outside the steps.
    runner_hz: Option<f64>,
}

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
    /// Whether it was position-based in the last step. Only then are its writes watched.
    has_target: bool,
    last_write: Option<LastWrite>,
    /// Whether it is disabled only because its field is not finite.
    is_suspended: bool,
    /// The first of its numbers that was not finite.
    fault: Option<Fault>,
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
        let is_simulated_by_server = is_remote && !is_position_based(&body) && !body.is_fixed();
        let pace = if is_simulated_by_server { Pace::EachStep } else { Pace::Unknown };
        Self {
            has_target: is_position_based(&body),
            handle: rapier.insert_body(body),
            field,
            is_remote,
            agreed_transform: transform,
            agreed_pose: pose,
            travel: Travel::at_rest(pose, pace),
            last_write: None,
            is_suspended,
            fault: None,
        }
    }

    pub(super) fn handle(&self) -> RigidBodyHandle {
        self.handle
    }

    pub(super) fn entity(&self) -> EntityRef {
        self.field.entity()
    }

    pub(super) fn fault(&self) -> Option<Fault> {
        self.fault
    }

    pub(super) fn set_target_rate(&mut self, hz: f64) {
        self.travel.set_pace(Pace::Given(hz));
    }

    pub(super) fn has_target(&self) -> bool {
        self.has_target
    }

    /// If its target has moved since the last call, notes that a runner of this rate moved it.
    pub(super) fn note_write(
        &mut self,
        rapier: &PhysicsWorld,
        world: &mut World,
        runner_hz: Option<f64>,
    ) {
        if !self.has_target {
            return;
        }
        let Some(body) = rapier.bodies.get(self.handle) else { return };
        let Some(transform) = self.field.read(world) else { return };
        let target = (transform, *body.next_position());
        let agreed = (self.agreed_transform, self.agreed_pose);
        if target != self.last_write.map_or(agreed, |write| write.target) {
            self.last_write = Some(LastWrite { target, runner_hz });
        }
    }

    /// Takes in what game code or the network has done to the field and the body since the last step.
    /// True if the body is now somewhere else than that step left it.
    ///
    /// Rapier counts a body as modified once it is borrowed mutably, so that waits for a change.
    pub(super) fn before_step(
        &mut self,
        rapier: &mut PhysicsWorld,
        world: &mut World,
        rates: Rates,
        has_teleported: bool,
    ) -> bool {
        let Some(body) = rapier.bodies.get(self.handle) else { return false };
        let left_at = self.agreed_pose;
        if self.is_remote && !is_position_based(body) && !body.is_fixed() {
            rapier.bodies[self.handle].set_body_type(RigidBodyType::KinematicPositionBased, true);
        }
        self.repair_what_is_not_finite(rapier);
        // What no turn's end has seen was written in this turn, which is that of physics.
        self.note_write(rapier, world, Some(rates.physics_hz));
        self.notice_direct_moves(rapier, world, rates);
        if let Some(transform) = self.field.read(world)
            && (transform != self.agreed_transform || self.is_suspended)
        {
            let body = &mut rapier.bodies[self.handle];
            self.follow_field(body, world, transform, rates, has_teleported);
        }
        self.last_write = None;
        self.has_target = is_position_based(&rapier.bodies[self.handle]);
        if has_teleported && let Some(target) = self.travel.target() {
            self.jump(&mut rapier.bodies[self.handle], target);
        }
        if self.travel.has_begun_to_stop_and_go() {
            let problem = "moves a kinematic body in only some of a runner's steps, so the body \
                           rushes and waits in turn: call `set_target_rate`, or `teleport` if it \
                           jumps";
            warn(world, self.entity(), "set_target_rate", problem);
        }
        if let Some(pose) = self.travel.step(&self.agreed_pose) {
            rapier.bodies[self.handle].set_next_kinematic_position(pose);
            self.agreed_pose = pose;
        }
        *rapier.bodies[self.handle].position() != left_at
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
    pub(super) fn leave_quarantine(&mut self, rapier: &mut PhysicsWorld) {
        self.fault.get_or_insert(Fault::Step);
        // A link's pose follows from its joints' coordinates, which Rapier does not put back.
        if rapier.multibody_joints.rigid_body_link(self.handle).is_none() {
            let body = &mut rapier.bodies[self.handle];
            repair(body, self.agreed_pose);
            body.set_enabled(true);
        }
    }

    /// A body that sleeps or is disabled counts too, since it may be woken within the step.
    fn repair_what_is_not_finite(&mut self, rapier: &mut PhysicsWorld) {
        if let Some(fault) = Fault::of(&rapier.bodies[self.handle]) {
            self.fault.get_or_insert(fault);
            repair(&mut rapier.bodies[self.handle], self.agreed_pose);
        }
    }

    /// Game code may have placed a kinematic body, or set its target, through Rapier.
    fn notice_direct_moves(&mut self, rapier: &PhysicsWorld, world: &mut World, rates: Rates) {
        let body = &rapier.bodies[self.handle];
        let (pose, target) = (*body.position(), *body.next_position());
        if self.travel.is_under_way() && (pose != self.agreed_pose || !is_position_based(body)) {
            self.travel.end_at(pose);
        }
        if is_position_based(body)
            && target != pose
            && body.is_enabled()
            && !self.is_remote
            && self.field.read(world) == Some(self.agreed_transform)
        {
            self.write_field(world, target);
            self.agreed_pose = pose;
            self.travel.follow_writes(&pose, self.write(target, Written::ThroughRapier), rates);
        }
    }

    /// Sends the body to a transform that was written to its field.
    fn follow_field(
        &mut self,
        body: &mut RigidBody,
        world: &World,
        transform: Transform,
        rates: Rates,
        has_teleported: bool,
    ) {
        self.agreed_transform = transform;
        let target = Pose::from(transform);
        if !target.is_finite() {
            self.fault.get_or_insert(Fault::Field);
            self.is_suspended |= body.is_enabled();
            self.travel.end_at(self.agreed_pose);
            body.set_enabled(false);
        } else if !is_position_based(body) || !body.is_enabled() {
            if std::mem::take(&mut self.is_suspended) {
                body.set_enabled(true);
                body.wake_up(true);
            }
            self.jump(body, target);
        } else if self.is_remote {
            self.agreed_pose = *body.position();
            let tick = extend::tick_of_fields(world, self.entity().id());
            let write = self.write(target, Written::ToField);
            if has_teleported {
                self.travel.note_servers_teleport(tick);
                self.jump(body, target);
            } else if !self.travel.follow_server(&self.agreed_pose, write, tick, rates) {
                self.jump(body, target);
            }
        } else {
            self.agreed_pose = *body.position();
            self.travel.follow_writes(
                &self.agreed_pose,
                self.write(target, Written::ToField),
                rates,
            );
        }
    }

    fn write(&self, target: Pose, place: Written) -> Write {
        Write { target, place, runner_hz: self.last_write.and_then(|write| write.runner_hz) }
    }

    fn jump(&mut self, body: &mut RigidBody, to: Pose) {
        body.set_position(to, true);
        self.agreed_pose = to;
        self.travel.end_at(to);
    }

    fn write_field(&mut self, world: &mut World, pose: Pose) {
        let transform = pose.into();
        if self.field.write(world, transform) {
            self.agreed_transform = transform;
        }
    }
}

fn is_position_based(body: &RigidBody) -> bool {
    body.body_type() == RigidBodyType::KinematicPositionBased
}
