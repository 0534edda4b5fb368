//! A player in another's vehicle.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::rig::{TICK, frame, run, spawn_for};

const SEAT: [f32; 2] = [0.5, -1.0];

#[entity(input = f32)]
struct Cart {
    #[sync(quantize = 0.01, interpolate, rewind)]
    position: [f32; 2],
    #[sync(quantize = 0.01, interpolate = radians, rewind)]
    heading: f32,
    is_hidden: bool,
}

#[entity]
impl Cart {
    fn on_update(&mut self, ctx: &mut Ctx<Self>, ts: f32) {
        let Some(steer) = ctx.input() else { return };
        self.heading += steer * ts;
        self.position[0] += self.heading.cos() * 12.0 * ts;
        self.position[1] += self.heading.sin() * 12.0 * ts;
    }

    fn seat(&self) -> [f32; 2] {
        let (sin, cos) = self.heading.sin_cos();
        let [x, y] = self.position;
        [x + SEAT[0] * cos - SEAT[1] * sin, y + SEAT[0] * sin + SEAT[1] * cos]
    }
}

#[derive(Clone, Copy, Default, SyncValue)]
struct Controls {
    walk: f32,
    #[sync(press)]
    wave: bool,
    #[sync(press)]
    get_off: bool,
}

#[entity(part)]
struct Body {
    #[sync(quantize = 0.01, interpolate)]
    position: [f32; 2],
    #[sync]
    cart: Option<EntityRef<Cart>>,
}

#[entity]
impl Body {
    #[on_ride(cart)]
    fn sit(&mut self, cart: &Cart) {
        self.position = cart.seat();
    }
}

#[entity(input = Controls)]
struct Hero {
    #[part]
    body: Body,
    #[sync]
    waves: u32,
    #[sync(owner_only)]
    bag: Vec<u8>,
}

#[entity]
impl Hero {
    fn on_update(&mut self, ctx: &mut Ctx<Self>, ts: f32) {
        let input = ctx.input().unwrap_or_default();
        self.body.position[0] += input.walk * ts;
        self.waves += u32::from(input.wave);
        if input.get_off {
            self.body.cart = None;
        }
    }

    /// Where the server has this hero, and where its owner saw the seat.
    #[rpc(server)]
    fn locate(&mut self, ctx: &mut Ctx<Self>) -> ([f32; 2], [f32; 2]) {
        let cart = self.body.cart.unwrap();
        (self.body.position, ctx.rewind(|ctx| ctx.get(cart).unwrap().seat()))
    }
}

/// A round trip of 120 ms, with jitter and loss.
fn link(seed: u64) -> Link {
    let link = Link::perfect().latency(Duration::from_millis(50)).loss(0.05);
    link.jitter(Duration::from_millis(20)).seed(seed)
}

struct Ride {
    sim: Sim,
    driver: ClientId,
    passenger: ClientId,
    onlooker: ClientId,
    cart: EntityRef<Cart>,
    drivers_hero: EntityRef<Hero>,
    hero: EntityRef<Hero>,
}

impl Ride {
    /// Both heroes are seated, and the cart is under way.
    fn new(config: Config, seed: u64) -> Self {
        let game = || World::builder().register::<Hero>().register::<Cart>();
        let mut sim = Sim::with_config(game, config).unwrap();
        let [driver, passenger, onlooker] = [(); 3].map(|()| sim.connect(link(seed)));
        let cart = spawn_for::<Cart>(&mut sim, driver);
        let [drivers_hero, hero] = [driver, passenger].map(|it| spawn_for::<Hero>(&mut sim, it));
        sim.server().get_mut(hero).unwrap().bag = vec![7];
        run(&mut sim, 50);
        sim.client(driver).set_input(cart, 0.3);
        for hero in [drivers_hero, hero] {
            sim.server().get_mut(hero).unwrap().body.cart = Some(cart);
        }
        run(&mut sim, 50);
        Self { sim, driver, passenger, onlooker, cart, drivers_hero, hero }
    }

    fn press(&mut self, controls: Controls) {
        self.sim.client(self.passenger).set_input(self.hero, controls);
    }

    fn corrections(&self) -> u64 {
        self.sim.stats(self.passenger).corrections
    }
}

#[test]
fn a_passenger_rides_for_a_minute_with_no_correction_and_is_drawn_in_the_seat_everywhere() {
    let mut ride = Ride::new(Config::new().ease_corrections(Duration::from_millis(150)), 1);
    let (before, mut farthest) = (ride.corrections(), 0.0);
    for number in 0..3600 {
        ride.press(Controls { walk: (number % 3) as f32, ..Controls::default() });
        ride.sim.advance(frame(60));
        for client in [ride.driver, ride.passenger, ride.onlooker] {
            ride.sim.client(client).interpolated(|world| {
                let seat = world.get(ride.cart).unwrap().seat();
                for hero in [ride.hero, ride.drivers_hero] {
                    assert_eq!(world.get(hero).unwrap().body.position, seat);
                }
                farthest = seat[1].max(farthest);
            });
        }
    }
    assert_eq!(ride.corrections(), before);
    assert!(farthest > 70.0, "the cart went round, to {farthest}");
}

