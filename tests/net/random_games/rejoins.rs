//! The users of a random game who leave and come back, or connect again while they play.

use std::collections::BTreeMap;
use std::time::Duration;

use entity_core::Listener;
use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{Departed, Status};

use super::actors::Ref;
use super::model::Viewer;
use super::requests::Requests;
use super::{Game, Player};

/// Short, so that some come back too late.
pub const REJOIN_WITHIN: Duration = Duration::from_millis(1500);

struct Absentee {
    avatar: Ref,
    /// For the next connection.
    viewer: Viewer,
}

/// A client that has yet to hear that it is replaced.
struct Replaced {
    client: ClientId,
    viewer: Viewer,
    requests: Requests,
}

/// A connection that the server has yet to let in.
struct Dial {
    old: ClientId,
    link: Link,
}

pub struct Rejoins {
    away: BTreeMap<ClientId, Absentee>,
    dials: BTreeMap<ClientId, Dial>,
    replaced: Vec<Replaced>,
    joins: Listener<Connected>,
    departures: Listener<Departed>,
}

impl Rejoins {
    pub fn new(server: &mut World) -> Self {
        let (away, dials, replaced) = Default::default();
        Self { away, dials, replaced, joins: server.listen(), departures: server.listen() }
    }

    pub fn note_absence(&mut self, client: ClientId, avatar: Ref, viewer: &Viewer) {
        self.away.insert(client, Absentee { avatar, viewer: viewer.successor() });
    }

    /// Whether this is the avatar of one who is away.
    pub fn is_waiting(&self, entity: Ref) -> bool {
        self.away.values().any(|absentee| absentee.avatar == entity)
    }
}

impl Game {
    /// Has one who is away connect again.
    pub fn come_back(&mut self) {
        if let Some(old) = self.rng.choice(self.rejoins.away.keys().copied()) {
            self.redial(old);
        }
    }

    /// Opens another connection for the user of a client that has joined.
    pub fn redial(&mut self, old: ClientId) {
        let server = self.sim.server_ref();
        let Some(user) = server.user_id(old) else { return };
        let is_away = server.is_away(old);
        let has_joined = is_away || server.clients().any(|client| client == old);
        if !has_joined || self.rejoins.dials.values().any(|dial| dial.old == old) {
            return;
        }
        let link = self.any_link();
        let new = if is_away && self.rng.bool() {
            self.sim.reconnect(old, link)
        } else {
            self.sim.connect_user(user, link)
        };
        self.rejoins.dials.insert(new, Dial { old, link });
    }

    pub fn finish_rejoins(&mut self) {
        let is_done = (0..3000).any(|_| {
            self.step();
            self.rejoins.dials.is_empty() && self.rejoins.replaced.is_empty()
        });
        assert!(is_done, "a user never gets back in, or never hears of being replaced");
    }

    /// Takes in who has departed or rejoined.
    pub fn follow_rejoins(&mut self) {
        for (_, Departed { client, .. }) in self.rejoins.departures.drain().collect::<Vec<_>>() {
            self.rejoins.away.remove(&client);
            self.check_departure(client);
        }
        for (_, joined) in self.rejoins.joins.drain().collect::<Vec<_>>() {
            let Some(Dial { old, link }) = self.rejoins.dials.remove(&joined.client) else {
                assert_eq!(joined.previous, None);
                continue;
            };
            let absentee = self.rejoins.away.remove(&old).or_else(|| self.note_replaced(old));
            assert_eq!(joined.previous, absentee.is_some().then_some(old));
            // One who is too late has nothing, and only looks on.
            let Some(Absentee { avatar, viewer }) = absentee else { continue };
            for owner in self.model.own_owners.values_mut().filter(|owner| **owner == old) {
                *owner = joined.client;
            }
            self.model.viewers.insert(joined.client, viewer);
            self.players.insert(joined.client, Player::new(avatar, link));
        }
    }

    /// Takes a client out of the game that the server has replaced. `None` if it was not playing.
    fn note_replaced(&mut self, client: ClientId) -> Option<Absentee> {
        let Player { avatar, requests, link, .. } = self.players.remove(&client)?;
        let viewer = self.model.viewers.remove(&client).unwrap();
        let absentee = Absentee { avatar, viewer: viewer.successor() };
        self.sim.set_link(client, link);
        self.rejoins.replaced.push(Replaced { client, viewer, requests });
        Some(absentee)
    }

    /// Checks those who are replaced as any others, until they hear of it.
    pub fn check_replaced(&mut self) {
        for mut replaced in std::mem::take(&mut self.rejoins.replaced) {
            let has_heard = matches!(self.sim.status(replaced.client), Status::Disconnected(_));
            let world = self.sim.client(replaced.client);
            if has_heard {
                replaced.viewer.check_last_frame(world);
                replaced.viewer.check_farewell(world);
                replaced.requests.check_last_frame();
                replaced.requests.check_farewell();
            } else {
                replaced.viewer.check(world);
                replaced.requests.check(world);
                self.rejoins.replaced.push(replaced);
            }
        }
    }
}
