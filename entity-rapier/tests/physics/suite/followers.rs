//! What a server's bodies do to a client's own.

use entity_net::{ClientId, Config, Link, Sim};

use super::*;

const SPEED: f32 = 2.0;

#[entity]
struct Lift {
    #[sync]
    transform: Transform,
}

#[entity]
impl Lift {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        let body = RigidBodyBuilder::kinematic_velocity_based();
        let body = ctx.attach_body(self, body, |me| &mut me.transform);
        ctx.attach_collider(block(2.0, 0.5), Some(body));
    }
}

#[entity(local)]
struct Debris {
    transform: Transform,
    top_speed: f32,
}

#[entity]
impl Debris {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        self.transform.translation.y = 0.7;
        let body = ctx.attach_body(self, RigidBodyBuilder::dynamic(), |me| &mut me.transform);
        ctx.attach_collider(block(0.2, 0.2), Some(body));
    }

    #[phase(Validation, runner = "physics")]
    fn watch(&mut self, ctx: &mut Ctx<Self>) {
        self.top_speed = self.top_speed.max(ctx.rigid_body(ctx.me()).unwrap().linvel().y);
    }
}

/// A server's lift, with debris at rest on it on a client.
struct Shaft {
    sim: Sim,
    client: ClientId,
    lift: EntityRef<Lift>,
    debris: EntityRef<Debris>,
}

impl Shaft {
    fn new(physics_hz: u32, config: Config, link: Link) -> Self {
        let game = move || {
            let classes = World::builder().register::<Lift>().register::<Debris>();
            classes.runner("physics", physics_hz).plugin(Physics::new().runner("physics"))
        };
        let mut sim = Sim::with_config(game, config).unwrap();
        let client = sim.connect(link);
        let lift = sim.server().spawn::<Lift>(|_| {});
        (0..40).for_each(|_| sim.step());
        let debris = sim.client(client).spawn::<Debris>(|_| {});
        (0..10).for_each(|_| sim.step());
        Self { sim, client, lift, debris }
    }

    /// The debris's top speed upwards and its last height, after so many frames.
    fn run(&mut self, frames: u32, frame: Duration) -> (f32, f32) {
        (0..frames).for_each(|_| self.sim.advance(frame));
        let debris = self.sim.client(self.client).get(self.debris).unwrap();
        (debris.top_speed, debris.transform.translation.y)
    }

    #[track_caller]
    fn assert_debris_rides(mut self, frames_per_second: u32) {
        self.sim.server().rigid_body_mut(self.lift).unwrap().set_linvel(Vector::Y * SPEED, true);
        let frame = Duration::from_secs(1) / frames_per_second;
        let (top_speed, height) = self.run(2 * frames_per_second, frame);
        assert!(top_speed < 1.15 * SPEED, "{top_speed} m/s at {frames_per_second} frames a second");
        let lift = self.sim.client(self.client).get(self.lift).unwrap().transform.translation.y;
        assert!(lift > 1.5 * SPEED);
        assert_near(height, lift + 0.7, 0.2);
    }
}

#[test]
fn debris_rides_a_servers_lift_at_any_rate_of_physics() {
    for physics_hz in [50, 200, 500] {
        Shaft::new(physics_hz, Config::new(), Link::perfect()).assert_debris_rides(50);
    }
}

#[test]
fn a_jump_on_the_server_throws_nothing_on_a_client() {
    for (physics_hz, height) in [(50, 5.0), (200, 5.0), (200, 0.1)] {
        let mut shaft = Shaft::new(physics_hz, Config::new(), Link::perfect());
        shaft.sim.server().get_mut(shaft.lift).unwrap().transform.translation.y = height;
        let (top_speed, _) = shaft.run(30, Duration::from_millis(20));
        assert!(top_speed < 0.5, "{top_speed} m/s from a jump of {height} m at {physics_hz} Hz");
        let body = shaft.sim.client(shaft.client).rigid_body(shaft.lift).unwrap();
        assert_eq!(body.translation().y, height);
    }
}

#[test]
fn debris_rides_whatever_the_frames_the_sends_and_the_link() {
    let lossy = Link::perfect().latency(Duration::from_millis(30)).loss(0.1).seed(3);
    for (frames_per_second, send_every, link) in [
        (60, 1, Link::perfect()),
        (30, 1, Link::perfect()),
        (60, 3, Link::perfect()),
        (60, 1, lossy),
    ] {
        let config = Config::new().send_every(send_every);
        Shaft::new(200, config, link).assert_debris_rides(frames_per_second);
    }
}
