//! Random scenes, which must repeat bit for bit after a fork and after a reset.

use entity_core::Timer;
use fastrand::Rng;

use super::*;

const TICKS: u32 = 30;

/// The seeds to play, which `SEEDS=0..1000` changes.
fn seeds() -> std::ops::Range<u64> {
    let seeds = std::env::var("SEEDS").unwrap_or_else(|_| "0..4".to_owned());
    let (first, end) = seeds.split_once("..").expect("SEEDS is a range, such as 0..100");
    first.parse().unwrap()..end.parse().unwrap()
}

/// How many times the usual number of things happen in a scene, which `CROWD=10` changes.
fn crowd() -> u32 {
    std::env::var("CROWD").map_or(1, |crowd| crowd.parse().unwrap())
}

/// The pose, and what has happened to it.
#[entity(part)]
#[derive(Clone)]
struct Shell {
    #[sync]
    transform: Transform,
    #[sync]
    last_touched: Option<EntityRef>,
}

#[entity]
impl Shell {
    #[on_event]
    fn touch(&mut self, ctx: &mut Ctx<Self>, event: &CollisionBegin) {
        self.last_touched = Some(event.other);
        record(ctx, "begin", event.other);
    }

    #[on_event]
    fn part(&mut self, ctx: &mut Ctx<Self>, event: &CollisionEnd) {
        record(ctx, "end", event.other);
    }
}

#[entity]
#[derive(Clone)]
struct Piece {
    #[part]
    shell: Shell,
    #[sync]
    fuse: Timer,
    /// How far it rises in each step of its runner, if it is kinematic.
    rise: f32,
}

#[entity]
impl Piece {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        let me = ctx.me();
        ctx.subscribe(me, |_, ctx, event: &TriggerBegin| record(ctx, "enter", event.other));
        ctx.subscribe(me, |_, ctx, event: &TriggerEnd| record(ctx, "leave", event.other));
        let mut breaks = 0;
        ctx.subscribe_forkable(me, move |_, ctx, event: &JointBreak| {
            breaks += 1;
            record(ctx, &format!("break {breaks} {:?}", (event.force, event.torque)), event.other);
        });
    }

    #[phase(runner = "capture")]
    fn on_update(&mut self) {
        self.shell.transform.translation.y += self.rise;
    }

    #[on_timer(fuse)]
    fn expire(&mut self, ctx: &mut Ctx<Self>) {
        ctx.destroy(ctx.me());
    }

    fn on_destroy(&mut self, ctx: &mut Ctx<Self>) {
        let me = ctx.me().any();
        record(ctx, "destroyed", me);
    }
}

/// Entities are named by their indices, since a reset leaves the versions higher.
fn record<T: ?Sized + 'static>(ctx: &mut Ctx<T>, what: &str, other: EntityRef) {
    let [me, other] = [ctx.me().id(), other.id()].map(|id| id.index());
    let line = format!("{:?} {me} {what} {other}", ctx.time());
    ctx.resource_mut::<Log>().unwrap().0.push(line);
}

fn empty_world() -> World {
    let physics = Physics::new().runner("physics");
    let builder = game(physics).register::<Piece>().runner("physics", 100);
    builder.clone_on_fork::<Log>().build().unwrap()
}

fn spawn(
    world: &mut World,
    at: Vector,
    body: RigidBodyBuilder,
    collider: ColliderBuilder,
) -> EntityRef<Piece> {
    let piece = world.spawn::<Piece>(|piece| piece.shell.transform.translation = at);
    world.with(piece.upcast::<Shell>(), |me, ctx| {
        let body = ctx.attach_body(me, body, |me| &mut me.transform);
        ctx.attach_collider(collider, Some(body));
    });
    piece
}

fn somewhere(rng: &mut Rng) -> Vector {
    xy(4.0 * rng.f32() - 2.0, 0.2 + rng.f32())
}

fn spawn_loose(world: &mut World, rng: &mut Rng, at: Vector) -> EntityRef<Piece> {
    let size = 0.1 + 0.2 * rng.f32();
    let shape = if rng.bool() { block(size, size) } else { ColliderBuilder::ball(size) };
    spawn(world, at, RigidBodyBuilder::dynamic().ccd_enabled(rng.u8(..8) == 0), shape)
}

