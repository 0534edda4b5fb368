//! The world's resource: Rapier, the records of who owns what in it, and the order of a step.

use std::collections::VecDeque;

use entity_core::contact::JointBreak;
use entity_core::{EntityRef, Scope, Tag, World};

use super::Velocity;
use super::bodies::{Bodies, NewBody, Rates};
use super::colliders::Colliders;
use super::contacts::{ColliderPair, ContactChange, ContactCounts, OpenContacts, Recorder};
use super::field::describe;
use super::joints::{BrokenJoint, HeldLinks, Joints, MultibodyJoints, Refusal, Strength};
use super::members::{Authority, MemberId, Members};
use super::mounts::Mounts;
use super::rapier::prelude::{Collider, ColliderHandle, CollisionEvent, GenericJoint};
use super::rapier::prelude::{
    ImpulseJointHandle, MultibodyJointHandle, PhysicsWorld, RigidBodyHandle, RigidBodyType,
};
use super::velocities::{Velocities, VelocityField};
use super::{LOG_TARGET, PLUGIN_NAME, engine};

/// Something that a step found, and that entities have yet to hear of.
#[derive(Clone)]
pub(super) enum PendingEvent {
    Contact(ContactChange),
    /// One broken joint: each entity that it concerns, with the event for that entity.
    JointBreak(Vec<(EntityRef, JointBreak)>),
    /// A mounted entity, whose body has teleported under it.
    Teleport(EntityRef),
}

/// All the plugin's state. Its type is private, so game code cannot take the resource away while
/// entities die.
pub(super) struct Simulation {
    rapier: PhysicsWorld,
    members: Members,
    bodies: Bodies,
    colliders: Colliders,
    joints: Joints,
    multibody_joints: MultibodyJoints,
    mounts: Mounts,
    velocities: Velocities,
    recorder: Recorder,
    contact_counts: ContactCounts,
    open_contacts: OpenContacts,
    /// The events still to be sent. They wait here so that a handler's panic loses none.
    pending: VecDeque<PendingEvent>,
}

impl Clone for Simulation {
    fn clone(&self) -> Self {
        Self {
            rapier: engine::copy_of(&self.rapier),
            members: self.members.clone(),
            bodies: self.bodies.clone(),
            colliders: self.colliders.clone(),
            joints: self.joints.clone(),
            multibody_joints: self.multibody_joints.clone(),
            mounts: self.mounts.clone(),
            velocities: self.velocities.clone(),
            // Each step empties it.
            recorder: Recorder::default(),
            contact_counts: self.contact_counts.clone(),
            open_contacts: self.open_contacts.clone(),
            pending: self.pending.clone(),
        }
    }
}

/// Getting at the resource and its parts.
impl Simulation {
    pub(super) fn new(rapier: PhysicsWorld) -> Self {
        Self {
            rapier,
            members: Members::default(),
            bodies: Bodies::default(),
            colliders: Colliders::default(),
            joints: Joints::default(),
            multibody_joints: MultibodyJoints::default(),
            mounts: Mounts::default(),
            velocities: Velocities::default(),
            recorder: Recorder::default(),
            contact_counts: ContactCounts::default(),
            open_contacts: OpenContacts::default(),
            pending: VecDeque::new(),
        }
    }

    /// Starts again, with nothing but Rapier's settings.
    pub(super) fn reset(&mut self) {
        *self = Self::new(engine::with_settings_of(&self.rapier));
    }

    /// The world's simulation. Panics if the plugin is not installed.
    #[track_caller]
    pub(super) fn of(scope: &impl Scope) -> &Self {
        let Some(simulation) = scope.resource() else { not_installed() };
        simulation
    }

    /// The world's simulation. Panics if the plugin is not installed.
    #[track_caller]
    pub(super) fn of_mut(scope: &mut impl Scope) -> &mut Self {
        let Some(simulation) = scope.resource_mut() else { not_installed() };
        simulation
    }

    pub(super) fn keeps_velocities(&self) -> bool {
        !self.velocities.is_empty()
    }

    pub(super) fn rapier(&self) -> &PhysicsWorld {
        &self.rapier
    }

    pub(super) fn rapier_mut(&mut self) -> &mut PhysicsWorld {
        &mut self.rapier
    }

    pub(super) fn members(&self) -> &Members {
        &self.members
    }

    pub(super) fn open_contacts_mut(&mut self) -> &mut OpenContacts {
        &mut self.open_contacts
    }

