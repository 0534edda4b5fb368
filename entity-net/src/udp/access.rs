//! Whom a server lets in.

use std::net::SocketAddr;
use std::time::Duration;

use renetcode2::{NetcodeServer, ServerAuthentication, ServerConfig, ServerSocketConfig};

use super::error::UdpError;
use super::token::{LIFETIME_SECONDS, PrivateKey};
use super::{MAX_CLIENTS, PROTOCOL_ID};

/// Whom a [`UdpServer`](super::UdpServer) lets in, and how many.
#[derive(Clone, Debug)]
#[must_use]
pub struct Access {
    /// `None` in development, when anyone may connect.
    key: Option<PrivateKey>,
    public_address: Option<SocketAddr>,
    max_clients: usize,
}

impl Access {
    /// Lets in the holders of [tokens](PrivateKey::issue_token) that were issued with this key.
    pub fn tokens(key: &PrivateKey) -> Self {
        Self { key: Some(key.clone()), ..Self::insecure_development() }
    }

    /// Lets in anyone who can reach the port, and keeps nothing secret from those who can see the
    /// traffic. Clients use
    /// [`connect_insecure_development`](super::UdpClient::connect_insecure_development).
    pub fn insecure_development() -> Self {
        Self { key: None, public_address: None, max_clients: 64 }
    }

    /// Sets the address that tokens name, if it is not the one that the server is bound to: behind
    /// a router, or when it listens on every interface.
    pub fn public_address(self, address: SocketAddr) -> Self {
        Self { public_address: Some(address), ..self }
    }

    /// Turns clients away while this many are connected. A [`Host`](crate::Host) does not count.
    /// The default is 64, and the most is 1,024. The socket's buffers are sized for this many,
    /// and a warning is logged if the system will not allow that.
    pub fn max_clients(self, clients: usize) -> Self {
        Self { max_clients: clients, ..self }
    }

    pub(super) fn needs_tokens(&self) -> bool {
        self.key.is_some()
    }

    pub(super) fn client_limit(&self) -> usize {
        self.max_clients
    }

    /// Whether these rules can be enforced on a socket that is bound to this address.
    pub(super) fn check(&self, bound: SocketAddr) -> Result<(), UdpError> {
        if self.max_clients > MAX_CLIENTS {
            return Err(UdpError::TooManyClients);
        }
        if self.needs_tokens() && self.public_address.unwrap_or(bound).ip().is_unspecified() {
            return Err(UdpError::NoPublicAddress);
        }
        Ok(())
    }

    /// A transport that starts at this UNIX time and enforces these rules, which have been checked.
    pub(super) fn netcode(&self, bound: SocketAddr, now: Duration) -> NetcodeServer {
        let public_address = self.public_address.unwrap_or(bound);
        let authentication = match &self.key {
            Some(key) => ServerAuthentication::Secure { private_key: key.to_bytes() },
            None => ServerAuthentication::Unsecure,
        };
        // Given the lifetime, the transport can tell which tokens were issued before it started, and
        // refuses them: they may have been used already.
        let max_token_lifetime = if self.needs_tokens() { LIFETIME_SECONDS } else { 0 };
        NetcodeServer::new(ServerConfig {
            current_time: now,
            max_token_lifetime,
            max_clients: self.max_clients,
            protocol_id: PROTOCOL_ID,
            sockets: vec![ServerSocketConfig::new(vec![public_address])],
            authentication,
        })
    }
}
