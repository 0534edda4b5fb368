//! Setting it up.

use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use bevy_app::{App, Plugin, Update};
use bevy_ecs::component::Mutable;
use bevy_ecs::lifecycle;
use bevy_ecs::prelude::{
    Bundle, Commands, Component, IntoScheduleConfigs, Mut, On, SystemSet, World as BevyWorld,
};
use entity_core::{Kind, Listener};

use crate::frame::Runner;
use crate::rules::{Insert, Write};
use crate::{Game, GameSide, Heard};

/// The part of `Update` that runs the game's frame. Set inputs before it, and read mirrors and
/// messages after it.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GameSystems;

#[derive(Default)]
struct Setup {
    game: Option<Game>,
    runner: Runner,
    messages: Vec<fn(&mut App)>,
}

/// Runs the [`Game`] resource once a frame, in [`GameSystems`], and keeps a [`Mirror`](crate::Mirror)
/// of each of its entities.
///
/// The `default` one has no game until the app inserts one, as after a menu. An app can add several,
/// such as one for graphics and one for sound: all their rules apply to the one game.
#[derive(Default)]
#[must_use]
pub struct GamePlugin(Mutex<Setup>);

impl GamePlugin {
    /// One that starts with this world, server or client as its game.
    pub fn new(side: impl GameSide) -> Self {
        Self::default().with(|setup| setup.game = Some(Game::new(side)))
    }

    /// Gives each new mirror of a `T` the bundle that `make` returns, once. `T` is a class, a part or
    /// a `dyn Trait`.
    pub fn insert<T: Kind + ?Sized, B: Bundle>(
        self,
        make: impl Fn(&T) -> B + Send + Sync + 'static,
    ) -> Self {
        self.with(|setup| setup.runner.inserts.push(Box::new(Insert(make, PhantomData))))
    }

    /// Calls `write` in each frame with each `T`, as it is to be drawn, and its mirror's `C`. A
    /// mirror that has no `C` at first gets the default. `T` is a class, a part or a `dyn Trait`.
    pub fn write<T: Kind + ?Sized, C: Component<Mutability = Mutable> + Default>(
        self,
        write: impl Fn(&T, Mut<'_, C>) + Send + Sync + 'static,
    ) -> Self {
        self.with(|setup| setup.runner.writes.push(Box::new(Write(write, PhantomData))))
    }

    /// Writes a [`Heard<E>`] message for each `E` that the game emits or broadcasts.
    pub fn forward<E: Clone + Send + Sync + 'static>(self) -> Self {
        self.with(|setup| {
            setup.runner.forwards.push((TypeId::of::<E>(), Box::new(None::<Listener<E>>)));
            setup.messages.push(|app| _ = app.add_message::<Heard<E>>());
        })
    }

    /// Takes each frame's length from the app, such as from its `Time`, and not from the system's clock.
    /// A `UdpClient` and a `UdpServer` always read the clock themselves.
    pub fn frame_time(
        self,
        read: impl FnMut(&BevyWorld) -> Duration + Send + Sync + 'static,
    ) -> Self {
        self.with(|setup| setup.runner.frame_time = Some(Box::new(read)))
    }

    fn with(mut self, change: impl FnOnce(&mut Setup)) -> Self {
        change(self.0.get_mut().unwrap_or_else(PoisonError::into_inner));
        self
    }
}

impl Plugin for GamePlugin {
    fn build(&self, app: &mut App) {
        let Setup { game, runner, messages } =
            std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        messages.into_iter().for_each(|add| add(app));
        if !app.world().contains_resource::<Runner>() {
            app.init_resource::<Runner>();
            app.add_systems(Update, run_frame.in_set(GameSystems)).add_observer(listen_at_once);
        }
        app.world_mut().resource_scope(|bevy, mut all: Mut<'_, Runner>| all.add(runner, bevy));
        if let Some(game) = game {
            app.insert_resource(game);
        }
        notice_another_game(app.world_mut());
    }

    fn is_unique(&self) -> bool {
        false
    }
}

fn run_frame(bevy: &mut BevyWorld) {
    bevy.resource_scope(|bevy, mut runner: Mut<'_, Runner>| runner.run_frame(bevy));
}

/// So that what happens to a new game before its first frame is heard.
fn listen_at_once(_: On<'_, '_, lifecycle::Insert, Game>, mut commands: Commands<'_, '_>) {
    commands.queue(notice_another_game);
}

/// During a frame the runner is not there, and the next frame does it.
fn notice_another_game(bevy: &mut BevyWorld) {
    bevy.try_resource_scope(|bevy, mut runner: Mut<'_, Runner>| runner.notice_another_game(bevy));
}

impl fmt::Debug for GamePlugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GamePlugin").finish_non_exhaustive()
    }
}
