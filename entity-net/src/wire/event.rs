//! The events of a tick, each coded against the one before.

use entity_core::{DestroyReason, EntityId};

use super::answer::Answer;
use super::bits::{BitReader, BitWriter, unzigzag, zigzag};
use super::{Decoded, Malformed};
use crate::peer::ClientId;

// An event starts with its kind. Lower numbers take fewer bits.
const APPEAR: u32 = 0;
const DESTROY: u32 = 1;
const RPC: u32 = 2;
const PARENT: u32 = 3;
const OWNER: u32 = 4;
const TAG: u32 = 5;
const ANSWER: u32 = 6;

/// A reason is sent as its index here. Any other is sent as the first.
const DESTROY_REASONS: [DestroyReason; 6] = [
    DestroyReason::Destroyed,
    DestroyReason::OutOfView,
    DestroyReason::ParentDestroyed,
    DestroyReason::Disconnected,
    DestroyReason::WorldCleared,
    DestroyReason::ShutDown,
];

/// The Golomb order for an index, a version or a seat that does not go on with a run.
const JUMP_ORDER: u32 = 4;

const UNKNOWN_KIND: Malformed = Malformed("an event is of an unknown kind");

/// Names a predicted spawn within its tick, in the same way on both sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SpawnKey {
    pub(crate) spawner: EntityId,
    /// How many predicted spawns the spawner made earlier in the tick.
    pub(crate) number: u32,
}

impl SpawnKey {
    fn write(self, out: &mut BitWriter) {
        out.id(self.spawner);
        out.small(self.number);
    }

    fn read(input: &mut BitReader<'_>) -> Decoded<Self> {
        Ok(Self { spawner: input.id()?, number: input.small()? })
    }
}

/// An entity that a client is to construct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Appearance<'a> {
    /// With the event's index, this makes the entity's id.
    pub(crate) version: u32,
    pub(crate) class: u32,
    /// Its place in the blocks of its class, by which chunks name it.
    pub(crate) seat: u32,
    /// Whether it was spawned in this tick, and has not merely come into view.
    pub(crate) newborn: bool,
    pub(crate) parent: Option<EntityId>,
    pub(crate) tag: Option<&'a str>,
    pub(crate) owner: Option<ClientId>,
    /// Set if the client may have predicted this spawn.
    pub(crate) key: Option<SpawnKey>,
}

