//! Starts a client's next connection, in the world that it has.

use std::sync::Arc;

use entity_core::{Scope, extend};

use super::Client;
use super::clock::{LeadClock, LocalTime};
use super::follower::Follower;
use super::status::Status;
use super::uplink::Uplink;
use crate::catalog::manifest;
use crate::connection::Patience;
use crate::peer::DisconnectReason;
use crate::session::Session;
use crate::wire::Message;

impl Client {
    /// Starts again, for a new connection of the transport. The world keeps its local entities,
    /// resources and listeners, and gets the server's entities afresh.
    ///
    /// A connection that is still open ends here, with no goodbye. No packet of the old connection
    /// may be handed over afterwards. The first for the new one is ready at once.
    pub fn reconnect(&mut self) {
        self.disconnect(DisconnectReason::Left);
        // A hook's panic may have interrupted this.
        self.wind_down();
        extend::forget_server(&mut self.world);

        // Every field is named, so that a new one cannot be forgotten.
        let Self {
            world,
            config,
            status,
            ending,
            send_error,
            uplink: _,
            follower,
            time,
            lead_clock,
            patience,
            has_announced_stall,
            reconnects,
            replay_check,
        } = self;
        if let Status::Disconnected(reason) = status {
            *status = Status::Reconnecting(reason.clone());
        }
        let catalog = Arc::clone(Session::of(world).catalog());
        let tick_rate = extend::tick_rate(world);
        world.insert_resource(Session::for_client(Arc::clone(&catalog), config));
        *follower = Follower::new(world, &catalog, config);
        (*time, *lead_clock) = (LocalTime::new(tick_rate), LeadClock::new(tick_rate));
        if let Some(check) = replay_check {
            **check = follower.replay_check(world);
        }
        (*ending, *send_error) = (None, None);
        (*patience, *has_announced_stall) = (Patience::default(), false);
        *reconnects += 1;
        self.queue_greeting();
    }

    /// Drops all that it has sent, none of which may have left, and queues its first packet.
    pub(super) fn queue_greeting(&mut self) {
        let tick_rate = extend::tick_rate(&self.world);
        let manifest = manifest::describe(Session::of(&mut self.world).catalog(), tick_rate);
        let hello = Message::Hello { manifest: &manifest };
        self.uplink = Uplink::new(self.config.max_packet_bytes, self.time.period(), hello);
        self.uplink.send(&mut self.world, &self.time, 0, true);
    }
}
