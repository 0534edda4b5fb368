//! Serde's data model as CBOR, with `minicbor` for the items themselves.
//!
//! The crates that do this read `Some(None)` back as `None`, and their mapping is theirs to change,
//! while ours is part of a format that may not. Having both directions here also makes their limits
//! the same, and lets the reader say where it is and what it has passed over.

mod reader;
mod writer;

use std::fmt;

pub(super) use reader::Reader;
pub(super) use writer::{Key, Writer};

/// Null, as it is written.
const NULL: u8 = 0xf6;

/// Marks a `Some` whose content would otherwise read as `None`. It spells "Some".
const SOME: minicbor::data::Tag = minicbor::data::Tag::new(0x536f_6d65);

/// How many lists, maps, structs, variants, newtypes and `Some`s can be inside each other. A
/// level takes over 2 kB of stack in a debug build, and the main thread of Windows has 1 MiB.
const MOST_LEVELS: usize = 256;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// What is wrong with a value. It is one pointer, to keep results small.
#[derive(Debug)]
#[expect(clippy::box_collection, reason = "a `String` is three times the size")]
pub(crate) struct Error(Box<String>);

impl Error {
    #[cold]
    fn new(message: impl fmt::Display) -> Self {
        Self(Box::new(message.to_string()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

impl serde::ser::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(message)
    }
}

impl serde::de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(message)
    }
}

impl From<minicbor::decode::Error> for Error {
    fn from(error: minicbor::decode::Error) -> Self {
        Self::new(error)
    }
}

/// How deep a reader or a writer is.
#[derive(Default)]
struct Depth(usize);

impl Depth {
    #[inline]
    fn descend(&mut self) -> Result<()> {
        if self.0 == MOST_LEVELS {
            let message =
                format_args!("it is nested more than {MOST_LEVELS} deep; keep it in a list");
            return Err(Error::new(message));
        }
        self.0 += 1;
        Ok(())
    }

    #[inline]
    fn ascend(&mut self) {
        self.0 -= 1;
    }
}
