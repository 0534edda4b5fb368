//! Tells whether a client sees an entity, and why not. It reads the views, and decides nothing.

use std::collections::BTreeMap;

use entity_core::{EntityId, Scope};

use super::grid::distance_squared;
use super::{Relevancy, Viewer};
use crate::catalog::Catalog;
use crate::peer::ClientId;
use crate::server::snapshot::{EntityRecord, EntityTable, Positions, Snapshot};
use crate::session::Session;
use crate::shared::Shared;
use crate::wire::Visibility;

/// How an entity of a synced class stands with one client, as of the last tick.
#[derive(Debug)]
pub(crate) enum Sight {
    /// It is in the client's view, with these fields.
    Sees(Visibility),
    /// No tick has ended since it was spawned, or since the client was let in.
    NotYet,
    /// The text says why, as in "the client is away".
    Hidden(String),
}

/// The resource through which a server's world can explain its views.
pub(in crate::server) struct Views {
    pub(in crate::server) relevancy: Shared<Relevancy>,
    /// Those of the clients that have not left.
    pub(in crate::server) viewers: BTreeMap<ClientId, Shared<Viewer>>,
}

/// `None` in a world that is no server's, and inside a rule, while the views are being settled.
pub(crate) fn sight(scope: &impl Scope, id: EntityId, client: ClientId) -> Option<Sight> {
    let (session, views) = (Session::get(scope)?, scope.resource::<Views>()?);
    let (game, catalog) = (session.server()?, session.catalog());
    let snapshot = scope.resource::<Shared<Snapshot>>()?.try_borrow()?;
    let relevancy = views.relevancy.try_borrow()?;
    let Some(viewer) = views.viewers.get(&client) else {
        let state = if game.users.is_away(client) { "is away" } else { "has left" };
        return Some(Sight::Hidden(format!("the client {state}")));
    };
    let (viewer, entities) = (viewer.try_borrow()?, snapshot.entities());
    let Some(record) = entities.get(id).filter(|_| viewer.has_joined) else {
        return Some(Sight::NotYet);
    };
    if relevancy.is_active && !viewer.knows(id.index()) {
        let question = Question { relevancy: &relevancy, catalog, viewer: &viewer, client };
        return Some(question.why_hidden(entities, record).map_or(Sight::NotYet, Sight::Hidden));
    }
    let hidden_groups = game.hidden_groups(id, &catalog[record.class()], client);
    Some(Sight::Sees(Visibility::new(record.owner == Some(client), hidden_groups)))
}

/// What it takes to explain one client's view.
struct Question<'a> {
    relevancy: &'a Relevancy,
    catalog: &'a Catalog,
    viewer: &'a Viewer,
    client: ClientId,
}

impl Question<'_> {
    /// Finds the entity that decides, which is this one or an ancestor that it follows.
    fn why_hidden(&self, entities: &EntityTable, entity: &EntityRecord) -> Option<String> {
        let mut decider = entity;
        while !self.relevancy.is_refused(self.viewer, decider)
            && self.relevancy.follows_parent(decider)
        {
            decider = entities.parent_of(decider)?;
        }
        let why = self.own_reason(decider)?;
        if decider.id == entity.id {
            return Some(why);
        }
        let relation = if entity.parent == Some(decider.id) { "parent" } else { "ancestor" };
        let class = self.catalog[decider.class()].info.name;
        Some(format!("it is hidden with its {relation} {class} {}: {why}", decider.id))
    }

    fn own_reason(&self, record: &EntityRecord) -> Option<String> {
        let Self { relevancy, viewer, client, .. } = *self;
        if relevancy.is_refused(viewer, record) {
            let class = relevancy.classes.rule(record.class())?.refuser(record.id, client);
            return Some(format!("the rule `visible_if::<{class}>` refuses it"));
        }
        if !relevancy.class_has_one(record.class()) {
            return None;
        }
        let Some(centre) = viewer.centre else {
            return Some("the client has no viewpoint with a position: see `set_viewpoint`".into());
        };
        let distance = distance_squared(relevancy.grid.position(record.id.index())?, centre).sqrt();
        let (distance, radius) = (distance as f32, relevancy.radius.inner());
        Some(format!(
            "it is {distance} from the client's viewpoint, and the view radius is {radius}"
        ))
    }
}
