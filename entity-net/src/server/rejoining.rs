//! A client's way into and out of the game, and the wait for a user who may come back.
//!
//! Each function that broadcasts does so last, with what must follow already in the queue of
//! events. So a handler's panic loses nothing.

use std::time::Duration;

use entity_core::Scope;

use super::Server;
use super::client_events::ClientEvent;
use crate::config::Point;
use crate::peer::{ClientId, Connected, Departed, DisconnectReason, Disconnected};
use crate::session::Session;

impl Server {
    /// Lets in a client that has shown that it runs the same build, once any earlier client of its
    /// user is out of the way.
    pub(super) fn admit(&mut self, client: ClientId, user_id: Option<u64>) {
        let mut previous = None;
        if let Some(user) = user_id
            && self.replicator.settings.config.rejoin_within.is_some()
        {
            let users = &mut self.server_side().users;
            previous = users.holder(user);
            match previous {
                Some(holder) if users.is_cut_short(holder) => {
                    self.replicator
                        .clients
                        .push_next_event(client, ClientEvent::Joined { user_id });
                    return self.depart(holder);
                }
                Some(holder) if users.is_away(holder) => self.take_over(holder, client),
                Some(holder) => return self.replace(holder, client, user_id),
                None => {}
            }
            self.server_side().users.set_holder(user, client);
        }
        self.server_side().mark_joined(client);
        self.world.broadcast(Connected { client, user_id, previous });
    }

    /// Tells the game that a connection has ended, and decides whether what it owned waits.
    pub(super) fn see_off(
        &mut self,
        client: ClientId,
        reason: DisconnectReason,
        view_centre: Option<Point>,
    ) {
        let had_joined = self.server_side().remove_client(client);
        if self.begin_absence(client, &reason) {
            self.last_view_centres.extend(view_centre.map(|centre| (client, centre)));
            Session::of(&mut self.world).inputs.forget_from(client);
            self.replicator.release_ids(&mut self.world);
        } else {
            let next =
                if had_joined { ClientEvent::Departs } else { ClientEvent::DisposeOfBelongings };
            self.replicator.clients.push_next_event(client, next);
        }
        self.world.broadcast(Disconnected { client: Some(client), reason });
    }

    /// Tells the game that a client is gone for good. What it owned is disposed of next.
    pub(super) fn depart(&mut self, client: ClientId) {
        self.last_view_centres.remove(&client);
        self.replicator.clients.push_next_event(client, ClientEvent::DisposeOfBelongings);
        let users = &mut self.server_side().users;
        users.end_absence(client);
        let user_id = users.user_id(client);
        self.world.broadcast(Departed { client, user_id });
    }

    /// What the game is to hear next. An absence ends only when nothing else waits, so a user who
    /// comes back in its last frame is in time.
    pub(super) fn next_event(&mut self) -> Option<(ClientId, ClientEvent)> {
        self.replicator.clients.next_event().or_else(|| {
            let now = if self.is_shutting_down { Duration::MAX } else { self.clock() };
            Some((self.server_side().users.overdue(now)?, ClientEvent::Departs))
        })
    }

    /// False if nothing is to wait for this client.
    fn begin_absence(&mut self, client: ClientId, reason: &DisconnectReason) -> bool {
        let Some(time) = self.replicator.settings.config.rejoin_within else { return false };
        let deadline = self.clock().saturating_add(time);
        !reason.is_servers_decision() && self.server_side().users.begin_absence(client, deadline)
    }

    /// Ends one of a user's two connections. If `client` stays, it is admitted after the game has
    /// heard the last of `holder`.
    fn replace(&mut self, holder: ClientId, client: ClientId, user_id: Option<u64>) {
        // The greeting of a connection that its user has given up on can arrive late.
        if self.is_connected(holder) && (client < holder || !self.is_connected(client)) {
            self.replicator.clients.drop_calls_of(client);
            return self.end(client, DisconnectReason::Replaced);
        }
        self.end(holder, DisconnectReason::Replaced);
        let clients = &mut self.replicator.clients;
        clients.push_next_event(client, ClientEvent::Joined { user_id });
        clients.hurry_events_of(holder);
    }

    /// Gives a user's new client all that waited under the old one's id.
    fn take_over(&mut self, old: ClientId, new: ClientId) {
        let session = Session::of(&mut self.world);
        for id in session.owners.owned_by(old).collect::<Vec<_>>() {
            session.set_owner(id, new);
        }
        self.server_side().pass_on_view(old, new);
        self.server_side().users.remove(old);
        if let Some(centre) = self.last_view_centres.remove(&old)
            && let Some(remote) = self.replicator.clients.get_mut(new)
        {
            remote.viewer.borrow().look_from(centre);
        }
    }
}
