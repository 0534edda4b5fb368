//! A game that gives each user a hero, as the manual does, and writes down what its server hears.

use std::time::Duration;

use entity_core::Timer;
use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{Departed, DisconnectReason, Status};

pub const ANN: u64 = 42;
pub const BOB: u64 = 7;

#[entity(input = f32)]
pub struct Hero {
    #[sync]
    pub x: f32,
    #[sync(owner_only, predict = false)]
    pub gold: u64,
    #[sync(group = "map", predict = false)]
    pub treasure: u64,
    /// On the server, the ticks that had an input.
    pub steered: u32,
    pub waves: u32,
    /// On the server, the numbers of the requests that have run.
    pub dug: Vec<u32>,
}

#[entity]
impl Hero {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        if let Some(walk) = ctx.input() {
            self.x += walk;
            self.steered += 1;
        }
    }

    fn on_destroy(&mut self, ctx: &mut Ctx<Self>) {
        if ctx.is_server() {
            note(ctx, format!("hero {:?}", ctx.destroy_reason().unwrap()));
        }
    }

    #[rpc(server)]
    pub fn wave(&mut self, ctx: &mut Ctx<Self>) {
        self.waves += 1;
        note(ctx, format!("wave {}", ctx.sender().unwrap().number()));
    }

    /// Gives how many coins it has dug up, with this one.
    #[rpc(server)]
    pub fn dig(&mut self, number: u32) -> usize {
        self.dug.push(number);
        self.gold += 1;
        self.dug.len()
    }
}

#[entity(update_on_client)]
pub struct Tree {
    #[sync]
    pub x: f32,
    #[sync]
    pub fall: Timer,
    pub falls: u32,
}

#[entity]
impl Tree {
    #[on_timer(fall)]
    fn topple(&mut self) {
        self.falls += 1;
    }
}

#[entity]
pub struct Bag {
    #[sync(owner_only)]
    pub coins: u32,
}

#[derive(Default)]
pub struct Notes {
    lines: Vec<String>,
    /// The start of the note that panics next.
    pub panic_at: Option<&'static str>,
    /// Whether a `Disconnected` handler kicks.
    pub kicks_leavers: bool,
}

fn note(scope: &mut impl Scope, line: String) {
    let notes = scope.resource_mut::<Notes>().unwrap();
    let panics = notes.panic_at.take_if(|start| line.starts_with(*start)).is_some();
    notes.lines.push(line);
    assert!(!panics, "boom");
}

pub fn notes(world: &mut World) -> &mut Notes {
    world.resource_mut().unwrap()
}

pub fn take_notes(world: &mut World) -> Vec<String> {
    std::mem::take(&mut notes(world).lines)
}

#[entity(local)]
pub struct Doorman;

#[entity]
impl Doorman {
    #[on_event(all)]
    fn greet(&mut self, ctx: &mut Ctx<Self>, joined: &Connected) {
        let Connected { client, user_id, previous, .. } = *joined;
        assert_eq!(ctx.user_id(client), user_id);
        if previous.is_none() {
            let secret = user_id.unwrap_or(1);
            let init = |hero: &mut Hero| (hero.gold, hero.treasure) = (secret, secret);
            let hero = ctx.spawn_with(SpawnOptions::new().owner(client), init).unwrap();
            ctx.set_group_visible(hero, client, "map", true);
            ctx.set_viewpoint(client, hero);
        }
        let (previous, owned) = (previous.map(ClientId::number), ctx.owned_by(client).count());
        note(ctx, format!("in {} after {previous:?} with {owned}", client.number()));
    }

    #[on_event(all)]
    fn see_off(&mut self, ctx: &mut Ctx<Self>, left: &Disconnected) {
        let client = left.client.unwrap();
        let state = if ctx.is_away(client) { "away" } else { "out" };
        if ctx.resource::<Notes>().unwrap().kicks_leavers {
            ctx.kick(client, "no second chances");
        }
        let reason = format!("{:?}", left.reason);
        note(ctx, format!("{state} {} {}", client.number(), reason.split('(').next().unwrap()));
    }

