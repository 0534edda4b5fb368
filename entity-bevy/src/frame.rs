//! One frame: advance, mirror, write, forward.

use std::any::TypeId;
use std::time::{Duration, Instant};

use bevy_ecs::prelude::{Mut, Resource, World as BevyWorld};
use bevy_ecs::world::CommandQueue;
use entity_core::{EntityRef, Scope, extend};

use crate::heard::Forward;
use crate::mirrors::despawn;
use crate::rules::Rule;
use crate::{Game, Mirror};

/// Gives the length of a frame.
pub(crate) type FrameTime = Box<dyn FnMut(&BevyWorld) -> Duration + Send + Sync>;

/// What the app has asked for, which outlasts any one game.
#[derive(Resource, Default)]
pub(crate) struct Runner {
    /// These go first, so that a `write` finds the component that one of them made.
    pub(crate) inserts: Vec<Box<dyn Rule>>,
    pub(crate) writes: Vec<Box<dyn Rule>>,
    /// With the type of their events.
    pub(crate) forwards: Vec<(TypeId, Box<dyn Forward>)>,
    /// `None` for the system's clock.
    pub(crate) frame_time: Option<FrameTime>,
    last_frame: Option<Instant>,
    /// The serial of the game that it listens to.
    game: Option<u64>,
    has_mirrors: bool,
}

impl Runner {
    /// Takes on what one more plugin asks for.
    pub(crate) fn add(&mut self, more: Self, bevy: &mut BevyWorld) {
        self.inserts.extend(more.inserts);
        self.writes.extend(more.writes);
        self.frame_time = more.frame_time.or(self.frame_time.take());
        for (event, mut forward) in more.forwards {
            if self.forwards.iter().any(|(known, _)| *known == event) {
                continue;
            }
            if let Some(mut game) = bevy.get_resource_mut::<Game>() {
                forward.listen(game.world_mut());
            }
            self.forwards.push((event, forward));
        }
    }

    pub(crate) fn run_frame(&mut self, bevy: &mut BevyWorld) {
        self.notice_another_game(bevy);
        let elapsed = self.lap(bevy);
        let mut commands = CommandQueue::default();
        // The game is out of Bevy's world only while no observer can run, since one may ask for it.
        bevy.try_resource_scope(|bevy, mut game: Mut<'_, Game>| {
            self.has_mirrors = true;
            let (side, mirrors) = game.parts();
            side.run_frame(elapsed);
            mirrors.follow(side.world(), bevy, &mut commands, |entity, mirror, commands| {
                for rule in self.inserts.iter().chain(&self.writes) {
                    rule.equip(side.world(), entity, mirror, commands);
                }
            });
        });
        commands.apply(bevy);
        bevy.try_resource_scope(|bevy, mut game: Mut<'_, Game>| {
            let (side, mirrors) = game.parts();
            if !self.writes.is_empty() {
                side.world_mut().interpolated(|world| {
                    self.writes.iter().for_each(|rule| rule.write(world, mirrors, bevy));
                });
            }
            let mirror_of = |it: EntityRef| mirrors.of(extend::current_id(side.world(), it.id())?);
            self.forwards.iter().for_each(|(_, events)| events.forward(&mirror_of, bevy));
        });
    }

    /// Clears up after a game that is removed or replaced, and listens to a new one.
    pub(crate) fn notice_another_game(&mut self, bevy: &mut BevyWorld) {
        let present = bevy.get_resource::<Game>().map(|game| game.serial);
        if present.is_some() && present == self.game {
            return;
        }
        self.game = present;
        // What the old one said as it ended, such as `Disconnected`.
        self.forwards.iter().for_each(|(_, events)| events.forward(&|_| None, bevy));
        if std::mem::take(&mut self.has_mirrors) {
            // A query would leave out those that the app has disabled.
            let mirrors = bevy.iter_entities().filter(|it| it.contains::<Mirror>());
            despawn(&mirrors.map(|it| it.id()).collect::<Vec<_>>(), bevy);
        }
        self.last_frame = None;
        if let Some(mut game) = bevy.get_resource_mut::<Game>() {
            game.mirrors = Default::default();
            self.forwards.iter_mut().for_each(|(_, events)| events.listen(game.world_mut()));
        }
    }

    /// By the system's clock a game's first frame has no length, so that loading is not simulated.
    fn lap(&mut self, bevy: &BevyWorld) -> Duration {
        if let Some(frame_time) = &mut self.frame_time {
            return frame_time(bevy);
        }
        let now = Instant::now();
        now - self.last_frame.replace(now).unwrap_or(now)
    }
}
