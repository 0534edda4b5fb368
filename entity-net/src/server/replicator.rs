//! Runs around each of the server's ticks: takes in what clients ask, and sends what changed.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use entity_core::extend::{self, Driver, List, RpcTarget};
use entity_core::{DestroyReason, EntityId, Scope, World};

use super::Setup;
use super::batch::{Batch, Scene};
use super::chunks::Chunks;
use super::interest::Interest;
use super::mirror::Mirror;
use super::remote::{Inbound, Note, Remote, Stage};
use super::send::Sender;
use crate::connection::{Connection, LONGEST_FRAME};
use crate::game::{Session, any, run_request};
use crate::wire::{Malformed, ViewTime};
use crate::{ClientId, Connected, DisconnectReason, Disconnected, NetScope, OwnerChanged};

/// How long an ended connection goes on answering with its goodbye.
const LINGER: Duration = Duration::from_secs(2);

/// While the world is paused, it sends this often.
const HEARTBEAT: Duration = Duration::from_millis(100);

/// The bytes of memory that one byte on the wire can stand for, unless it spells a repetition.
const USUAL_GROWTH: usize = 64;

const UNPACKS_TOO_MUCH: &str = "the client's RPCs for one tick are short on the wire, and unpack to \
    over 16 times `Config::max_request_bytes`: send fewer, or raise that";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Occasion {
    Send,
    /// The tick's events are queued, and go out with the next send.
    BetweenSends,
    /// The world is paused, and its last tick goes out again.
    Heartbeat,
}

/// A connection that has ended.
pub(super) struct Ended {
    pub(super) connection: Connection<Note>,
    pub(super) reason: DisconnectReason,
    since: Duration,
}

pub(super) struct Replicator {
    pub(super) setup: Setup,
    pub(super) now: Duration,
    /// How fast the world's time runs in this frame, for clients to follow.
    pub(super) time_scale: f32,
    pub(super) remotes: BTreeMap<ClientId, Remote>,
    pub(super) ended: BTreeMap<ClientId, Ended>,
    pub(super) inbox: VecDeque<(ClientId, Inbound)>,
    /// By how much each client's RPCs in this frame have outgrown their size on the wire.
    unpacked: BTreeMap<ClientId, usize>,
    pub(super) chunks: Chunks,
    /// While set, what clients owned is left to be destroyed with the rest.
    pub(super) shutting_down: bool,
    /// The events that wait to be emitted. They are kept here, so that a panic loses none.
    handovers: VecDeque<(EntityId, OwnerChanged)>,
    interest: Interest,
    batch: Batch,
    sender: Sender,
    ticks_unsent: u32,
    last_tick: Duration,
}

impl Driver for Replicator {
    fn after_tick(&mut self, world: &mut World) {
        self.ticks_unsent = (self.ticks_unsent + 1) % self.setup.config.send_every;
        let mut handovers = Vec::new();
        world.with_resource(|mirror: &mut Mirror, world| {
            mirror.take_in(world, &self.interest);
            handovers.extend(mirror.digest.first_owners.iter().filter_map(|(&index, &old)| {
                let node = mirror
                    .at(index)
                    .filter(|node| node.owner != old && !mirror.digest.spawned(node))?;
                Some((node.id, OwnerChanged { old, new: node.owner }))
            }));
            let occasion =
                if self.ticks_unsent == 0 { Occasion::Send } else { Occasion::BetweenSends };
            self.replicate(world, mirror, occasion);
        });
        self.release_ids(world);
        self.handovers.extend(handovers);
        while let Some((id, event)) = self.handovers.pop_front() {
            world.emit(any(id), event);
        }
    }
}

impl Replicator {
    pub(super) fn new(setup: Setup, interest: Interest) -> Self {
        Self {
            chunks: Chunks::new(&setup.catalog, &setup.config),
            setup,
            now: Duration::ZERO,
            time_scale: 1.0,
            remotes: BTreeMap::new(),
            ended: BTreeMap::new(),
            inbox: VecDeque::new(),
            unpacked: BTreeMap::new(),
            shutting_down: false,
            handovers: VecDeque::new(),
            interest,
            batch: Batch::default(),
            sender: Sender::default(),
            ticks_unsent: 0,
            last_tick: Duration::ZERO,
        }
    }

