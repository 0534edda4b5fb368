//! What a class tells extensions about itself.

use std::ops::Range;

use super::ClassId;
use crate::value::{Row, Schema};

/// A registered class.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClassInfo {
    /// Its number in this world.
    pub id: ClassId,
    /// The struct's name.
    pub name: &'static str,
    /// Its name with its crate and modules, as [`std::any::type_name`] gives it.
    ///
    /// For this project's crates alone, and no promise.
    #[doc(hidden)]
    pub path: &'static str,
    /// Whether it is marked `singleton`.
    pub singleton: bool,
    /// Whether it is marked `local`, and so never replicates.
    pub local: bool,
    /// Whether its owner's client steps it ahead of the server.
    pub predicted: bool,
    /// Whether every client runs its step hooks.
    pub update_on_client: bool,
    /// The synced fields, flattened one after another.
    pub schema: Schema,
    /// The synced fields, in the struct's order, with those of a part where the part is.
    pub fields: Vec<FieldInfo>,
    /// The `#[rpc]` methods, in the `impl`'s order, after those of its parts.
    pub rpcs: Vec<RpcInfo>,
    /// Its input, if it takes one.
    pub input: Option<InputInfo>,
}

/// Which clients may see a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Audience {
    /// All that see the entity.
    All,
    /// Its owner alone.
    Owner,
    /// All but its owner.
    Others,
}

/// A synced field.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FieldInfo {
    /// The field's name. In a part it is a path, such as `body.health`.
    pub name: &'static str,
    /// Its name and type as text; see [`Schema::signature`].
    pub signature: String,
    /// Its words in the class's row.
    pub words: Range<usize>,
    /// Its lists in the class's row.
    pub lists: Range<usize>,
    /// Who may see it.
    pub audience: Audience,
    /// The group that switches it off for a client.
    pub group: Option<&'static str>,
    /// Whether prediction covers it, in a predicted class.
    pub predicted: bool,
    /// Whether lag compensation rewinds it.
    pub rewind: bool,
    /// Whether any of it is interpolated.
    pub interpolated: bool,
}

impl FieldInfo {
    /// This field's part of its class's row.
    #[inline]
    pub fn of<'a>(&self, row: Row<'a>) -> Row<'a> {
        row.part(&self.words, &self.lists)
    }
}

/// Where an RPC runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RpcTarget {
    /// On every client that sees the entity.
    All,
    /// On the entity's owner.
    Owner,
    /// On every client that sees the entity, but its owner.
    Others,
    /// On the server.
    Server,
}

/// An `#[rpc]` method.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RpcInfo {
    /// The method's name. In a part it is a path, such as `body.hurt`.
    pub name: &'static str,
    /// Where it runs.
    pub target: RpcTarget,
    /// Its arguments, as one tuple.
    pub arguments: Schema,
    /// What it returns, which is `()` unless it runs on the server.
    ///
    /// For this project's crates alone, and no promise.
    #[doc(hidden)]
    pub answer: Schema,
    /// Whether every client that sees the entity may send it, and not only the owner.
    ///
    /// For this project's crates alone, and no promise.
    #[doc(hidden)]
    pub from_viewers: bool,
}

/// The input of a class.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InputInfo {
    /// The input's type.
    pub schema: Schema,
}
