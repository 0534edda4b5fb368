//! The tokens that a server has taken lately. A clock that is set back makes them fresh again, and
//! they must still not work twice.

use std::collections::{BTreeMap, VecDeque};
use std::net::SocketAddr;

use super::doors::Entrance;

/// How many are remembered: eight times as many as `renetcode2` can hold unexpired.
const CAPACITY: usize = 16_384;

/// The random nonce of a token, which cannot be changed without spoiling it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TokenId([u8; 24]);

impl TokenId {
    /// The token in a datagram, if that asks for a connection.
    pub(super) fn in_request(datagram: &[u8]) -> Option<Self> {
        const REQUEST_KIND: u8 = 0;
        // The first byte, the version, the protocol's id and the date of expiry.
        const NONCE_OFFSET: usize = 1 + 13 + 8 + 8;
        if datagram.first()? & 0xF != REQUEST_KIND {
            return None;
        }
        datagram.get(NONCE_OFFSET..)?.first_chunk().copied().map(Self)
    }
}

#[derive(Debug)]
struct Use {
    from: SocketAddr,
    entrance: Entrance,
}

#[derive(Debug, Default)]
pub(super) struct SpentTokens {
    uses: BTreeMap<TokenId, Use>,
    oldest_first: VecDeque<TokenId>,
}

impl SpentTokens {
    pub(super) fn insert(&mut self, token: TokenId, from: SocketAddr, entrance: Entrance) {
        if self.uses.insert(token, Use { from, entrance }).is_none() {
            self.oldest_first.push_back(token);
        }
        if self.oldest_first.len() > CAPACITY
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.uses.remove(&oldest);
        }
    }

    /// The door that took a token, if one has.
    pub(super) fn entrance_of(&self, token: TokenId) -> Option<Entrance> {
        Some(self.uses.get(&token)?.entrance)
    }

    /// Where the tokens that an era took came from.
    pub(super) fn addresses_in(&self, era: u64) -> impl Iterator<Item = SocketAddr> {
        self.uses.values().filter(move |it| it.entrance.era == era).map(|it| it.from)
    }
}
