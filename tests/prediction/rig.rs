//! A server with one player, and the links that it is tested on.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::game::{Controls, Player, game};

pub const TICK: Duration = Duration::from_millis(20);

pub fn frame(fps: u32) -> Duration {
    Duration::from_secs(1) / fps
}

/// A round trip of 150 ms on average, with enough jitter to reorder packets.
pub fn lossless(seed: u64) -> Link {
    Link::perfect().latency(Duration::from_millis(60)).jitter(Duration::from_millis(30)).seed(seed)
}

pub fn lossy(seed: u64) -> Link {
    lossless(seed).loss(0.05)
}

pub fn run(sim: &mut Sim, ticks: u32) {
    (0..ticks).for_each(|_| sim.step());
}

pub fn spawn_for<T: Entity>(sim: &mut Sim, owner: ClientId) -> EntityRef<T> {
    sim.server().spawn_with(SpawnOptions::new().owner(owner), |_| ()).unwrap()
}

pub struct Rig {
    pub sim: Sim,
    pub me: ClientId,
    pub player: EntityRef<Player>,
}

impl Rig {
    /// The client has yet to hear from the server.
    pub fn joining(game: fn() -> WorldBuilder, config: Config, link: Link) -> Self {
        let mut sim = Sim::with_config(game, config).unwrap();
        let me = sim.connect(link);
        let player = spawn_for(&mut sim, me);
        Self { sim, me, player }
    }

    /// The client has joined, and its clocks have settled.
    pub fn playing(game: fn() -> WorldBuilder, config: Config, link: Link) -> Self {
        let mut rig = Self::joining(game, config, link);
        rig.rest(100);
        rig
    }

    pub fn new(link: Link) -> Self {
        Self::playing(game, Config::new(), link)
    }

    pub fn client(&mut self) -> &mut World {
        self.sim.client(self.me)
    }

    /// The player as its owner has it.
    pub fn predicted(&mut self) -> &mut Player {
        self.sim.client(self.me).get_mut(self.player).unwrap()
    }

    /// The player as the server has it.
    pub fn actual(&mut self) -> &mut Player {
        self.sim.server().get_mut(self.player).unwrap()
    }

    pub fn corrections(&self) -> u64 {
        self.sim.stats(self.me).corrections
    }

    pub fn frame(&mut self, input: Controls, length: Duration) {
        self.sim.client(self.me).set_input(self.player, input);
        self.sim.advance(length);
    }

    /// Runs frames until the client has stepped. That is one, unless its clock is slowing down.
    pub fn tick(&mut self, input: Controls) {
        let tick = self.client().tick();
        self.frame(input, TICK);
        while self.client().tick() == tick {
            self.sim.advance(TICK);
        }
    }

    pub fn hold(&mut self, input: Controls, ticks: u32) {
        (0..ticks).for_each(|_| self.frame(input, TICK));
    }

    pub fn rest(&mut self, ticks: u32) {
        self.hold(Controls::default(), ticks);
    }

    /// Moves the player on the server, which its owner cannot foresee.
    pub fn shove(&mut self) {
        self.actual().x += 5.0;
    }

    #[track_caller]
    pub fn assert_converges(&mut self) {
        self.rest(100);
        assert_eq!(self.predicted().synced(), self.actual().synced());
    }
}
