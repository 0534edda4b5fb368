//! Comparing predictions with the server's state, and going back to it.

use entity_core::extend::{self, FieldInfo, Records, Row};
use entity_core::{EntityId, Scope, World};

use super::entity::{Activity, PredictedEntity, Revival};
use super::{Predictions, set_stepping};
use crate::catalog::NetClass;
use crate::client::mispredicted::{Mistake, Mistakes};
use crate::client::replicas::{Replica, Replicas};
use crate::session::untyped;

/// What the server's state at a tick says about the prediction for it. The worst sorts last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    Right,
    /// Something was not predicted for that tick, and has to catch up.
    Missing,
    Wrong,
}

/// The server's values of an entity that has `predict = false` fields, which a replay must not change.
#[derive(Debug)]
pub(crate) struct Unpredicted {
    id: EntityId,
    class: usize,
    values: Records,
}

impl Predictions {
    /// Forgets the entities that the client destroyed and no longer owns, which it must show again.
    pub(crate) fn take_forfeited(&mut self) -> Vec<Revival> {
        let forfeited = self.entities.extract_if(.., |_, it| it.activity == Activity::Forfeited);
        forfeited.filter_map(|(_, entity)| entity.revival).collect()
    }

    /// Finds the entities that the client had destroyed by `tick`, and the server had not.
    pub(in crate::client) fn take_survivors(
        &mut self,
        tick: u64,
        mistakes: &mut Mistakes,
    ) -> Vec<Revival> {
        let mut survivors = Vec::new();
        for (&id, entity) in &mut self.entities {
            if let Activity::Destroyed(destroyed) = entity.activity
                && destroyed <= tick
            {
                mistakes.add_event(id, &self.catalog[entity.class], tick, Mistake::Destroy);
                survivors.extend(entity.revival.clone());
                entity.activity = Activity::Waiting;
                entity.forget(..);
            }
        }
        survivors
    }

    /// Compares what was predicted for `tick` with the server's values, which are applied up to
    /// it. What was saved before that tick is dropped.
    pub(in crate::client) fn check(
        &mut self,
        world: &mut World,
        replicas: &Replicas,
        tick: u64,
        mistakes: &mut Mistakes,
    ) -> Verdict {
        let next_tick = world.tick();
        let mut worst = Verdict::Right;
        for (&id, entity) in self.entities.iter_mut().filter(|(id, _)| !id.made_by_client()) {
            entity.forget(..entity.history.iter().take_while(|saved| saved.tick < tick).count());
            let Some(replica) = replicas.find(id) else { continue };
            if matches!(entity.activity, Activity::Destroyed(_)) {
                continue;
            }
            let class = &self.catalog[entity.class];
            let mut verdict = compare(world, entity, class, replicas, replica, tick, mistakes);
            // Each tick is saved, but for one that is still open and those that the clock jumped.
            if (entity.history.len() as u64 + 1) < next_tick.saturating_sub(tick) {
                verdict = verdict.max(Verdict::Missing);
            }
            worst = worst.max(verdict);
        }
        worst
    }

    /// Puts every predicted entity at the server's state for `tick`, ready for a replay. Give the
    /// result to [`finish_replay`](Self::finish_replay).
    pub(in crate::client) fn roll_back(
        &mut self,
        world: &mut World,
        replicas: &mut Replicas,
        tick: u64,
    ) -> Vec<Unpredicted> {
        self.rollbacks += 1;
        let mut unpredicted = Vec::new();
        for (&id, entity) in &mut self.entities {
            if !world.is_alive(untyped(id)) {
                // It went since the last tick, and the replay must not date that to its own first.
                if entity.is_running() {
                    entity.activity = Activity::Destroyed(world.tick());
                }
                continue;
            }
            let Some(replica) = replicas.find(id) else {
                // Its first tick stays saved, for the replay to spawn it from.
                entity.history.truncate(1);
                entity.activity = Activity::Unborn;
                extend::set_predicted(world, id, false);
                continue;
            };
            set_stepping(world, replicas, replica, true);
            // Where the clock has jumped the tick was not saved, and the next is the nearest.
            if let Some(saved) = entity.history.front() {
                extend::restore_rollback(world, id, &saved.rollback_fields);
            }
            let class = &self.catalog[entity.class];
            entity.forget(..);
            entity.save(world, id, class, tick);
            entity.activity = Activity::Stepping;
            if class.unpredicted.contains(&true) {
                let values = entity.history[0].values.clone();
                unpredicted.push(Unpredicted { id, class: entity.class, values });
            }
        }
        unpredicted
    }

    /// Undoes a replay's writes to the fields that follow the server.
    pub(crate) fn finish_replay(&mut self, world: &mut World, unpredicted: Vec<Unpredicted>) {
        for Unpredicted { id, class, values } in unpredicted {
            extend::restore(world, id, values.row(0), &self.catalog[class].unpredicted);
        }
        // The last tick of the replay may still be open.
        let last_tick = world.tick().saturating_sub(1);
        self.keep_orphans(world, last_tick);
    }
}

/// Compares the predicted fields that the client can see, bit for bit.
fn compare(
    world: &mut World,
    entity: &PredictedEntity,
    class: &NetClass,
    replicas: &Replicas,
    replica: Replica,
    tick: u64,
    mistakes: &mut Mistakes,
) -> Verdict {
    let Some((server, visibility)) = replicas.applied_values(replica) else {
        return Verdict::Right;
    };
    let Some(saved) = entity.history.front().filter(|saved| saved.tick == tick) else {
        return Verdict::Missing;
    };
    let is_compared = |field: &FieldInfo| field.predicted && !class.is_hidden(field, visibility);
    let rows = [saved.values.row(0), server];
    let wrong = unequal_fields(world, replica.id, class, rows, is_compared);
    if wrong.is_empty() {
        return Verdict::Right;
    }
    mistakes.add_values(replica.id, class, &wrong, rows);
    Verdict::Wrong
}

/// Those of an entity's fields that are compared and that differ between two rows.
pub(crate) fn unequal_fields<'a>(
    world: &mut World,
    id: EntityId,
    class: &'a NetClass,
    rows: [Row<'_>; 2],
    is_compared: impl Fn(&FieldInfo) -> bool,
) -> Vec<&'a FieldInfo> {
    let unequal_in = |[one, other]: [Row<'_>; 2]| -> Vec<_> {
        let fields = class.info.fields.iter();
        fields.filter(|field| is_compared(field) && field.of(one) != field.of(other)).collect()
    };
    let unequal = unequal_in(rows);
    if unequal.is_empty() {
        return unequal;
    }

    // A client cannot foresee where another's vehicle goes. With both seated in it as it is now,
    // only what the ride does not decide can differ.
    let mut both = Records::new(class.info.schema.root().shape(), 0);
    rows.into_iter().for_each(|row| both.push(row));
    if !(0..2).all(|row| extend::seat(world, id, both.row_mut(row))) {
        return unequal;
    }
    if unequal_in([both.row(0), both.row(1)]).is_empty() { Vec::new() } else { unequal }
}
