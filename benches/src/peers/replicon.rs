//! W0 to W5: bevy_replicon, with one server and its clients exchanging messages in memory.

use std::collections::VecDeque;

use bevy::{ecs::entity::EntityHashMap, prelude::*, state::app::StatesPlugin};
use bevy_replicon::{prelude::*, shared::server_entity_map::ServerEntityMap};

use crate::measure::{Tick, micros};
use crate::model::{Health, Position, Rng, Velocity};
use crate::workloads::{Steady, TICKS, WARM_UP};

const MTU: usize = 1200;

pub fn steady(workload: &Steady) -> Vec<Tick> {
    let mut session = Session::new(workload.entities, workload.moving, workload.churn);
    (0..workload.clients).for_each(|_| session.connect());
    session.ticks(WARM_UP);
    let ticks = session.ticks(TICKS);
    session.check_movers(workload.entities);
    ticks
}

/// The ticks in which the server sends an idle world to a client that joins.
pub fn join(entities: usize) -> Vec<Tick> {
    let mut session = Session::new(entities, 0, 0);
    session.ticks(WARM_UP);
    session.connect();
    let mut ticks = session.ticks(WARM_UP);
    session.check_movers(entities);
    // Its idle ticks are slow, and no part of the join.
    ticks
        .iter_mut()
        .filter(|tick| tick.bytes < entities)
        .for_each(|tick| (tick.server_us, tick.client_us) = (0.0, 0.0));
    ticks
}

/// Keeps idle entities out of the movement query, so that Bevy never marks them as changed.
#[derive(Component)]
struct Moving;

fn advance(mut movers: Query<(&mut Position, &Velocity), With<Moving>>) {
    movers.iter_mut().for_each(|(mut position, velocity)| position.advance(velocity));
}

fn app(plugins: impl PluginGroup, register: fn(&mut App)) -> App {
    let mut app = App::new();
    register(app.add_plugins((MinimalPlugins, StatesPlugin, plugins)));
    app.finish();
    app
}

pub struct Session {
    pub server: App,
    /// Says which components are replicated.
    register: fn(&mut App),
    /// Each client, with the entity that stands for it on the server.
    clients: Vec<(Entity, App)>,
}

impl Session {
    pub fn empty(register: fn(&mut App)) -> Self {
        // Ticking in `PostUpdate` makes one `App::update` exactly one tick, whatever the clock says.
        let plugins = RepliconPlugins.set(ServerPlugin::new(PostUpdate));
        let mut server =
            app(plugins.disable::<ClientPlugin>().disable::<ClientMessagePlugin>(), register);
        server.world_mut().resource_mut::<NextState<ServerState>>().set(ServerState::Running);
        Self { server, register, clients: Vec::new() }
    }

    fn new(entities: usize, moving: usize, churn: usize) -> Self {
        let mut session = Self::empty(|app| _ = app.replicate::<Position>().replicate::<Health>());
        let world = session.server.world_mut();
        let mut rng = Rng::seeded();
        let mut alive = VecDeque::new();
        for index in 0..entities {
            let mut entity = world.spawn((Replicated, rng.mover().components()));
            if moving > 0 && index % (entities / moving) == 0 {
                entity.insert(Moving);
            }
            alive.push_back(entity.id());
        }
        let replace_oldest = move |world: &mut World| {
            for oldest in alive.drain(..churn) {
                world.despawn(oldest);
            }
            for _ in 0..churn {
                alive.push_back(world.spawn((Replicated, rng.mover().components())).id());
            }
        };
        session.server.add_systems(Update, (advance, replace_oldest));
        session
    }

    /// The protocol handshake and the first snapshot follow in the next ticks.
    pub fn connect(&mut self) {
        let plugins = RepliconPlugins.build().disable::<ServerPlugin>();
        let mut client = app(plugins.disable::<ServerMessagePlugin>(), self.register);
        client.world_mut().resource_mut::<NextState<ClientState>>().set(ClientState::Connected);
        let connection = ConnectedClient { max_size: MTU };
        let id = self.server.world_mut().spawn(connection).id();
        self.clients.push((id, client));
    }

    pub fn ticks(&mut self, count: usize) -> Vec<Tick> {
        (0..count).map(|_| self.tick()).collect()
    }

    /// Only the `App::update` calls are timed, not the hand-over of messages.
    pub fn tick(&mut self) -> Tick {
        let mut tick = Tick { server_us: micros(|| self.server.update()), ..default() };
        let mut server = self.server.world_mut().resource_mut::<ServerMessages>();
        for (to, channel, message) in server.drain_sent() {
            tick.bytes += message.len();
            let (_, client) = self.clients.iter_mut().find(|(id, _)| *id == to).unwrap();
            let mut inbox = client.world_mut().resource_mut::<ClientMessages>();
            inbox.insert_received(channel, message);
        }
        for (index, (id, client)) in self.clients.iter_mut().enumerate() {
            let time = micros(|| client.update());
            if index == 0 {
                tick.client_us = time;
            }
            let mut outbox = client.world_mut().resource_mut::<ClientMessages>();
            for (channel, message) in outbox.drain_sent() {
                server.insert_received(*id, channel, message);
            }
        }
        tick
    }

    fn check_movers(&mut self, entities: usize) {
        assert_eq!([self.check::<Position>(), self.check::<Health>()], [entities; 2]);
    }

    /// Every client must hold exactly the server's `C`s. Gives how many there are.
    pub fn check<C: Component + Copy + PartialEq>(&mut self) -> usize {
        let expected = state::<C>(self.server.world_mut());
        for (_, client) in &mut self.clients {
            let actual = state::<C>(client.world_mut());
            assert_eq!(actual.len(), expected.len(), "wrong number of replicas");
            let to_client = client.world().resource::<ServerEntityMap>().to_client();
            for (entity, value) in &expected {
                assert!(actual[&to_client[entity]] == *value, "stale replica");
            }
        }
        expected.len()
    }
}

fn state<C: Component + Copy>(world: &mut World) -> EntityHashMap<C> {
    world.query::<(Entity, &C)>().iter(world).map(|(entity, value)| (entity, *value)).collect()
}