    /// Takes the oldest event that is still to be sent.
    pub(super) fn next_pending(&mut self) -> Option<PendingEvent> {
        self.pending.pop_front()
    }
}

/// Members, and what they own.
impl Simulation {
    pub(super) fn add_member(&mut self, entity: EntityRef, authority: Authority) -> MemberId {
        self.members.add(entity, authority)
    }

    /// Forgets a member, and takes all that it attached out of Rapier. A second call does nothing.
    pub(super) fn remove_member(&mut self, member: MemberId) {
        self.members.remove(member);
        self.mounts.release(member);
        self.joints.release(&mut self.rapier, member);
        self.multibody_joints.release(&mut self.rapier, member);
        self.colliders.release(&mut self.rapier, member);
        self.bodies.release(&mut self.rapier, member);
    }

    pub(super) fn attach_body(&mut self, owner: MemberId, body: NewBody) -> RigidBodyHandle {
        let is_remote = self.members.is_remote(owner);
        self.bodies.attach(&mut self.rapier, owner, is_remote, body)
    }

    /// Nothing happens if a server simulates `owner`.
    pub(super) fn keep_velocity(
        &mut self,
        owner: MemberId,
        body: RigidBodyHandle,
        field: VelocityField,
        velocity: Velocity,
    ) {
        if !self.members.is_remote(owner) {
            self.velocities.keep(&mut self.rapier, body, field, velocity);
        }
    }

    pub(super) fn attach_collider(
        &mut self,
        owner: MemberId,
        collider: Collider,
        body: Option<RigidBodyHandle>,
    ) -> ColliderHandle {
        self.colliders.attach(&mut self.rapier, owner, collider, body)
    }

    pub(super) fn attach_joint(
        &mut self,
        owner: MemberId,
        joint: GenericJoint,
        bodies: [RigidBodyHandle; 2],
        strength: Strength,
    ) -> ImpulseJointHandle {
        self.joints.attach(&mut self.rapier, owner, joint, bodies, strength)
    }

    /// The handle is invalid if a body is gone, or if the child follows a server.
    pub(super) fn attach_multibody_joint(
        &mut self,
        owner: MemberId,
        joint: GenericJoint,
        bodies: [RigidBodyHandle; 2],
    ) -> Result<MultibodyJointHandle, Refusal> {
        let [parent, child] = bodies;
        // A multibody would put the link where its joint says, and not where the server does.
        if self.is_remote(child) || !bodies.iter().all(|&body| self.rapier.bodies.contains(body)) {
            return Ok(MultibodyJointHandle::invalid());
        }
        let handle = self.multibody_joints.attach(&mut self.rapier, owner, joint, bodies)?;
        // Rapier never moves a kinematic root, and steps its links twice. A body that follows a
        // server is about to become kinematic.
        if self.rapier.bodies[parent].is_kinematic() || self.is_remote(parent) {
            self.rapier.bodies[parent].set_body_type(RigidBodyType::Fixed, true);
        }
        Ok(handle)
    }

    /// Whether a server simulates the body's owner.
    fn is_remote(&self, body: RigidBodyHandle) -> bool {
        self.bodies.owner(body).is_some_and(|owner| self.members.is_remote(owner))
    }

    pub(super) fn bodies_mut(&mut self) -> &mut Bodies {
        &mut self.bodies
    }

    pub(super) fn mounts_mut(&mut self) -> &mut Mounts {
        &mut self.mounts
    }

    /// The first of a member's bodies that is still in Rapier.
    pub(super) fn first_body_of(&self, member: MemberId) -> Option<RigidBodyHandle> {
        self.bodies.first_of(&self.rapier, member)
    }

    /// Who attached the collider or, if it was put straight into Rapier, its body.
    pub(super) fn owner_of(&self, collider: ColliderHandle) -> Option<MemberId> {
        if let Some(owner) = self.colliders.owner(collider) {
            return Some(owner);
        }
        let body = self.rapier.colliders.get(collider)?.parent()?;
        self.bodies.owner(body)
    }
}

/// Stepping.
impl Simulation {
    /// Whether any body travels to a target.
    pub(super) fn has_targets(&self) -> bool {
        self.bodies.has_targets()
    }

    /// Puts the targets that have moved since the last call down to a runner of this rate.
    pub(super) fn note_writes(&mut self, world: &mut World, runner_hz: Option<f64>) {
        self.bodies.note_writes(&self.rapier, world, runner_hz);
        self.velocities.reconcile(&mut self.rapier, world);
    }

