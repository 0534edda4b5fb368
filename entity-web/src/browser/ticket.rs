//! Where a page connects to, and as whom.

use std::fmt;

use crate::greeting::Credentials;

/// One user's leave to connect to one gateway, as a login service hands it out.
#[must_use]
pub struct Ticket {
    pub(super) url: String,
    pub(super) credentials: Credentials,
    pub(super) certificate_hash: Option<Vec<u8>>,
}

impl Ticket {
    /// For the gateway at a `url` such as `https://play.example.com:4001`. `token` is what
    /// `ConnectToken::to_bytes` gave, for the `UdpServer` behind that gateway.
    pub fn new(url: impl Into<String>, token: impl Into<Vec<u8>>) -> Self {
        Self {
            url: url.into(),
            credentials: Credentials::Token(token.into()),
            certificate_hash: None,
        }
    }

    /// Has the browser take a self-signed certificate, whose `Certificate::hash` this is.
    pub fn certificate_hash(self, hash: [u8; 32]) -> Self {
        Self { certificate_hash: Some(hash.into()), ..self }
    }
}

/// It leaves out the token, which is a secret.
impl fmt::Debug for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ticket").field("url", &self.url).finish_non_exhaustive()
    }
}
