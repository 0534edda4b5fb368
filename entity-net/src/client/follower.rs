//! Decides in each frame how far the world follows the server, and takes it there.

use std::sync::Arc;
use std::time::Duration;

use entity_core::{Scope, World, extend};

use super::clock::{DrawClock, LocalTime};
use super::easing::Easing;
use super::inbox::Inbox;
use super::late_inputs::LateInputs;
use super::playback::Playback;
use super::prediction::{Predictions, Recorder};
use super::reconcile::Reconciler;
use super::replay_check::ReplayCheck;
use super::replicas::Replicas;
use super::rewind::Rewinder;
use crate::catalog::Catalog;
use crate::config::Config;
use crate::session::{ClientSide, Session, deliver_answers};
use crate::shared::Shared;
use crate::wire::{Decoded, ViewTime};

/// How long values wait for the events of their tick, before they are applied without.
const EVENT_PATIENCE: Duration = Duration::from_millis(500);

/// Baselines are kept this many ticks longer than the server says, for packets that come late.
const GRACE_TICKS: u64 = 8;

/// What has arrived from the server, and all that brings it into the world.
#[derive(Debug)]
pub(super) struct Follower {
    pub(super) inbox: Inbox,
    pub(super) late_inputs: LateInputs,
    /// The world has these three as well, so that hooks can draw, rewind and spawn.
    pub(super) replicas: Shared<Replicas>,
    predictions: Shared<Predictions>,
    easing: Option<Shared<Easing>>,
    playback: Playback,
    draw_clock: DrawClock,
    /// How many ticks back hooks may look.
    rewind_ticks: u64,
}

impl Follower {
    pub(super) fn new(world: &mut World, catalog: &Arc<Catalog>, config: &Config) -> Self {
        let tick_rate = extend::tick_rate(world);
        let entity_limit = extend::entity_limit(world);
        let replicas = Shared::new(Replicas::new(Arc::clone(catalog), config, entity_limit));
        let predictions = Shared::new(Predictions::new(Arc::clone(catalog)));
        let mut rewind_ticks = 0;
        if catalog.classes().any(|class| class.rewinds) {
            rewind_ticks = (config.max_rewind.as_secs_f64() * tick_rate).round() as u64;
        }
        world.insert_resource(replicas.clone());
        world.insert_resource(predictions.clone());
        world.insert_resource(Rewinder {
            replicas: replicas.clone(),
            predictions: predictions.clone(),
            most_ticks: rewind_ticks,
        });
        extend::track_changes(world);
        extend::set_sampler::<Shared<Replicas>>(world);
        let easing = Easing::start(world, catalog, config.ease_corrections);
        Self {
            inbox: Inbox::default(),
            late_inputs: LateInputs::default(),
            playback: Playback::new(
                Arc::clone(catalog),
                config.value_allowance(),
                replicas.clone(),
                predictions.clone(),
                easing.clone(),
            ),
            replicas,
            predictions,
            easing,
            draw_clock: DrawClock::new(tick_rate),
            rewind_ticks,
        }
    }

    /// The moment that was drawn last.
    pub(super) fn view_time(&self) -> ViewTime {
        ViewTime::from_ticks(self.draw_clock.time())
    }

    /// What to step the client's own ticks with.
    pub(super) fn recorder(&self) -> Recorder<'_> {
        Recorder { predictions: &self.predictions, is_replaying: false }
    }

    pub(super) fn replay_check(&self, world: &mut World) -> ReplayCheck {
        ReplayCheck::new(Arc::clone(Session::of(world).catalog()), self.predictions.clone())
    }

    /// Forgets all that came from the server.
    pub(super) fn clear(&mut self) {
        self.replicas.borrow().clear();
        self.predictions.borrow().clear();
        if let Some(easing) = &self.easing {
            easing.borrow().clear();
        }
        self.inbox = Inbox::default();
        self.late_inputs = LateInputs::default();
    }

    /// Applies the server's ticks up to the one being drawn, or all of them if the connection
    /// `is_ending`. It calls `on_correction` if that shows a prediction to be wrong.
    pub(super) fn follow(
        &mut self,
        world: &mut World,
        time: &LocalTime,
        elapsed: Duration,
        is_ending: bool,
        on_correction: impl FnOnce(),
    ) -> Decoded<()> {
        if let Some(easing) = &self.easing {
            let predictions = self.predictions.borrow();
            easing.borrow().advance(elapsed, |id| predictions.contains(id));
        }
        let Some(newest) = self.inbox.newest_tick() else { return Ok(()) };
        self.draw_clock.set_send_every(self.replicas.borrow().send_every());
        let drawn = if time.is_paused() {
            self.draw_clock.run_out(time.in_ticks(elapsed), newest)
        } else {
            self.draw_clock.advance(time.now(), time.in_ticks(time.scaled(elapsed)), newest)
        };
        self.replicas.borrow().set_draw_time(drawn);

        let Some(complete) = self.inbox.complete_tick() else { return Ok(()) };
        let wanted = if is_ending { newest } else { drawn.ceil() as u64 };
        let overdue = wanted.saturating_sub(time.in_ticks(EVENT_PATIENCE) as u64);
        let applied = Session::of(world).client().and_then(ClientSide::applied_tick).unwrap_or(0);
        let through = wanted.min(complete.tick.max(overdue)).max(applied);

        Session::of(world).requests.note_time(elapsed);
        if let Some(checkpoint) = self.inbox.take_checkpoint(applied, through) {
            let Self { inbox, playback, predictions, replicas, easing, .. } = self;
            playback.play(world, inbox, checkpoint)?;
            let easing = easing.as_ref();
            let late_ticks = self.late_inputs.take_through(checkpoint, world.tick());
            let correction = Reconciler { world, playback, predictions, replicas, easing }
                .reconcile(checkpoint, late_ticks)?;
            Session::of(world).requests.note_checkpoint();
            if let Some(mistakes) = correction {
                on_correction();
                mistakes.announce(world);
            }
        }
        self.playback.play(world, &mut self.inbox, through)?;
        deliver_answers(world);

        let oldest_baseline = complete.floor.min(through).saturating_sub(GRACE_TICKS);
        let oldest_rewind = (drawn as u64).saturating_sub(self.rewind_ticks);
        self.replicas.borrow().compact(oldest_baseline.min(oldest_rewind));
        Ok(())
    }
}