    /// Runs one step of `ts` seconds. No game code runs in it: its events are left pending.
    pub(super) fn step(&mut self, world: &mut World, ts: f32) {
        self.rapier.integration_parameters.dt = ts;
        let rates = Rates::new(world, &self.rapier.integration_parameters);
        self.velocities.reconcile(&mut self.rapier, world);
        let teleported = self.bodies.before_step(&mut self.rapier, world, rates);
        if !teleported.is_empty() {
            self.queue_riders_teleports(world, &teleported);
        }
        self.joints.before_step(&mut self.rapier);
        let held_links = HeldLinks::before_step(&mut self.rapier);
        self.rapier.step_with_events(&(), &self.recorder);
        held_links.after_step(&mut self.rapier);
        self.queue_contact_changes();
        self.report_disabled_colliders(world);
        self.bodies.after_step(&mut self.rapier, world);
        self.velocities.reconcile(&mut self.rapier, world);
        self.mounts.write_fields(&self.rapier, world);
        for joint in self.joints.break_overloaded(&mut self.rapier) {
            self.queue_joint_break(world, &joint);
        }
    }

    /// What is mounted on the bodies of these members, which are sorted, jumps with them.
    fn queue_riders_teleports(&mut self, world: &World, teleported: &[MemberId]) {
        for (rider, body) in self.mounts.riders() {
            if let Some(carrier) = self.bodies.owner(body)
                && carrier != rider
                && teleported.binary_search(&carrier).is_ok()
                && let Some(entity) = self.members.entity(world, rider)
            {
                self.pending.push_back(PendingEvent::Teleport(entity));
            }
        }
    }

    /// Rapier disables a collider whose own shape or offset is not finite, and says so once.
    fn report_disabled_colliders(&self, world: &World) {
        for &collider in self.rapier.quarantine().colliders() {
            if let Some(owner) = self.owner_of(collider)
                && let Some(entity) = self.members.entity(world, owner)
            {
                log::warn!(
                    target: LOG_TARGET,
                    "{} has a collider whose shape or position is not finite: it is disabled",
                    describe(world, entity)
                );
            }
        }
    }

    fn queue_contact_changes(&mut self) {
        while let Some(event) = self.recorder.next_event() {
            match event {
                CollisionEvent::Started(first, second, _) => {
                    if let Some(owners) = self.members_to_tell(first, second) {
                        self.contact_counts.start(ColliderPair::of(event), owners);
                    }
                }
                CollisionEvent::Stopped(..) => self.contact_counts.stop(ColliderPair::of(event)),
            }
        }
        self.contact_counts.finish_step(|change| {
            self.pending.push_back(PendingEvent::Contact(change));
        });
    }

    /// The owners of two colliders that touch, unless that makes no events in this world: an entity
    /// does not hear of touching itself, and two that a server simulates hear of it there alone.
    fn members_to_tell(
        &self,
        first: ColliderHandle,
        second: ColliderHandle,
    ) -> Option<[MemberId; 2]> {
        let first = self.owner_of(first)?;
        let second = self.owner_of(second)?;
        if first == second || (self.members.is_remote(first) && self.members.is_remote(second)) {
            return None;
        }
        Some([first, second])
    }

    /// Queues an event for the owner of each body, and for the joint's own if that is neither.
    fn queue_joint_break(&mut self, world: &World, joint: &BrokenJoint) {
        // A body that was put straight into Rapier counts as the joint's owner's.
        let [first, second] =
            joint.bodies.map(|body| self.bodies.owner(body).unwrap_or(joint.owner));
        let mut events = Vec::new();
        let mut tell = |member: MemberId, other: MemberId| {
            if let Some(entity) = self.members.entity(world, member)
                && let Some(other) = self.members.entity(world, other)
            {
                let tag = world.tag(other).map(Tag::from);
                events.push((
                    entity,
                    JointBreak::new(other, tag, joint.load.force, joint.load.torque),
                ));
            }
        };
        tell(first, second);
        if second != first {
            tell(second, first);
        }
        if joint.owner != first && joint.owner != second {
            tell(joint.owner, second);
        }
        self.pending.push_back(PendingEvent::JointBreak(events));
    }
}

#[cold]
#[track_caller]
fn not_installed() -> ! {
    panic!("this world has no physics: add `.plugin({PLUGIN_NAME}::new())` to its builder")
}
