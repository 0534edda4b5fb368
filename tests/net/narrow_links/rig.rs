//! Plays one case, a frame at a time.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::Status;
use entity_net::prelude::*;
use fastrand::Rng;

use super::cases::{Case, Game, ms};

/// What a [`Cargo`] takes to send, about. No code can shorten it.
pub const CARGO_BYTES: f64 = 66.0;

#[entity]
pub struct Cargo {
    #[sync]
    pub noise: [u32; 16],
    #[sync]
    pub changed_at_ms: u32,
}

#[entity]
pub struct Chart {
    #[sync]
    pub words: Vec<u32>,
}

#[entity]
pub struct Post {
    /// When each call was made, in the order that they ran.
    pub calls: Vec<Duration>,
    pub uploads: usize,
}

#[entity]
impl Post {
    #[rpc(all)]
    pub fn call(&mut self, micros: u32) {
        self.calls.push(Duration::from_micros(micros.into()));
    }

    #[rpc(all)]
    pub fn download(&mut self, _words: Vec<u32>) {}

    #[rpc(server)]
    pub fn upload(&mut self, _words: Vec<u32>) {
        self.uploads += 1;
    }
}

pub fn game() -> WorldBuilder {
    World::builder().register::<Cargo>().register::<Chart>().register::<Post>()
}

pub struct Rig {
    pub sim: Sim,
    pub case: Case,
    pub post: EntityRef<Post>,
    /// The real time that has passed.
    pub now: Duration,
    rng: Rng,
}

impl Rig {
    pub fn new(case: Case) -> Self {
        let config = match case.game {
            Game::SendEvery(ticks) => Config::new().send_every(ticks),
            Game::Budget(share) => Config::new().byte_budget((case.link_rate() * share) as u32),
            Game::PacketBytes(bytes) => Config::new().max_packet_bytes(bytes),
            _ => Config::new(),
        };
        let game = move || match case.game {
            Game::TickRate(rate) => game().runner("fixed", rate),
            _ => game(),
        };
        let mut sim = Sim::with_config(game, config).unwrap();
        if let Game::TimeScale(scale) = case.game {
            sim.server().set_time_scale(scale).unwrap();
        }
        let post = sim.server().spawn::<Post>(|_| ());
        Self { sim, case, post, now: Duration::ZERO, rng: Rng::with_seed(1) }
    }

    /// The real time between the server's sends.
    pub fn send_interval(&self) -> Duration {
        match self.case.game {
            Game::TickRate(rate) => ms(1000) / rate,
            Game::SendEvery(ticks) => ms(20) * ticks,
            Game::TimeScale(scale) if scale < 1.0 => ms(20).div_f64(scale),
            _ => ms(20),
        }
    }

    /// Runs a frame, and tells whether a tick ran in it.
    pub fn frame(&mut self) -> bool {
        let tick = self.sim.server_ref().tick();
        let length = match self.case.game {
            Game::FrameMicros(micros) => Duration::from_micros(micros),
            Game::UnevenFrames => Duration::from_micros(self.rng.u64(1_000..40_000)),
            Game::TickRate(rate) => ms(1000) / rate,
            _ => ms(20),
        };
        if self.case.game == Game::Plain {
            self.sim.step();
        } else {
            self.sim.advance(length);
        }
        self.now += length;
        self.sim.server_ref().tick() > tick
    }

    /// Runs frames until a tick has run.
    pub fn tick(&mut self) {
        while !self.frame() {}
    }

    /// Runs frames until `is_done`, and gives the seconds that took.
    #[track_caller]
    pub fn seconds_until(&mut self, client: ClientId, is_done: impl Fn(&Sim) -> bool) -> f64 {
        let start = self.now;
        while !is_done(&self.sim) {
            self.frame();
            let (status, stats) = (self.sim.status(client), self.sim.stats(client));
            assert!(!matches!(status, Status::Disconnected(_)), "{}: {status}", self.case);
            assert!(self.now - start < ms(120_000), "{} never ends: {stats}", self.case);
        }
        (self.now - start).as_secs_f64()
    }

    /// Connects a client on the case's path, and waits until it has the world.
    pub fn join(&mut self) -> ClientId {
        let (client, post) = (self.sim.connect(self.case.path.link()), self.post);
        self.seconds_until(client, |sim| sim.client_ref(client).is_alive(post));
        client
    }

    pub fn noise(&mut self, bytes: usize) -> Vec<u32> {
        (0..bytes / 4).map(|_| self.rng.u32(..)).collect()
    }

    pub fn spawn_cargo(&mut self, bytes: f64) {
        let Self { sim, rng, .. } = self;
        for _ in 0..(bytes / CARGO_BYTES) as usize {
            sim.server().spawn::<Cargo>(|cargo| cargo.noise.fill_with(|| rng.u32(..)));
        }
    }

    /// Changes the cargo.
    pub fn stir(&mut self) {
        let stride = if self.case.game == Game::Crowded { 10 } else { 1 };
        let first = self.sim.server().tick() as usize % stride;
        for (_, cargo) in self.sim.server().iter_mut::<Cargo>().skip(first).step_by(stride) {
            cargo.noise.fill_with(|| self.rng.u32(..));
            cargo.changed_at_ms = self.now.as_millis() as u32;
        }
    }

    /// How long ago the server made the oldest cargo that a client shows.
    pub fn oldest_cargo(&self, client: ClientId) -> Duration {
        let changes = self.sim.client_ref(client).iter::<Cargo>().map(|(_, it)| it.changed_at_ms);
        self.now - ms(changes.min().unwrap().into())
    }

    pub fn call(&mut self) {
        self.sim.server().send_rpc(self.post, Post::call_rpc(self.now.as_micros() as u32));
    }

    /// When the calls were made that a client has run since it was last asked.
    pub fn take_calls(&mut self, client: ClientId) -> Vec<Duration> {
        std::mem::take(&mut self.sim.client(client).get_mut(self.post).unwrap().calls)
    }
}
