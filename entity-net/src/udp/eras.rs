//! Lets the date that tokens are checked against go back, which a [`NetcodeServer`]'s cannot.
//!
//! When the clock is set back, a new one takes the new handshakes, and the old one serves those
//! who came through it until they have left. Each is an *era*. Nearly always there is just one.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::time::Duration;

use renetcode2::{NetcodeServer, ServerResult};

use super::access::Access;
use super::doors::{Doors, Entrance, MAIN_DOOR};
use super::error::UdpError;
use super::spent::{SpentTokens, TokenId};
use super::token::ConnectToken;

/// A clock that is set back by less than this is waited for.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// Where a connected user is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    entrance: Entrance,
    slot: usize,
}

/// An era that takes no new tokens.
struct PastEra {
    doors: Doors,
    /// Where its clients and its unfinished handshakes are.
    addresses: BTreeSet<SocketAddr>,
    /// The time since it was the present one.
    age: Duration,
}

pub(super) struct Eras {
    access: Access,
    bound: SocketAddr,
    /// The UNIX time at which the server started. Older tokens may have been used on another.
    started: Duration,
    present: Doors,
    /// The number of the present era, which is how many came before it.
    number: u64,
    past: BTreeMap<u64, PastEra>,
    spent: SpentTokens,
}

impl Eras {
    /// Starts at this UNIX time, for a socket that is bound to this address.
    pub(super) fn new(access: Access, bound: SocketAddr, now: Duration) -> Result<Self, UdpError> {
        access.check(bound)?;
        Ok(Self {
            present: Doors::new(&access, bound, now),
            access,
            bound,
            started: now,
            number: 0,
            past: BTreeMap::new(),
            spent: SpentTokens::default(),
        })
    }

    /// Begins a frame that took `elapsed`, at this UNIX time.
    pub(super) fn set_time(&mut self, now: Duration, elapsed: Duration) {
        self.past.retain(|_, era| {
            era.doors.advance(elapsed);
            era.age += elapsed;
            !era.doors.is_empty() || era.age < ConnectToken::LIFETIME
        });
        if now + LONGEST_WAIT < self.present.now() {
            self.begin_era(now);
        }
        self.present.advance(now.saturating_sub(self.present.now()));

        let room = self.access.client_limit().saturating_sub(self.users_elsewhere());
        let main_door = self.present.get_mut(MAIN_DOOR);
        if main_door.max_clients() != room {
            main_door.set_max_clients(room);
        }
    }

    /// How many users are connected, but not through the present era's main door.
    fn users_elsewhere(&mut self) -> usize {
        let past = self.past.values().flat_map(|era| era.doors.iter());
        let others = self.present.iter().skip(1).chain(past);
        let mut users: BTreeSet<_> = others.flat_map(NetcodeServer::clients_id_iter).collect();
        if !users.is_empty() {
            self.present.get_mut(MAIN_DOOR).clients_id_iter().for_each(|it| _ = users.remove(&it));
        }
        users.len()
    }

    fn begin_era(&mut self, now: Duration) {
        log::info!("the system's clock went back, and tokens are checked against it from now on");
        self.started = self.started.min(now);
        let next = Doors::new(&self.access, self.bound, self.started);
        let doors = std::mem::replace(&mut self.present, next);
        let addresses = doors.addresses().chain(self.spent.addresses_in(self.number)).collect();
        self.past.insert(self.number, PastEra { doors, addresses, age: Duration::ZERO });
        self.number += 1;
    }

    /// Gives a datagram to the door that it is for. Unless the server `replaces` connections, a user
    /// who is connected gets no answer.
    pub(super) fn process<'a>(
        &mut self,
        from: SocketAddr,
        datagram: &'a mut [u8],
        replaces: bool,
    ) -> Option<(Entrance, ServerResult<'a, '_>)> {
        let token = TokenId::in_request(datagram);
        let entrance = match token.map(|token| self.spent.entrance_of(token)) {
            // A token stays with the door that first took it, which knows that it has been used.
            Some(Some(entrance)) => entrance,
            Some(None) if replaces => self.entrance_for_new_token(from, datagram)?,
            Some(None) => Entrance { era: self.number, door: MAIN_DOOR },
            None => self.entrance_of(from),
        };
        if entrance.era != self.number {
            let era = self.past.get_mut(&entrance.era)?;
            return Some((entrance, era.doors.process(entrance.door, from, datagram)));
        }
        let result = self.present.process(entrance.door, from, datagram);
        // A refusal is sealed with the token's key too, so no other door may answer that token.
        if let (ServerResult::ConnectionDenied { payload: Some(_), .. }, Some(token)) =
            (&result, token)
        {
            self.spent.insert(token, from, entrance);
        }
        if let (ServerResult::ConnectionAccepted { client_id: user, .. }, Some(token)) =
            (&result, token)
        {
            self.spent.insert(token, from, entrance);
            if !replaces && self.past.values().any(|era| era.doors.is_connected(*user)) {
                return None;
            }
            self.past.values_mut().for_each(|era| _ = era.addresses.remove(&from));
        }
        Some((entrance, result))
    }

    fn entrance_of(&self, from: SocketAddr) -> Entrance {
        match self.past.iter().find(|(_, era)| era.addresses.contains(&from)) {
            Some((&era, past)) => Entrance { era, door: past.doors.door_of(from) },
            None => Entrance { era: self.number, door: self.present.door_of(from) },
        }
    }

    fn entrance_for_new_token(&mut self, from: SocketAddr, request: &[u8]) -> Option<Entrance> {
        let user = self.present.read_token(from, request)?;
        let is_connected = self.present.is_connected(user)
            || self.past.values().any(|era| era.doors.is_connected(user));
        Some(Entrance { era: self.number, door: self.present.direct(from, user, is_connected)? })
    }

    pub(super) fn place_of(&mut self, entrance: Entrance, user: u64) -> Option<Place> {
        let mut slots = self.netcode(entrance)?.clients_id_iter_with_slots();
        slots.find(|&(_, id)| id == user).map(|(slot, _)| Place { entrance, slot })
    }

    /// Makes a packet into a datagram, and says where it must go.
    pub(super) fn encrypt(
        &mut self,
        place: Place,
        user: u64,
        packet: &[u8],
    ) -> Option<(SocketAddr, &[u8])> {
        let encrypted =
            self.netcode(place.entrance)?.generate_payload_packet(place.slot, user, packet);
        encrypted.ok().map(|(_, to, datagram)| (to, &*datagram))
    }

    /// The datagram that ends a client's handshake, if it is time to repeat it.
    pub(super) fn ping(&mut self, place: Place, user: u64) -> ServerResult<'_, '_> {
        let Some(netcode) = self.netcode(place.entrance) else { return ServerResult::None };
        netcode.generate_client_ping(place.slot, user)
    }

    /// Forgets a user, and gives the transport's own goodbye.
    pub(super) fn disconnect(&mut self, place: Place, user: u64) -> ServerResult<'_, '_> {
        let Some(netcode) = self.netcode(place.entrance) else { return ServerResult::None };
        netcode.disconnect(user)
    }

    fn netcode(&mut self, Entrance { era, door }: Entrance) -> Option<&mut NetcodeServer> {
        let doors = if era == self.number {
            &mut self.present
        } else {
            &mut self.past.get_mut(&era)?.doors
        };
        Some(doors.get_mut(door))
    }
}
