//! What the game is yet to hear from its clients. It waits here, since no hook may run while a packet is handled.

use entity_core::extend::{self, List, RpcTarget};
use entity_core::{EntityId, World};

use super::settings::Settings;
use crate::peer::{ClientId, DisconnectReason};
use crate::session::{Actor, owner_of, serve_request};
use crate::wire::{Malformed, ViewTime};

/// The bytes of memory that one byte on the wire can stand for, unless it spells a repetition.
const USUAL_GROWTH: usize = 64;

/// One thing that the game is yet to hear from or about a client.
#[derive(Debug)]
pub(super) enum ClientEvent {
    Joined {
        user_id: Option<u64>,
    },
    Rpc(IncomingRpc),
    Left(DisconnectReason),
    /// The game has heard that it left, and what it owned is still to be dealt with.
    DisposeOfBelongings,
}

/// A call from a client, with its arguments still coded.
#[derive(Debug)]
pub(super) struct IncomingRpc {
    pub(super) entity: EntityId,
    pub(super) method: usize,
    pub(super) view_time: ViewTime,
    pub(super) arguments: Vec<u8>,
}

impl IncomingRpc {
    /// Runs the call, unless its sender does not own the entity: it may have just lost it.
    ///
    /// `unpacked` is by how much the sender's RPCs in this frame have outgrown their size on the wire.
    pub(super) fn run(
        &self,
        world: &mut World,
        settings: &Settings,
        client: ClientId,
        unpacked: &mut usize,
    ) -> Result<(), DisconnectReason> {
        if *unpacked > settings.config.max_unpacked_bytes() {
            let why = "the client's RPCs for one tick are short on the wire, and unpack to over 16 \
                       times `Config::max_request_bytes`: send fewer, or raise that";
            return Err(DisconnectReason::Limit(why.to_owned()));
        }
        let Some(class) = extend::class_of(world, self.entity) else { return Ok(()) };
        if class.local || owner_of(world, self.entity) != Some(client) {
            return Ok(());
        }
        if !class.rpcs.get(self.method).is_some_and(|rpc| rpc.target == RpcTarget::Server) {
            return Err(Malformed("an RPC is not the server's").into());
        }

        let allowance = settings.config.request_allowance();
        let codec = &settings.catalog[class.id.index()].rpcs[self.method];
        let arguments = codec.decode(&self.arguments, allowance);
        let bytes = match &arguments {
            Ok(arguments) => arguments.row(0).lists.iter().map(List::bytes).sum(),
            // A decoder that fails may have used all of its allowance first.
            Err(_) => allowance.bytes,
        };
        let growth = bytes.saturating_sub(self.arguments.len() * USUAL_GROWTH);
        *unpacked = unpacked.saturating_add(growth);

        let sender = Actor { client, view_time: self.view_time };
        if !serve_request(world, self.entity, self.method, arguments?, sender) {
            return Err(Malformed("an RPC's arguments are not of their types").into());
        }
        Ok(())
    }
}