    #[on_event(all)]
    fn mourn(&mut self, ctx: &mut Ctx<Self>, &Departed { client, user_id, .. }: &Departed) {
        assert!(ctx.user_id(client) == user_id && !ctx.is_away(client));
        note(ctx, format!("gone {} with {}", client.number(), ctx.owned_by(client).count()));
    }
}

pub fn game() -> WorldBuilder {
    let world = World::builder().resource(Notes::default()).register::<Doorman>();
    world.register::<Hero>().register::<Tree>().register::<Bag>()
}

pub fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

pub fn without_rejoining() -> Config {
    Config::new()
        .hidden_group::<Hero>("map")
        .position::<Hero>(|hero| [hero.x, 0.0])
        .position::<Tree>(|tree| [tree.x, 0.0])
        .view_radius(1000.0)
}

pub fn config() -> Config {
    without_rejoining().rejoin_within(seconds(60))
}

pub fn start(config: Config) -> Sim {
    let mut sim = Sim::with_config(game, config).unwrap();
    sim.server().spawn::<Doorman>(|_| ());
    sim
}

/// A round trip of 120 ms, with jitter and loss.
pub fn rough(seed: u64) -> Link {
    let link = Link::perfect().latency(Duration::from_millis(60));
    link.jitter(Duration::from_millis(20)).loss(0.05).seed(seed)
}

pub fn dead() -> Link {
    Link::perfect().loss(1.0)
}

pub fn run(sim: &mut Sim, ticks: u32) {
    (0..ticks).for_each(|_| sim.step());
}

/// Lets time pass in frames that are as long as any counts.
pub fn wait(sim: &mut Sim, time: u64) {
    (0..time).for_each(|_| sim.advance(seconds(1)));
}

pub fn hero_of(world: &World, client: ClientId) -> EntityRef<Hero> {
    let heroes: Vec<_> = world.owned_by(client).filter_map(|it| world.cast::<Hero>(it)).collect();
    assert_eq!(heroes.len(), 1, "the heroes of {client}");
    heroes[0]
}

/// Connects a user on a perfect link, and forgets the notes until then.
pub fn join(sim: &mut Sim, user: u64) -> (ClientId, EntityRef<Hero>) {
    let client = sim.connect_user(user, Link::perfect());
    run(sim, 3);
    take_notes(sim.server());
    (client, hero_of(sim.server(), client))
}

pub fn secrets(world: &World, hero: EntityRef<Hero>) -> (u64, u64) {
    world.get(hero).map(|hero| (hero.gold, hero.treasure)).unwrap()
}

pub fn ended(reason: DisconnectReason) -> Status {
    Status::Disconnected(reason)
}

/// Walks to and fro, and checks that the hero is predicted and never corrected once that has settled.
#[track_caller]
pub fn assert_plays(sim: &mut Sim, client: ClientId, hero: EntityRef<Hero>) {
    let walk = |sim: &mut Sim, ticks| {
        for tick in 0..ticks {
            sim.client(client).set_input(hero, if tick % 20 < 10 { 0.5 } else { -0.25 });
            sim.step();
        }
    };
    let steered = |sim: &Sim| sim.server_ref().get(hero).unwrap().steered;
    walk(sim, 100);
    let (corrections, steered_before) = (sim.stats(client).corrections, steered(sim));
    walk(sim, 100);
    assert_eq!(sim.stats(client).corrections, corrections);
    assert_eq!(steered(sim) - steered_before, 100);

    let x = |sim: &Sim| sim.client_ref(client).get(hero).unwrap().x;
    let before = x(sim);
    sim.client(client).set_input(hero, 8.0);
    run(sim, 2);
    assert!(x(sim) >= before + 8.0, "the hero is not predicted");
    sim.client(client).set_input(hero, 0.0);
}
