//! Checks a prediction against the server's state, and replays from there if they differ.

use entity_core::{DestroyReason, EntityId, Scope, World, extend};

use super::easing::Easing;
use super::mispredicted::Mistakes;
use super::playback::Playback;
use super::prediction::{Predictions, Recorder, Verdict};
use super::replicas::Replicas;
use crate::session::{MOST_SAMPLES, Session};
use crate::shared::Shared;
use crate::spans::stage;
use crate::wire::Decoded;

/// What a check of the predictions works on.
pub(super) struct Reconciler<'a> {
    pub(super) world: &'a mut World,
    pub(super) playback: &'a mut Playback,
    pub(super) predictions: &'a Shared<Predictions>,
    pub(super) replicas: &'a Shared<Replicas>,
    pub(super) easing: Option<&'a Shared<Easing>>,
}

impl Reconciler<'_> {
    /// The server's state at `tick` has just been applied. If the prediction for it was wrong, this
    /// gives the mistakes. `late_ticks` are those since the last check whose inputs came too late.
    pub(super) fn reconcile(
        &mut self,
        tick: u64,
        late_ticks: impl Iterator<Item = u64>,
    ) -> Decoded<Option<Mistakes>> {
        if self.predictions.borrow().is_empty() {
            return Ok(None);
        }
        stage!(client, "reconcile");
        let mut mistakes = Mistakes::new(self.world, tick, late_ticks);
        let refused = self.predictions.borrow().take_refused_spawns(tick, &mut mistakes);
        self.withdraw(&refused);

        let forfeited = self.predictions.borrow().take_forfeited();
        let survivors = self.predictions.borrow().take_survivors(tick, &mut mistakes);
        let same_entities_exist = refused.is_empty() && survivors.is_empty();
        for revival in forfeited.into_iter().chain(survivors) {
            self.playback.revive(self.world, tick, revival)?;
        }

        let values = self.predictions.borrow().check(
            self.world,
            &self.replicas.borrow(),
            tick,
            &mut mistakes,
        );
        let verdict = if same_entities_exist { values } else { Verdict::Wrong };
        if verdict == Verdict::Right {
            self.check_teleports(tick);
        } else {
            self.ease(Easing::note_drawn);
            self.check_teleports(tick);
            self.roll_back_and_replay(tick);
            self.ease(Easing::absorb_jump);
        }
        Ok((verdict == Verdict::Wrong).then_some(mistakes))
    }

    /// Does one of the [`Easing`]'s steps for every predicted entity.
    fn ease(&self, step: fn(&Shared<Easing>, &World, EntityId)) {
        let Some(easing) = self.easing else { return };
        for id in self.predictions.borrow().ids() {
            step(easing, self.world, id);
        }
    }

    fn check_teleports(&self, tick: u64) {
        let Some(easing) = self.easing else { return };
        let (mut easing, replicas) = (easing.borrow(), self.replicas.borrow());
        for id in self.predictions.borrow().ids() {
            easing.check_teleports(id, tick, replicas.teleports(id, tick));
        }
    }

    /// Puts every predicted entity at the server's state for `tick`, and steps them to the present.
    fn roll_back_and_replay(&mut self, tick: u64) {
        stage!(client, "replay");
        let predictions = self.predictions;
        let unpredicted =
            predictions.borrow().roll_back(self.world, &mut self.replicas.borrow(), tick);
        if self.world.tick() <= tick + MOST_SAMPLES as u64 {
            extend::replay(self.world, tick + 1, &mut Recorder { predictions, is_replaying: true });
        }
        predictions.borrow().finish_replay(self.world, unpredicted);
        let unborn = predictions.borrow().take_unborn_spawns();
        self.withdraw(&unborn);
    }

    /// Destroys predicted spawns that the server does not have, and never will.
    fn withdraw(&mut self, spawns: &[EntityId]) {
        for &id in spawns {
            extend::destroy(self.world, id, DestroyReason::PredictionWithdrawn);
            Session::of(self.world).forget(id);
        }
    }
}