#[test]
fn the_rest_of_a_passenger_is_still_predicted_and_checked() {
    let mut ride = Ride::new(Config::new(), 2);
    let before = ride.corrections();
    ride.press(Controls { wave: true, ..Controls::default() });
    run(&mut ride.sim, 2);
    assert_eq!(ride.sim.client(ride.passenger).get(ride.hero).unwrap().waves, 1);
    run(&mut ride.sim, 30);
    assert_eq!(ride.corrections(), before);

    ride.sim.server().get_mut(ride.hero).unwrap().waves = 9;
    run(&mut ride.sim, 30);
    assert_eq!(ride.sim.client(ride.passenger).get(ride.hero).unwrap().waves, 9);
    assert_eq!(ride.corrections(), before + 1);
}

#[test]
fn a_passenger_that_gets_off_or_loses_its_vehicle_ends_where_the_server_has_it() {
    for is_wrecked in [false, true] {
        let mut ride = Ride::new(Config::new(), 3);
        let before = ride.corrections();
        if is_wrecked {
            ride.sim.server().destroy(ride.cart);
        } else {
            ride.press(Controls { get_off: true, ..Controls::default() });
        }
        run(&mut ride.sim, 40);
        let position = |world: &World| world.get(ride.hero).unwrap().body.position;
        assert_eq!(position(ride.sim.client_ref(ride.passenger)), position(ride.sim.server_ref()));
        assert!(ride.corrections() <= before + 1);
    }
}

#[test]
fn a_passengers_request_finds_where_it_was_drawn_by_rewinding_the_vehicle() {
    let mut ride = Ride::new(Config::new(), 5);
    let world = ride.sim.client(ride.passenger);
    let drawn = world.interpolated(|world| world.get(ride.hero).unwrap().body.position);
    let mut reply = world.request(ride.hero, Hero::locate_rpc());
    run(&mut ride.sim, 40);

    let (present, rewound) = reply.try_take().unwrap().unwrap();
    let distance = |[x, y]: [f32; 2]| (x - drawn[0]).hypot(y - drawn[1]);
    assert!(distance(present) > 2.0, "{present:?} and {drawn:?}");
    assert!(distance(rewound) < 0.02, "{rewound:?} and {drawn:?}");
}

fn views() -> Config {
    let config = Config::new().position::<Body>(|body| body.position).view_radius(0.1);
    config.position::<Cart>(|cart| cart.position).visible_if::<Cart>(|cart, _, _| !cart.is_hidden)
}

#[test]
fn riders_and_their_vehicle_come_into_view_together_whatever_the_radius() {
    let mut ride = Ride::new(views(), 4);
    let seen = |ride: &Ride, client| {
        let world = ride.sim.client_ref(client);
        [world.is_alive(ride.cart), world.is_alive(ride.drivers_hero), world.is_alive(ride.hero)]
    };
    assert_eq!(seen(&ride, ride.driver), [true; 3]);
    assert_eq!(seen(&ride, ride.passenger), [true; 3]);
    assert_eq!(seen(&ride, ride.onlooker), [false; 3]);

    ride.sim.server().set_viewpoint(ride.onlooker, ride.cart);
    run(&mut ride.sim, 20);
    assert_eq!(seen(&ride, ride.onlooker), [true; 3]);

    ride.sim.server().get_mut(ride.cart).unwrap().is_hidden = true;
    run(&mut ride.sim, 20);
    assert_eq!(seen(&ride, ride.onlooker), [false; 3]);
    assert_eq!(seen(&ride, ride.passenger), [false, false, true], "a rule has the last word");

    ride.sim.server().get_mut(ride.cart).unwrap().is_hidden = false;
    ride.press(Controls { get_off: true, ..Controls::default() });
    run(&mut ride.sim, 40);
    assert_eq!(seen(&ride, ride.driver), [true, true, false]);
    assert_eq!(seen(&ride, ride.passenger), [false, false, true]);
}

#[test]
fn those_who_see_a_rider_only_by_its_vehicle_see_it_die_and_do_not_see_its_ids_next_holder() {
    let mut ride = Ride::new(views(), 5);
    let ends = ride.sim.client(ride.driver).listen::<Destroyed>();
    ride.sim.server().destroy(ride.hero);
    run(&mut ride.sim, 30);
    assert_eq!(
        ends.drain().map(|(_, end)| end.reason).collect::<Vec<_>>(),
        [DestroyReason::Destroyed]
    );
    let next = ride.sim.server().spawn::<Hero>(|_| ());
    assert_eq!(next.id().index(), ride.hero.id().index());
    run(&mut ride.sim, 30);
    assert!(!ride.sim.client(ride.driver).is_alive(next));
}

