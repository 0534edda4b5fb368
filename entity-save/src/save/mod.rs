//! Saves. `docs/formats.md` specifies their bytes.
//!
//! | Layer | Module |
//! |---|---|
//! | a world to a body, and back | `write`, `read` |
//! | what a body says besides the game's values | `head`, `roster` |
//! | serde's data model as CBOR | `cbor` |
//! | the signature, version, length and checksums around the body | `envelope` |

mod cbor;
mod envelope;
mod error;
mod head;
mod read;
mod report;
mod roster;
mod settings;
mod write;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use entity_core::World;
pub use error::{LoadError, SaveError};
pub use report::{Dropped, Report};
pub use settings::Saves;

/// The world as bytes: its clock, the entities of its `#[entity(save)]` classes with their parents
/// and tags, and the resources that [`Saves`] names.
///
/// # Errors
///
/// If the world is a client's or is inside a step, if a value refuses to be written, or if the save
/// would be past a limit of [`load`].
pub fn save(world: &World) -> Result<Vec<u8>, SaveError> {
    write::world(world)
}

/// [`save`], to a file. Whenever the process or the machine stops, the file is the old one or the
/// new one, whole. Its folder must exist. If `path` is a link to a file, that file is replaced.
pub fn save_to(world: &World, path: impl AsRef<Path>) -> Result<(), SaveError> {
    let (path, bytes) = (path.as_ref(), save(world)?);
    // A file that is not there yet has no canonical path.
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    replace_file(&target, &bytes).map_err(|source| SaveError::Io { path: path.to_owned(), source })
}

#[cfg(not(target_os = "unknown"))]
fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = atomic_write_file::AtomicWriteFile::open(path)?;
    io::Write::write_all(&mut file, bytes)?;
    file.commit()
}

#[cfg(target_os = "unknown")]
fn replace_file(_: &Path, _: &[u8]) -> io::Result<()> {
    let text = "a browser has no files: call `save`, and store the bytes";
    Err(io::Error::new(io::ErrorKind::Unsupported, text))
}

/// Replaces all of the world's entities with those of a save, and sets its clock and saved resources.
///
/// The old entities go as in [`World::clear`]. Every value is then in place before the first
/// `on_constructed`, in which [`was_loaded`](entity_core::Ctx::was_loaded) is true. What the game no
/// longer has a place for is in the [`Report`], and is logged as a warning.
///
/// # Errors
///
/// If the bytes are not a whole save that this game can read, or the world is a client's, or a
/// server's that has clients. The world is then as it was.
pub fn load(world: &mut World, bytes: &[u8]) -> Result<Report, LoadError> {
    read::world(world, bytes)
}

/// [`load`], from a file. It reads no more of the file than its first bytes announce.
pub fn load_from(world: &mut World, path: impl AsRef<Path>) -> Result<Report, LoadError> {
    let path = path.as_ref();
    let failed = |source: io::Error| LoadError::Io { path: path.to_owned(), source };
    let mut file = File::open(path).map_err(failed)?;
    let mut bytes = Vec::new();
    let mut read = |count: usize, bytes: &mut Vec<u8>| {
        Read::by_ref(&mut file).take(count as u64).read_to_end(bytes).map_err(failed)
    };
    read(envelope::HEADER, &mut bytes)?;
    // One more, to find out whether anything follows.
    read(envelope::whole_length(&bytes)? - envelope::HEADER + 1, &mut bytes)?;
    load(world, &bytes)
}
