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
    session.check(workload.entities);
    ticks
}

/// The ticks in which the server sends an idle world to a client that joins.
pub fn join(entities: usize) -> Vec<Tick> {
    let mut session = Session::new(entities, 0, 0);
    session.ticks(WARM_UP);
    session.connect();
    let mut ticks = session.ticks(WARM_UP);
    session.check(entities);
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

fn app(plugins: impl PluginGroup) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, StatesPlugin, plugins))
        .replicate::<Position>()
        .replicate::<Health>()
        .finish();
    app
}

struct Session {
    server: App,
    /// Each client, with the entity that stands for it on the server.
    clients: Vec<(Entity, App)>,
}

impl Session {
    fn new(entities: usize, moving: usize, churn: usize) -> Self {
        // Ticking in `PostUpdate` makes one `App::update` exactly one tick, whatever the clock says.
        let mut server = app(RepliconPlugins
            .set(ServerPlugin::new(PostUpdate))
            .disable::<ClientPlugin>()
            .disable::<ClientMessagePlugin>());
        let world = server.world_mut();
        world.resource_mut::<NextState<ServerState>>().set(ServerState::Running);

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
        server.add_systems(Update, (advance, replace_oldest));
        let clients = Vec::new();
        Self { server, clients }
    }

    /// The protocol handshake and the first snapshot follow in the next ticks.
    fn connect(&mut self) {
        let mut client =
            app(RepliconPlugins.build().disable::<ServerPlugin>().disable::<ServerMessagePlugin>());
        client.world_mut().resource_mut::<NextState<ClientState>>().set(ClientState::Connected);
        let connection = ConnectedClient { max_size: MTU };
        let id = self.server.world_mut().spawn(connection).id();
        self.clients.push((id, client));
    }

    fn ticks(&mut self, count: usize) -> Vec<Tick> {
        (0..count).map(|_| self.tick()).collect()
    }

    /// Only the `App::update` calls are timed, not the hand-over of messages.
    fn tick(&mut self) -> Tick {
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

    /// Every client must hold exactly the server's entities, with exactly their values.
    fn check(&mut self, entities: usize) {
        let expected = state(self.server.world_mut());
        assert_eq!(expected.len(), entities);
        for (_, client) in &mut self.clients {
            let actual = state(client.world_mut());
            assert_eq!(actual.len(), entities, "wrong number of replicas");
            let to_client = client.world().resource::<ServerEntityMap>().to_client();
            for (entity, values) in &expected {
                assert_eq!(actual[&to_client[entity]], *values, "stale replica");
            }
        }
    }
}

fn state(world: &mut World) -> EntityHashMap<(Position, Health)> {
    let mut query = world.query::<(Entity, &Position, &Health)>();
    query.iter(world).map(|(e, p, h)| (e, (*p, *h))).collect()
}