    /// Moves the clock on, and lets the game hear from its clients.
    pub(super) fn begin_frame(&mut self, world: &mut World, elapsed: Duration) {
        let (deadline, mut silent) = (self.now.checked_sub(self.setup.config.timeout), Vec::new());
        for (&client, remote) in &mut self.remotes {
            if remote.connection.outgoing.backlog() == 0 && remote.stage != Stage::Greeting {
                remote.stream_moved = self.now;
            }
            if Some(remote.last_ack.min(remote.stream_moved)) <= deadline {
                silent.push(client);
            }
            (remote.requests, remote.request_bytes, remote.input_bytes) = (0, 0, 0);
        }
        self.unpacked.clear();
        self.now = self.now.saturating_add(elapsed.min(LONGEST_FRAME));
        silent.into_iter().for_each(|client| self.end(client, DisconnectReason::TimedOut));
        self.ended.retain(|_, ended| self.now - ended.since < LINGER);
        self.serve(world);
    }

    /// Keeps connections alive if no tick has run for a while, and carries out the frame's kicks.
    pub(super) fn end_frame(&mut self, world: &mut World) {
        if self.now - self.last_tick >= HEARTBEAT.max(self.setup.period * 2) {
            world.with_resource(|mirror: &mut Mirror, world| {
                self.replicate(world, mirror, Occasion::Heartbeat)
            });
        }
        for (client, why) in std::mem::take(&mut Session::of(world).kicks) {
            self.end(client, DisconnectReason::Kicked(why));
        }
        self.serve(world);
    }

    /// Ends a connection now. The game hears of it from the inbox, after what the client sent before.
    pub(super) fn end(&mut self, client: ClientId, reason: DisconnectReason) {
        let Some(Remote { mut connection, .. }) = self.remotes.remove(&client) else { return };
        match reason {
            DisconnectReason::Mismatch(_)
            | DisconnectReason::Limit(_)
            | DisconnectReason::Malformed(_) => {
                log::warn!("{client} is disconnected: {reason}");
            }
            _ => log::info!("{client} is disconnected: {reason}"),
        }
        connection.close(&reason);
        self.inbox.push_back((client, Inbound::Ended(reason.clone())));
        self.ended.insert(client, Ended { connection, reason, since: self.now });
    }

    pub(super) fn serve(&mut self, world: &mut World) {
        while let Some((client, inbound)) = self.inbox.pop_front() {
            match inbound {
                Inbound::Joined { user_id } => {
                    Session::of(world).clients.insert(client);
                    world.broadcast(Connected { client, user_id });
                }
                Inbound::Rpc { entity, method, view, arguments } => {
                    if self.unpacked.get(&client) > Some(&self.setup.config.max_unpacked_bytes()) {
                        self.end(client, DisconnectReason::Limit(UNPACKS_TOO_MUCH.to_owned()));
                    } else if let Err(error) =
                        self.run_rpc(world, (client, view), entity, method as usize, &arguments)
                    {
                        self.end(client, DisconnectReason::malformed(error));
                    }
                }
                Inbound::Ended(reason) => {
                    self.inbox.push_front((client, Inbound::Belongings));
                    see_off(world, client, reason);
                }
                Inbound::Belongings => {
                    if !self.shutting_down {
                        // It stays first meanwhile, so that a hook's panic only delays the rest.
                        self.inbox.push_front((client, Inbound::Belongings));
                        dispose_of_belongings(world, client);
                        self.inbox.pop_front();
                    }
                    self.release_ids(world);
                }
            }
        }
    }

    /// One for an entity that the sender does not own is dropped: it may have just lost it.
    fn run_rpc(
        &mut self,
        world: &mut World,
        sender: (ClientId, ViewTime),
        entity: EntityId,
        method: usize,
        arguments: &[u8],
    ) -> Result<(), Malformed> {
        let class =
            extend::class_of(world, entity).filter(|_| world.owner(any(entity)) == Some(sender.0));
        let Some(class) = class.filter(|class| !class.local) else { return Ok(()) };
        class
            .rpcs
            .get(method)
            .filter(|rpc| rpc.target == RpcTarget::Server)
            .ok_or(Malformed("an RPC is not the server's"))?;
        let codec = &self.setup.catalog.classes[class.id.index()].rpcs[method];
        let expected = arguments.len() * USUAL_GROWTH;
        let allowance = self.setup.config.request_allowance();
        let arguments = codec.decode(arguments, allowance);
        // A decoder that fails may have used all of its allowance first.
        let bytes = arguments.as_ref().map_or(allowance.bytes, |arguments| {
            arguments.row(0).lists.iter().map(List::bytes).sum()
        });
        let unpacked = self.unpacked.entry(sender.0).or_default();
        *unpacked = unpacked.saturating_add(bytes.saturating_sub(expected));
        let arguments = arguments?;
        let ran = run_request(world, entity, method, arguments.row(0), Some(sender));
        ran.then_some(()).ok_or(Malformed("an RPC's arguments are not of their types"))
    }

