//! A predicted spawn, whose id changes when the server confirms it.

use entity_core::EntityId;
use entity_core::extend::{self, Batch};

use super::*;

#[entity(local)]
struct Tripwire {}

#[entity]
impl Tripwire {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        ctx.set_tag(ctx.me(), "wire");
        ctx.attach_collider(block(1.0, 1.0).sensor(true), None);
    }
}

#[test]
fn a_confirmed_spawn_keeps_its_body_and_its_contacts() {
    let mut client = extend::build_client(game(Physics::new()).register::<Tripwire>()).unwrap();
    client.spawn::<Tripwire>(|_| {});
    let first =
        extend::spawn_predicted::<Thing>(&mut client, SpawnOptions::new().tag("box"), |_| {});
    let collider = client.with(first, |me, ctx| {
        let body = ctx.attach_body(me, RigidBodyBuilder::dynamic(), |me| &mut me.transform);
        ctx.attach_collider(block(0.5, 0.5), Some(body))
    });
    let handle = client.body_of(first).unwrap();
    client.step();
    assert_eq!(heard(&mut client), ["box enter wire"]);

    let confirmed = EntityRef::<Thing>::from_id(EntityId::new(7, 0).unwrap());
    let mut batch = Batch::begin(&mut client, 1);
    assert!(batch.confirm(first.id(), confirmed.id()));
    batch.finish();
    assert_eq!([first, confirmed].map(|it| client.body_of(it)), [Some(handle); 2]);
    assert_eq!(client.entity_of(collider.unwrap()), Some(confirmed.any()));

    extend::destroy(&mut client, confirmed.id(), DestroyReason::Destroyed);
    assert_eq!(heard(&mut client), ["box leave wire", "box destroyed"]);
    assert!(client.rapier().bodies.is_empty());
}
