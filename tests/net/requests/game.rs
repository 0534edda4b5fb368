//! Heroes who take things from chests.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{Reply, RequestError};

use crate::probe::Playing;

pub type Outcome<R> = Result<R, RequestError>;
pub type Taken = Result<Loot, Refusal>;

#[derive(Clone, Debug, PartialEq, SyncValue)]
pub enum Refusal {
    Empty,
    NoHero,
}

/// What a hero's bag and tally hold after a take.
#[derive(Clone, Copy, Debug, PartialEq, SyncValue)]
pub struct Loot(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, SyncValue)]
pub enum Trap {
    Dud,
    Explode,
    Vanish,
    Kick,
    Panic,
    PanicLater,
}

/// What the server's methods and handlers have done, in order.
#[derive(Clone, Default)]
pub struct Served(pub Vec<String>);

fn note(ctx: &mut impl Scope, line: String) {
    ctx.resource_mut::<Served>().unwrap().0.push(line);
}

pub fn served(world: &mut World) -> Vec<String> {
    std::mem::take(&mut world.resource_mut::<Served>().unwrap().0)
}

#[entity(part)]
#[derive(Clone)]
pub struct Bell {
    #[sync]
    pub rings: u32,
}

#[entity]
impl Bell {
    #[rpc(server, from = viewers)]
    pub fn ring(&mut self) -> u32 {
        self.rings += 1;
        self.rings
    }
}

#[entity]
#[derive(Clone)]
pub struct Chest {
    #[sync]
    pub items: u32,
    #[part]
    pub bell: Bell,
    pub hidden: bool,
}

struct Took;
struct Backfire;

#[entity]
impl Chest {
    #[rpc(server, from = viewers)]
    pub fn take(&mut self, ctx: &mut Ctx<Self>, hero: EntityRef<Hero>) -> Taken {
        if ctx.owner(hero) != ctx.sender() {
            return Err(Refusal::NoHero);
        }
        let taker = ctx.get_mut(hero).ok_or(Refusal::NoHero)?;
        self.items = self.items.checked_sub(1).ok_or(Refusal::Empty)?;
        taker.bag += 1;
        let (loot, tally) = (Loot(taker.bag), taker.tally.unwrap());
        ctx.emit(tally, Took);
        Ok(loot)
    }

    #[rpc(server, from = viewers)]
    pub fn spring(&mut self, ctx: &mut Ctx<Self>, trap: Trap) -> Trap {
        note(ctx, format!("{trap:?}"));
        match trap {
            Trap::Dud => {}
            Trap::Explode => _ = ctx.destroy(ctx.me()),
            Trap::Vanish => self.hidden = true,
            Trap::Kick => ctx.kick(ctx.sender().unwrap(), "trapped"),
            Trap::Panic => panic!("boom"),
            Trap::PanicLater => ctx.emit(ctx.me(), Backfire),
        }
        trap
    }

    #[rpc(server, from = viewers)]
    pub fn echo(&mut self, bytes: Vec<u8>, times: u32) -> Vec<u8> {
        bytes.repeat(times as usize)
    }

    #[rpc(server, from = owner)]
    pub fn lock(&mut self, ctx: &mut Ctx<Self>) {
        note(ctx, "lock".to_owned());
    }

    #[rpc(all)]
    pub fn creak(&mut self) {}

    #[on_event]
    fn backfire(&mut self, _: &Backfire) {
        panic!("boom");
    }

    #[on_event(all)]
    fn see_off(&mut self, ctx: &mut Ctx<Self>, _: &Disconnected) {
        note(ctx, "left".to_owned());
    }
}

/// Changed not by the RPC, but by a hook that it causes.
#[entity]
#[derive(Clone)]
pub struct Tally {
    #[sync]
    pub count: u32,
}

#[entity]
impl Tally {
    #[on_event]
    fn add(&mut self, _: &Took) {
        self.count += 1;
    }
}

