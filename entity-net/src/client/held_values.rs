//! What a client has of one of the server's entities, for tests and inspections.

use entity_core::extend::{self, Records};
use entity_core::{EntityId, Scope, World};

use super::prediction::Predictions;
use super::replicas::{ALL_FIELDS, Replicas};
use crate::catalog::{NetClass, copy_field};
use crate::shared::Shared;
use crate::wire::Visibility;

/// Whether the client has spawned or destroyed an entity in a tick that is later than `tick`.
pub(crate) fn is_ahead_with(world: &World, id: EntityId, tick: u64) -> bool {
    let predictions = world.resource::<Shared<Predictions>>();
    predictions.is_some_and(|it| it.borrow().came_or_went_after(id, tick))
}

/// On a client, which of an entity's fields the server sends.
pub(crate) fn visibility_of(scope: &impl Scope, id: EntityId) -> Option<Visibility> {
    let replicas = scope.resource::<Shared<Replicas>>()?.try_borrow()?;
    Some(replicas.applied_values(replicas.find(id)?)?.1)
}

/// The synced fields of an entity that the server has sent, as one row. Those that the client
/// predicts are as of `tick`, unless they were written between ticks, and the rest are the newest.
pub(crate) fn values_at(
    world: &mut World,
    class: &NetClass,
    id: EntityId,
    tick: u64,
) -> Option<Records> {
    let replicas = world.resource::<Shared<Replicas>>()?.clone();
    let predictions = world.resource::<Shared<Predictions>>()?.clone();
    let (replicas, predictions) = (replicas.borrow(), predictions.borrow());
    let mut values = Records::new(class.info.schema.root().shape(), 0);
    values.push(replicas.applied_values(replicas.find(id)?)?.0);

    // Where the client's own steps write to a field that follows the server, that does not last.
    if predictions.contains(id) {
        let mut present = values.clone();
        extend::capture(world, id, present.row_mut(0), ALL_FIELDS);
        let predicted = predictions.values_at(id, tick).unwrap_or(present.row(0));
        let unwritten = predictions.values_left_by_last_tick(id).unwrap_or(present.row(0));
        for field in class.info.fields.iter().filter(|field| field.predicted) {
            let is_written = field.of(present.row(0)) != field.of(unwritten);
            let source = if is_written { present.row(0) } else { predicted };
            copy_field(field, source, &mut values.row_mut(0));
        }
    } else if !class.info.update_on_client {
        add_own_writes(world, class, id, &mut values);
    }
    Some(values)
}

/// Puts into the `received` values what the client's code has written over them.
fn add_own_writes(world: &mut World, class: &NetClass, id: EntityId, received: &mut Records) {
    let mut present = received.clone();
    if extend::capture(world, id, present.row_mut(0), ALL_FIELDS) != Some(true) {
        return;
    }
    // A value may also differ because it does not come back the same from its field, as after an
    // `as` conversion. Setting it again tells the two apart.
    let fields = &class.info.fields;
    let differing_from = |other: &Records| -> Vec<_> {
        fields.iter().map(|it| it.of(present.row(0)) != it.of(other.row(0))).collect()
    };
    let mut unwritten = received.clone();
    extend::restore(world, id, received.row(0), &differing_from(received));
    extend::capture(world, id, unwritten.row_mut(0), ALL_FIELDS);
    let is_written = differing_from(&unwritten);
    extend::restore(world, id, present.row(0), &is_written);
    for (field, _) in fields.iter().zip(is_written).filter(|&(_, is_written)| is_written) {
        copy_field(field, present.row(0), &mut received.row_mut(0));
    }
}