    /// Gives each client the mirror's last tick.
    fn replicate(&mut self, world: &mut World, mirror: &mut Mirror, occasion: Occasion) {
        let sending = occasion != Occasion::BetweenSends;
        self.last_tick = self.now;
        if self.interest.active {
            self.interest.update(world, mirror, &mut self.remotes);
        }
        let Self { setup, now, remotes, chunks, interest, batch, sender, .. } = self;
        let (mut failed, tick) = (Vec::new(), mirror.tick.unwrap_or(0));
        chunks.begin(tick, &mirror.history);
        batch.begin_tick();
        let Some(session) = world.resource() else { return };
        let scene = Scene { tick, world, session, mirror, setup };
        for (&client, remote) in remotes.iter_mut() {
            let playing = remote.stage != Stage::Greeting && mirror.tick.is_some();
            if sending {
                sender.begin(*now, setup, remote);
            }
            let mut prepare = || {
                batch.build(&scene, (client, remote), interest, chunks)?;
                if sending {
                    sender.choose(&scene, remote, batch, chunks)?;
                }
                batch.finish(tick, remote);
                setup.config.check_backlog(remote.connection.outgoing.backlog())
            };
            if playing && let Err(reason) = prepare() {
                failed.push((client, reason));
            } else if sending {
                if occasion == Occasion::Heartbeat {
                    sender.mark_repeat();
                }
                sender.pack(*now, playing.then_some((tick, self.time_scale)), remote, chunks);
            }
        }
        chunks.end();
        if interest.active {
            interest.end_tick(mirror, remotes);
        }
        mirror.end_tick(Session::of(world));
        failed.into_iter().for_each(|(client, reason)| self.end(client, reason));
        if sending {
            self.trim_history(mirror, tick);
        }
    }

    fn trim_history(&self, mirror: &mut Mirror, tick: u64) {
        let playing = self.remotes.values().filter(|remote| remote.stage == Stage::Playing);
        let floor = playing.map(|remote| remote.floor).min().unwrap_or(tick);
        let unwanted = floor.max(tick.saturating_sub(self.setup.most_history));
        let most_rewind = mirror.most_rewind;
        mirror.history.mark_sent();
        mirror.history.trim(floor, |class| {
            let class = &self.setup.catalog.classes[class];
            let for_woken = if class.blends { u64::from(self.setup.config.send_every) } else { 0 };
            let for_rewind = if class.rewinds { most_rewind } else { 0 };
            unwanted.min(tick.saturating_sub(for_woken.max(for_rewind)))
        });
    }

    /// Frees the ids whose destroys every client has acknowledged.
    pub(super) fn release_ids(&self, world: &mut World) {
        let Some(oldest) = world.resource::<Mirror>().and_then(Mirror::oldest_held) else { return };
        // The newest client is the last to answer, so it is the quickest to ask.
        let mut unacked =
            self.remotes.values().rev().filter_map(|remote| Some(remote.batches.front()?.0));
        if let Some(before) =
            unacked.try_fold(u64::MAX, |before, tick| (tick > oldest).then(|| before.min(tick)))
        {
            world.with_resource(|mirror: &mut Mirror, world| mirror.release_before(world, before));
        }
    }
}

/// Tells the game that a client has gone.
fn see_off(world: &mut World, client: ClientId, reason: DisconnectReason) {
    let session = Session::of(world);
    session.clients.remove(&client);
    session.present.remove(&client);
    session.viewpoints.remove(&client);
    session.hidden_groups.retain(|&(_, other), _| other != client);
    world.broadcast(Disconnected { client: Some(client), reason });
}

fn dispose_of_belongings(world: &mut World, client: ClientId) {
    let owners = Session::of(world).owners.iter();
    let mut owned: Vec<_> =
        owners.filter(|&(_, &owner)| owner == client).map(|(&id, _)| id).collect();
    // Those that stay come last, so that none changes hands only to die in another's cascade.
    owned.sort_by_key(|id| Session::of(world).outliving.contains(id));
    for id in owned {
        let session = Session::of(world);
        if session.owners.get(&id) != Some(&client) {
            // An earlier one's `on_destroy` has given it away.
        } else if session.outliving.contains(&id) {
            world.clear_owner(any(id));
        } else {
            extend::destroy(world, id, DestroyReason::Disconnected);
        }
    }
}
