//! How a struct's expansion and its `impl`'s find each other, though neither sees the other.

use super::{Definition, Groups, Lens, PartTree, lists};
use crate::Entity;

/// What the struct says, for the checks of its `#[entity] impl`.
pub trait Class {
    /// Whether it is `local`.
    const LOCAL: bool;
    /// The names of its synced fields.
    const SYNCED: &'static [&'static str] = &[];
    /// It and its parts, if it is a part or has any.
    const TREE: &'static PartTree = &PartTree { key: "", parts: &[] };
    /// The `#[sync(group)]`s of it and its parts.
    const GROUPS: Groups = Groups::NONE;
    /// Whether it is a part that has a synced field or an RPC, or holds one that has.
    const REPLICATES: bool = false;
    /// Whether it is a part that is marked `save`, or holds one that is.
    const HOLDS_SAVED: bool = false;
    /// Whether the struct is at fault, so that nothing is known of its fields.
    const REFUSED: bool = false;
    /// Fails to compile at each field that is not `Send`.
    const FIELDS_ARE_SEND: bool = true;
}

/// Whether `#[on_change]` may name this field of `C`.
pub const fn is_synced<C: Class>(field: &str) -> bool {
    C::REFUSED || lists(C::SYNCED, field)
}

/// What the `#[entity] impl` says. Its name is all the advice that the error for a second block
/// can carry.
pub trait OneEntityImplPerClass: Sized {
    /// The hooks that it declares by name.
    const NAMED: &'static [&'static str];

    /// Its RPCs.
    const RPCS: &'static [&'static str] = &[];

    /// Registers its hooks.
    fn define(class: &mut Definition<'_, Self, impl Lens<Self>>);
}

/// What a generic `#[entity] impl` implements, which holds only beside a struct's own refusal.
pub trait MustBeClass: Entity {}

/// `T`, or `()` if `SKIP`.
pub trait Unless<const SKIP: bool> {
    /// The one or the other.
    type Type;
}

impl<T> Unless<false> for T {
    type Type = T;
}

impl<T> Unless<true> for T {
    type Type = ();
}

/// Refuses a method of `$class` that has a hook's name and is not in its `#[entity] impl`.
///
/// `Class::on_update` is the inherent method, of size zero, if there is one, and else the byte that
/// `Absent` gives every type. A module of its own keeps the user's traits out of that lookup.
#[doc(hidden)]
#[macro_export]
macro_rules! __refuse_stray_hooks {
    ($class:ident) => {
        $crate::__refuse_stray_hooks! {
            $class: on_constructed on_create on_late_constructed on_destroy
            on_before_parent_destroy on_parent_changed on_child_added on_child_removed
            on_pre_update on_update on_physics_update on_late_update on_post_update
            on_free_pre_update on_free_post_update
        }
    };
    ($class:ident: $($hook:ident)*) => {
        // No path leads from a module to a struct that is declared inside a function.
        impl __stray_hooks::Target for () {
            type Class = $class;
        }

        mod __stray_hooks {
            use $crate::__private::{Fallback as _, Probe, Unless, lists};

            pub(super) trait Target {
                type Class;
            }
            type Class = <() as Target>::Class;
            const NAMED: &[&str] = Probe::<Class>::NAMED_HOOKS;

            trait Absent {
                $(const $hook: u8 = 0;)*
            }
            impl<T> Absent for T {}

            // One constant for all hooks, since one for each would nearly double the time that it
            // takes to check a class.
            const _: () = {
                $(::core::assert!(
                    ::core::mem::size_of_val(
                        &<Class as Unless<{ lists(NAMED, ::core::stringify!($hook)) }>>::Type::$hook
                    ) != 0,
                    ::core::concat!(
                        "`", ::core::stringify!($class), "::", ::core::stringify!($hook),
                        "` would never run, since it is not written in an `#[entity] impl`; put \
                         `#[entity]` on its `impl` block, or move it to the block that has it",
                    ),
                );)*
            };
        }
    };
}

/// What the world hands a hook, on its way to a parameter whose type the macro did not recognise.
#[derive(Debug)]
pub struct Given<T>(pub T);

impl<T> Given<T> {
    /// The value, if `P` is its type.
    #[inline]
    pub fn pass<P: Parameter<T>>(self) -> P {
        P::take(self.0)
    }
}

/// `T` itself.
#[diagnostic::on_unimplemented(
    message = "this hook is given `{T}`, not `{Self}`",
    label = "write `{T}` here"
)]
pub trait Parameter<T> {
    /// The identity function.
    fn take(value: T) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T> Parameter<T> for T {
    #[inline]
    fn take(value: T) -> Self {
        value
    }
}
