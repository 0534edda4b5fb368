//! Entity classes: the traits that `#[entity]` implements, and what a world learns from them.

mod by_cast;
mod cast;
mod definition;
mod field_options;
mod form;
mod hooks;
mod info;
mod kind;
mod lens;
mod member;
mod registry;
mod rpc;

use std::any::Any;
use std::fmt;

pub(crate) use by_cast::peek_mut;
pub use cast::Supertraits;
pub use definition::Definition;
pub(crate) use definition::define;
pub use field_options::FieldOptions;
pub(crate) use form::is_part;
pub use form::{ClassForm, Form, PartForm};
pub(crate) use hooks::{HookLabel, LifeHook, RollbackField, SavedField, StepHook, StepLoop};
pub use info::{Audience, ClassInfo, FieldInfo, InputInfo, RpcInfo, RpcTarget};
pub use kind::Kind;
pub(crate) use kind::visit_class;
pub use lens::{Holds, Lens};
pub(crate) use member::Member;
pub(crate) use registry::{Named, Observers, RegisteredClass, Registry, short_name};
pub use rpc::{Rpc, RpcRun, rpc};

use crate::__private::DeclaredField;
use crate::EntityId;
use crate::value::{Reader, SyncValue, Writer};

/// An entity class, or a part of classes. Put [`#[entity]`](macro@crate::entity) on a struct to
/// implement it.
///
/// A part stands for every class that holds it, wherever entities are found or configured. It
/// cannot be registered or spawned.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an entity class",
    label = "not an entity class",
    note = "if `{Self}` is a struct of yours, add `#[entity]` to its definition",
    note = "to name many classes at once, give them an `#[entity(part)]` and name that; a \
            `dyn Trait` only finds entities"
)]
pub trait Entity: Sized + Send + 'static {
    /// The constructor, generated from `#[init]` and `Default`. It cannot see the world.
    fn construct(identity: Identity) -> Self;

    #[doc(hidden)]
    type Form: Form;
    #[doc(hidden)]
    fn define_class(class: &mut Definition<'_, Self, impl Lens<Self>>);
    #[doc(hidden)]
    fn write_fields(entity: &Self, writer: &mut Writer<'_>);
    #[doc(hidden)]
    fn read_fields(entity: &mut Self, reader: &mut Reader<'_>) -> Option<()>;
    // The underscores keep these two from clashing with an item of a game's own trait.
    #[doc(hidden)]
    const __FIELDS: &'static [DeclaredField] = &[];
    /// Writes the field at an index of `__FIELDS` by its `Debug`, and fails if it has none.
    #[doc(hidden)]
    fn __show_field(_: &Self, _: usize, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Err(fmt::Error)
    }
}

/// An entity of any class: what a plain [`EntityRef`](crate::EntityRef) resolves to.
pub trait AnyEntity: Any + Send + sealed::IsEntity {}

impl<T: Entity> AnyEntity for T {}

mod sealed {
    pub trait IsEntity {}

    impl<T: super::Entity> IsEntity for T {}
}

/// A class marked `#[entity(singleton)]`: a world holds one at most.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a singleton",
    label = "there can be many of these",
    note = "write `#[entity(singleton)]` on `{Self}`, or find its entities with `iter`"
)]
#[doc(alias = "SingletonEntityLogic")]
pub trait Singleton: Entity {}

/// A class marked `#[entity(predicted)]` or `#[entity(input = T)]`: its owner's client steps it
/// ahead of the server.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a predicted class",
    label = "not predicted",
    note = "write `#[entity(predicted)]` on `{Self}`"
)]
pub trait Predicted: Entity {}

/// A class marked `#[entity(input = T)]`: a player or a bot drives it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` takes no input",
    label = "this class has no input type",
    note = "write `#[entity(input = YourInput)]` on `{Self}`"
)]
#[doc(alias = "HumanControllerLogic")]
pub trait Controlled: Entity {
    /// What the player sends for each tick.
    type Input: SyncValue;
}

/// A class marked `#[entity(implements(Trait))]`, where `D` is `dyn Trait`, or one that holds the
/// part `D`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not declared to implement `{D}`",
    label = "cannot be seen as `{D}`",
    note = "list the trait on the struct: `#[entity(implements(YourTrait))]`",
    note = "for a part, hold it in a field marked `#[part]`",
    note = "`cast` also finds supertraits, and the traits of parts"
)]
pub trait Implements<D: ?Sized>: Entity {
    /// Does not compile if `D` is a part that is not among the class's nested ones.
    #[doc(hidden)]
    const IS_HELD: () = ();
}

impl<T: Entity> Implements<dyn AnyEntity> for T {}

/// Which end of the network a world is. A world with no network is a server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// It has the authority.
    Server,
    /// It follows a server.
    Client,
}

/// A class's number in a world. A synced class has the same one on the server and its clients.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClassId(pub(crate) u16);

impl ClassId {
    /// Its place among the classes: the synced ones as they were registered, then the local ones.
    #[inline]
    pub fn index(self) -> usize {
        usize::from(self.0)
    }
}

/// All that a constructor knows. `#[init(with = f)]` hands it to `f`.
#[doc(alias = "EntityParams")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity {
    pub(crate) id: EntityId,
    pub(crate) class: ClassId,
    pub(crate) side: Side,
}

impl Identity {
    /// The entity's index and version.
    pub fn id(self) -> EntityId {
        self.id
    }

    /// The entity's class.
    pub fn class_id(self) -> ClassId {
        self.class
    }

    /// The side that this instance lives on.
    pub fn side(self) -> Side {
        self.side
    }
}
