//! Parts over the network, and in its settings.

use entity_core::prelude::*;
use entity_net::prelude::*;

#[entity(part)]
struct Body {
    #[sync]
    x: f32,
    #[sync(group = "vitals")]
    health: u16,
    is_hiding: bool,
    calls: Vec<u8>,
}

#[entity]
impl Body {
    #[rpc(all)]
    fn call(&mut self, number: u8) {
        self.calls.push(number);
    }
}

#[entity]
struct Wolf {
    #[sync(group = "pack")]
    rank: u8,
    #[part]
    body: Body,
    is_ghost: bool,
    calls: Vec<u8>,
}

#[entity]
impl Wolf {
    /// Named like an RPC of its part.
    #[rpc(all)]
    fn call(&mut self, number: u8) {
        self.calls.push(number);
    }
}

#[entity]
struct Barrel(#[part] Body);

fn game() -> WorldBuilder {
    World::builder().register::<Wolf>().register::<Barrel>()
}

struct Scene {
    sim: Sim,
    me: ClientId,
    wolf: EntityRef<Wolf>,
    bodies: [EntityRef<Body>; 2],
}

impl Scene {
    fn new(config: Config) -> Self {
        let mut sim = Sim::with_config(game, config).unwrap();
        let me = sim.connect(Link::perfect());
        let wolf = sim.server().spawn::<Wolf>(|wolf| (wolf.rank, wolf.body.health) = (2, 30));
        let barrel = sim.server().spawn::<Barrel>(|barrel| barrel.0.health = 5);
        Self { sim, me, wolf, bodies: [wolf.upcast(), barrel.upcast()] }
    }

    /// The health of the wolf and the barrel, as the client comes to have it.
    fn seen(&mut self) -> [Option<u16>; 2] {
        (0..10).for_each(|_| self.sim.step());
        self.bodies.map(|body| Some(self.sim.client(self.me).get(body)?.health))
    }
}

#[test]
fn an_rpc_reaches_the_part_or_the_class_that_declares_it() {
    let mut scene = Scene::new(Config::new());
    scene.seen();
    for (body, number) in scene.bodies.into_iter().zip([1, 2]) {
        scene.sim.server().send_rpc(body, Body::call_rpc(number));
    }
    scene.sim.server().send_rpc(scene.wolf, Wolf::call_rpc(3));
    scene.seen();
    let client = scene.sim.client_ref(scene.me);
    assert_eq!(scene.bodies.map(|body| &client.get(body).unwrap().calls[..]), [[1], [2]]);
    assert_eq!(client.get(scene.wolf).unwrap().calls, [3]);
}

#[test]
fn a_parts_group_is_hidden_in_every_class_and_shown_for_one_entity() {
    let mut scene = Scene::new(Config::new().hidden_group::<Body>("vitals"));
    assert_eq!(scene.seen(), [Some(0), Some(0)]);
    assert_eq!(scene.sim.client(scene.me).get(scene.wolf).unwrap().rank, 2);
    scene.sim.server().set_group_visible(scene.bodies[0], scene.me, "vitals", true);
    assert_eq!(scene.seen(), [Some(30), Some(0)]);
}

#[test]
fn a_parts_position_serves_every_class_that_has_none_of_its_own() {
    let of_body = |config: Config| config.position::<Body>(|body| [body.x, 0.0]).view_radius(10.0);
    let of_wolf = Config::new().position::<Wolf>(|_| [0.0, 0.0]);
    for (config, far) in [(Config::new(), [None, None]), (of_wolf, [Some(30), None])] {
        let mut scene = Scene::new(of_body(config));
        let eye = scene.sim.server().spawn::<Barrel>(|_| ());
        scene.sim.server().set_viewpoint(scene.me, eye);
        assert_eq!(scene.seen(), [Some(30), Some(5)]);
        scene.bodies.iter().for_each(|&body| scene.sim.server().get_mut(body).unwrap().x = 50.0);
        assert_eq!(scene.seen(), far);
    }
}

#[test]
fn the_rules_of_a_class_and_of_its_part_must_both_accept() {
    let config = Config::new().visible_if::<Wolf>(|wolf, _, _| !wolf.is_ghost);
    let mut scene = Scene::new(config.visible_if::<Body>(|body, _, _| !body.is_hiding));
    for (is_ghost, is_hiding) in [(false, false), (true, false), (false, true), (false, false)] {
        scene.sim.server().get_mut(scene.wolf).unwrap().is_ghost = is_ghost;
        scene.sim.server().iter_mut::<Body>().for_each(|(_, body)| body.is_hiding = is_hiding);
        let expected = [(!is_ghost && !is_hiding).then_some(30), (!is_hiding).then_some(5)];
        assert_eq!(scene.seen(), expected);
    }
}

#[test]
fn traffic_names_a_parts_fields_by_their_paths() {
    let mut scene = Scene::new(Config::new().priority::<Body>(2.0));
    scene.seen();
    let traffic = scene.sim.traffic();
    assert!(traffic.iter().any(|row| matches!(row, ("Wolf", "body.health", 1..))), "{traffic}");
}

#[test]
fn a_setting_for_a_part_that_no_class_holds_is_an_error() {
    let error = Sim::with_config(World::builder, Config::new().priority::<Body>(2.0)).unwrap_err();
    assert!(error.to_string().starts_with("no registered class holds the part `Body`"), "{error}");
}
