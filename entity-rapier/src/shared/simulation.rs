//! Rapier's world, and the record of which entity owns what in it.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use entity_core::{AnyEntity, Ctx, EntityRef, Scope, extend};

use super::NAME;
use super::events::Notice;
use super::joints::Joint;
use super::poses::Body;
use super::rapier::prelude::{ColliderHandle, CollisionEvent, PhysicsWorld, RigidBodyHandle};
use super::touches::{Recorder, Touches};

/// Numbers the entities in the order that they first attached something, which orders the events.
pub(super) type Serial = u64;

/// An entity that has attached something.
pub(super) struct Member {
    pub(super) entity: EntityRef,
    /// Whether a server simulates it, so that its bodies here only follow its fields.
    pub(super) follows: bool,
    pub(super) bodies: Vec<Body>,
    pub(super) colliders: Vec<ColliderHandle>,
    pub(super) joints: Vec<Joint>,
}

#[derive(Default)]
pub(super) struct Members {
    pub(super) all: BTreeMap<Serial, Member>,
    pub(super) by_body: HashMap<RigidBodyHandle, Serial>,
    pub(super) by_collider: HashMap<ColliderHandle, Serial>,
    by_entity: HashMap<EntityRef, Serial>,
    /// Predicted spawns, which get a second id when the server confirms them.
    provisional: BTreeSet<Serial>,
    next: Serial,
}

impl Members {
    pub(super) fn find(&self, scope: &impl Scope, entity: EntityRef) -> Option<Serial> {
        let entity = scope.cast(entity)?;
        self.by_entity.get(&entity).copied().or_else(|| {
            let mut provisional = self.provisional.iter().copied();
            provisional.find(|&serial| self.entity(scope, serial) == Some(entity))
        })
    }

    /// The member's entity by its present id, while it can be read.
    pub(super) fn entity(&self, scope: &impl Scope, serial: Serial) -> Option<EntityRef> {
        scope.cast::<dyn AnyEntity>(self.all.get(&serial)?.entity)
    }

    /// Who attached the collider or, if it was put straight into Rapier, its body.
    pub(super) fn owner(&self, rapier: &PhysicsWorld, collider: ColliderHandle) -> Option<Serial> {
        let by_parent = || self.by_body.get(&rapier.colliders.get(collider)?.parent()?);
        self.by_collider.get(&collider).or_else(by_parent).copied()
    }

    fn add(&mut self, entity: EntityRef, follows: bool) -> Serial {
        let serial = self.next;
        self.next += 1;
        let (bodies, colliders, joints) = Default::default();
        self.all.insert(serial, Member { entity, follows, bodies, colliders, joints });
        self.by_entity.insert(entity, serial);
        let created_by_a_client = entity.id().index().leading_ones() > 0;
        if follows && created_by_a_client {
            self.provisional.insert(serial);
        }
        serial
    }
}

/// The world's resource. It is private, so game code cannot take it away while entities die.
pub(super) struct Simulation {
    pub(super) rapier: PhysicsWorld,
    pub(super) members: Members,
    pub(super) touches: Touches,
    /// The events still to be sent. They wait here so that a handler's panic loses none.
    pub(super) pending: VecDeque<Notice>,
    recorder: Recorder,
}

impl Simulation {
    pub(super) fn new(rapier: PhysicsWorld) -> Self {
        let (members, touches, pending, recorder) = Default::default();
        Self { rapier, members, touches, pending, recorder }
    }

    #[track_caller]
    pub(super) fn of(scope: &impl Scope) -> &Self {
        let Some(simulation) = scope.resource() else { not_installed() };
        simulation
    }

    #[track_caller]
    pub(super) fn of_mut(scope: &mut impl Scope) -> &mut Self {
        let Some(simulation) = scope.resource_mut() else { not_installed() };
        simulation
    }

    /// The running entity's serial. It becomes a member if it is not one.
    #[track_caller]
    pub(super) fn enrol<T: ?Sized + 'static>(ctx: &mut Ctx<'_, T>) -> Serial {
        let me = ctx.me().any();
        if let Some(serial) = Self::of(ctx).members.find(ctx, me) {
            return serial;
        }
        let synced = extend::class_of(ctx, me.id()).is_some_and(|class| !class.local);
        let follows = synced && ctx.is_client();
        let serial = Self::of_mut(ctx).members.add(me, follows);
        if !ctx.is_alive(me) {
            // It may be past the point where the plugin hears of its death.
            Self::release_later(ctx, serial);
        }
        serial
    }

    /// Takes all that a member attached out of Rapier, after the hooks that are queued.
    pub(super) fn release_later<T: ?Sized + 'static>(ctx: &mut Ctx<'_, T>, serial: Serial) {
        extend::defer(ctx, ctx.me().id(), move |ctx| Self::of_mut(ctx).release(serial));
    }

    fn release(&mut self, serial: Serial) {
        let Self { rapier, members, .. } = self;
        let Some(member) = members.all.remove(&serial) else { return };
        members.by_entity.remove(&member.entity);
        members.provisional.remove(&serial);
        for joint in member.joints {
            rapier.remove_impulse_joint(joint.handle);
        }
        for collider in member.colliders {
            members.by_collider.remove(&collider);
            rapier.remove_collider(collider);
        }
        for body in member.bodies {
            members.by_body.remove(&body.handle);
            rapier.remove_body(body.handle);
        }
    }

    /// Steps Rapier, and queues the contacts that began and ended.
    pub(super) fn step(&mut self, ts: f32) {
        let Self { rapier, members, touches, pending, recorder } = self;
        rapier.integration_parameters.dt = ts;
        rapier.step_with_events(&(), recorder);
        for event in recorder.drain() {
            let colliders = [event.collider1(), event.collider2()];
            match event {
                CollisionEvent::Stopped(..) => touches.stop(colliders, event.sensor()),
                CollisionEvent::Started(..) => {
                    if let [Some(a), Some(b)] = colliders.map(|it| members.owner(rapier, it))
                        && a != b
                        && !(members.all[&a].follows && members.all[&b].follows)
                    {
                        touches.start(colliders, event.sensor(), [a, b]);
                    }
                }
            }
        }
        touches.report_changes(pending);
    }
}

#[cold]
#[track_caller]
fn not_installed() -> ! {
    panic!("this world has no physics: add `.plugin({NAME}::new())` to its builder")
}
