//! Seeded random games on bad links, beside a model of what each client must see.
//!
//! `SEEDS=100..5000 cargo test -p entity-tests --test net random_games` plays other seeds.

mod actors;
mod model;
mod rejoins;
mod requests;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use actors::{Actor, Chest, Entry, Event, Mood, Mote, Ref, To, Unit, Values};
use entity_core::Timer;
use entity_core::prelude::*;
use entity_net::Status;
use entity_net::prelude::*;
use fastrand::Rng;
use model::{Model, actor, take_diary};
use rejoins::{REJOIN_WITHIN, Rejoins};
use requests::{Requests, Strikes};

struct Player {
    /// It stays its player's, so every request on it must arrive.
    avatar: Ref,
    unanswered: VecDeque<u32>,
    last_request: u32,
    requests: Requests,
    /// Its link, or for one that is dead what it will be afterwards.
    link: Link,
}

impl Player {
    fn new(avatar: Ref, link: Link) -> Self {
        let (unanswered, requests) = Default::default();
        Self { avatar, unanswered, last_request: 0, requests, link }
    }
}

struct Game {
    sim: Sim,
    model: Model,
    players: BTreeMap<ClientId, Player>,
    rejoins: Rejoins,
    outliving: BTreeSet<Ref>,
    rpcs: u32,
    rng: Rng,
}