#[entity(input = bool)]
#[derive(Clone)]
pub struct Hero {
    #[sync]
    pub x: u32,
    #[sync(owner_only)]
    pub bag: u32,
    #[sync]
    pub tally: Option<EntityRef<Tally>>,
    pub kept: Option<Reply<Taken>>,
    /// Each with the bag and the tally that its hook saw.
    pub outcomes: Vec<(Outcome<Taken>, [u32; 2])>,
}

#[entity]
impl Hero {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        self.x += u32::from(ctx.input() == Some(true));
    }

    pub fn loot(&mut self, ctx: &mut Ctx<Self>, chest: EntityRef<Chest>) {
        let before = self.outcomes.len();
        ctx.request(chest, Chest::take_rpc(ctx.me())).then(ctx, Self::on_taken);
        assert_eq!(self.outcomes.len(), before);
    }

    fn on_taken(&mut self, ctx: &mut Ctx<Self>, outcome: Outcome<Taken>) {
        assert_eq!(ctx.sender(), None);
        let tally = ctx.get(self.tally.unwrap()).unwrap().count;
        self.outcomes.push((outcome, [self.bag, tally]));
    }
}

/// Fills a narrow link.
#[entity]
#[derive(Clone)]
pub struct Gnat {
    #[sync]
    pub at: u64,
}

#[entity]
impl Gnat {
    fn on_update(&mut self) {
        self.at = fastrand::Rng::with_seed(self.at).u64(..);
    }
}

pub fn game() -> WorldBuilder {
    let world = World::builder().resource(Served::default()).clone_on_fork::<Served>();
    world.register::<Chest>().register::<Tally>().register::<Hero>().register::<Gnat>()
}

pub fn config() -> Config {
    Config::new().visible_if::<Chest>(|chest, _, _| !chest.hidden)
}

/// A round trip of 120 ms on average.
pub fn far(seed: u64) -> Link {
    Link::perfect().latency(Duration::from_millis(45)).jitter(Duration::from_millis(30)).seed(seed)
}

pub fn spawn_hero(world: &mut World, owner: Option<ClientId>) -> EntityRef<Hero> {
    let tally = Some(world.spawn::<Tally>(|_| ()));
    let options = owner.into_iter().fold(SpawnOptions::new(), SpawnOptions::owner);
    world.spawn_with::<Hero>(options, |hero| hero.tally = tally).unwrap()
}

/// One player, and a chest that is nobody's.
pub struct Camp {
    pub sim: Sim,
    pub me: ClientId,
    pub hero: EntityRef<Hero>,
    pub chest: EntityRef<Chest>,
}

impl Camp {
    pub fn new() -> Self {
        Self::with(config(), far(1))
    }

    pub fn with(config: Config, link: Link) -> Self {
        let mut sim = Sim::with_config(game, config).unwrap();
        let me = sim.connect(link);
        let hero = spawn_hero(sim.server(), Some(me));
        let chest = sim.server().spawn::<Chest>(|chest| chest.items = 1000);
        sim.steps(60);
        Self { sim, me, hero, chest }
    }

    pub fn client(&mut self) -> &mut World {
        self.sim.client(self.me)
    }

    pub fn ask<R: 'static>(&mut self, rpc: entity_core::Rpc<Chest, R>) -> Reply<R> {
        self.sim.client(self.me).request(self.chest, rpc)
    }

    /// Steps until the request ends, and no further.
    #[track_caller]
    pub fn wait<R: 'static>(&mut self, mut reply: Reply<R>) -> Outcome<R> {
        for _ in 0..1000 {
            if let Some(outcome) = reply.try_take() {
                assert!(reply.try_take().is_none());
                return outcome;
            }
            self.sim.advance(Duration::from_millis(20));
        }
        panic!("the request never ends");
    }

    #[track_caller]
    pub fn call<R: 'static>(&mut self, rpc: entity_core::Rpc<Chest, R>) -> Outcome<R> {
        let reply = self.ask(rpc);
        self.wait(reply)
    }

    pub fn loot(&mut self) {
        let (hero, chest) = (self.hero, self.chest);
        self.client().with(hero, |hero, ctx| hero.loot(ctx, chest));
    }
}