/// It has no position, so it is seen with its parent.
#[entity]
struct Fitting {
    #[sync]
    on: Option<EntityRef>,
}

#[entity]
impl Fitting {
    #[on_ride(on)]
    fn stay(&mut self) {}
}

#[test]
fn a_seat_brings_its_cart_into_view_and_a_ride_does_not_show_a_hidden_parents_child() {
    let game = || World::builder().register::<Hero>().register::<Cart>().register::<Fitting>();
    let mut sim = Sim::with_config(game, views()).unwrap();
    let client = sim.connect(Link::perfect());
    let gunner = spawn_for::<Fitting>(&mut sim, client);
    let world = sim.server();
    let [cart, hideout] = [false, true].map(|it| world.spawn::<Cart>(|cart| cart.is_hidden = it));
    let [seat, marker] = [cart, hideout]
        .map(|parent| world.spawn_with::<Fitting>(SpawnOptions::new().parent(parent), |_| ()));
    let (seat, marker) = (seat.unwrap(), marker.unwrap());
    let hero = world.spawn::<Hero>(|hero| hero.body.cart = Some(cart));
    world.get_mut(gunner).unwrap().on = Some(seat.any());
    world.get_mut(marker).unwrap().on = Some(cart.any());
    let seen = |sim: &mut Sim| {
        run(sim, 10);
        let world = sim.client_ref(client);
        [world.is_alive(seat), world.is_alive(cart), world.is_alive(hero), world.is_alive(marker)]
    };
    assert_eq!(seen(&mut sim), [true, true, true, false]);
    sim.server().get_mut(hideout).unwrap().is_hidden = false;
    assert_eq!(seen(&mut sim), [true; 4]);
    sim.server().get_mut(gunner).unwrap().on = None;
    assert_eq!(seen(&mut sim), [false; 4]);
}

#[test]
fn a_ride_goes_on_through_a_pause_and_a_change_of_driver() {
    let mut ride = Ride::new(Config::new().ease_corrections(Duration::from_millis(150)), 8);
    let before = ride.corrections();
    for number in 0..300 {
        match number {
            50 => ride.sim.server().set_time_scale(0.0).unwrap(),
            100 => ride.sim.server().set_time_scale(1.0).unwrap(),
            150 => _ = ride.sim.server().set_owner(ride.cart, ride.onlooker),
            200 => ride.sim.client(ride.onlooker).set_input(ride.cart, -0.3),
            _ => {}
        }
        ride.sim.advance(frame(60));
        for client in [ride.driver, ride.passenger, ride.onlooker] {
            ride.sim.client(client).interpolated(|world| {
                let seat = world.get(ride.cart).unwrap().seat();
                assert_eq!(world.get(ride.hero).unwrap().body.position, seat);
            });
        }
    }
    assert_eq!(ride.corrections(), before);
}

#[test]
fn when_the_driver_leaves_the_passenger_keeps_its_hero() {
    for is_a_child in [false, true] {
        let mut ride = Ride::new(Config::new(), 6);
        if is_a_child {
            ride.sim.server().set_parent(ride.hero, ride.cart).unwrap();
        }
        run(&mut ride.sim, 20);
        ride.sim.disconnect(ride.driver);
        run(&mut ride.sim, 30);
        for world in [ride.sim.server_ref(), ride.sim.client_ref(ride.passenger)] {
            assert!(!world.is_alive(ride.cart) && !world.is_alive(ride.drivers_hero));
            assert_eq!(world.owner(ride.hero), Some(ride.passenger));
            assert_eq!(world.get(ride.hero).unwrap().bag, [7]);
        }
    }
}

#[test]
fn when_the_passenger_leaves_the_driver_gains_nothing() {
    for is_a_child in [false, true] {
        let mut ride = Ride::new(Config::new(), 7);
        ride.sim.server().set_outlives_owner(ride.hero, true);
        if is_a_child {
            ride.sim.server().set_parent(ride.hero, ride.cart).unwrap();
        }
        ride.sim.disconnect(ride.passenger);
        for _ in 0..40 {
            ride.sim.advance(TICK);
            let world = ride.sim.client_ref(ride.driver);
            assert!(world.get(ride.hero).unwrap().bag.is_empty() && !world.is_mine(ride.hero));
        }
        assert_eq!(ride.sim.server().owner(ride.hero), None);
        assert!(ride.sim.client(ride.driver).is_mine(ride.drivers_hero));

        ride.sim.disconnect(ride.driver);
        assert!(ride.sim.server().is_alive(ride.hero), "it was never the driver's");
    }
}
