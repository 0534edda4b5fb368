//! One class as the network sees it: its codecs, and who may see which field.

use entity_core::extend::{Audience, ClassInfo, FieldInfo, List, Row, RowMut};

use crate::config::ConfigError;
use crate::wire::{Codec, Visibility};

/// A lone word takes 7 bytes at most, and the smallest packet has room for 440.
const MOST_SMALL_WORDS: usize = 48;

/// A class, with all that the network works out about it once.
#[derive(Debug)]
pub(crate) struct NetClass {
    pub(crate) info: ClassInfo,
    /// If the class [`blends`](Self::blends), its rows end in one more word that counts teleports.
    pub(crate) codec: Codec,
    /// The same for a client that gets [exact](Self::is_exact) floats.
    exact_codec: Codec,
    /// For each RPC, the codec of its arguments.
    pub(crate) rpcs: Vec<Codec>,
    /// For each RPC, the codec of what it returns.
    pub(crate) answers: Vec<Codec>,
    pub(crate) input: Option<Codec>,
    /// The names of its `#[sync(group)]`s, sorted.
    pub(crate) groups: Vec<&'static str>,
    /// On the server, the groups that are off for a client until they are switched on.
    pub(crate) hidden_at_first: u32,
    /// Whether its owner is sent other values than the rest.
    pub(crate) favours_owner: bool,
    /// Whether some client may be kept from some field.
    pub(crate) hides: bool,
    /// Whether any field is interpolated or rewound.
    pub(crate) blends: bool,
    pub(crate) rewinds: bool,
    /// For each field, whether prediction leaves it to the server.
    pub(crate) unpredicted: Vec<bool>,
}

impl NetClass {
    pub(super) fn new(info: &ClassInfo) -> Self {
        let fields = || info.fields.iter();
        let mut groups: Vec<_> = fields().filter_map(|field| field.group).collect();
        groups.sort_unstable();
        groups.dedup();
        let blends = fields().any(|field| field.interpolated || field.rewind);
        let has_audiences = fields().any(|field| field.audience != Audience::All);
        let codec = Codec::new(&info.schema, usize::from(blends));
        Self {
            exact_codec: codec.exact(),
            codec,
            rpcs: info.rpcs.iter().map(|rpc| Codec::new(&rpc.arguments, 0)).collect(),
            answers: info.rpcs.iter().map(|rpc| Codec::new(&rpc.answer, 0)).collect(),
            input: info.input.as_ref().map(|input| Codec::new(&input.schema, 0)),
            favours_owner: has_audiences || info.predicted,
            hides: has_audiences || !groups.is_empty(),
            groups,
            hidden_at_first: 0,
            blends,
            rewinds: fields().any(|field| field.rewind),
            unpredicted: fields().map(|field| !field.predicted).collect(),
            info: info.clone(),
        }
    }

    pub(super) fn hide_at_first(&mut self, group: &str) -> Result<(), ConfigError> {
        let Some(bit) = self.group_bit(group) else {
            return Err(ConfigError::UnknownGroup {
                class: self.info.name,
                group: group.to_owned(),
                known: self.groups.clone(),
            });
        };
        self.hidden_at_first |= bit;
        Ok(())
    }

    /// How many words and lists a row has.
    pub(crate) fn columns(&self) -> usize {
        self.codec.shape().words() + self.codec.shape().lists()
    }

    /// Whether one entity's values fit in the smallest packet, whatever they are.
    #[inline]
    pub(crate) fn is_never_large(&self) -> bool {
        self.codec.shape().lists() == 0 && self.codec.shape().words() <= MOST_SMALL_WORDS
    }

    /// A row without its count of teleports.
    #[inline]
    pub(crate) fn fields_of<'a>(&self, row: Row<'a>) -> Row<'a> {
        Row { words: &row.words[..row.words.len() - usize::from(self.blends)], lists: row.lists }
    }

    /// The group's bit in [`Visibility::hidden_groups`].
    pub(crate) fn group_bit(&self, group: &str) -> Option<u32> {
        1_u32.checked_shl(self.groups.iter().position(|&name| name == group)? as u32)
    }

    /// Whether such a client predicts the entity. It then gets floats as they are, since
    /// prediction would drift on rounded ones.
    #[inline]
    pub(crate) fn is_exact(&self, visibility: Visibility) -> bool {
        self.info.predicted && visibility.is_owner()
    }

    /// The codec of the rows that such a client is sent.
    #[inline]
    pub(crate) fn codec_for(&self, visibility: Visibility) -> &Codec {
        if self.is_exact(visibility) { &self.exact_codec } else { &self.codec }
    }

    /// Whether a field of this class is kept from such a client.
    #[inline]
    pub(crate) fn is_hidden(&self, field: &FieldInfo, visibility: Visibility) -> bool {
        let barred = if visibility.is_owner() { Audience::Others } else { Audience::Owner };
        let group = field.group.and_then(|group| self.group_bit(group)).unwrap_or(0);
        field.audience == barred || visibility.hidden_groups() & group != 0
    }

    pub(crate) fn hidden_fields(&self, visibility: Visibility) -> impl Iterator<Item = &FieldInfo> {
        let fields = if self.hides { &self.info.fields[..] } else { &[] };
        fields.iter().filter(move |field| self.is_hidden(field, visibility))
    }

    /// Turns rows, given end to end, into what such a client is sent.
    pub(crate) fn to_wire(&self, rows: RowMut<'_>, visibility: Visibility) {
        let shape = self.codec.shape();
        for field in self.hidden_fields(visibility) {
            for words in rows.words.chunks_exact_mut(shape.words().max(1)) {
                words[field.words.clone()].fill(0);
            }
            for lists in rows.lists.chunks_exact_mut(shape.lists().max(1)) {
                lists[field.lists.clone()].fill(List::default());
            }
        }
        self.codec_for(visibility).quantize(rows);
    }
}

/// Copies one field between two rows of its class.
pub(crate) fn copy_field(field: &FieldInfo, from: Row<'_>, to: &mut RowMut<'_>) {
    let mut part = RowMut {
        words: &mut to.words[field.words.clone()],
        lists: &mut to.lists[field.lists.clone()],
    };
    part.assign(field.of(from));
}
