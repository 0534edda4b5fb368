//! Event handlers that are declared with `#[on_event]`.

use entity_core::prelude::*;

#[derive(Default)]
struct Log(Vec<String>);

struct Knock(u8);

#[entity]
struct Door {
    name: char,
}

#[entity]
impl Door {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        ctx.subscribe(ctx.me(), |door, ctx, knock: &Knock| door.note(ctx, "subscribed", knock));
    }

    #[on_event(all)]
    fn overhear(&self, knock: &Knock, ctx: &mut Ctx<Self>) {
        self.note(ctx, "all", knock);
    }

    #[on_event]
    fn answer(&mut self, ctx: &mut Ctx<Self>, knock: &Knock) {
        assert_eq!(ctx.event_source(), Some(ctx.me().any()));
        self.note(ctx, "own", knock);
    }

    fn note(&self, ctx: &mut Ctx<Self>, how: &str, knock: &Knock) {
        ctx.resource_mut::<Log>().unwrap().0.push(format!("{}.{how}{}", self.name, knock.0));
    }
}

/// It has no other hook, so nothing else makes the world stop for its birth or its death.
#[entity]
struct Bell;

#[entity]
impl Bell {
    #[on_event]
    fn toll(&mut self, ctx: &mut Ctx<Self>, _: &Destroyed) {
        ctx.resource_mut::<Log>().unwrap().0.push("toll".to_owned());
    }
}

fn world() -> World {
    World::builder().register::<Door>().register::<Bell>().resource(Log::default()).build().unwrap()
}

fn heard(world: &mut World) -> String {
    std::mem::take(&mut world.resource_mut::<Log>().unwrap().0).join(" ")
}

#[test]
fn handlers_run_as_if_on_constructed_began_by_subscribing_them() {
    let mut world = world();
    let [a, b] = ['A', 'B'].map(|name| world.spawn::<Door>(|door| door.name = name));
    world.emit(a, Knock(1));
    assert_eq!(heard(&mut world), "A.all1 A.own1 A.subscribed1 B.all1");
    world.broadcast(Knock(2));
    assert_eq!(heard(&mut world), "A.all2 B.all2");
    world.destroy(a);
    world.emit(b, Knock(3));
    assert_eq!(heard(&mut world), "B.all3 B.own3 B.subscribed3");
}

#[test]
fn an_entity_that_a_hook_spawns_hears_only_what_is_emitted_afterwards() {
    let mut world = world();
    let bell = world.spawn::<Bell>(|_| ());
    world.with(bell, |_, ctx| {
        ctx.broadcast(Knock(1));
        let door = ctx.spawn::<Door>(|door| door.name = 'A');
        ctx.emit(door, Knock(2));
    });
    assert_eq!(heard(&mut world), "A.all2 A.own2 A.subscribed2");
}

#[test]
fn a_class_with_nothing_but_a_handler_hears_its_own_destruction() {
    let mut world = world();
    let [bell, _] = [(); 2].map(|()| world.spawn::<Bell>(|_| ()));
    world.destroy(bell);
    assert_eq!(heard(&mut world), "toll");
}
