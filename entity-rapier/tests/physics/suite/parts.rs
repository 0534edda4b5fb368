//! A part that brings a body to every class that holds it.

use entity_net::{Link, Sim};

use super::*;

#[entity(part)]
struct Solid {
    #[sync]
    transform: Transform,
    landings: u32,
}

#[entity]
impl Solid {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        let body = ctx.attach_body(self, RigidBodyBuilder::dynamic(), |me| &mut me.transform);
        ctx.attach_collider(block(0.5, 0.5), Some(body));
    }

    #[on_event]
    fn land(&mut self, _: &CollisionBegin) {
        self.landings += 1;
    }
}

/// A part within a part, which rides on that one's body.
#[entity(part)]
struct Lit {
    #[part]
    solid: Solid,
    lamp: Transform,
}

#[entity]
impl Lit {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        let above = Transform { translation: Vector::Y, ..Transform::default() };
        let body = ctx.body_of(ctx.me()).unwrap();
        ctx.mount(self, body, above, |me| &mut me.lamp);
    }
}

#[entity]
struct Barrel {
    #[part]
    solid: Solid,
}

#[entity]
struct Buoy {
    #[sync]
    number: u8,
    #[part]
    lit: Lit,
}

#[entity]
struct Quay {}

#[entity]
impl Quay {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        ctx.attach_collider(block(20.0, 0.5).translation(xy(0.0, -0.5)), None);
    }
}

fn harbour() -> WorldBuilder {
    game(Physics::new()).register::<Barrel>().register::<Buoy>().register::<Quay>()
}

fn drop_both(world: &mut World) -> [EntityRef<Solid>; 2] {
    world.spawn::<Quay>(|_| {});
    let barrel = world.spawn::<Barrel>(|it| it.solid.transform.translation = xy(0.0, 1.0));
    let buoy = world.spawn::<Buoy>(|it| it.lit.solid.transform.translation = xy(3.0, 1.0));
    [barrel.upcast(), buoy.upcast()]
}

#[test]
fn a_part_attaches_a_body_and_hears_its_contacts_in_any_class() {
    let mut world = harbour().build().unwrap();
    let solids = drop_both(&mut world);
    run(&mut world, 1.0);
    for (solid, x) in solids.into_iter().zip([0.0, 3.0]) {
        let Solid { transform, landings } = world.get(solid).unwrap();
        assert_near(transform.translation.distance(xy(x, 0.5)), 0.0, 0.01);
        assert_eq!(*landings, 1);
    }
    let (_, lit) = world.iter::<Lit>().next().unwrap();
    assert_near(lit.lamp.translation.distance(xy(3.0, 1.5)), 0.0, 0.01);

    world.get_mut(solids[0]).unwrap().transform.translation.x = -5.0;
    world.step();
    assert_near(world.rigid_body(solids[0]).unwrap().translation().x, -5.0, 0.01);
    world.destroy(solids[1]);
    assert_eq!(world.rapier().bodies.len(), 1);
}

#[test]
fn a_parts_body_is_synced_and_follows_on_a_client() {
    let mut sim = Sim::new(harbour).unwrap();
    let client = sim.connect(Link::perfect());
    let solids = drop_both(sim.server());
    (0..100).for_each(|_| sim.step());
    for solid in solids {
        let body = sim.client(client).rigid_body(solid).unwrap();
        assert!(body.is_kinematic());
        assert_near(body.translation().y, 0.5, 0.01);
    }
}
