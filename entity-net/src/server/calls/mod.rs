//! Runs the RPCs that clients send, each when its turn has come, and answers those that ask.

mod queue;

use std::collections::BTreeMap;

use entity_core::extend::{self, List, Records, RpcRun, RpcTarget};
use entity_core::{EntityId, World};
use queue::CallQueue;

use super::answers::CodedOutcome;
use super::client_events::IncomingRpc;
use super::clients::Clients;
use super::settings::Settings;
use super::snapshot::Snapshot;
use crate::peer::{ClientId, DisconnectReason, RequestError};
use crate::session::{Actor, Session, owner_of, serve_request};
use crate::shared::Shared;
use crate::spans::stage;
use crate::wire::Malformed;

/// The bytes of memory that one byte on the wire can stand for, unless it spells a repetition.
const USUAL_GROWTH: usize = 64;

/// What running a call needs.
pub(super) struct Service<'a> {
    pub(super) world: &'a mut World,
    pub(super) clients: &'a mut Clients,
    pub(super) snapshot: &'a Shared<Snapshot>,
    pub(super) settings: &'a Settings,
}

/// A call whose method, or the hooks that it causes, have begun.
#[derive(Debug)]
struct Running {
    client: ClientId,
    entity: EntityId,
    class: usize,
    method: usize,
    wants_answer: bool,
    /// The entities that have handed out `&mut` meanwhile, if it wants an answer.
    touched: Vec<EntityId>,
}

/// The calls of all clients, from their arrival to their answers.
#[derive(Debug, Default)]
pub(super) struct Calls {
    queue: CallQueue,
    /// The calls that wait for no tick from this one on are due.
    next_tick: u64,
    /// It is kept here, so that it is answered after a panic too.
    running: Option<Running>,
    /// By how much each client's RPCs in this frame have outgrown their size on the wire.
    unpacked: BTreeMap<ClientId, usize>,
}

impl Calls {
    pub(super) fn push(&mut self, client: ClientId, call: IncomingRpc) {
        self.queue.push(client, call);
    }

    /// Makes a leaver's calls due. False if it has none.
    pub(super) fn release(&mut self, client: ClientId) -> bool {
        self.queue.release(client)
    }

    /// The ticks before `next_tick` have run.
    pub(super) fn begin_frame(&mut self, next_tick: u64) {
        self.next_tick = next_tick;
        self.unpacked.clear();
    }

    pub(super) fn begin_tick(&mut self, tick: u64) {
        self.next_tick = tick;
    }

    /// Has the calls that still wait count against their senders' limits for the next frame.
    pub(super) fn end_frame(&self, clients: &mut Clients) {
        for (client, calls, bytes) in self.queue.sizes() {
            if let Some(remote) = clients.get_mut(client) {
                remote.note_waiting_rpcs(calls, bytes);
            }
        }
    }

    /// Runs the calls that are due. After a hook's
    /// panic, the next call of this goes on with the rest.
    pub(super) fn serve(&mut self, mut service: Service<'_>) {
        if let Some(running) = &mut self.running {
            // Runs the hooks that the panic left.
            let entity = running.entity;
            running.watch(service.world, |world| extend::defer(world, entity, |_| ()));
            self.finish(&mut service);
        }
        while let Some((client, call)) = self.queue.pop(self.next_tick) {
            stage!(server, "call");
            match self.start(&mut service, client, &call) {
                Ok(()) => self.finish(&mut service),
                Err(Refusal::Answer(error)) if call.wants_answer => {
                    service.answer(client, Err(error), Vec::new());
                }
                Err(Refusal::Answer(_)) => {}
                Err(Refusal::Disconnect(reason)) => service.clients.end(client, reason),
            }
        }
    }

