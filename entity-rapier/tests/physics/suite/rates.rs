//! A kinematic body's speed in each step, on a server and its client, when rates differ.

use entity_net::{ClientId, Link, Sim};

use super::*;

const SPEED: f32 = 10.0;

/// How a belt is moved.
#[derive(Clone, Copy, Debug, Default, PartialEq, entity_core::SyncValue)]
enum Drive {
    #[default]
    ByField,
    /// By its field, with `set_target_rate`.
    AtRate(u32),
    ByVelocity,
}

#[entity]
struct Belt {
    #[sync]
    transform: Transform,
    #[sync]
    drive: Drive,
    speed: f32,
}

#[entity]
impl Belt {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        let body = match self.drive {
            Drive::ByVelocity => RigidBodyBuilder::kinematic_velocity_based(),
            _ => RigidBodyBuilder::kinematic_position_based(),
        };
        let body = ctx.attach_body(self, body, |me| &mut me.transform);
        if let Drive::AtRate(hz) = self.drive {
            ctx.set_target_rate(body, hz);
        }
    }

    #[phase(runner = "controller")]
    fn on_update(&mut self, ctx: &mut Ctx<Self>, ts: f32) {
        if self.drive == Drive::ByVelocity {
            ctx.rigid_body_mut(ctx.me()).unwrap().set_linvel(Vector::X * self.speed, true);
        } else {
            self.transform.translation.x += self.speed * ts;
        }
    }
}

/// Notes the belt's speed after each physics step.
#[entity(local)]
struct Gauge {
    speeds: Vec<f32>,
}

#[entity]
impl Gauge {
    #[phase(Validation, runner = "physics")]
    fn read(&mut self, ctx: &mut Ctx<Self>) {
        let (belt, _) = ctx.iter::<Belt>().next().unwrap();
        self.speeds.push(ctx.rigid_body(belt).unwrap().linvel().x);
    }
}

/// The rates of the tick, of physics and of the controller.
type Hz = [u32; 3];

/// A belt at rest, with a gauge on each side.
struct Line {
    sim: Sim,
    client: ClientId,
    belt: EntityRef<Belt>,
    tick_hz: u32,
}

impl Line {
    fn new([tick_hz, physics_hz, controller_hz]: Hz, drive: Drive) -> Self {
        let game = move || {
            let classes = World::builder().register::<Belt>().register::<Gauge>();
            let rates = classes.runner("robot", tick_hz).runner("controller", controller_hz);
            rates.runner("physics", physics_hz).plugin(Physics::new().runner("physics"))
        };
        let mut sim = Sim::new(game).unwrap();
        let client = sim.connect(Link::perfect());
        let belt = sim.server().spawn::<Belt>(|belt| belt.drive = drive);
        (0..20).for_each(|_| sim.step());
        sim.server().spawn::<Gauge>(|_| {});
        sim.client(client).spawn::<Gauge>(|_| {});
        Self { sim, client, belt, tick_hz }
    }

    fn belt(&mut self) -> &mut Belt {
        self.sim.server().get_mut(self.belt).unwrap()
    }

    /// The speeds so far on the server and on the client, after so many more seconds.
    fn run(&mut self, seconds: f32) -> [Vec<f32>; 2] {
        (0..(seconds * self.tick_hz as f32) as u32).for_each(|_| self.sim.step());
        let speeds = |world: &World| world.iter::<Gauge>().next().unwrap().1.speeds.clone();
        [speeds(self.sim.server()), speeds(self.sim.client(self.client))]
    }
}

/// On neither side is the belt ever too fast, and once it is going it is never too slow.
#[track_caller]
fn assert_true_speed(hz: Hz, drive: Drive) {
    let mut line = Line::new(hz, drive);
    line.belt().speed = SPEED;
    for (side, speeds) in ["server", "client"].into_iter().zip(line.run(0.7)) {
        let is_never_too_fast = speeds.iter().all(|&speed| speed < 1.01 * SPEED);
        let keeps_up = speeds[speeds.len() / 2..].iter().all(|&speed| speed > 0.99 * SPEED);
        assert!(is_never_too_fast && keeps_up, "{drive:?} at {hz:?} on the {side}: {speeds:.2?}");
    }
}

#[test]
fn a_body_has_its_true_speed_whatever_the_rates_of_the_tick_and_of_physics() {
    for [tick, physics] in [[60, 120], [50, 120], [50, 60], [60, 50], [100, 30]] {
        assert_true_speed([tick, physics, tick], Drive::ByField);
        assert_true_speed([tick, physics, tick], Drive::ByVelocity);
    }
}

#[test]
fn a_body_has_its_true_speed_at_any_rate_that_it_is_told_of() {
    for hz in [[50, 100, 10], [50, 200, 30], [200, 200, 50], [50, 120, 100], [50, 50, 120]] {
        assert_true_speed(hz, Drive::AtRate(hz[2]));
    }
}

#[test]
fn writes_at_uneven_gaps_do_not_leave_a_body_ever_further_behind() {
    let mut line = Line::new([50, 250, 150], Drive::ByField);
    line.belt().speed = SPEED;
    line.run(1.0);
    let body = line.sim.server().rigid_body(line.belt).unwrap().translation().x;
    assert!(line.belt().transform.translation.x - body < 0.03 * SPEED);
}

#[test]
fn rare_writes_bring_one_warning_unless_their_rate_is_given() {
    for (controller_hz, drive, count) in [
        (10, Drive::ByField, 1),
        (10, Drive::AtRate(10), 0),
        (50, Drive::ByField, 0),
        (50, Drive::AtRate(0), 2),
    ] {
        let logged = warnings(|| {
            let mut line = Line::new([50, 60, controller_hz], drive);
            line.belt().speed = SPEED;
            line.run(0.8);
        });
        assert_eq!(logged.len(), count, "{logged:?}");
        assert!(logged.iter().all(|line| line.contains("`set_target_rate`")), "{logged:?}");
    }
}

#[test]
fn no_teleport_gives_a_body_speed_on_either_side() {
    for (speed, jump) in [(0.0, 0.015), (0.0, 5.0), (SPEED, 0.05), (SPEED, -5.0)] {
        let mut line = Line::new([50, 100, 50], Drive::ByField);
        line.belt().speed = speed;
        line.run(0.1);
        for _ in 0..3 {
            line.belt().transform.translation.x += jump;
            line.sim.server().teleport(line.belt);
            line.sim.step();
        }
        for speeds in line.run(0.3) {
            let is_sound = |seen: f32| (-0.01..1.01 * speed + 0.01).contains(&seen);
            assert!(speeds.iter().copied().all(is_sound), "jumps of {jump}: {speeds:.2?}");
            assert_near(*speeds.last().unwrap(), speed, 0.01);
        }
    }
}