impl Game {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut config =
            Config::new().timeout(Duration::from_secs(60)).rejoin_within(REJOIN_WITHIN);
        config = config.send_every(rng.choice([1, 1, 2, 3, 7]).unwrap());
        if rng.u8(..3) == 0 {
            config = config.byte_budget(rng.u32(4_000..40_000)).priority::<Unit>(3.0);
        }
        let has_views = rng.u8(..4) > 0;
        if has_views {
            config = actors::with_views(config);
        }
        let mut model = Model::default();
        model.has_views = has_views;
        let mut sim = Sim::with_config(actors::game, config).unwrap();
        let (rejoins, (players, outliving)) = (Rejoins::new(sim.server()), Default::default());
        Self { sim, model, players, rejoins, outliving, rpcs: 0, rng }
    }

    fn any_link(&mut self) -> Link {
        let rng = &mut self.rng;
        let ticks = |count: u64| Duration::from_millis(20 * count);
        let link =
            Link::perfect().loss(rng.f64() * 0.3).duplicate(rng.f64() * 0.3).seed(rng.u64(..));
        let near = link.latency(ticks(rng.u64(..8))).jitter(ticks(rng.u64(..8)));
        match rng.u8(..12) {
            0 => Link::perfect(),
            // A round trip can outlast the server's history.
            1 => link.latency(ticks(rng.u64(30..80))).jitter(ticks(rng.u64(..40))),
            2..6 => near.bandwidth(rng.u32(8_000..60_000)).queue(ticks(rng.u64(2..50))),
            6..8 => near.burst_loss(rng.f64() * 0.3, ticks(rng.u64(1..30))),
            _ => near,
        }
    }

    fn change_link(&mut self, client: ClientId) {
        let link = self.any_link();
        self.players.get_mut(&client).unwrap().link = link;
        let is_dead = self.rng.u8(..10) == 0;
        self.sim.set_link(client, if is_dead { link.loss(1.0) } else { link });
    }

    fn join(&mut self) {
        let link = self.any_link();
        let client = match self.rng.u8(..3) {
            0 => self.sim.connect(link),
            _ => self.sim.connect_user(self.rng.u64(..), link),
        };
        let avatar = self.spawn_as::<Unit>(SpawnOptions::new().owner(client), "Unit");
        self.sim.server().set_viewpoint(client, avatar);
        self.model.own_owners.insert(avatar, client);
        self.model.viewers.entry(client).or_default().viewpoint = Some(avatar);
        self.players.insert(client, Player::new(avatar, link));
    }

    fn leave(&mut self, id: ClientId) {
        self.sim.disconnect(id);
        self.check_strikes();
        // Greetings that had arrived were served too, and one may have replaced this client.
        self.follow_rejoins();
        let Some(mut viewer) = self.model.viewers.remove(&id) else { return };
        viewer.check_farewell(self.sim.client(id));
        let player = self.players.remove(&id).unwrap();
        player.requests.check_farewell();
        if self.sim.server().is_away(id) {
            self.rejoins.note_absence(id, player.avatar, &viewer);
        } else {
            self.check_departure(id);
        }
    }

    /// Only what outlives its owner may be left of a client that is gone for good.
    fn check_departure(&mut self, id: ClientId) {
        let server = self.sim.server_ref();
        let mut orphans = Vec::new();
        for (entity, _) in server.iter::<dyn Actor>() {
            if self.model.own_owners.get(&entity) == Some(&id) {
                assert!(self.outliving.contains(&entity));
                self.model.own_owners.remove(&entity);
                self.model.left_behind.remove(&entity);
                orphans.push(entity);
            }
        }
        let parent_of = |entity| server.parent(entity).map(actor);
        let mut left_behind = Vec::new();
        for orphan in orphans {
            let is_with_another = self.model.owner_by(orphan, &parent_of).is_some();
            left_behind
                .extend(parent_of(orphan).map(|it| (orphan, (!is_with_another).then_some(it))));
        }
        self.model.left_behind.extend(left_behind);
    }

    fn spawn_as<T: Entity + Actor>(&mut self, options: SpawnOptions, class: &'static str) -> Ref {
        let position = [self.coordinate(), self.coordinate()];
        let init = |actor: &mut T| actor.stance_mut().position = position;
        let entity = self.sim.server().spawn_with(options, init).unwrap();
        self.model.note_spawn(EntityRef::from_id(entity.id()), class);
        EntityRef::from_id(entity.id())
    }

    fn coordinate(&mut self) -> f32 {
        self.rng.i8(-14..=14).into()
    }

    fn spawn(&mut self, parent: Option<Ref>, owner: Option<ClientId>) -> Ref {
        let mut options = parent.into_iter().fold(SpawnOptions::new(), SpawnOptions::parent);
        options = owner.into_iter().fold(options, SpawnOptions::owner);
        let entity = match self.rng.u8(..3) {
            0 => self.spawn_as::<Unit>(options, "Unit"),
            1 => self.spawn_as::<Chest>(options.tag("new"), "Chest"),
            _ => self.spawn_as::<Mote>(options, "Mote"),
        };
        self.model.own_owners.extend(owner.map(|owner| (entity, owner)));
        entity
    }

    /// Does one random thing on the server.
    fn act(&mut self, entities: &mut Vec<Ref>) {
        let server = self.sim.server();
        entities.retain(|&entity| server.is_alive(entity));
        let rng = &mut self.rng;
        // The newest is picked often, so that much happens to one entity in one tick.
        let mut pick = || match rng.u8(..4) {
            0 => entities.last().copied(),
            _ => rng.choice(entities.iter().copied()),
        };
        let (Some(entity), Some(other)) = (pick(), pick()) else {
            return entities.push(self.spawn(None, None));
        };
        let client = rng.choice(self.players.keys().copied());
        let is_avatar = self.players.values().any(|player| player.avatar == entity)
            || self.rejoins.is_waiting(entity);
        let is_unit = server.cast::<Unit>(entity).is_some();
        match (rng.u8(..40), client) {
            (0..5, _) => {
                let parent = Some(other).filter(|_| rng.bool());
                let owner = client.filter(|_| rng.u8(..6) == 0);
                entities.push(self.spawn(parent, owner));
            }
            (5..7, _) if !is_avatar => _ = server.destroy(entity),
            (7..10, _) if !is_avatar => _ = server.set_parent(entity, other),
            (10, _) => server.clear_parent(entity),
            (11, _) if rng.bool() => server.set_tag(entity, format!("tag {}", rng.u8(..))),
            (11, _) => server.clear_tag(entity),
            (12..14, Some(client)) if !is_avatar => {
                assert!(server.set_owner(entity, client));
                self.model.own_owners.insert(entity, client);
            }
            (14, _) if !is_avatar => {
                server.clear_owner(entity);
                self.model.left_behind.remove(&entity);
                self.model.own_owners.remove(&entity);
            }
            (15, _) => {
                server.set_outlives_owner(entity, true);
                self.outliving.insert(entity);
            }
            (16..19, Some(client)) if is_unit => {
                let hidden = &mut self.model.viewers.get_mut(&client).unwrap().hidden_cargo;
                server.set_group_visible(entity, client, "cargo", hidden.contains(&entity));
                _ = hidden.remove(&entity) || hidden.insert(entity);
            }
            (19, Some(client)) if is_unit => {
                server.set_viewpoint(client, entity);
                self.model.viewers.get_mut(&client).unwrap().viewpoint = Some(entity);
            }
            (20..24, _) => {
                let (along, escapes) = (rng.i8(-14..=14).into(), rng.u8(..4) == 0);
                let stance = server.get_mut(entity).unwrap().stance_mut();
                (stance.position[rng.usize(..2)], stance.escapes) = (along, escapes);
            }
            (24..26, _) => {
                server.get_mut(entity).unwrap().stance_mut().shunned = rng.u64(..) & rng.u64(..);
            }
            (26..30, _) => {
                let to = rng.choice([To::All, To::Owner, To::Others]).unwrap();
                self.rpcs += 1;
                server.with(entity, |actor, ctx| actor.send(ctx, to, self.rpcs));
            }
            (30..32, _) => {
                let time = Duration::from_millis(rng.u64(..1500));
                let timers =
                    [Timer::after(server, time), Timer::every(server, time * 2), Timer::default()];
                let actor = server.get_mut(entity).unwrap();
                actor.set_values(Values { fuse: rng.choice(timers).unwrap(), ..actor.values() });
            }
            _ => {
                let actor = server.get_mut(entity).unwrap();
                actor.set_values(edited(actor.values(), other, rng));
            }
        }
    }

    /// Has a client send an RPC on something that it believes is its own.
    fn request(&mut self, client: ClientId) {
        let world = self.sim.client(client);
        let all = world.iter::<dyn Actor>().map(|(entity, _)| entity);
        let mine: Vec<_> = all.filter(|&entity| world.is_mine(entity)).collect();
        let Some(entity) = self.rng.choice(mine) else { return };
        self.rpcs += 1;
        world.with(entity, |actor, ctx| actor.send(ctx, To::Server, self.rpcs));
        let player = self.players.get_mut(&client).unwrap();
        player.unanswered.extend((entity == player.avatar).then_some(self.rpcs));
    }

    fn step(&mut self) {
        self.sim.step();
        self.check_strikes();
        self.follow_rejoins();
        self.check_replaced();
        for (&id, player) in &mut self.players {
            player.requests.check(self.sim.client_ref(id));
        }
        let diary = take_diary(self.sim.server());
        self.model.follow(self.sim.server_ref(), &diary);
        diary.iter().for_each(|entry| self.check_request(entry));
        for &id in self.players.keys() {
            let status = self.sim.status(id);
            assert!(!matches!(status, Status::Disconnected(_)), "{status:?}");
            self.model.viewers.get_mut(&id).unwrap().check(self.sim.client(id));
        }
    }

    /// Requests run before a tick, so the model must still have the views from the one before.
    fn check_strikes(&mut self) {
        for strike in self.sim.server().resource_mut::<Strikes>().unwrap().0.drain(..) {
            assert!(strike.is_owners || self.model.viewers[&strike.sender].sees(strike.target));
            self.players.get_mut(&strike.sender).unwrap().requests.note_served(strike);
        }
    }

    fn check_request(&mut self, entry: &Entry) {
        let Event::Rpc { to: To::Server, number, .. } = entry.event else { return };
        assert_eq!(entry.sender, entry.owner);
        let Some(player) = self.players.get_mut(&entry.sender.unwrap()) else { return };
        assert!(std::mem::replace(&mut player.last_request, number) < number);
        if entry.entity == player.avatar {
            assert_eq!(player.unanswered.pop_front(), Some(number));
        }
    }

    fn play(&mut self, ticks: u32) {
        let server = self.sim.server_ref();
        let mut entities: Vec<_> = server.iter::<dyn Actor>().map(|(entity, _)| entity).collect();
        let pace = self.rng.choice([2, 8, 20]).unwrap();
        for _ in 0..ticks {
            let client = self.rng.choice(self.players.keys().copied());
            match (self.rng.u8(..150), client) {
                (_, None) => self.join(),
                (0..5, _) if self.players.len() < 3 => self.join(),
                (5, Some(client)) => self.leave(client),
                (6..8, Some(client)) => self.change_link(client),
                (8..70, Some(client)) => self.request(client),
                (70..110, Some(client)) => {
                    self.rpcs += 1;
                    let requests = &mut self.players.get_mut(&client).unwrap().requests;
                    requests.send(self.sim.client(client), self.rpcs, &mut self.rng);
                }
                (110..112, Some(client)) => self.redial(client),
                (112, Some(client)) if self.sim.server_ref().user_id(client).is_some() => {
                    self.leave(client)
                }
                (113..117, _) => self.come_back(),
                _ => {}
            }
            (0..self.rng.u8(..pace)).for_each(|_| self.act(&mut entities));
            self.step();
        }
    }

    /// Waits for every client to catch up, on links that are still bad but not dead.
    fn settle(&mut self) {
        self.finish_rejoins();
        for (&id, player) in &self.players {
            self.sim.set_link(id, player.link);
        }
        // A timer that runs on would leave them behind for ever.
        for (_, actor) in self.sim.server().iter_mut::<dyn Actor>() {
            actor.set_values(Values { fuse: Timer::default(), ..actor.values() });
        }
        // Events are in order, so a client that has run this one has had all the others.
        for player in self.players.values() {
            let server = self.sim.server();
            server.with(player.avatar, |actor, ctx| actor.send(ctx, To::Owner, 0));
        }
        let caught_up = (0..3000).any(|_| {
            self.step();
            self.players.iter().all(|(id, player)| {
                player.unanswered.is_empty()
                    && player.requests.is_empty()
                    && self.model.viewers[id].has_caught_up(self.sim.client_ref(*id))
            })
        });
        assert!(caught_up, "a client never catches up");
        for &id in self.players.keys() {
            self.model.viewers[&id].check_relations(self.sim.client_ref(id), self.sim.server_ref());
        }
        // The model does not follow every field.
        let clients: Vec<_> = self.players.keys().copied().collect();
        let are_in_sync = (0..3000).any(|_| {
            self.step();
            clients.iter().all(|&id| self.sim.differences(id).is_empty())
        });
        assert!(
            are_in_sync,
            "{:?}",
            clients.iter().map(|&id| self.sim.differences(id)).collect::<Vec<_>>()
        );
    }
}

