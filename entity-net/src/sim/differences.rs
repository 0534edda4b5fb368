//! Compares a client's world with what the server's says that it should be.

use std::sync::Arc;

use entity_core::extend::{self, FieldInfo, Records};
use entity_core::{AnyEntity, EntityId, EntityRef, Scope, World};

use crate::catalog::NetClass;
use crate::client::{is_ahead_with, unequal_fields, values_at};
use crate::game::NetScope;
use crate::peer::ClientId;
use crate::readable::{self, Difference};
use crate::server::{Sight, sight};
use crate::session::{Session, untyped};
use crate::wire::Visibility;

/// The two worlds, and what has been found so far.
pub(super) struct SyncCheck<'a> {
    server: &'a World,
    client: &'a mut World,
    client_id: ClientId,
    /// The server's last tick.
    tick: u64,
    found: Vec<String>,
}

impl<'a> SyncCheck<'a> {
    /// A line for each difference.
    pub(super) fn of(server: &'a World, client: &'a mut World, client_id: ClientId) -> Vec<String> {
        let catalog = Arc::clone(Session::of(client).catalog());
        let tick = server.tick().saturating_sub(1);
        let mut comparison = Self { server, client, client_id, tick, found: Vec::new() };
        for (id, class) in synced_entities(server) {
            comparison.check_servers_entity(id, &catalog[class]);
        }
        for (id, class) in synced_entities(comparison.client) {
            let is_servers = server.is_alive(untyped(id));
            if !is_servers && !is_ahead_with(comparison.client, id, tick) {
                comparison.add(id, &catalog[class], "is on the client, and not on the server");
            }
        }
        comparison.found
    }

    fn check_servers_entity(&mut self, id: EntityId, class: &NetClass) {
        let Some(sight) = sight(self.server, id, self.client_id) else { return };
        let is_there = self.client.is_alive(untyped(id));
        match sight {
            Sight::Sees(visibility) if is_there => {
                self.check_values(id, class, visibility);
                self.check_relations(id, class);
            }
            Sight::Sees(visibility) if is_ahead_with(self.client, id, self.tick) => {
                self.check_values(id, class, visibility);
            }
            Sight::Sees(_) => self.add(id, class, "is missing on the client"),
            Sight::NotYet => self.add(id, class, "is not sent yet: step the `Sim`"),
            Sight::Hidden(why) if is_there => {
                self.add(id, class, format_args!("is on the client, though {why}"));
            }
            Sight::Hidden(_) => {}
        }
    }

    fn check_values(&mut self, id: EntityId, class: &NetClass, visibility: Visibility) {
        let Some(held) = values_at(self.client, class, id, self.tick) else { return };
        let mut sent = Records::new(class.codec.shape(), 1);
        extend::capture(self.server, id, sent.row_mut(0), &[]);
        if !class.is_exact(visibility) {
            class.codec.quantize(sent.flat_mut());
            class.codec.dequantize(sent.flat_mut());
        }
        let rows = [held.row(0), class.fields_of(sent.row(0))];
        let is_sent = |field: &FieldInfo| !class.is_hidden(field, visibility);
        let unequal = if class.is_exact(visibility) {
            unequal_fields(self.client, id, class, rows, is_sent)
        } else {
            class.info.fields.iter().filter(|field| is_sent(field)).collect()
        };
        for Difference { path, values } in readable::differences(&class.info, &unequal, rows) {
            self.add_pair(id, class, &format!("`{path}`"), values);
        }
    }

    fn check_relations(&mut self, id: EntityId, class: &NetClass) {
        fn text(value: Option<impl ToString>) -> String {
            value.map_or_else(|| "none".to_owned(), |value| value.to_string())
        }
        let (entity, worlds) = (untyped(id), [&*self.client, self.server]);
        // A client has no parent for an entity whose parent it does not see.
        let parent_in = |world: &World| {
            world.parent(entity).filter(|&parent| self.client.is_alive(parent)).map(EntityRef::id)
        };
        let relations = [
            ("the parent", worlds.map(|world| text(parent_in(world)))),
            ("the tag", worlds.map(|world| text(world.tag(entity).map(|tag| format!("{tag:?}"))))),
            ("the owner", worlds.map(|world| text(world.owner(entity)))),
        ];
        for (name, values) in relations.into_iter().filter(|(_, [held, sent])| held != sent) {
            self.add_pair(id, class, name, values);
        }
    }

    fn add_pair(&mut self, id: EntityId, class: &NetClass, name: &str, [held, sent]: [String; 2]) {
        self.add(id, class, format_args!("has {held} for {name}, and should have {sent}"));
    }

    fn add(&mut self, id: EntityId, class: &NetClass, text: impl std::fmt::Display) {
        self.found.push(format!("{} {id} {text}", class.info.name));
    }
}

/// Each with the index of its class, which is the same on both sides.
fn synced_entities(world: &World) -> Vec<(EntityId, usize)> {
    let synced_class = |id| extend::class_of(world, id).filter(|class| !class.local);
    let ids = world.iter::<dyn AnyEntity>().map(|(entity, _)| entity.id());
    ids.filter_map(|id| Some((id, synced_class(id)?.id.index()))).collect()
}
