//! Lets a user who is connected shake hands again, which one [`NetcodeServer`] does not.
//!
//! So there are several, each a *door*. Nearly everyone takes the main one. A user who is connected
//! already takes a side door that they are not behind, even if the server is full.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use renetcode2::{NetcodeServer, ServerResult};

use super::access::Access;

/// `renetcode2` can serve several sockets, and ours is its only one.
const SOCKET_ID: usize = 0;

pub(super) const MAIN_DOOR: usize = 0;

/// A user keeps this many connections at most: the one that plays, and the one that is to replace it.
pub(super) const MOST_CONNECTIONS: usize = 2;

/// So one is always free for a user's next handshake.
const SIDE_DOORS: usize = MOST_CONNECTIONS + 1;

/// No handshake lasts longer.
const LONGEST_HANDSHAKE: Duration = Duration::from_secs(300);

/// One door of one era.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entrance {
    pub(super) era: u64,
    pub(super) door: usize,
}

impl Entrance {
    pub(super) const FIRST: Self = Self { era: 0, door: MAIN_DOOR };
    pub(super) const LAST: Self = Self { era: u64::MAX, door: SIDE_DOORS };
}

/// A handshake or a connection at a side door.
struct Visit {
    door: usize,
    user: u64,
    began: Duration,
}

pub(super) struct Doors {
    access: Access,
    bound: SocketAddr,
    /// The UNIX time at which the server started.
    started: Duration,
    /// The main door, and then the side doors that have been needed so far.
    doors: Vec<NetcodeServer>,
    /// Reads tokens and lets nobody in, since only a handshake tells whose a token is. It also
    /// refuses a token that has come from another address.
    reader: Option<NetcodeServer>,
    visits: BTreeMap<SocketAddr, Visit>,
}

impl Doors {
    pub(super) fn new(access: &Access, bound: SocketAddr, started: Duration) -> Self {
        let doors = vec![access.netcode(bound, started)];
        Self {
            access: access.clone(),
            bound,
            started,
            doors,
            reader: None,
            visits: BTreeMap::new(),
        }
    }

    pub(super) fn now(&self) -> Duration {
        self.doors[MAIN_DOOR].current_time()
    }

    pub(super) fn advance(&mut self, elapsed: Duration) {
        self.doors.iter_mut().chain(&mut self.reader).for_each(|door| door.update(elapsed));
    }

    pub(super) fn get_mut(&mut self, door: usize) -> &mut NetcodeServer {
        &mut self.doors[door]
    }

    /// The main door first.
    pub(super) fn iter(&self) -> impl Iterator<Item = &NetcodeServer> {
        self.doors.iter()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.iter().all(|door| door.connected_clients() == 0)
    }

    pub(super) fn is_connected(&self, user: u64) -> bool {
        self.iter().any(|door| door.is_client_connected(user))
    }

    /// The addresses of those who are connected.
    pub(super) fn addresses(&self) -> impl Iterator<Item = SocketAddr> {
        let at =
            |door| NetcodeServer::clients_id_iter(door).filter_map(move |it| door.client_addr(it));
        self.iter().flat_map(at).map(|(_, address)| address)
    }

    /// The door that datagrams from an address are for.
    pub(super) fn door_of(&self, from: SocketAddr) -> usize {
        self.visits.get(&from).map_or(MAIN_DOOR, |visit| visit.door)
    }

    /// The user whose token a request holds, if it is good.
    pub(super) fn read_token(&mut self, from: SocketAddr, request: &[u8]) -> Option<u64> {
        if self.reader.is_none() {
            self.reader = Some(self.build_door());
        }
        match self.reader.as_mut()?.process_packet(SOCKET_ID, from, &mut request.to_vec()) {
            ServerResult::ConnectionAccepted { client_id: user, .. } => Some(user),
            _ => None,
        }
    }

    /// Picks the door for a user's new token, and sends the datagrams from their address there.
    /// `None` if that would cut off a connection, since anyone can claim an address.
    pub(super) fn direct(&mut self, from: SocketAddr, user: u64, is_again: bool) -> Option<usize> {
        if is_again || !self.visits.is_empty() {
            let door = &self.doors[self.door_of(from)];
            if door.clients_id_iter().any(|it| door.client_addr(it) == Some((SOCKET_ID, from))) {
                return None;
            }
        }
        if !is_again {
            self.visits.remove(&from);
            return Some(MAIN_DOOR);
        }
        let is_free =
            |door: &usize| self.doors.get(*door).is_none_or(|it| !it.is_client_connected(user));
        let door = (1..=SIDE_DOORS).find(is_free)?;
        if door == self.doors.len() {
            self.doors.push(self.build_door());
        }
        self.forget_old_visits();
        self.visits.insert(from, Visit { door, user, began: self.now() });
        Some(door)
    }

    pub(super) fn process<'a>(
        &mut self,
        door: usize,
        from: SocketAddr,
        datagram: &'a mut [u8],
    ) -> ServerResult<'a, '_> {
        self.doors[door].process_packet(SOCKET_ID, from, datagram)
    }

    fn build_door(&self) -> NetcodeServer {
        let mut door = self.access.netcode(self.bound, self.started);
        door.update(self.now().saturating_sub(self.started));
        door
    }

    fn forget_old_visits(&mut self) {
        let now = self.now();
        self.visits.retain(|&address, visit| {
            now - visit.began < LONGEST_HANDSHAKE
                || self.doors[visit.door].client_addr(visit.user) == Some((SOCKET_ID, address))
        });
    }
}
