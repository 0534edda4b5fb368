//! The events of a tick, each coded against the one before.

use entity_core::{DestroyReason, EntityId};

use super::{BitReader, BitWriter, Decoded, Malformed};
use crate::ClientId;

/// Names a predicted spawn within its tick, in the same way on both sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SpawnKey {
    pub(crate) spawner: EntityId,
    /// How many predicted spawns the spawner made earlier in the tick.
    pub(crate) number: u32,
}

/// An entity that a client is to construct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Appearance<'a> {
    pub(crate) version: u32,
    pub(crate) class: u32,
    pub(crate) seat: u32,
    /// Whether it was spawned in this tick, and has not merely come into view.
    pub(crate) newborn: bool,
    pub(crate) parent: Option<EntityId>,
    pub(crate) tag: Option<&'a str>,
    pub(crate) owner: Option<ClientId>,
    pub(crate) key: Option<SpawnKey>,
}

/// What happened to the entity at some index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Event<'a> {
    Appear(Appearance<'a>),
    Destroy(DestroyReason),
    Rpc { method: u32, arguments: &'a [u8] },
    Parent(Option<EntityId>),
    Owner(Option<ClientId>),
    Tag(Option<&'a str>),
}

const REASONS: [DestroyReason; 6] = [
    DestroyReason::Destroyed,
    DestroyReason::OutOfView,
    DestroyReason::ParentDestroyed,
    DestroyReason::Disconnected,
    DestroyReason::WorldCleared,
    DestroyReason::ShutDown,
];

/// What the last events held, which the next one is likely to continue.
#[derive(Debug, Default)]
pub(crate) struct EventCoder {
    next_index: u32,
    version: u32,
    class: u32,
    next_seat: u32,
}

fn write_owner(out: &mut BitWriter, owner: Option<ClientId>) {
    out.option(owner, |out, owner| out.count(owner.0));
}

fn read_owner(input: &mut BitReader<'_>) -> Decoded<Option<ClientId>> {
    input.option(|input| input.count().map(ClientId))
}

fn write_tag(out: &mut BitWriter, tag: Option<&str>) {
    out.option(tag.map(str::as_bytes), BitWriter::bytes);
}

impl EventCoder {
    #[inline]
    pub(crate) fn write(&mut self, out: &mut BitWriter, index: u32, event: &Event<'_>) {
        let mut begin = |kind| {
            out.small(kind);
            out.near(index, self.next_index);
            self.next_index = index.wrapping_add(1);
        };
        match *event {
            Event::Appear(ref appearance) => {
                begin(0);
                self.write_appearance(out, appearance);
            }
            Event::Destroy(reason) => {
                begin(1);
                out.small(REASONS.iter().position(|&known| known == reason).unwrap_or(0) as u32);
            }
            Event::Rpc { method, arguments } => {
                begin(2);
                out.small(method);
                out.bytes(arguments);
            }
            Event::Parent(parent) => {
                begin(3);
                out.option(parent, BitWriter::id);
            }
            Event::Owner(owner) => {
                begin(4);
                write_owner(out, owner);
            }
            Event::Tag(tag) => {
                begin(5);
                write_tag(out, tag);
            }
        }
    }

    #[inline]
    fn write_appearance(&mut self, out: &mut BitWriter, appearance: &Appearance<'_>) {
        let &Appearance { version, class, seat, newborn, parent, tag, owner, key } = appearance;
        out.near(version, self.version);
        out.near(class, self.class);
        out.near(seat, self.next_seat);
        (self.version, self.class, self.next_seat) = (version, class, seat.wrapping_add(1));
        let extras = parent.is_some() || tag.is_some() || owner.is_some() || key.is_some();
        out.bits(u64::from(newborn) | u64::from(extras) << 1, 2);
        if extras {
            out.option(parent, BitWriter::id);
            write_tag(out, tag);
            write_owner(out, owner);
            out.option(key, |out, key| {
                out.id(key.spawner);
                out.small(key.number);
            });
        }
    }

    pub(crate) fn read<'a>(&mut self, input: &mut BitReader<'a>) -> Decoded<(u32, Event<'a>)> {
        const UNKNOWN: Malformed = Malformed("an event is of an unknown kind");
        let (kind, index) = (input.small()?, input.near(self.next_index)?);
        self.next_index = index.wrapping_add(1);
        let event = match kind {
            0 => Event::Appear(self.read_appearance(input)?),
            1 => Event::Destroy(*REASONS.get(input.small()? as usize).ok_or(UNKNOWN)?),
            2 => Event::Rpc { method: input.small()?, arguments: input.bytes()? },
            3 => Event::Parent(input.option(BitReader::id)?),
            4 => Event::Owner(read_owner(input)?),
            5 => Event::Tag(input.option(BitReader::text)?),
            _ => return Err(UNKNOWN),
        };
        Ok((index, event))
    }

    fn read_appearance<'a>(&mut self, input: &mut BitReader<'a>) -> Decoded<Appearance<'a>> {
        let (version, class) = (input.near(self.version)?, input.near(self.class)?);
        let (seat, newborn) = (input.near(self.next_seat)?, input.flag()?);
        (self.version, self.class, self.next_seat) = (version, class, seat.wrapping_add(1));
        let mut appearance = Appearance {
            version,
            class,
            seat,
            newborn,
            parent: None,
            tag: None,
            owner: None,
            key: None,
        };
        if input.flag()? {
            appearance.parent = input.option(BitReader::id)?;
            appearance.tag = input.option(BitReader::text)?;
            appearance.owner = read_owner(input)?;
            appearance.key = input
                .option(|input| Ok(SpawnKey { spawner: input.id()?, number: input.small()? }))?;
        }
        Ok(appearance)
    }
}