fn set_the_stage(world: &mut World, rng: &mut Rng) {
    spawn(world, xy(0.0, -0.5), RigidBodyBuilder::fixed(), block(20.0, 0.5));
    spawn(world, somewhere(rng), RigidBodyBuilder::fixed(), block(0.5, 0.5).sensor(true));
    for _ in 0..4 * crowd() {
        let at = somewhere(rng);
        spawn_loose(world, rng, at);
    }
}

/// Does one random thing, or nothing.
fn meddle(world: &mut World, rng: &mut Rng) {
    // The floor stays.
    let pieces: Vec<_> = world.iter::<Piece>().skip(1).map(|(piece, _)| piece).collect();
    let Some(&piece) = rng.choice(&pieces) else { return };
    let at = somewhere(rng);
    match rng.u8(..14) {
        0 | 1 => _ = spawn_loose(world, rng, at),
        2 => _ = world.destroy(piece),
        3 => {
            let kinematic = RigidBodyBuilder::kinematic_position_based();
            let lift = spawn(world, at.with_y(-0.1), kinematic, block(0.4, 0.1));
            world.get_mut(lift).unwrap().rise = 0.01 * rng.f32();
        }
        4 | 5 => {
            let offset = xy(0.7, 0.0);
            let beside = world.get(piece).unwrap().shell.transform * offset;
            let ends = [piece, spawn_loose(world, rng, beside)];
            let bodies = ends.map(|end| world.body_of(end).unwrap());
            let strength = Strength { force: 5.0 * rng.f32(), ..Strength::UNBREAKABLE };
            let joint = hinge().local_anchor1(offset);
            world.with(piece, |_, ctx| ctx.attach_joint(joint, bodies, strength));
        }
        6 => {
            let ends = [at, at + Vector::X].map(|at| spawn_loose(world, rng, at));
            let bodies = ends.map(|end| world.body_of(end).unwrap());
            let joint = hinge().local_anchor2(-Vector::X);
            world.with(ends[1], |_, ctx| ctx.attach_multibody_joint(joint, bodies));
            world.set_parent(ends[1], ends[0]).unwrap();
        }
        7 => {
            world.get_mut(piece).unwrap().shell.transform.translation = at;
            world.teleport(piece);
        }
        8 => world.rigid_body_mut(piece).unwrap().set_linvel(at * 5.0, true),
        9 => {
            let fuse = Timer::after(world, Duration::from_millis(rng.u64(..400)));
            world.get_mut(piece).unwrap().fuse = fuse;
        }
        10 => world.rigid_body_mut(piece).unwrap().sleep(),
        _ => {
            let other = pieces[rng.usize(..pieces.len())];
            tangle(world, rng, [piece, other]);
        }
    }
}

/// Does something to two pieces without regard to what they are, or are joined to.
fn tangle(world: &mut World, rng: &mut Rng, [piece, other]: [EntityRef<Piece>; 2]) {
    let bodies = [piece, other].map(|it| world.body_of(it).unwrap());
    let [here, there] = bodies.map(|it| *world.rapier().bodies[it].position());
    let joint = hinge().local_anchor1((here.inverse() * there).translation);
    match rng.u8(..6) {
        0 if piece != other => {
            let strength = Strength { torque: rng.f32(), force: 50.0 * rng.f32() };
            world.with(piece, |_, ctx| ctx.attach_joint(joint, bodies, strength));
        }
        1 => _ = world.with(piece, |_, ctx| ctx.attach_multibody_joint(joint, bodies)),
        2 => {
            let local = Transform { translation: somewhere(rng), rotation: turned(rng.f32()) };
            let kinematic = RigidBodyBuilder::kinematic_position_based();
            let rider = spawn(world, Vector::ZERO, kinematic, block(0.1, 0.1));
            world.with(rider, |me, ctx| {
                ctx.mount(me, bodies[0], local, |me| &mut me.shell.transform)
            });
            world.teleport(rider);
        }
        3 => world.get_mut(piece).unwrap().shell.transform.translation.x = f32::NAN,
        4 => world.rigid_body_mut(piece).unwrap().add_force(Vector::NAN, true),
        _ => {}
    }
}