    /// Runs a call and the hooks that it causes, if its sender may make it.
    fn start(
        &mut self,
        service: &mut Service<'_>,
        client: ClientId,
        call: &IncomingRpc,
    ) -> Result<(), Refusal> {
        let &IncomingRpc { entity, method, view_time, wants_answer, .. } = call;
        let config = &service.settings.config;
        let unpacked = self.unpacked.entry(client).or_default();
        if *unpacked > config.max_unpacked_bytes() {
            let why = "the client's RPCs for one tick are short on the wire, and unpack to over 16 \
                       times `Config::max_request_bytes`: send fewer, or raise that";
            return Err(Refusal::Disconnect(DisconnectReason::Limit(why.to_owned())));
        }
        let class = service.admit(client, call)?;

        let allowance = config.request_allowance();
        let arguments =
            service.settings.catalog[class].rpcs[method].decode(&call.arguments, allowance);
        let bytes = match &arguments {
            Ok(arguments) => arguments.row(0).lists.iter().map(List::bytes).sum(),
            // A decoder that fails may have used all of its allowance first.
            Err(_) => allowance.bytes,
        };
        let growth = bytes.saturating_sub(call.arguments.len() * USUAL_GROWTH);
        *unpacked = unpacked.saturating_add(growth);
        let arguments = arguments?;

        let running = Running { client, entity, class, method, wants_answer, touched: Vec::new() };
        self.running.insert(running).watch(service.world, |world| {
            serve_request(world, entity, method, arguments, Actor { client, view_time });
        });
        Ok(())
    }

    /// Answers the call that has run.
    fn finish(&mut self, service: &mut Service<'_>) {
        let Some(running) = self.running.take() else { return };
        let outcome = match Session::of(service.world).rpcs.take_served() {
            Some(RpcRun::Malformed) => {
                let reason = Malformed("an RPC's arguments are not of their types").into();
                return service.clients.end(running.client, reason);
            }
            _ if !running.wants_answer => return,
            Some(RpcRun::Returned(value)) => service.encode(&running, value),
            Some(RpcRun::Gone) => Err(RequestError::Gone),
            None => Err(RequestError::Panicked),
        };
        service.answer(running.client, outcome, running.touched);
    }
}

impl Running {
    fn watch(&mut self, world: &mut World, act: impl FnOnce(&mut World)) {
        if self.wants_answer {
            extend::changed_by(world, &mut self.touched, act);
        } else {
            act(world);
        }
    }
}

/// Why a call does not run.
enum Refusal {
    /// An honest client may have sent it, say just before it lost the entity.
    Answer(RequestError),
    Disconnect(DisconnectReason),
}

impl From<Malformed> for Refusal {
    fn from(malformed: Malformed) -> Self {
        Self::Disconnect(malformed.into())
    }
}

impl Service<'_> {
    /// The entity's class, if the client may make this call of it.
    fn admit(&self, client: ClientId, call: &IncomingRpc) -> Result<usize, Refusal> {
        let is_owner = owner_of(self.world, call.entity) == Some(client);
        // Nothing else is looked at for a hidden entity, so that it is the same as a missing one.
        let class = extend::class_of(self.world, call.entity)
            .filter(|class| !class.local && (is_owner || self.sees(client, call.entity)))
            .ok_or(Refusal::Answer(RequestError::Gone))?;
        match class.rpcs.get(call.method).filter(|rpc| rpc.target == RpcTarget::Server) {
            Some(rpc) if is_owner || rpc.from_viewers => Ok(class.id.index()),
            Some(_) => Err(Refusal::Answer(RequestError::NotAllowed)),
            None => Err(Malformed("an RPC is not the server's").into()),
        }
    }

    /// Whether the entity was in the client's view when that was last settled.
    fn sees(&self, client: ClientId, id: EntityId) -> bool {
        let is_known =
            || self.clients.viewer(client).is_some_and(|it| it.borrow().knows(id.index()));
        self.snapshot.borrow().entities().get(id).is_some()
            && (!self.settings.config.has_views() || is_known())
    }

    fn encode(&mut self, call: &Running, value: Records) -> CodedOutcome {
        let class = &self.settings.catalog[call.class];
        if self.settings.config.value_allowance().admits(value.row(0)).is_ok() {
            return Ok(class.answers[call.method].encode(value));
        }
        let (class_name, name) = (class.info.name, class.info.rpcs[call.method].name);
        let text = format_args!(
            "the answer of `{class_name}::{name}` is not sent, because it is too large or nests too \
             deep: return less, or raise `Config::max_value_bytes` or `Config::max_nesting`"
        );
        extend::warn_once(self.world, name, class_name, text);
        Err(RequestError::TooLarge)
    }

    fn answer(&mut self, client: ClientId, outcome: CodedOutcome, touched: Vec<EntityId>) {
        let Some(remote) = self.clients.get_mut(client) else { return };
        remote.answers.push(outcome, touched);
        if let Err(reason) = self.settings.config.check_backlog(remote.answers.bytes()) {
            self.clients.end(client, reason);
        }
    }
}
