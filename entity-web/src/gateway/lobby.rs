//! Limits the browsers that the server has not let in. Its own limits hold for the others.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const PLACES: usize = 256;

/// So that one machine with no token cannot keep all others out.
const PLACES_FOR_ONE_NETWORK: usize = 32;

/// How many places each network has taken.
#[derive(Clone, Debug, Default)]
pub(super) struct Lobby(Arc<Mutex<HashMap<IpAddr, usize>>>);

/// Why a browser gets no place.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum NoPlace {
    Full,
    /// Half are taken, and the rest are for those who have shown that their address is their own.
    Unproven,
}

/// It is free again when it is dropped.
#[derive(Debug)]
pub(super) struct Place {
    lobby: Lobby,
    network: IpAddr,
}

impl Lobby {
    pub(super) fn enter(&self, address: IpAddr, is_proven: bool) -> Result<Place, NoPlace> {
        let (network, mut taken) = (network_of(address), self.taken());
        let by_all: usize = taken.values().sum();
        let by_network = taken.get(&network).copied().unwrap_or(0);
        if by_all >= PLACES || by_network >= PLACES_FOR_ONE_NETWORK {
            return Err(NoPlace::Full);
        }
        if !is_proven && (by_all >= PLACES / 2 || by_network >= PLACES_FOR_ONE_NETWORK / 2) {
            return Err(NoPlace::Unproven);
        }
        taken.insert(network, by_network + 1);
        Ok(Place { lobby: self.clone(), network })
    }

    fn taken(&self) -> MutexGuard<'_, HashMap<IpAddr, usize>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut taken = self.lobby.taken();
        if let Some(count @ 2..) = taken.remove(&self.network) {
            taken.insert(self.network, count - 1);
        }
    }
}

/// A machine can use any IPv6 address that starts with its 64 bits.
fn network_of(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_network_cannot_take_all_places_nor_can_forged_addresses() {
        let lobby = Lobby::default();
        let neighbour = |host| IpAddr::from([0x2001, 0xdb8, 0, 0, 0, 0, 0, host]);
        let mut places: Vec<_> =
            (0..100).filter_map(|host| lobby.enter(neighbour(host), true).ok()).collect();
        assert_eq!(places.len(), PLACES_FOR_ONE_NETWORK);

        let stranger = |host| IpAddr::from([192, 0, 2, host]);
        places.extend((0..=255).filter_map(|host| lobby.enter(stranger(host), false).ok()));
        assert_eq!(places.len(), PLACES / 2);
        assert_eq!(lobby.enter(stranger(255), false).unwrap_err(), NoPlace::Unproven);
        places.extend((0..=255).filter_map(|host| lobby.enter(stranger(host), true).ok()));
        assert_eq!(places.len(), PLACES);

        drop(places);
        assert!(lobby.taken().is_empty());
    }
}
