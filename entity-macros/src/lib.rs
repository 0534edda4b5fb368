//! The macros that `entity-core` re-exports. Depend on that crate, not on this one.
//!
//! ```
//! use entity_core::prelude::*;
//!
//! #[entity]
//! struct Enemy {
//!     #[init(100)]
//!     health: u16,
//! }
//!
//! let mut world = World::builder().register::<Enemy>().build().unwrap();
//! let enemy = world.spawn::<Enemy>(|_| ());
//! assert_eq!(world.get(enemy).unwrap().health, 100);
//! ```
//!
//! Each macro parses its input into a model, checks it, and writes glue: the logic is all in
//! `entity-core`. On a mistake it reports one error and expands what is left, so that nothing else
//! fails because of it and an editor still knows the item.

/// `quote!` for generated code. Its local variables cannot meet the user's, and lints pass it over.
macro_rules! glue {
    ($($tokens:tt)*) => {
        quote::quote_spanned!(proc_macro2::Span::mixed_site()=> $($tokens)*)
    };
}

mod attribute;
mod checks;
mod class;
mod hooks;
mod kind;
mod synced;
mod syntax;
#[cfg(test)]
mod tests;
mod value;

use proc_macro::TokenStream;

/// Makes a struct an entity class, gives it hooks, or lets a trait stand for its classes.
///
/// # On a struct
///
/// | option | meaning |
/// |---|---|
/// | `part` | not a class, but fields and hooks that classes share by holding it |
/// | `singleton` | a world holds one at most |
/// | `local` | never replicated; may be registered on one side only |
/// | `implements(A, B)` | reachable as `dyn A` and `dyn B`, which are `#[entity]` traits |
/// | `update_on_client` | its step hooks run on clients too |
/// | `predicted` | its owner's client steps it ahead of the server |
/// | `input = Type` | a player drives it with this `SyncValue`; implies `predicted` unless `local` |
/// | `save` | its synced and `#[save]` fields go into saves and scenes; needs `entity-save` |
/// | `crate = path` | where `entity_core` is, if it is renamed or re-exported |
///
/// | on a field | meaning |
/// |---|---|
/// | `#[init(expr)]` | its first value, in place of `Default::default()` |
/// | `#[init(with = f)]` | its first value is `f(identity)` |
/// | `#[part]` | holds an `#[entity(part)]`, whose fields and hooks become the class's |
/// | `#[rollback]` | not synced, but restored when a predicted entity rolls back |
/// | `#[save]`, `#[save(..)]` | saved, if the struct is marked `save` |
/// | `#[sync]`, `#[sync(..)]` | replicated from the server to its clients |
///
/// `#[sync]` takes `quantize = step`, `interpolate`, `interpolate = radians` or `degrees`,
/// `owner_only`, `others_only`, `group = "name"`, `predict = false`, `rewind` and `as = Type`.
///
/// `#[save]` takes `was = "old_name"`, `as = Type` and `skip`. On the struct itself it takes
/// `name = "Name"`, `was = "OldName"` and `removed = "field"`. Several old names go in brackets.
///
/// # On the struct's `impl`
///
/// A class has one such block at most. Its hooks are found by name. After `&mut self` or `&self`,
/// each takes, in any order and only if it needs them, `ctx: &mut Ctx<Self>` and:
///
/// | hook | argument |
/// |---|---|
/// | `on_constructed` (or `on_create`), `on_late_constructed`, `on_destroy` | |
/// | `on_before_parent_destroy` | `parent: EntityRef` |
/// | `on_parent_changed` | `old_parent: Option<EntityRef>` |
/// | `on_child_added`, `on_child_removed` | `child: EntityRef` |
/// | `on_pre_update`, `on_update`, `on_physics_update`, `on_late_update`, `on_post_update` | `ts: f32` |
/// | `on_free_pre_update`, `on_free_post_update` | `ts: f32` |
/// | any method with `#[phase(Export, runner = "capture", priority = -1, enabled = false, end_of_tick)]` | `ts: f32` |
/// | any method with `#[on_change(field)]`, or `#[on_change(field, predicted = true)]` | `change: Change<FieldType>` |
/// | any method with `#[on_timer(field)]`, for a `Timer` | |
/// | any method with `#[on_event]`, or `#[on_event(all)]` | `event: &EventType`, which it must take |
/// | any method with `#[on_ride(field)]`, for an `Option<EntityRef<V>>` | `vehicle: &V`, and no `ctx` |
/// | any method with `#[rpc(all)]`, or `owner`, `others` or `server` | up to 12 `SyncValue`s |
///
/// For an RPC `explode`, the macro adds `explode_rpc`, which packs the arguments to be sent. An
/// `#[rpc(server)]` may return a `SyncValue`, and with `from = viewers` any client that sees the
/// entity may send it.
///
/// # On a trait
///
/// `EntityRef<dyn Trait>` then works with `get`, `with` and `iter`, for every class that lists the
/// trait, or an `#[entity]` trait that extends it, in `implements(..)`.
#[doc(alias(
    "EntityLogic",
    "UpdateOnClient",
    "SyncVar",
    "OnConstructed",
    "OnLateConstructed",
    "OnDestroy",
    "Update",
    "OnBeforeParentDestroy",
    "OnParentChanged",
    "OnChildAdded",
    "OnChildRemoved",
    "OnCreate",
    "OnPreUpdate",
    "OnUpdate",
    "OnPhysicsUpdate",
    "OnLateUpdate",
    "OnPostUpdate",
    "OnFreePreUpdate",
    "OnFreePostUpdate"
))]
#[proc_macro_attribute]
pub fn entity(options: TokenStream, item: TokenStream) -> TokenStream {
    attribute::expand(options.into(), item.into()).into()
}

/// Lets a struct or an enum be a `#[sync]` field, an RPC argument or an input.
///
/// | on the type | meaning |
/// |---|---|
/// | `#[sync(as = Type)]` | syncs as `Type`, by `Clone` and `From` in both directions |
/// | `#[sync(crate = path)]` | where `entity_core` is, if it is renamed or re-exported |
///
/// | on a field | meaning |
/// |---|---|
/// | `#[sync(quantize = step)]` | its floats may be rounded to a multiple of `step` |
/// | `#[sync(interpolate)]` | its floats blend between ticks; `= radians` or `= degrees` for angles |
/// | `#[sync(as = Type)]` | syncs as `Type`, by `Clone` and `From` in both directions |
/// | `#[sync(press)]` | a `bool` or an `Option` of an input that exactly one step sees |
/// | `#[sync(skip)]` | not synced; it is `Default::default()` in every value that is received or restored |
///
/// Every other field is synced. A type may be generic, and may hold itself in a `Box` or a collection.
#[proc_macro_derive(SyncValue, attributes(sync))]
pub fn derive_sync_value(item: TokenStream) -> TokenStream {
    value::expand(item.into()).into()
}

/// The second half of `#[entity]` on a struct.
#[doc(hidden)]
#[proc_macro_derive(
    Entity,
    attributes(__entity, init, sync, rollback, part, on_change, on_timer, on_event, on_ride)
)]
pub fn derive_entity(item: TokenStream) -> TokenStream {
    class::expand(item.into()).into()
}

/// The second half of `#[entity(save)]` on a struct.
#[doc(hidden)]
#[proc_macro_derive(
    SavedEntity,
    attributes(__entity, init, sync, rollback, part, save, on_change, on_timer, on_event, on_ride)
)]
pub fn derive_saved_entity(item: TokenStream) -> TokenStream {
    class::expand(item.into()).into()
}