/// What happened to the entity at some index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Event<'a> {
    /// It was spawned, or came into view.
    Appear(Appearance<'a>),
    /// It was destroyed, or went out of view.
    Destroy(DestroyReason),
    /// The server called one of its RPCs.
    Rpc { method: u32, arguments: &'a [u8] },
    /// Its parent changed to this.
    Parent(Option<EntityId>),
    /// Its owner changed to this.
    Owner(Option<ClientId>),
    /// Its tag changed to this.
    Tag(Option<&'a str>),
    /// A request has ended. It names no entity, so its index means nothing.
    Answer(Answer<'a>),
}

/// Writes or reads one series of events.
///
/// Entities tend to come in runs, of one class and with consecutive indices and seats. So it keeps
/// what the next event would hold if the run went on, and only the difference from that is sent.
#[derive(Debug, Default)]
pub(crate) struct EventCoder {
    expected_index: u32,
    expected_version: u32,
    expected_class: u32,
    expected_seat: u32,
}

impl EventCoder {
    /// Writes what happened to the entity whose id has this index.
    #[inline]
    pub(crate) fn write(&mut self, out: &mut BitWriter, index: u32, event: &Event<'_>) {
        match *event {
            Event::Appear(ref appearance) => {
                self.write_head(out, APPEAR, index);
                self.write_appearance(out, appearance);
            }
            Event::Destroy(reason) => {
                self.write_head(out, DESTROY, index);
                write_destroy_reason(out, reason);
            }
            Event::Rpc { method, arguments } => {
                self.write_head(out, RPC, index);
                out.small(method);
                out.bytes(arguments);
            }
            Event::Parent(parent) => {
                self.write_head(out, PARENT, index);
                out.option(parent, BitWriter::id);
            }
            Event::Owner(owner) => {
                self.write_head(out, OWNER, index);
                out.option(owner, write_client);
            }
            Event::Tag(tag) => {
                self.write_head(out, TAG, index);
                out.option(tag, BitWriter::text);
            }
            Event::Answer(answer) => {
                self.write_head(out, ANSWER, self.expected_index);
                answer.write(out);
            }
        }
    }

    /// Reads the index of an entity's id, and what happened to that entity.
    pub(crate) fn read<'a>(&mut self, input: &mut BitReader<'a>) -> Decoded<(u32, Event<'a>)> {
        let kind = input.small()?;
        let index = read_in_run(input, self.expected_index)?;
        self.expected_index = index.wrapping_add(1);
        let event = match kind {
            APPEAR => Event::Appear(self.read_appearance(input)?),
            DESTROY => Event::Destroy(read_destroy_reason(input)?),
            RPC => Event::Rpc { method: input.small()?, arguments: input.bytes()? },
            PARENT => Event::Parent(input.option(BitReader::id)?),
            OWNER => Event::Owner(input.option(read_client)?),
            TAG => Event::Tag(input.option(BitReader::text)?),
            ANSWER => Event::Answer(Answer::read(input)?),
            _ => return Err(UNKNOWN_KIND),
        };
        Ok((index, event))
    }

    #[inline]
    fn write_head(&mut self, out: &mut BitWriter, kind: u32, index: u32) {
        out.small(kind);
        write_in_run(out, index, self.expected_index);
        self.expected_index = index.wrapping_add(1);
    }

    #[inline]
    fn write_appearance(&mut self, out: &mut BitWriter, appearance: &Appearance<'_>) {
        let &Appearance { version, class, seat, newborn, parent, tag, owner, key } = appearance;
        write_in_run(out, version, self.expected_version);
        out.near(class, self.expected_class);
        write_in_run(out, seat, self.expected_seat);
        self.expect_more_like(appearance);

        let has_extras = parent.is_some() || tag.is_some() || owner.is_some() || key.is_some();
        // Two flags in one write.
        out.bits(u64::from(newborn) | u64::from(has_extras) << 1, 2);
        if has_extras {
            out.option(parent, BitWriter::id);
            out.option(tag, BitWriter::text);
            out.option(owner, write_client);
            out.option(key, |out, key| key.write(out));
        }
    }

    fn read_appearance<'a>(&mut self, input: &mut BitReader<'a>) -> Decoded<Appearance<'a>> {
        let mut appearance = Appearance {
            version: read_in_run(input, self.expected_version)?,
            class: input.near(self.expected_class)?,
            seat: read_in_run(input, self.expected_seat)?,
            newborn: input.flag()?,
            parent: None,
            tag: None,
            owner: None,
            key: None,
        };
        self.expect_more_like(&appearance);

        let has_extras = input.flag()?;
        if has_extras {
            appearance.parent = input.option(BitReader::id)?;
            appearance.tag = input.option(BitReader::text)?;
            appearance.owner = input.option(read_client)?;
            appearance.key = input.option(SpawnKey::read)?;
        }
        Ok(appearance)
    }

    #[inline]
    fn expect_more_like(&mut self, appearance: &Appearance<'_>) {
        self.expected_version = appearance.version;
        self.expected_class = appearance.class;
        self.expected_seat = appearance.seat.wrapping_add(1);
    }
}

#[inline]
fn write_in_run(out: &mut BitWriter, value: u32, expected: u32) {
    out.flag(value == expected);
    if value != expected {
        // The first event's are differences from zero, which need no sign.
        let code = if expected == 0 { value } else { zigzag(value.wrapping_sub(expected)) };
        out.golomb(code - 1, JUMP_ORDER);
    }
}

#[inline]
fn read_in_run(input: &mut BitReader<'_>, expected: u32) -> Decoded<u32> {
    if input.flag()? {
        return Ok(expected);
    }
    let code = input.golomb(JUMP_ORDER)?.wrapping_add(1);
    Ok(if expected == 0 { code } else { expected.wrapping_add(unzigzag(code)) })
}

fn write_client(out: &mut BitWriter, client: ClientId) {
    out.count(client.number());
}

fn read_client(input: &mut BitReader<'_>) -> Decoded<ClientId> {
    input.count().map(ClientId)
}

#[inline]
fn write_destroy_reason(out: &mut BitWriter, reason: DestroyReason) {
    let index = DESTROY_REASONS.iter().position(|&known| known == reason).unwrap_or(0);
    out.small(index as u32);
}

fn read_destroy_reason(input: &mut BitReader<'_>) -> Decoded<DestroyReason> {
    let index = input.small()? as usize;
    DESTROY_REASONS.get(index).copied().ok_or(UNKNOWN_KIND)
}
