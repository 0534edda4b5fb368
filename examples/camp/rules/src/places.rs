//! The campfire, the chests and the cart.

use std::time::Duration;

use entity_core::{Timer, prelude::*};
use entity_net::prelude::*;
use glam::Vec2;

use crate::{Hero, REACH};

const COINS_IN_A_CHEST: u32 = 5;
const CART_SPEED: f32 = 4.0;

/// Where heroes begin.
#[entity(singleton, save)]
#[derive(Debug)]
pub struct Campfire {
    /// Where it is.
    #[sync]
    pub position: Vec2,
}

#[entity]
impl Campfire {
    /// Gives a user the hero that they had, in this run of the server or an earlier one, or a new one.
    #[on_event(all)]
    fn welcome(&mut self, ctx: &mut Ctx<Self>, joined: &Connected) {
        if ctx.is_client() {
            return;
        }
        let user = joined.user_id;
        // A guest's hero is left with no owner only by a load, and the next guest gets it.
        let is_free = |hero| user.is_some() || ctx.owner(hero).is_none();
        let known = ctx.iter::<Hero>().find(|&(id, hero)| hero.user == user && is_free(id));
        let hero = known.map(|(hero, _)| hero).unwrap_or_else(|| {
            let beside = self.position + Vec2::from_angle(ctx.iter::<Hero>().count() as f32 * -2.4);
            ctx.spawn::<Hero>(|hero| (hero.body.position, hero.user) = (beside, user))
        });
        ctx.set_owner(hero, joined.client);
        ctx.set_outlives_owner(hero, user.is_some());
    }
}

/// Why a request was turned down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SyncValue)]
pub enum Refusal {
    /// The asker has no hero within reach.
    TooFar,
    /// The chest has no coins now.
    Empty,
}

/// The hero of the client that is asking, if it can reach `position`. A client may ask from anywhere.
fn hero_near<T: Entity>(ctx: &Ctx<T>, position: Vec2) -> Result<EntityRef<Hero>, Refusal> {
    // A little further than a client thinks, since the cart has moved on by the time that it asks.
    let is_near = |hero: &Hero| hero.body.position.distance(position) <= REACH + 1.5;
    let is_askers = |hero| ctx.sender().is_some() && ctx.owner(hero) == ctx.sender();
    let hero = ctx.iter::<Hero>().find(|&(id, hero)| is_askers(id) && is_near(hero));
    hero.map(|(hero, _)| hero).ok_or(Refusal::TooFar)
}

/// It fills again some time after it is emptied.
#[entity(save)]
#[derive(Debug)]
pub struct Chest {
    /// Where it is.
    #[sync]
    pub position: Vec2,
    /// What is in it.
    #[sync]
    pub coins: u32,
    /// It runs while the chest is empty.
    #[sync]
    pub refill: Timer,
}

#[entity]
impl Chest {
    /// Gives the asker's hero all of the coins, and answers how many. Of two who ask at once, one gets them.
    #[rpc(server, from = viewers)]
    pub fn open(&mut self, ctx: &mut Ctx<Self>) -> Result<u32, Refusal> {
        let hero = hero_near(ctx, self.position)?;
        if self.coins == 0 {
            return Err(Refusal::Empty);
        }
        self.refill = Timer::after(ctx, Duration::from_secs(60));
        ctx.get_mut(hero).ok_or(Refusal::TooFar)?.coins += self.coins;
        Ok(std::mem::take(&mut self.coins))
    }

    #[on_timer(refill)]
    fn fill(&mut self) {
        self.coins = COINS_IN_A_CHEST;
    }
}

/// It goes to and fro, and waits at each stop.
#[entity(save)]
#[derive(Debug)]
pub struct Cart {
    /// Where it is.
    #[sync(quantize = 0.01, interpolate)]
    pub position: Vec2,
    /// The next one first.
    #[save]
    stops: [Vec2; 2],
    #[save]
    wait: Timer,
}

#[entity]
impl Cart {
    fn on_update(&mut self, ctx: &mut Ctx<Self>, ts: f32) {
        if self.wait.is_running(ctx) {
            return;
        }
        self.position = self.position.move_towards(self.stops[0], CART_SPEED * ts);
        if self.position == self.stops[0] {
            self.stops.reverse();
            self.wait = Timer::after(ctx, Duration::from_secs(3));
        }
    }

    /// Has the asker's hero get on or off, and answers whether it rides now.
    #[rpc(server, from = viewers)]
    pub fn board(&mut self, ctx: &mut Ctx<Self>) -> Result<bool, Refusal> {
        let (hero, cart) = (hero_near(ctx, self.position)?, ctx.me());
        let hero = ctx.get_mut(hero).ok_or(Refusal::TooFar)?;
        hero.cart = if hero.cart.is_some() { None } else { Some(cart) };
        Ok(hero.cart.is_some())
    }
}
