//! The network's operations that only make sense inside a hook.

use entity_core::{Controlled, Ctx, EntityRef, Predicted, Scope, SpawnOptions, extend};

use super::scope::NetScope;
use super::scope::sealed::Sealed;
use crate::peer::ClientId;
use crate::session::{Actor, MOST_SAMPLES, Session};
use crate::wire::Sample;
use crate::{client, server};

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

/// The running entity's input for this tick, from the client that should give it.
fn sample<'a, T: ?Sized + 'static>(ctx: &'a mut Ctx<'_, T>) -> Option<&'a Sample> {
    let (id, tick, is_in_replay) = (ctx.me().id(), ctx.tick(), extend::is_in_replay(ctx));
    let source = if ctx.is_server() { ctx.owner(ctx.me()) } else { None };
    let keep = if ctx.is_client() { MOST_SAMPLES } else { 1 };
    let session = ctx.resource_mut::<Session>()?;
    let view_time = session.view_time();
    let buffer = session.inputs.get_mut(id)?;
    if source.is_none() && !is_in_replay {
        buffer.latch(tick, view_time, keep);
    }
    buffer.at(tick, source)
}

/// The running entity's owner, with the moment that it was drawing when it gave this tick's input.
fn owner_as_actor<T: ?Sized + 'static>(ctx: &mut Ctx<'_, T>) -> Option<Actor> {
    let client = ctx.owner(ctx.me())?;
    if ctx.is_client() && !ctx.is_mine(ctx.me()) {
        return None;
    }
    if let Some(sample) = sample(ctx) {
        return Some(Actor { client, view_time: sample.view });
    }
    // A gun or a bullet has no input of its own, and acts at the moment of its owner's others.
    let session = Session::get(ctx)?;
    let source = if ctx.is_server() { Some(client) } else { None };
    if let Some(sample) = session.inputs.iter().find_map(|(_, it)| it.at(ctx.tick(), source)) {
        return Some(Actor { client, view_time: sample.view });
    }
    // This tick's inputs are not fixed yet, and will get the moment that is being drawn.
    if ctx.is_client() && !extend::is_in_replay(ctx) {
        return Some(Actor { client, view_time: session.view_time() });
    }
    None
}

impl<T: ?Sized + 'static> NetCtx<T> for Ctx<'_, T> {
    fn input(&mut self) -> Option<T::Input>
    where
        T: Controlled,
    {
        sample(self)?.value.row(0).read()
    }

    fn sender(&self) -> Option<ClientId> {
        Some(Session::get(self)?.rpcs.sender()?.client)
    }

    #[track_caller]
    fn spawn_predicted<U: Predicted>(&mut self, init: impl FnOnce(&mut U)) -> EntityRef<U> {
        let spawner = self.me();
        let Some(owner) = self.owner(spawner) else {
            return if self.is_server() { self.spawn(init) } else { EntityRef::dangling() };
        };
        let key = Session::of(self).next_spawn_key(spawner.id());
        if self.is_client() {
            return client::spawn_predicted(self, key, init);
        }
        let options = extend::before_constructed(SpawnOptions::new(), move |ctx| {
            let me = ctx.me();
            ctx.set_owner(me, owner);
            if let Some(server) = Session::of(ctx).server_mut() {
                server.note_predicted_spawn(me.id(), key);
            }
        });
        extend::spawn_predicted(self, options, init)
    }

    fn rewind<R>(&mut self, look: impl FnOnce(&Self) -> R) -> R {
        let sender = Session::get(self).and_then(|session| session.rpcs.sender());
        match sender.or_else(|| owner_as_actor(self)) {
            Some(actor) if self.is_server() => server::rewind(self, actor, look),
            Some(actor) => client::rewind(self, actor.view_time, look),
            None => look(self),
        }
    }
}
