//! The world's classes, prepared for the network, and the check that two builds agree on them.

use std::fmt::Write;

use entity_core::extend::{self, Audience, ClassInfo, FieldInfo, List, Row, RowMut};
use entity_core::{Scope, World};

use crate::wire::{Codec, PROTOCOL, Variant};
use crate::{Config, ConfigError};

#[derive(Debug)]
pub(crate) struct Class {
    pub(crate) info: ClassInfo,
    /// If the class [`blends`](Self::blends), its rows end in one more word that counts teleports.
    pub(crate) codec: Codec,
    pub(crate) rpcs: Vec<Codec>,
    pub(crate) input: Option<Codec>,
    groups: Vec<&'static str>,
    /// On the server, the groups that are off for a client until they are switched on.
    pub(crate) hidden_at_first: u32,
    /// Whether its owner is sent other values than the rest.
    pub(crate) favours_owner: bool,
    /// Whether some client may be kept from some field.
    pub(crate) hides: bool,
    /// Whether any field is interpolated or rewound.
    pub(crate) blends: bool,
    pub(crate) rewinds: bool,
    /// Which fields prediction leaves to the server.
    pub(crate) unpredicted: Vec<bool>,
}

impl Class {
    fn new(info: &ClassInfo) -> Self {
        let any = |test: fn(&FieldInfo) -> bool| info.fields.iter().any(test);
        let mut groups: Vec<_> = info.fields.iter().filter_map(|field| field.group).collect();
        groups.sort_unstable();
        groups.dedup();
        let (blends, private) =
            (any(|f| f.interpolated || f.rewind), any(|f| f.audience != Audience::All));
        Self {
            codec: Codec::new(&info.schema, usize::from(blends)),
            rpcs: info.rpcs.iter().map(|rpc| Codec::new(&rpc.arguments, 0)).collect(),
            input: info.input.as_ref().map(|input| Codec::new(&input.schema, 0)),
            favours_owner: private || info.predicted,
            hides: private || !groups.is_empty(),
            groups,
            hidden_at_first: 0,
            blends,
            rewinds: any(|field| field.rewind),
            unpredicted: info.fields.iter().map(|field| !field.predicted).collect(),
            info: info.clone(),
        }
    }

    pub(crate) fn columns(&self) -> usize {
        self.codec.shape().words() + self.codec.shape().lists()
    }

    /// A row without its count of teleports.
    #[inline]
    pub(crate) fn fields_of<'a>(&self, row: Row<'a>) -> Row<'a> {
        Row { words: &row.words[..row.words.len() - usize::from(self.blends)], lists: row.lists }
    }

    pub(crate) fn groups(&self) -> &[&'static str] {
        &self.groups
    }

    /// The group's bit in [`Variant::hidden_groups`].
    pub(crate) fn group_bit(&self, group: &str) -> Option<u32> {
        1_u32.checked_shl(self.groups.iter().position(|&name| name == group)? as u32)
    }

    /// Whether this view gets floats as they are. Prediction would drift on rounded ones.
    #[inline]
    pub(crate) fn is_exact(&self, variant: Variant) -> bool {
        self.info.predicted && variant.is_owner()
    }

    pub(crate) fn hidden_fields(&self, variant: Variant) -> impl Iterator<Item = &FieldInfo> {
        let fields = if self.hides { &self.info.fields[..] } else { &[] };
        fields.iter().filter(move |field| {
            let bit = field.group.and_then(|group| self.group_bit(group)).unwrap_or(0);
            let barred = if variant.is_owner() { Audience::Others } else { Audience::Owner };
            field.audience == barred || variant.hidden_groups() & bit != 0
        })
    }

    /// Turns rows, given end to end, into what a client with this view is sent.
    pub(crate) fn to_wire(&self, rows: RowMut<'_>, variant: Variant) {
        let shape = self.codec.shape();
        for field in self.hidden_fields(variant) {
            let words = rows.words.chunks_exact_mut(shape.words().max(1));
            words.for_each(|row| row[field.words.clone()].fill(0));
            let lists = rows.lists.chunks_exact_mut(shape.lists().max(1));
            lists.for_each(|row| row[field.lists.clone()].fill(List::default()));
        }
        if !self.is_exact(variant) {
            self.codec.quantize(rows);
        }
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

#[derive(Debug)]
pub(crate) struct Catalog {
    /// Every class, by its index. The synced ones come first.
    pub(crate) classes: Vec<Class>,
}

impl Catalog {
    pub(crate) fn new(scope: &impl Scope) -> Self {
        Self { classes: extend::classes(scope).map(Class::new).collect() }
    }

    /// A server's catalog, which also knows the groups that start hidden.
    pub(crate) fn for_server(world: &World, config: &Config) -> Result<Self, ConfigError> {
        let mut catalog = Self::new(world);
        for setting in &config.hidden_groups {
            let (class, group) = setting.resolve(world)?;
            let class = &mut catalog.classes[class];
            class.hidden_at_first |=
                class.group_bit(group).ok_or_else(|| ConfigError::UnknownGroup {
                    class: class.info.name,
                    group: group.clone(),
                    known: class.groups.clone(),
                })?;
        }
        Ok(catalog)
    }

    /// All that both builds must agree on, a line for each thing.
    pub(crate) fn manifest(&self, tick_rate: f64) -> String {
        let mut text = format!("protocol {PROTOCOL}\ntick rate {tick_rate} Hz\n");
        for Class { info, .. } in self.classes.iter().filter(|class| !class.info.local) {
            let (name, predicted) = (info.name, if info.predicted { ", predicted" } else { "" });
            let _ = writeln!(text, "class {name}{predicted}");
            for field in &info.fields {
                let options = [
                    (field.audience == Audience::Owner).then_some("owner_only"),
                    (field.audience == Audience::Others).then_some("others_only"),
                    field.interpolated.then_some("interpolate"),
                    field.rewind.then_some("rewind"),
                    field.group,
                ];
                let options: String =
                    options.iter().flatten().flat_map(|option| [", ", option]).collect();
                let _ = writeln!(text, "field {name}.{}{options}", field.signature);
            }
            for rpc in &info.rpcs {
                let _ = writeln!(
                    text,
                    "rpc {name}::{}({}) to {:?}",
                    rpc.name,
                    rpc.arguments.signature(),
                    rpc.target
                );
            }
            if let Some(input) = &info.input {
                let _ = writeln!(text, "input of {name}: {}", input.schema.signature());
            }
        }
        text
    }
}

/// The first line in which two manifests differ, in words.
pub(crate) fn first_difference(server: &str, client: &str) -> Option<String> {
    let [server, client] = [server, client].map(|text| text.lines().map(Some).chain([None]));
    let (server, client) = server.zip(client).find(|(server, client)| server != client)?;
    // Long lines are cut to the part around the difference, so that both fit in a packet.
    let pairs = server.unwrap_or("").bytes().zip(client.unwrap_or("").bytes());
    let from = pairs.take_while(|(server, client)| server == client).count().saturating_sub(200);
    let [server, client] = [server, client].map(|line| match line {
        Some(line) => format!(
            "`{}`",
            &line[line.floor_char_boundary(from)..line.floor_char_boundary(from + 400)]
        ),
        None => "nothing more".to_owned(),
    });
    Some(format!("the server has {server} where the client has {client}"))
}
