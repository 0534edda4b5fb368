//! A kinematic body's speed in each step, on a server and its client, when rates differ.

use entity_core::extend;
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
    /// By its field in every fifth step of the controller, with `set_target_rate` or without.
    Rarely(Option<u32>),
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
        if let Drive::AtRate(hz) | Drive::Rarely(Some(hz)) = self.drive {
            ctx.set_target_rate(body, hz);
        }
    }

    #[phase(runner = "controller")]
    fn on_update(&mut self, ctx: &mut Ctx<Self>, ts: f32) {
        match self.drive {
            Drive::ByField | Drive::AtRate(_) => self.transform.translation.x += self.speed * ts,
            Drive::Rarely(_) if !ctx.step_count().is_multiple_of(5) => {}
            Drive::Rarely(_) => self.transform.translation.x += self.speed * 5.0 * ts,
            Drive::ByVelocity => {
                ctx.rigid_body_mut(ctx.me()).unwrap().set_linvel(Vector::X * self.speed, true);
            }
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

fn factory([tick_hz, physics_hz, controller_hz]: Hz) -> WorldBuilder {
    let classes = World::builder().register::<Belt>().register::<Gauge>();
    let rates = classes.runner("robot", tick_hz).runner("controller", controller_hz);
    rates.runner("physics", physics_hz).plugin(Physics::new().runner("physics"))
}

fn speeds(world: &World) -> Vec<f32> {
    world.iter::<Gauge>().next().unwrap().1.speeds.clone()
}

/// A belt at rest, with a gauge on each side.
struct Line {
    sim: Sim,
    client: ClientId,
    belt: EntityRef<Belt>,
    tick_hz: u32,
}

impl Line {
    fn new(hz: Hz, drive: Drive) -> Self {
        let mut sim = Sim::new(move || factory(hz)).unwrap();
        let client = sim.connect(Link::perfect());
        let belt = sim.server().spawn::<Belt>(|belt| belt.drive = drive);
        (0..20).for_each(|_| sim.step());
        sim.server().spawn::<Gauge>(|_| {});
        sim.client(client).spawn::<Gauge>(|_| {});
        Self { sim, client, belt, tick_hz: hz[0] }
    }

    fn belt(&mut self) -> &mut Belt {
        self.sim.server().get_mut(self.belt).unwrap()
    }

    /// The speeds so far on the server and on the client, after so many more seconds.
    fn run(&mut self, seconds: f32) -> [Vec<f32>; 2] {
        (0..(seconds * self.tick_hz as f32) as u32).for_each(|_| self.sim.step());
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
    assert_true_speed([50, 100, 100], Drive::Rarely(Some(20)));
}

#[test]
fn a_body_has_its_true_speed_from_its_first_step_whichever_runner_writes_it() {
    for hz in [[500, 500, 50], [50, 500, 500], [50, 500, 100], [50, 500, 10], [200, 500, 30]] {
        let mut world = factory(hz).build().unwrap();
        world.spawn::<Belt>(|belt| belt.speed = SPEED);
        world.spawn::<Gauge>(|_| {});
        run(&mut world, 0.2);
        let speeds = speeds(&world);
        let steps_behind: f32 = speeds.iter().map(|speed| (1.0 - speed / SPEED).abs()).sum();
        let allowed = if hz[1] % hz[2] == 0 { 0.01 } else { 1.0 };
        let is_never_too_fast = speeds.iter().all(|&speed| speed < 1.01 * SPEED);
        assert!(is_never_too_fast && steps_behind < allowed, "at {hz:?}: {speeds:.2?}");
    }
    assert_true_speed([200, 200, 50], Drive::ByField);
    assert_true_speed([50, 200, 200], Drive::ByField);
}

#[test]
fn a_target_that_is_written_on_the_runner_of_physics_is_reached_in_that_step() {
    for phase in [Phase::Control, Phase::Physics] {
        let binding = Binding::new().runner("physics").phase(phase);
        let mut world = factory([50, 500, 50]).bind::<Belt>("on_update", binding).build().unwrap();
        let belt = world.spawn::<Belt>(|_| {});
        for speed in [1.0, 1.0, 0.0, -7.0, 30.0].repeat(5) {
            world.get_mut(belt).unwrap().speed = speed;
            world.advance(Duration::from_millis(2));
            let target = world.get(belt).unwrap().transform.translation;
            assert_eq!(world.rigid_body(belt).unwrap().translation(), target);
        }
    }
}

#[test]
fn a_predicted_body_keeps_up_with_writes_at_any_rate() {
    for hz in [[50, 500, 500], [50, 500, 100], [50, 500, 50], [500, 500, 50]] {
        let mut client = extend::build_client(factory(hz)).unwrap();
        let start = |belt: &mut Belt| belt.speed = SPEED;
        let belt = extend::spawn_predicted(&mut client, SpawnOptions::new(), start);
        extend::set_predicted(&mut client, belt.id(), true);
        client.spawn::<Gauge>(|_| {});
        run(&mut client, 0.1);
        let speeds = speeds(&client);
        // Its brisk first move is a jump.
        let is_true = |speed: &f32| (speed / SPEED - 1.0).abs() < 0.01;
        assert!(speeds[10..].iter().all(is_true), "at {hz:?}: {speeds:.2?}");
    }
}

#[test]
fn a_body_that_has_just_become_kinematic_takes_a_tick_for_its_first_move() {
    let mut world = factory([50, 500, 50]).build().unwrap();
    let belt = world.spawn::<Belt>(|_| {});
    world.rigid_body_mut(belt).unwrap().set_body_type(RigidBodyType::Fixed, true);
    world.step();
    world.rigid_body_mut(belt).unwrap().set_body_type(RigidBodyType::KinematicPositionBased, true);
    world.get_mut(belt).unwrap().speed = SPEED;
    world.spawn::<Gauge>(|_| {});
    run(&mut world, 0.04);
    speeds(&world).into_iter().for_each(|speed| assert_near(speed, SPEED, 0.01));
}

#[test]
fn writes_at_uneven_gaps_do_not_leave_a_body_ever_further_behind() {
    let mut world = factory([50, 250, 50]).build().unwrap();
    let belt = world.spawn::<Belt>(|_| {});
    for _ in 0..150 {
        world.get_mut(belt).unwrap().transform.translation.x += SPEED / 150.0;
        run(&mut world, 1.0 / 150.0);
    }
    assert_near(world.rigid_body(belt).unwrap().translation().x, SPEED, 0.03 * SPEED);
}

#[test]
fn rare_writes_bring_one_warning_unless_their_rate_is_given() {
    for (controller_hz, drive, count) in [
        (50, Drive::Rarely(None), 1),
        (50, Drive::Rarely(Some(10)), 0),
        (10, Drive::ByField, 0),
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
