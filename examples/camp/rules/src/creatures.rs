//! Heroes and wolves, and the body that both have.

use std::time::Duration;

use entity_core::{Timer, prelude::*};
use entity_net::prelude::*;
use glam::Vec2;

use crate::{Campfire, Cart, REACH};

/// The health of one that is unhurt.
pub const FULL_HEALTH: u8 = 10;

const HALF_OF_THE_FIELD: Vec2 = Vec2::new(13.0, 7.5);
const HERO_SPEED: f32 = 5.0;
const WOLF_SPEED: f32 = 3.5;
/// How far from its den a wolf hunts.
const TERRITORY: f32 = 5.0;

/// What walks, strikes and can be hurt.
#[entity(part, save)]
#[derive(Debug)]
pub struct Body {
    /// In metres from the middle of the field.
    #[sync(quantize = 0.01, interpolate)]
    pub position: Vec2,
    /// At 0 it is down. Only the server decides that.
    #[sync(predict = false)]
    #[init(FULL_HEALTH)]
    pub health: u8,
    #[sync(owner_only)]
    next_strike: Timer,
    #[save]
    mending: Timer,
}

#[entity]
impl Body {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        if ctx.is_server() && self.health < FULL_HEALTH && !self.mending.is_running(ctx) {
            self.mending = Timer::after(ctx, Duration::from_secs(4));
        }
    }

    #[on_timer(mending)]
    fn mend(&mut self) {
        self.health = (self.health + 1).min(FULL_HEALTH);
    }

    fn walk(&mut self, step: Vec2) {
        self.position = (self.position + step).clamp(-HALF_OF_THE_FIELD, HALF_OF_THE_FIELD);
    }

    /// False if its last strike was too recent.
    fn begin_strike(&mut self, scope: &impl Scope) -> bool {
        let is_rested = !self.next_strike.is_running(scope);
        if is_rested {
            self.next_strike = Timer::after(scope, Duration::from_millis(600));
        }
        is_rested
    }
}

/// All that a player tells the server in each tick.
#[derive(Debug, Default, SyncValue)]
pub struct Controls {
    /// The direction to walk in.
    #[sync(quantize = 0.1)]
    pub walk: Vec2,
    /// A press reaches exactly one tick, however the frames fall.
    #[sync(press)]
    pub swing: bool,
}

/// Emitted by a hero that swings its sword, on every side.
#[derive(Clone, Copy, Debug)]
pub struct Swung;

/// A player's figure. Its owner predicts it, and with no owner it sleeps.
#[entity(input = Controls, save)]
#[derive(Debug)]
pub struct Hero {
    /// Where it is, and how it is.
    #[part]
    pub body: Body,
    /// What it has taken from chests.
    #[sync(predict = false)]
    pub coins: u32,
    /// What it rides.
    #[sync]
    pub cart: Option<EntityRef<Cart>>,
    /// Whose it is, also after the server has started again.
    #[save]
    pub(crate) user: Option<u64>,
}

#[entity]
impl Hero {
    fn on_update(&mut self, ctx: &mut Ctx<Self>, ts: f32) {
        let input = ctx.input().unwrap_or_default();
        if self.cart.is_none() {
            // Inputs come from the network, so they are checked here, where the server does it too.
            self.body.walk(input.walk.normalize_or_zero() * HERO_SPEED * ts);
        }
        if input.swing && self.body.begin_strike(ctx) {
            self.swing(ctx);
        }
        if ctx.is_server() && self.body.health == 0 {
            self.wake_by_the_fire(ctx);
        }
    }

    #[on_ride(cart)]
    fn sit(&mut self, cart: &Cart) {
        self.body.position = cart.position;
    }

    fn swing(&mut self, ctx: &mut Ctx<Self>) {
        // Its owner sees this at once, and the server tells everyone else.
        self.show_swing(ctx);
        ctx.send_rpc(ctx.me(), Self::show_swing_rpc());
        if ctx.is_server() {
            for (_, wolf) in ctx.iter_mut::<Wolf>() {
                if wolf.body.position.distance(self.body.position) <= REACH {
                    wolf.body.health = wolf.body.health.saturating_sub(4);
                }
            }
        }
    }

    #[rpc(others)]
    fn show_swing(&mut self, ctx: &mut Ctx<Self>) {
        ctx.emit(ctx.me(), Swung);
    }

    fn wake_by_the_fire(&mut self, ctx: &mut Ctx<Self>) {
        self.body.position = ctx.singleton::<Campfire>().map_or(Vec2::ZERO, |fire| fire.position);
        (self.body.health, self.cart) = (FULL_HEALTH, None);
        ctx.teleport(ctx.me());
    }
}

/// It hunts heroes on foot near its den, and lies there while it is badly hurt.
#[entity(save)]
#[derive(Debug)]
pub struct Wolf {
    /// Where it is, and how it is.
    #[part]
    pub body: Body,
    #[save]
    den: Vec2,
}

#[entity]
impl Wolf {
    fn on_update(&mut self, ctx: &mut Ctx<Self>, ts: f32) {
        let prey = self.find_prey(ctx);
        let goal = prey.map_or(self.den, |(_, position)| position);
        let way = goal - self.body.position;
        match prey {
            Some((hero, _)) if way.length() <= 1.0 => self.bite(ctx, hero),
            _ => self.body.walk(way.clamp_length_max(WOLF_SPEED * ts)),
        }
    }

    fn find_prey(&self, scope: &impl Scope) -> Option<(EntityRef<Hero>, Vec2)> {
        if self.body.health < FULL_HEALTH / 2 {
            return None;
        }
        let distance = |position: Vec2| position.distance(self.den);
        let is_played = |hero| scope.owner(hero).is_some_and(|owner| !scope.is_away(owner));
        let on_foot =
            scope.iter::<Hero>().filter(|&(id, hero)| hero.cart.is_none() && is_played(id));
        let prey = on_foot.map(|(id, hero)| (id, hero.body.position));
        prey.filter(|it| distance(it.1) <= TERRITORY)
            .min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)))
    }

    fn bite(&mut self, ctx: &mut Ctx<Self>, hero: EntityRef<Hero>) {
        if self.body.begin_strike(ctx)
            && let Some(hero) = ctx.get_mut(hero)
        {
            hero.body.health = hero.body.health.saturating_sub(1);
        }
    }
}