fn edited(mut values: Values, other: Ref, rng: &mut Rng) -> Values {
    let text = |rng: &mut Rng| (0..rng.u8(..9)).map(|_| rng.char('a'..='é')).collect();
    let list = &mut values.baggage.list;
    for _ in 0..rng.u8(1..4) {
        match rng.u8(..14) {
            // Few values, so that they often change and change back.
            0..3 => values.score = rng.i32(-1..2),
            3 => values.heat += rng.f32() - 0.5,
            4 => values.secret = (0..rng.u8(..4)).map(|_| rng.u8(..)).collect(),
            5 => values.disguise = rng.u16(..3),
            6 => values.cargo = rng.u32(..),
            7 => {
                let saying = Mood::Saying { words: text(rng), loud: rng.bool() };
                values.baggage.mood =
                    rng.choice([Mood::Calm, Mood::Chasing(other), saying]).unwrap();
            }
            8 => _ = values.baggage.map.insert(rng.u8(..8), text(rng)),
            9 => _ = values.baggage.map.remove(&rng.u8(..8)),
            10 if rng.u8(..8) == 0 => *list = (0..rng.u32(..600)).map(|_| rng.u32(..)).collect(),
            11 if !list.is_empty() => _ = list.remove(rng.usize(..list.len())),
            12 if !list.is_empty() => list.rotate_left(1),
            _ => list.insert(rng.usize(..=list.len()), rng.u32(..4)),
        }
    }
    values
}

#[test]
fn every_client_follows_the_server_through_random_games() {
    let seeds = std::env::var("SEEDS").unwrap_or_else(|_| "0..16".to_owned());
    let (first, end) = seeds.split_once("..").expect("SEEDS is a range, such as 0..100");
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        println!("seed {seed}");
        let mut game = Game::new(seed);
        for _ in 0..2 {
            game.play(150);
            game.settle();
        }
        while let Some(&client) = game.players.keys().next() {
            game.leave(client);
        }
    }
}
