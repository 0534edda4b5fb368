//! Physics on a server, as its clients see it.

use entity_net::{Link, Sim};

use super::*;

#[entity]
struct Ground {}

#[entity]
impl Ground {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        ctx.attach_collider(block(20.0, 0.5).translation(xy(0.0, -0.5)), None);
    }
}

#[entity]
struct Crate {
    #[sync(interpolate)]
    transform: Transform,
}

#[entity]
impl Crate {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        let body = ctx.attach_body(self, RigidBodyBuilder::dynamic(), |me| &mut me.transform);
        ctx.attach_collider(block(0.5, 0.5), Some(body));
    }
}

#[entity(local)]
struct Debris {
    transform: Transform,
}

#[entity]
impl Debris {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        let body = ctx.attach_body(self, RigidBodyBuilder::dynamic(), |me| &mut me.transform);
        ctx.attach_collider(block(0.2, 0.2).mass(100.0), Some(body));
    }
}

fn yard() -> WorldBuilder {
    let classes = World::builder().register::<Ground>().register::<Crate>().register::<Debris>();
    classes.runner("physics", 100).plugin(Physics::new().runner("physics"))
}

/// Drops a tilted crate, which tumbles to rest.
fn drop_crate(server: &mut World) -> EntityRef<Crate> {
    server.spawn::<Ground>(|_| {});
    server.spawn::<Crate>(|falling| {
        falling.transform = Transform { translation: xy(1.0, 3.0), rotation: turned(0.5) };
    })
}

#[test]
fn a_falling_crate_comes_to_rest_at_the_same_place_on_a_client() {
    let lossy = Link::perfect().latency(Duration::from_millis(60)).loss(0.2).seed(7);
    let mut sim = Sim::new(yard).unwrap();
    let clients = [Link::perfect(), lossy].map(|link| sim.connect(link));
    let falling = drop_crate(sim.server());
    let mut history = vec![sim.server().get(falling).unwrap().transform];
    for _ in 0..300 {
        sim.step();
        history.push(sim.server().get(falling).unwrap().transform);
        for client in clients {
            if let Some(seen) = sim.client(client).get(falling) {
                assert!(history.contains(&seen.transform), "a client moved the crate itself");
            }
        }
    }

    let rest = sim.server().get(falling).unwrap().transform;
    assert_near(rest.translation.y, 0.5, 0.01);
    assert!((rest.translation.x - 1.0).abs() > 0.05, "it did not tumble");
    for client in clients {
        let world = sim.client(client);
        assert_eq!(world.get(falling).unwrap().transform, rest);
        let ray = Ray::new(rest.translation + Vector::Y * 5.0, -Vector::Y);
        let hit = world.rapier().cast_ray(&ray, 9.0, true, QueryFilter::default()).unwrap();
        assert_eq!(world.entity_of(hit.0), Some(falling.any()));
        assert_near(hit.1, 4.5, 0.01);
    }
}

#[test]
fn a_client_simulates_and_hears_only_what_involves_its_local_entities() {
    let mut sim = Sim::new(yard).unwrap();
    let client = sim.connect(Link::perfect());
    let on_server = sim.server().listen::<CollisionBegin>();
    let on_client = sim.client(client).listen::<CollisionBegin>();
    let synced = drop_crate(sim.server());
    (0..150).for_each(|_| sim.step());
    assert!(on_server.drain().count() >= 2);
    assert_eq!(on_client.drain().count(), 0);

    let above = sim.server().get(synced).unwrap().transform.translation + Vector::Y;
    let debris = sim.client(client).spawn::<Debris>(|it| it.transform.translation = above);
    (0..50).for_each(|_| sim.step());
    let told: Vec<_> = on_client.drain().map(|(_, begin)| begin.other).collect();
    assert_eq!(told, [debris.any(), synced.any()]);
    assert_near(sim.client(client).get(debris).unwrap().transform.translation.y, 1.2, 0.02);

    let ends = sim.client(client).listen::<CollisionEnd>();
    sim.server().destroy(synced);
    (0..50).for_each(|_| sim.step());
    assert_eq!(ends.drain().count(), 2);
    assert_eq!(sim.client(client).rapier().bodies.len(), 1);
    assert_near(sim.client(client).get(debris).unwrap().transform.translation.y, 0.2, 0.02);
}

#[entity]
struct Landmark {
    #[sync(quantize = 0.5)]
    transform: Transform,
    #[sync(quantize = 0.5)]
    parts: Vec<Option<Transform>>,
}

#[test]
fn the_step_of_a_position_does_not_ruin_the_rotation_beside_it() {
    let mut sim = Sim::new(|| World::builder().register::<Landmark>()).unwrap();
    let client = sim.connect(Link::perfect());
    let sent = Transform { translation: xy(3.0, 1.0), rotation: turned(0.213) };
    let landmark = sim.server().spawn::<Landmark>(|it| {
        it.transform = sent;
        it.parts = vec![Some(sent)];
    });
    (0..20).for_each(|_| sim.step());
    let seen = sim.client(client).get(landmark).unwrap();
    for seen in [seen.transform, seen.parts[0].unwrap()] {
        assert_near((seen * Vector::X).distance(sent * Vector::X), 0.0, 0.005);
    }
}
