//! What can be known of a scene with no world: its entities, their names and their family.

use std::collections::BTreeMap;
use std::fmt;

use entity_core::Tag;
use ron::extensions::Extensions;
use ron::value::RawValue;
use serde::Deserialize;
use serde::de::{Deserializer, EnumAccess, Visitor};

use super::duplicates;
use super::error::{SceneError, position};
use super::strict::{Identifier, Strict};
use super::syntax::{Cursor, NOBODY};
use crate::suggest::advice;

/// A scene's text, and where each entity is in it.
pub(super) struct Outline {
    pub(super) text: String,
    pub(super) extensions: Extensions,
    /// In the order of the text, which is the order of creation.
    pub(super) nodes: Vec<Node>,
    /// Indices into `nodes`.
    pub(super) names: BTreeMap<String, usize>,
}

pub(super) struct Node {
    pub(super) class: String,
    /// Where the name of its class is in the text.
    pub(super) offset: usize,
    /// Where the bracket before its fields is, if there is one.
    pub(super) fields: Option<usize>,
    /// An index into `nodes`, lower than its own.
    pub(super) parent: Option<usize>,
    pub(super) tag: Option<Tag>,
}

/// An entity as the text has it. What may need an error later is kept as a slice of the text.
#[derive(Deserialize)]
#[serde(rename = "Entity")]
struct Written<'a> {
    #[serde(borrow)]
    name: Option<&'a RawValue>,
    tag: Option<String>,
    parent: Option<&'a RawValue>,
    entity: &'a RawValue,
    #[serde(default)]
    children: Vec<Written<'a>>,
}

impl Outline {
    pub(super) fn parse(text: String) -> Result<Self, SceneError> {
        if text.trim().is_empty() {
            return Err(SceneError::at(
                &text,
                0,
                "the file is empty; a scene with no entities is `[]`",
            ));
        }
        let mut cursor = Cursor::new(&text, 0, Extensions::empty())?;
        let roots = Vec::<Written>::deserialize(Strict::new(&mut cursor.ron))
            .and_then(|roots| cursor.ron.end().map(|()| roots))
            .map_err(|error| cursor.blame("", &error))?;
        let extensions = cursor.ron.extensions();
        let mut builder =
            Builder { text: &text, extensions, nodes: Vec::new(), names: BTreeMap::new() };
        builder.add_all(roots, None)?;
        let Builder { nodes, names, .. } = builder;
        Ok(Self { text, extensions, nodes, names })
    }

    /// What to say of a name that no entity has.
    pub(super) fn no_such_name(&self, name: &str) -> String {
        let advice = advice(name, self.names.keys().map(String::as_str));
        format!("no entity of this scene is named `{name}`; {advice}")
    }
}

struct Builder<'a> {
    text: &'a str,
    extensions: Extensions,
    nodes: Vec<Node>,
    names: BTreeMap<String, usize>,
}

impl<'a> Builder<'a> {
    /// Its depth is bounded by that of the parser.
    fn add_all(&mut self, all: Vec<Written<'a>>, holder: Option<usize>) -> Result<(), SceneError> {
        for written in all {
            let parent = match written.parent {
                Some(parent) => Some(self.find_parent(parent, holder)?),
                None => holder,
            };
            let index = self.nodes.len();
            if let Some(name) = written.name {
                self.add_name(name, index)?;
            }
            let mut cursor = self.cursor_at(written.entity)?;
            let offset = cursor.offset();
            let class = cursor.ron.deserialize_enum("", &[], ClassName).map_err(|_| {
                let message =
                    "an entity is its class and then its fields, such as `Wolf(speed: 2)`";
                SceneError::at(self.text, offset, message)
            })?;
            let after = Cursor::new(self.text, cursor.offset(), self.extensions)?.offset();
            let fields = self.text[after..].starts_with('(').then_some(after);
            duplicates::check(self.cursor_at(written.entity)?)?;
            self.nodes.push(Node {
                class,
                offset,
                fields,
                parent,
                tag: written.tag.map(Tag::from),
            });
            self.add_all(written.children, Some(index))?;
        }
        Ok(())
    }

    fn add_name(&mut self, name: &RawValue, index: usize) -> Result<(), SceneError> {
        let (name, offset) = self.string(name)?;
        let message = if name.starts_with(NOBODY) {
            format!("`{name}` stands for a dead reference; choose another name")
        } else if let Some(&earlier) = self.names.get(&name) {
            let (line, _) = position(self.text, self.nodes[earlier].offset);
            format!("the entity on line {line} is named `{name}` already; rename one")
        } else {
            self.names.insert(name, index);
            return Ok(());
        };
        Err(SceneError::at(self.text, offset, message))
    }

    fn find_parent(&self, name: &RawValue, holder: Option<usize>) -> Result<usize, SceneError> {
        let (name, offset) = self.string(name)?;
        let message = match (self.names.get(&name), holder) {
            (Some(&parent), None) => return Ok(parent),
            (_, Some(_)) => "this entity is among another's `children` already".to_owned(),
            (None, None) => {
                let advice = advice(&name, self.names.keys().map(String::as_str));
                format!("no entity before this one is named `{name}`; {advice}")
            }
        };
        Err(SceneError::at(self.text, offset, message))
    }

    /// A string, and where it is.
    fn string(&self, raw: &RawValue) -> Result<(String, usize), SceneError> {
        let mut cursor = self.cursor_at(raw)?;
        let offset = cursor.offset();
        let string =
            String::deserialize(&mut cursor.ron).map_err(|error| cursor.blame("", &error))?;
        Ok((string, offset))
    }

    /// `raw` is a slice of the text.
    fn cursor_at(&self, raw: &RawValue) -> Result<Cursor<'a>, SceneError> {
        let offset = raw.get_ron().as_ptr().addr() - self.text.as_ptr().addr();
        Cursor::new(self.text, offset, self.extensions)
    }
}

/// Reads the name of an enum's variant, and stops there.
struct ClassName;

impl<'de> Visitor<'de> for ClassName {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a class")
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<String, A::Error> {
        access.variant_seed(Identifier).map(|(name, _)| name)
    }
}
