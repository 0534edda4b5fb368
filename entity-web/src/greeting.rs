//! What the two ends say before any packet flows.
//!
//! The browser opens one stream, writes its [`Credentials`] and closes its half. The gateway answers
//! with [`WELCOME`], or with why not as UTF-8, and closes the other half. From then on each datagram
//! is one packet.

// Each end uses only its own half.
#![cfg_attr(
    not(all(feature = "browser", feature = "gateway", not(target_family = "wasm"))),
    allow(dead_code)
)]

/// Neither end reads more of the stream than this.
pub(crate) const LONGEST_GREETING: usize = 4096;

pub(crate) const WELCOME: &[u8] = b"welcome";

// The first byte of credentials.
const ANYONE: u8 = b'a';
const USER: u8 = b'u';
const TOKEN: u8 = b't';

/// Who a browser says that it is.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Credentials {
    /// With the user id that it claims, if any.
    Development(Option<u64>),
    Token(Vec<u8>),
}

impl Credentials {
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Development(None) => vec![ANYONE],
            Self::Development(Some(user)) => [&[USER][..], &user.to_le_bytes()].concat(),
            Self::Token(token) => [&[TOKEN][..], token].concat(),
        }
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        match bytes.split_first()? {
            (&ANYONE, []) => Some(Self::Development(None)),
            (&USER, user) => {
                Some(Self::Development(Some(u64::from_le_bytes(user.try_into().ok()?))))
            }
            (&TOKEN, token) => Some(Self::Token(token.to_vec())),
            _ => None,
        }
    }
}
