//! The rules. The server runs them for every ship, and each client runs them ahead for its own.

use std::time::Duration;

use entity_core::Timer;
use entity_core::prelude::*;
use entity_net::prelude::*;
use macroquad::math::Vec2;

use crate::draw::Draw;
use crate::effect::{self, Look};
use crate::level;

pub const SHIP_RADIUS: f32 = 18.0;
pub const FULL_HEALTH: u8 = 100;
pub const BOLT_SPEED: f32 = 760.0;
pub const RAIL_RELOAD: Duration = Duration::from_millis(1800);
const GUN_RELOAD: Duration = Duration::from_millis(160);
const RESPAWN: Duration = Duration::from_millis(1500);
/// How finely positions and angles reach the clients that do not predict them.
pub const PRECISION: f32 = 1.0 / 64.0;

/// What the server and every client have in common.
pub fn rules() -> WorldBuilder {
    World::builder().register::<Ship>().register::<Bolt>().strict(true)
}

/// What a player or a bot wants to do. It is all that a client tells the server.
#[derive(Default, SyncValue)]
pub struct Controls {
    #[sync(quantize = 0.1)]
    pub thrust: Vec2,
    #[sync(quantize = 0.002)]
    pub aim: f32,
    pub fire: bool,
    /// A press reaches exactly one tick, however the frames fall.
    #[sync(press)]
    pub rail: bool,
}

/// Having an `input` makes a class predicted: its owner does not wait for the server.
#[entity(input = Controls, implements(Draw))]
pub struct Ship {
    #[sync]
    pub pilot: u32,
    #[sync(quantize = PRECISION, interpolate, rewind)]
    pub position: Vec2,
    #[sync(quantize = PRECISION, interpolate = radians)]
    pub aim: f32,
    #[sync(rewind)]
    pub wrecked: bool,

    // Only the owner needs these, to predict.
    #[sync(owner_only)]
    pub velocity: Vec2,
    #[sync(owner_only)]
    pub gun_reload: Timer,
    #[sync(owner_only)]
    pub rail_reload: Timer,
    #[sync(owner_only)]
    pub respawn: Timer,

    // Only the server decides these.
    #[sync(predict = false)]
    #[init(FULL_HEALTH)]
    pub health: u8,
    #[sync(predict = false)]
    pub kills: u32,
}

#[entity]
impl Ship {
    /// After a wrong prediction, the owner goes back to the server's state and runs this again for
    /// each tick since.
    fn on_update(&mut self, ctx: &mut Ctx<Self>, ts: f32) {
        if self.wrecked {
            return;
        }
        // A ship coasts through a tick whose input is late.
        let input = ctx.input().unwrap_or(Controls { aim: self.aim, ..Controls::default() });
        // Inputs come from the network, so they are checked here, where the server does it too.
        let thrust = input.thrust.normalize_or_zero();
        self.aim = if input.aim.is_finite() { input.aim } else { self.aim };
        self.velocity += (thrust * 290.0 - self.velocity).clamp_length_max(1700.0 * ts);
        self.position = level::keep_clear(self.position + self.velocity * ts, SHIP_RADIUS);

        if input.fire && !self.gun_reload.is_running(ctx) {
            self.fire_gun(ctx);
        }
        if input.rail && !self.rail_reload.is_running(ctx) {
            self.fire_rail(ctx);
        }
    }

    #[on_timer(respawn)]
    fn fly_again(&mut self, ctx: &mut Ctx<Self>) {
        self.wrecked = false;
        self.position = level::spawn_point(ctx.tick() + u64::from(self.pilot));
        ctx.teleport(ctx.me());
    }

    /// The owner sees the bolt at once, and the server's becomes that same entity when it arrives.
    fn fire_gun(&mut self, ctx: &mut Ctx<Self>) {
        self.gun_reload = Timer::after(ctx, GUN_RELOAD);
        let (shooter, direction) = (ctx.me(), Vec2::from_angle(self.aim));
        ctx.spawn_predicted::<Bolt>(|bolt| {
            bolt.shooter = Some(shooter);
            bolt.pilot = self.pilot;
            bolt.position = self.position + direction * SHIP_RADIUS;
            bolt.direction = direction;
        });
    }

