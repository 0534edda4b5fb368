//! Keys, and the tokens that they issue.

use std::fmt;
use std::net::SocketAddr;
use std::time::{Duration, SystemTime};

use renetcode2::{NETCODE_USER_DATA_BYTES, generate_random_bytes};

use super::PROTOCOL_ID;
use super::clock::unix_time;
use super::error::UdpError;

/// For how long a token can start a connection.
pub(super) const LIFETIME_SECONDS: u16 = 30;

/// Longer, so that two developers' clocks need not agree closely.
const DEVELOPMENT_LIFETIME_SECONDS: u16 = 300;

/// Turns off the transport's timeout for a silent peer, which leaves that to
/// [`Config::timeout`](crate::Config::timeout). The transport still gives up a handshake that has
/// lasted for its token's lifetime.
const NO_TIMEOUT: i32 = -1;

/// What a token carries besides its user id. It is random unless it is given.
type UserData = [u8; NETCODE_USER_DATA_BYTES];

/// In development, marks a token whose user id the game chose.
const NAMES_ITS_USER: UserData = [b'u'; NETCODE_USER_DATA_BYTES];

/// The secret that a server shares with whatever issues its tokens. No client may ever have it.
#[derive(Clone)]
pub struct PrivateKey([u8; 32]);

impl PrivateKey {
    /// A new key, from the system's source of randomness.
    pub fn generate() -> Self {
        Self(generate_random_bytes())
    }

    /// The key that gave these bytes.
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The key, to keep with your other secrets.
    pub fn to_bytes(&self) -> [u8; 32] {
        self.0
    }

    /// Lets one user connect, once, to the server at this public address, within
    /// [`ConnectToken::LIFETIME`] of `now`. That server must be running already. Its game finds
    /// `user_id` in [`Connected`](crate::Connected), and a user has one connection at a time:
    /// the first, or with [`Config::rejoin_within`](crate::Config::rejoin_within) the last.
    ///
    /// ```
    /// use std::time::SystemTime;
    ///
    /// use entity_net::udp::{ConnectToken, PrivateKey};
    ///
    /// let key = PrivateKey::generate();
    /// let bytes = key.issue_token("127.0.0.1:4000".parse()?, 7, SystemTime::now()).to_bytes();
    /// // The bytes go to the player by a secure channel of yours, such as HTTPS.
    /// let token = ConnectToken::from_bytes(&bytes)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn issue_token(&self, server: SocketAddr, user_id: u64, now: SystemTime) -> ConnectToken {
        self.issue(server, user_id, now, LIFETIME_SECONDS, None)
    }

    fn issue(
        &self,
        server: SocketAddr,
        user: u64,
        now: SystemTime,
        seconds: u16,
        user_data: Option<&UserData>,
    ) -> ConnectToken {
        let socket_id = 0;
        let inner = renetcode2::ConnectToken::generate(
            unix_time(now),
            PROTOCOL_ID,
            seconds.into(),
            user,
            NO_TIMEOUT,
            socket_id,
            vec![server],
            user_data,
            &self.0,
        );
        ConnectToken { inner: Box::new(inner.expect("one address fits in a token")), server }
    }
}

impl fmt::Debug for PrivateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PrivateKey").finish_non_exhaustive()
    }
}

/// One user's leave to connect to one server, from [`PrivateKey::issue_token`].
///
/// It holds the keys of that connection, so nobody but its user may see it.
pub struct ConnectToken {
    inner: Box<renetcode2::ConnectToken>,
    /// The first address in `inner`, which is known to have one.
    server: SocketAddr,
}

impl ConnectToken {
    /// For how long a token can start a connection. The connection itself has no such limit.
    pub const LIFETIME: Duration = Duration::from_secs(LIFETIME_SECONDS as u64);

    /// The token, to send to its user: a little over a kilobyte.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.inner.write(&mut bytes).expect("writing to a `Vec` cannot fail");
        bytes
    }

    /// The token that gave these bytes. Any bytes are safe; only the server can tell a forgery.
    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self, UdpError> {
        let inner = renetcode2::ConnectToken::read(&mut bytes).map_err(|_| UdpError::BadToken)?;
        // `renetcode2` reads a token with no address or with dates out of order, and panics later.
        let is_sound = bytes.is_empty()
            && inner.protocol_id == PROTOCOL_ID
            && inner.timeout_seconds == NO_TIMEOUT
            && inner.create_timestamp < inner.expire_timestamp;
        if !is_sound {
            return Err(UdpError::BadToken);
        }
        let server = inner.server_addresses[0].ok_or(UdpError::BadToken)?;
        Ok(Self { inner: Box::new(inner), server })
    }

    /// A token for each address of a server in development, which takes them from the key that is
    /// all zeros. They are for one user, so a server that has several of the addresses takes one.
    pub(super) fn for_development(
        addresses: &[SocketAddr],
        user_id: Option<u64>,
        now: SystemTime,
    ) -> Vec<Self> {
        let user = user_id.unwrap_or_else(|| u64::from_le_bytes(generate_random_bytes()));
        let (key, mark) = (PrivateKey([0; 32]), user_id.map(|_| &NAMES_ITS_USER));
        let issue = |&to| key.issue(to, user, now, DEVELOPMENT_LIFETIME_SECONDS, mark);
        addresses.iter().map(issue).collect()
    }

    /// Whether [`for_development`](Self::for_development) was given a user id.
    pub(super) fn names_its_user(user_data: &UserData) -> bool {
        *user_data == NAMES_ITS_USER
    }

    /// Whether tokens that [`for_development`](Self::for_development) gave have expired.
    pub(super) fn is_stale_in_development(issued: SystemTime, now: SystemTime) -> bool {
        now.duration_since(issued)
            .is_ok_and(|age| age.as_secs() >= DEVELOPMENT_LIFETIME_SECONDS.into())
    }

    /// The address of the server that it is for.
    pub(super) fn server(&self) -> SocketAddr {
        self.server
    }

    /// The token as the transport takes it.
    pub(super) fn into_netcode(self) -> renetcode2::ConnectToken {
        *self.inner
    }
}

impl fmt::Debug for ConnectToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ConnectToken").field("server", &self.server).finish_non_exhaustive()
    }
}
