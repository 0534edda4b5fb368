//! The server's answer to a request.

use super::bits::{BitReader, BitWriter};
use super::{Decoded, Malformed};
use crate::peer::RequestError;

/// An error is sent as its index here. The others arise only at the sender.
const ERRORS: [RequestError; 4] =
    [RequestError::Gone, RequestError::NotAllowed, RequestError::TooLarge, RequestError::Panicked];

/// How a client's oldest open request has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Answer<'a> {
    /// What the method returned, still coded.
    pub(crate) outcome: Result<&'a [u8], RequestError>,
    /// Whether an entity that the client predicts may have changed, which shows only at a checkpoint.
    pub(crate) awaits_checkpoint: bool,
}

impl<'a> Answer<'a> {
    pub(super) fn write(self, out: &mut BitWriter) {
        out.flag(self.awaits_checkpoint);
        out.flag(self.outcome.is_ok());
        match self.outcome {
            Ok(value) => out.bytes(value),
            Err(error) => out.small(ERRORS.iter().position(|&it| it == error).unwrap_or(0) as u32),
        }
    }

    pub(super) fn read(input: &mut BitReader<'a>) -> Decoded<Self> {
        let awaits_checkpoint = input.flag()?;
        let outcome = if input.flag()? {
            Ok(input.bytes()?)
        } else {
            let error = ERRORS.get(input.small()? as usize);
            Err(*error.ok_or(Malformed("a request fails for an unknown reason"))?)
        };
        Ok(Self { outcome, awaits_checkpoint })
    }
}