    /// An instant shot, which hits what the shooter saw: `rewind` puts the other ships back there.
    fn fire_rail(&mut self, ctx: &mut Ctx<Self>) {
        self.rail_reload = Timer::after(ctx, RAIL_RELOAD);
        let (from, direction) = (self.position, Vec2::from_angle(self.aim));
        let (distance, target) = ctx.rewind(|past| trace(past, from, direction, None));
        let to = from + direction * distance;

        // The shooter shows the beam now, and the server tells everyone else.
        self.show_beam(ctx, from, to);
        ctx.send_rpc(ctx.me(), Self::show_beam_rpc(from, to));
        self.kills += u32::from(target.is_some_and(|target| strike(ctx, target, 45)));
    }

    #[rpc(others)]
    fn show_beam(&mut self, ctx: &mut Ctx<Self>, from: Vec2, to: Vec2) {
        effect::show(ctx, Look::Beam { from }, to, self.pilot);
    }

    #[rpc(all)]
    fn show_wreck(&mut self, ctx: &mut Ctx<Self>) {
        effect::show(ctx, Look::Blast, self.position, self.pilot);
    }

    #[on_change(health)]
    fn show_damage(&mut self, ctx: &mut Ctx<Self>, change: Change<u8>) {
        if !change.is_initial() && self.health < *change.old() {
            effect::show(ctx, Look::Shield, self.position, self.pilot);
        }
    }
}

#[entity(predicted, implements(Draw))]
pub struct Bolt {
    #[sync]
    pub shooter: Option<EntityRef<Ship>>,
    #[sync]
    pub pilot: u32,
    #[sync(quantize = PRECISION, interpolate)]
    pub position: Vec2,
    #[sync(quantize = PRECISION)]
    pub direction: Vec2,
}

#[entity]
impl Bolt {
    fn on_update(&mut self, ctx: &mut Ctx<Self>, ts: f32) {
        let (distance, target) = trace(ctx, self.position, self.direction, self.shooter);
        self.position += self.direction * distance.min(BOLT_SPEED * ts);
        if distance > BOLT_SPEED * ts {
            return;
        }
        // The owner destroys it too. If the server's flies on, it comes back.
        ctx.destroy(ctx.me());
        if target.is_some_and(|target| strike(ctx, target, 12))
            && let Some(shooter) = self.shooter.and_then(|shooter| ctx.get_mut(shooter))
        {
            shooter.kills += 1;
        }
    }

    fn on_destroy(&mut self, ctx: &mut Ctx<Self>) {
        effect::show(ctx, Look::Sparks, self.position, self.pilot);
    }
}

/// How far a shot flies, and the ship that stops it. A loop leaves out the running entity.
fn trace(
    scope: &impl Scope,
    from: Vec2,
    direction: Vec2,
    shooter: Option<EntityRef<Ship>>,
) -> (f32, Option<EntityRef<Ship>>) {
    let mut nearest = (level::distance_to_wall(from, direction), None);
    for (id, ship) in scope.iter::<Ship>() {
        let distance = level::distance_to_circle(from, direction, ship.position, SHIP_RADIUS);
        if distance < nearest.0 && !ship.wrecked && Some(id) != shooter {
            nearest = (distance, Some(id));
        }
    }
    nearest
}

/// Damages a ship, which only the server may. True if that wrecked it.
fn strike(scope: &mut impl Scope, target: EntityRef<Ship>, damage: u8) -> bool {
    if scope.is_client() {
        return false;
    }
    let respawn = Timer::after(scope, RESPAWN);
    let Some(ship) = scope.get_mut(target).filter(|ship| !ship.wrecked) else { return false };
    ship.health = ship.health.saturating_sub(damage);
    if ship.health > 0 {
        return false;
    }
    (ship.health, ship.velocity) = (FULL_HEALTH, Vec2::ZERO);
    (ship.wrecked, ship.respawn) = (true, respawn);
    scope.send_rpc(target, Ship::show_wreck_rpc());
    true
}

/// Gives each client a ship. It is `local`, so only the server has it.
#[entity(local, singleton)]
pub struct Lobby {
    pilots: u32,
}

#[entity]
impl Lobby {
    /// What a client owns is destroyed when it leaves.
    #[on_event(all)]
    fn welcome(&mut self, ctx: &mut Ctx<Self>, joined: &Connected) {
        let ship = self.launch(ctx);
        ctx.set_owner(ship, joined.client);
    }

    pub fn launch(&mut self, ctx: &mut Ctx<Self>) -> EntityRef<Ship> {
        self.pilots += 1;
        ctx.spawn::<Ship>(|ship| {
            ship.pilot = self.pilots;
            ship.position = level::spawn_point(self.pilots.into());
        })
    }
}
