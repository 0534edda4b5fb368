//! The network's operations that only make sense inside a hook.

use entity_core::extend::{self, RowMut};
use entity_core::{Controlled, Ctx, EntityId, EntityRef, Predicted, Scope, SpawnOptions};

use super::inputs::MOST_SAMPLES;
use super::scope::sealed::Sealed;
use super::{NetScope, Session};
use crate::server::Mirror;
use crate::wire::{Sample, SpawnKey, ViewTime};
use crate::{ClientId, client};

/// Inputs, predicted spawns and lag compensation, for the `Ctx` of a `T`.
pub trait NetCtx<T: ?Sized>: Sealed {
    /// This entity's input for this tick. `None` if none has been set, or on the server if the
    /// owner's has not arrived in time: no input is ever used for two ticks.
    #[doc(alias = "CurrentInput")]
    fn input(&mut self) -> Option<T::Input>
    where
        T: Controlled;

    /// In an `#[rpc(server)]` method, the client that sent it. `None` if the server did.
    fn sender(&self) -> Option<ClientId>;

    /// Spawns a `U` with this entity's owner, from a hook that runs on both sides.
    ///
    /// On the owner's client it appears at once. When the server's arrives the two are one entity,
    /// with no second `on_constructed`; if the server made none, it is withdrawn. The client may
    /// destroy it. On other clients, and outside of step hooks there, the call does nothing.
    ///
    /// # Panics
    ///
    /// As [`Scope::spawn`] does.
    #[doc(alias = "AddPredictedEntity")]
    fn spawn_predicted<U: Predicted>(&mut self, init: impl FnOnce(&mut U)) -> EntityRef<U>;

    /// Runs `look` while other entities' `#[sync(rewind)]` fields are as the acting client saw
    /// them, as far back as [`Config::max_rewind`](crate::Config::max_rewind).
    ///
    /// The acting client is the sender of the running RPC, or else this entity's owner when it
    /// gave this tick's input, to this entity or to another. With no acting client, nothing is
    /// rewound.
    #[doc(alias = "EnableLagCompensation")]
    fn rewind<R>(&mut self, look: impl FnOnce(&Self) -> R) -> R;
}

/// The running entity's sample for this tick, from the client that should give it.
fn sample<'a, T: ?Sized + 'static>(ctx: &'a mut Ctx<'_, T>) -> Option<&'a Sample> {
    let (id, tick, replaying) = (ctx.me().id(), ctx.tick(), ctx.is_replaying());
    let remote = ctx.owner(ctx.me()).filter(|_| ctx.is_server());
    let keep = if ctx.is_client() { MOST_SAMPLES } else { 1 };
    let session = ctx.resource_mut::<Session>()?;
    let controls = session.inputs.by_entity.get_mut(&id)?;
    if remote.is_none() && !replaying {
        controls.latch(tick, session.view, keep);
    }
    controls.at(tick).filter(|_| controls.from == remote)
}

/// The running entity's owner, and the moment that it was drawing when it gave this tick's input.
fn owners_view<T: ?Sized + 'static>(ctx: &mut Ctx<'_, T>) -> Option<(ClientId, ViewTime)> {
    let owner = ctx.owner(ctx.me()).filter(|_| ctx.is_server() || ctx.is_mine(ctx.me()))?;
    if let Some(sample) = sample(ctx) {
        return Some((owner, sample.view));
    }
    // A gun or a bullet has no input of its own, and acts at the moment of its owner's others.
    let (session, from) = (ctx.resource::<Session>()?, ctx.is_server().then_some(owner));
    let mut theirs = session.inputs.by_entity.values().filter(|controls| controls.from == from);
    let given = theirs.find_map(|controls| Some(controls.at(ctx.tick())?.view));
    let about_to_be_given = (ctx.is_client() && !ctx.is_replaying()).then_some(session.view);
    Some((owner, given.or(about_to_be_given)?))
}

impl<T: ?Sized + 'static> NetCtx<T> for Ctx<'_, T> {
    fn input(&mut self) -> Option<T::Input>
    where
        T: Controlled,
    {
        sample(self)?.value.row(0).read()
    }

    fn sender(&self) -> Option<ClientId> {
        Some(self.resource::<Session>()?.sender?.0)
    }

    #[track_caller]
    fn spawn_predicted<U: Predicted>(&mut self, init: impl FnOnce(&mut U)) -> EntityRef<U> {
        let (spawner, owner) = (self.me().id(), self.owner(self.me()));
        let Some(owner) = owner else {
            return if self.is_server() { self.spawn(init) } else { EntityRef::dangling() };
        };
        let count = Session::of(self).spawn_counts.entry(spawner).or_default();
        let key = SpawnKey { spawner, number: std::mem::replace(count, *count + 1) };
        if self.is_client() {
            return client::spawn_predicted(self, key, init);
        }
        let options = extend::before_constructed(SpawnOptions::new(), move |ctx| {
            let me = ctx.me();
            ctx.set_owner(me, owner);
            Session::of(ctx).spawn_keys.insert(me.id(), key);
        });
        extend::spawn_predicted(self, options, init)
    }

    fn rewind<R>(&mut self, look: impl FnOnce(&Self) -> R) -> R {
        let sender = self.resource::<Session>().and_then(|session| session.sender);
        match sender.or_else(|| owners_view(self)) {
            Some((client, view)) if self.is_server() => Mirror::rewind(self, client, view, look),
            Some((_, view)) => client::rewind(self, view, look),
            None => look(self),
        }
    }
}

/// Runs `look` while `sample` has set the rewound fields from the resource `H`, if there is one.
pub(crate) fn overlay_rewound<S: Scope, H: Send + 'static, R>(
    scope: &mut S,
    look: impl FnOnce(&S) -> R,
    sample: impl Fn(&H, EntityId, RowMut<'_>) -> Option<()>,
) -> R {
    let sample = |history: &H, id, row: RowMut<'_>| sample(history, id, row).is_some();
    extend::overlay(scope, |field| field.rewind, sample, look)
}
