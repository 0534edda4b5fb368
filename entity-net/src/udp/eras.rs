//! Lets the date that tokens are checked against go back, which a [`NetcodeServer`]'s cannot.
//!
//! When the clock is set back, a new one takes the new handshakes, and the old one serves those
//! who came through it until they have left. Each is an *era*. Nearly always there is just one.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::time::Duration;

use renetcode2::{NetcodeServer, ServerResult};

use super::access::Access;
use super::error::UdpError;
use super::spent::{SpentTokens, TokenId};
use super::token::ConnectToken;

/// `renetcode2` can serve several sockets, and ours is its only one.
const SOCKET_ID: usize = 0;

/// A clock that is set back by less than this is waited for.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// Where a connected user is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    era: u64,
    slot: usize,
}

/// An era that takes no new tokens.
struct PastEra {
    netcode: NetcodeServer,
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
    present: NetcodeServer,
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
            present: access.netcode(bound, now),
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
            era.netcode.update(elapsed);
            era.age += elapsed;
            era.netcode.connected_clients() > 0 || era.age < ConnectToken::LIFETIME
        });
        if now + LONGEST_WAIT < self.present.current_time() {
            self.begin_era(now);
        }
        self.present.update(now.saturating_sub(self.present.current_time()));

        let taken: usize = self.past.values().map(|era| era.netcode.connected_clients()).sum();
        let room = self.access.client_limit().saturating_sub(taken);
        if self.present.max_clients() != room {
            self.present.set_max_clients(room);
        }
    }

    fn begin_era(&mut self, now: Duration) {
        log::info!("the system's clock went back, and tokens are checked against it from now on");
        self.started = self.started.min(now);
        let next = self.access.netcode(self.bound, self.started);
        let netcode = std::mem::replace(&mut self.present, next);
        let connected = netcode.clients_id_iter().filter_map(|user| netcode.client_addr(user));
        let mut addresses: BTreeSet<_> = connected.map(|(_, address)| address).collect();
        addresses.extend(self.spent.addresses_in(self.number));
        self.past.insert(self.number, PastEra { netcode, addresses, age: Duration::ZERO });
        self.number += 1;
    }

    /// Gives a datagram to the era that it is for.
    pub(super) fn process<'a>(
        &mut self,
        from: SocketAddr,
        datagram: &'a mut [u8],
    ) -> ServerResult<'a, '_> {
        let token = TokenId::in_request(datagram);
        // A token stays with the era that first took it, which knows that it has been used.
        let number = match token {
            Some(token) => self.spent.era_of(token),
            None => self.past.iter().find(|(_, era)| era.addresses.contains(&from)).map(|it| *it.0),
        };
        if let Some(number) = number.filter(|&number| number != self.number) {
            let Some(era) = self.past.get_mut(&number) else { return ServerResult::None };
            return era.netcode.process_packet(SOCKET_ID, from, datagram);
        }
        let result = self.present.process_packet(SOCKET_ID, from, datagram);
        if let (ServerResult::ConnectionAccepted { client_id: user, .. }, Some(token)) =
            (&result, token)
        {
            self.spent.insert(token, from, self.number);
            // As within one era, a user who is connected gets no answer.
            if self.past.values().any(|era| era.netcode.is_client_connected(*user)) {
                return ServerResult::None;
            }
            self.past.values_mut().for_each(|era| _ = era.addresses.remove(&from));
        }
        result
    }

    pub(super) fn place_of(&self, user: u64) -> Option<Place> {
        let past = self.past.iter().map(|(&number, era)| (number, &era.netcode));
        past.chain([(self.number, &self.present)]).find_map(|(era, netcode)| {
            let (slot, _) = netcode.clients_id_iter_with_slots().find(|&(_, id)| id == user)?;
            Some(Place { era, slot })
        })
    }

    /// Makes a packet into a datagram, and says where it must go.
    pub(super) fn encrypt(
        &mut self,
        place: Place,
        user: u64,
        packet: &[u8],
    ) -> Option<(SocketAddr, &[u8])> {
        let encrypted = self.netcode(place).generate_payload_packet(place.slot, user, packet);
        encrypted.ok().map(|(_, to, datagram)| (to, &*datagram))
    }

    /// The datagram that ends a client's handshake, if it is time to repeat it.
    pub(super) fn ping(&mut self, place: Place, user: u64) -> ServerResult<'_, '_> {
        self.netcode(place).generate_client_ping(place.slot, user)
    }

    /// Forgets a user, and gives the transport's own goodbye.
    pub(super) fn disconnect(&mut self, place: Place, user: u64) -> ServerResult<'_, '_> {
        self.netcode(place).disconnect(user)
    }

    fn netcode(&mut self, place: Place) -> &mut NetcodeServer {
        self.past.get_mut(&place.era).map_or(&mut self.present, |era| &mut era.netcode)
    }
}