/// All that can be seen of a world at one moment.
#[derive(Debug, PartialEq)]
struct Moment {
    checksum: u64,
    /// Each body's pose and velocity. A float prints so that it can be read back exactly.
    bodies: Vec<String>,
    ray: Option<(u32, u32)>,
    events: Vec<String>,
}

fn look(world: &mut World) -> Moment {
    let ray = Ray::new(xy(-30.0, 0.3), Vector::X);
    let hit = world.rapier().cast_ray(&ray, 60.0, true, QueryFilter::default());
    let bodies = world.rapier().rigid_bodies();
    Moment {
        checksum: world.checksum(),
        bodies: bodies
            .map(|(it, body)| format!("{:?}", (it, body.position(), body.vels())))
            .collect(),
        ray: hit
            .map(|(it, distance)| (world.entity_of(it).unwrap().id().index(), distance.to_bits())),
        events: heard(world),
    }
}

/// Plays frames of about a tick, which end anywhere within one.
fn play(world: &mut World, rng: &mut Rng, frames: u32) -> Vec<Moment> {
    let mut moments = Vec::new();
    for _ in 0..frames {
        (0..crowd()).for_each(|_| meddle(world, rng));
        moments.push(look(world));
        world.advance(Duration::from_millis(rng.u64(10..30)));
    }
    moments.push(look(world));
    moments
}

fn episode(world: &mut World, seed: u64, frames: u32) -> Vec<Moment> {
    let mut rng = Rng::with_seed(seed);
    set_the_stage(world, &mut rng);
    play(world, &mut rng, frames)
}

#[track_caller]
fn assert_same(found: &[Moment], expected: &[Moment], seed: u64) {
    assert_eq!(found.len(), expected.len());
    for (frame, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert_eq!(found, expected, "in frame {frame} of seed {seed}");
    }
}

#[track_caller]
fn assert_all_kinds_of_event(moments: &[Moment]) {
    for kind in ["begin", "end", "enter", "leave", "break", "destroyed"] {
        let mut events = moments.iter().flat_map(|moment| &moment.events);
        assert!(events.any(|event| event.contains(kind)), "no scene had a {kind}");
    }
}

#[test]
fn a_fork_at_any_moment_goes_on_as_the_original_does() {
    let mut all = Vec::new();
    for seed in seeds() {
        println!("seed {seed}");
        let (mut world, mut rng) = (empty_world(), Rng::with_seed(seed));
        set_the_stage(&mut world, &mut rng);
        let before = rng.u32(..TICKS);
        play(&mut world, &mut rng, before);
        // What has been done since the last step must be copied too.
        (0..rng.u8(..4)).for_each(|_| meddle(&mut world, &mut rng));

        let mut fork = world.fork().unwrap();
        let mut detour = fork.fork().unwrap();
        play(&mut detour, &mut Rng::with_seed(!seed), 5);
        drop(detour);
        let original = play(&mut world, &mut rng.clone(), TICKS / 2);
        drop(world);
        assert_same(&play(&mut fork, &mut rng, TICKS / 2), &original, seed);
        all.extend(original);
    }
    assert_all_kinds_of_event(&all);
}

#[test]
fn an_episode_after_any_history_is_that_of_a_fresh_world() {
    let mut veteran = empty_world();
    let mut all = Vec::new();
    for seed in seeds() {
        println!("seed {seed}");
        let fresh = episode(&mut empty_world(), seed, TICKS);
        // It goes on from the last seed's episode, with a second stage on top of that.
        episode(&mut veteran, !seed, Rng::with_seed(seed).u32(..TICKS / 2));
        veteran.reset();
        heard(&mut veteran);
        assert_same(&episode(&mut veteran, seed, TICKS), &fresh, seed);
        all.extend(fresh);
    }
    assert_all_kinds_of_event(&all);
}
