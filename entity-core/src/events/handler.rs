//! What a subscription runs, and how a fork gets its own.

use std::any::Any;
use std::cell::{Cell, OnceCell};
use std::sync::{Arc, Mutex, PoisonError};

use crate::state::Core;
use crate::storage::{Place, WorldMut};
use crate::{Ctx, Kind};

/// A handler that all entities of a class share.
pub(super) type SharedHandler = Arc<dyn Fn(&mut Core, Place, &dyn Any) + Send + Sync>;

/// A handler that may have state of its own.
type OwnHandler = Box<dyn FnMut(&mut Core, Place, &dyn Any) + Send>;

/// [`OwnHandler`], for one that can be cloned.
trait CloneHandler: FnMut(&mut Core, Place, &dyn Any) + Send {
    fn clone_boxed(&self) -> Box<dyn CloneHandler>;
}

impl<F: FnMut(&mut Core, Place, &dyn Any) + Clone + Send + 'static> CloneHandler for F {
    fn clone_boxed(&self) -> Box<dyn CloneHandler> {
        Box::new(self.clone())
    }
}

/// What a subscription runs.
pub(crate) struct Handler(Code);

enum Code {
    /// An `#[on_event]` method.
    Declared(SharedHandler),
    /// What was given to `subscribe_forkable`.
    Cloneable(Box<dyn CloneHandler>),
    /// What was given to `subscribe`, if it captures nothing.
    Stateless(Stateless),
    /// What was given to `subscribe`, if it captures something.
    Unique(OwnHandler),
}

/// A closure of size zero. `subscribe` does not ask for `Clone`, so it cannot be copied, but it has
/// no state either, so worlds can take turns at it. Until the first fork it needs no lock.
struct Stateless {
    own: Cell<Option<OwnHandler>>,
    shared: OnceCell<Arc<Mutex<OwnHandler>>>,
}

thread_local! {
    /// Whether this thread holds the lock of a [`Stateless`].
    static IS_IN_SHARED_CLOSURE: Cell<bool> = const { Cell::new(false) };
}

impl Stateless {
    fn share(&self) -> Self {
        if let Some(own) = self.own.take() {
            self.shared.get_or_init(|| Arc::new(Mutex::new(own)));
        }
        Self { own: Cell::new(None), shared: self.shared.clone() }
    }

    fn run(&mut self, core: &mut Core, place: Place, event: &dyn Any) {
        if let Some(own) = self.own.get_mut() {
            own(core, place, event);
        } else if let Some(shared) = self.shared.get() {
            // Handlers never nest within a world, so only a closure that drives another world gets
            // here twice. It could wait for itself, or for a thread that waits for it.
            assert!(
                !IS_IN_SHARED_CLOSURE.replace(true),
                "a closure that forks share has set off one in another forked world, which could \
                 deadlock: give the outer one to `subscribe_forkable`, and not to `subscribe`"
            );
            scopeguard::defer!(IS_IN_SHARED_CLOSURE.set(false));
            shared.lock().unwrap_or_else(PoisonError::into_inner)(core, place, event);
        }
    }
}

impl Handler {
    pub(super) fn declared(method: SharedHandler) -> Self {
        Self(Code::Declared(method))
    }

    pub(crate) fn closure<T: Kind + ?Sized, E: Any>(
        mut closure: impl FnMut(&mut T, &mut Ctx<'_, T>, &E) + Send + 'static,
    ) -> Self {
        let is_stateless = size_of_val(&closure) == 0;
        let own: OwnHandler =
            Box::new(move |core, place, event| call(&mut closure, core, place, event));
        Self(if is_stateless {
            Code::Stateless(Stateless { own: Cell::new(Some(own)), shared: OnceCell::new() })
        } else {
            Code::Unique(own)
        })
    }

    pub(crate) fn cloneable<T: Kind + ?Sized, E: Any>(
        mut closure: impl FnMut(&mut T, &mut Ctx<'_, T>, &E) + Clone + Send + 'static,
    ) -> Self {
        Self(Code::Cloneable(Box::new(move |core: &mut Core, place: Place, event: &dyn Any| {
            call(&mut closure, core, place, event);
        })))
    }

    /// Hands an event to the subscriber at a place.
    pub(super) fn run(&mut self, core: &mut Core, place: Place, event: &dyn Any) {
        match &mut self.0 {
            Code::Declared(method) => method(core, place, event),
            Code::Cloneable(closure) => closure(core, place, event),
            Code::Stateless(closure) => closure.run(core, place, event),
            Code::Unique(closure) => closure(core, place, event),
        }
    }

    /// `None` if it has state that cannot be copied.
    pub(super) fn fork(&self) -> Option<Self> {
        Some(Self(match &self.0 {
            Code::Declared(method) => Code::Declared(Arc::clone(method)),
            Code::Cloneable(closure) => Code::Cloneable((**closure).clone_boxed()),
            Code::Stateless(closure) => Code::Stateless(closure.share()),
            Code::Unique(_) => return None,
        }))
    }
}

fn call<T: Kind + ?Sized, E: Any>(
    closure: &mut impl FnMut(&mut T, &mut Ctx<'_, T>, &E),
    core: &mut Core,
    place: Place,
    event: &dyn Any,
) {
    if let Some(event) = event.downcast_ref() {
        #[cfg(feature = "tracing")]
        let _span = crate::spans::enter_hook(
            core.class_info(place.class).name,
            std::any::type_name_of_val(closure),
        );
        T::kind_with(WorldMut::new(core), place, |entity, ctx| closure(entity, ctx, event));
    }
}
