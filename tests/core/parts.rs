//! Fields and hooks that classes share by holding a part.

use std::time::Duration;

use entity_core::prelude::*;
use entity_core::{LookupError, extend};

use crate::probe::panic_of;

#[derive(Default)]
struct Log {
    lines: Vec<String>,
    panics_at: Option<&'static str>,
}

fn note(scope: &mut impl Scope, line: &str) {
    let log = scope.resource_mut::<Log>().unwrap();
    log.lines.push(line.to_owned());
    assert!(log.panics_at.take_if(|at| *at == line).is_none(), "boom");
}

/// The lines since the last call that end in `hook`, without that.
fn ran(world: &mut World, hook: &str) -> String {
    let lines = &mut world.resource_mut::<Log>().unwrap().lines;
    let lines: Vec<_> = lines.extract_if(.., |line| line.ends_with(hook)).collect();
    lines.iter().map(|line| line.strip_suffix(hook).unwrap()).collect::<Vec<_>>().join(" ")
}

struct Noise;

macro_rules! noting {
    ($name:ident { $($more:tt)* }) => {
        noting!($name { $($more)* } on_constructed on_late_constructed on_destroy on_update
            on_child_added on_child_removed on_parent_changed on_before_parent_destroy
            on_free_post_update);
    };
    ($name:ident { $($more:tt)* } $($hook:ident)+) => {
        #[entity]
        impl $name {
            $(fn $hook(&mut self, ctx: &mut Ctx<Self>) {
                note(ctx, concat!(stringify!($name), ".", stringify!($hook)));
            })+

            #[on_event]
            fn hear(&mut self, ctx: &mut Ctx<Self>, _: &Noise) {
                note(ctx, concat!(stringify!($name), ".hear"));
            }

            $($more)*
        }
    };
}

#[entity]
trait Named {
    fn name(&self) -> &'static str;
}

#[entity(part, implements(Named))]
struct Body {
    #[sync(interpolate)]
    x: f32,
    #[sync]
    #[init(100)]
    health: u16,
    #[rollback]
    stamina: u8,
    #[init(with = |identity| Some(identity.id()))]
    born_as: Option<entity_core::EntityId>,
    wounds: Vec<u16>,
}

noting!(Body {
    #[on_change(health)]
    fn bleed(&mut self, change: Change<u16>) {
        self.wounds.push(change.old() - change.current());
    }
});

impl Named for Body {
    fn name(&self) -> &'static str {
        "somebody"
    }
}

#[entity(part)]
struct Animal {
    #[sync]
    calls: Vec<u8>,
    #[part]
    body: Body,
}

noting!(Animal {});

#[entity(part)]
struct Mind;

noting!(Mind {});

#[entity(implements(Named))]
struct Wolf {
    /// Named like a field of its part.
    #[sync]
    health: u16,
    #[part]
    animal: Animal,
    #[part]
    mind: Mind,
}

noting!(Wolf {});

impl Named for Wolf {
    fn name(&self) -> &'static str {
        "wolf"
    }
}

#[entity]
struct Barrel(
    #[part]
    #[init(with = |identity| Body { health: 5, ..Body::construct(identity) })]
    Body,
);

#[entity]
struct Rock;

fn builder() -> WorldBuilder {
    let builder = World::builder().resource(Log::default()).free_stepping(true);
    builder.register::<Wolf>().register::<Barrel>().register::<Rock>()
}

fn world() -> World {
    builder().build().unwrap()
}

#[test]
fn parts_run_each_hook_before_their_holder_and_are_destroyed_after_it() {
    let mut world = world();
    let (den, wolf) = (world.spawn::<Rock>(|_| ()), world.spawn::<Wolf>(|_| ()));
    world.advance(Duration::from_millis(20));
    world.set_parent(wolf, den).unwrap();
    let bone = world.spawn_with::<Rock>(SpawnOptions::new().parent(wolf), |_| ()).unwrap();
    world.destroy(bone);
    world.emit(wolf, Noise);
    world.destroy(den);
    let hooks = ".on_constructed .on_late_constructed .on_update .on_free_post_update .hear \
                 .on_parent_changed .on_child_added .on_child_removed .on_before_parent_destroy";
    for hook in hooks.split_whitespace() {
        assert_eq!(ran(&mut world, hook), "Body Animal Mind Wolf", "{hook}");
    }
    assert_eq!(ran(&mut world, ".on_destroy"), "Wolf Mind Animal Body");
}

#[test]
fn a_panic_in_a_parts_life_hook_leaves_the_others_owed() {
    let mut world = world();
    world.resource_mut::<Log>().unwrap().panics_at = Some("Animal.on_constructed");
    assert_eq!(panic_of(|| _ = world.spawn::<Wolf>(|_| ())), "boom");
    assert_eq!(ran(&mut world, ".on_constructed"), "Body Animal");
    world.step();
    assert_eq!(ran(&mut world, ".on_constructed"), "Mind Wolf");

    let wolf = world.iter::<Body>().next().unwrap().0;
    world.resource_mut::<Log>().unwrap().panics_at = Some("Mind.on_destroy");
    assert_eq!(panic_of(|| _ = world.destroy(wolf)), "boom");
    world.step();
    assert_eq!(ran(&mut world, ".on_destroy"), "Wolf Mind Animal Body");
    assert!(world.get(wolf).is_none());
}

#[test]
fn a_part_is_constructed_with_its_entitys_identity_unless_init_says_otherwise() {
    let mut world = world();
    let (wolf, barrel) = (world.spawn::<Wolf>(|_| ()), world.spawn::<Barrel>(|_| ()));
    let bodies: Vec<_> = world.iter::<Body>().map(|(_, it)| (it.health, it.born_as)).collect();
    assert_eq!(bodies, [(100, Some(wolf.id())), (5, Some(barrel.id()))]);
}

#[test]
fn a_part_is_found_in_every_class_in_creation_order() {
    let mut world = world();
    let mut bodies: Vec<EntityRef<Body>> = Vec::new();
    for number in 0..3000 {
        match number % 5 {
            0 | 1 => bodies.push(world.spawn::<Barrel>(|_| ()).upcast()),
            2 => _ = world.spawn::<Rock>(|_| ()),
            _ => bodies.push(world.spawn::<Wolf>(|_| ()).upcast()),
        }
        if number % 7 == 6 {
            world.destroy(bodies.remove(bodies.len() / 2));
        }
    }
    assert_eq!(world.iter::<Body>().map(|(it, _)| it).collect::<Vec<_>>(), bodies);
    assert_eq!(world.iter_mut::<Body>().map(|(it, _)| it).collect::<Vec<_>>(), bodies);
    let mut visited = Vec::new();
    world.for_each::<Body>(|_, ctx| visited.push(ctx.me()));
    assert_eq!(visited, bodies);
}

#[test]
fn a_reference_to_a_part_reads_writes_lends_and_casts() {
    let mut world = world();
    let (wolf, rock) = (world.spawn::<Wolf>(|_| ()), world.spawn::<Rock>(|_| ()));
    let body: EntityRef<Body> = wolf.upcast::<Animal>().upcast();
    world.step();
    world.get_mut(body).unwrap().health -= 10;
    world.step();
    world.with(body, |body, ctx| {
        body.health -= 1;
        assert_eq!(ctx.class_name(ctx.me()), Some("Wolf"));
        assert_eq!(ctx.try_get(wolf).err(), Some(LookupError::Running));
    });
    world.get_mut(wolf).unwrap().health = 7;
    world.step();
    assert_eq!(world.lookup::<Body>().get(body).unwrap().wounds, [0, 10, 1]);
    assert_eq!((world.cast::<Wolf>(body), world.cast::<Body>(wolf)), (Some(wolf), Some(body)));
    assert!(world.cast::<Body>(rock).is_none() && world.cast::<Barrel>(body).is_none());
    world.destroy(body);
    assert!(world.get(body).is_none() && world.get(wolf).is_none());
}

#[test]
fn a_parts_step_hook_reaches_every_other_entity() {
    #[entity(part)]
    struct Flock {
        nudged: usize,
    }

    #[entity]
    impl Flock {
        fn on_update(&mut self, ctx: &mut Ctx<Self>) {
            assert_eq!((ctx.iter::<Self>().count(), ctx.iter::<Sheep>().count()), (2, 2));
            ctx.iter_mut::<Self>().for_each(|(_, other)| other.nudged += 1);
            ctx.iter_mut::<Sheep>().for_each(|(_, other)| other.0.nudged += 10);
            ctx.for_each::<Self>(|other, _| other.nudged += 100);
        }
    }

    #[entity]
    struct Sheep(#[part] Flock);

    let mut world = World::builder().register::<Sheep>().build().unwrap();
    (0..3).for_each(|_| _ = world.spawn::<Sheep>(|_| ()));
    world.step();
    assert_eq!(world.iter::<Flock>().map(|(_, it)| it.nudged).collect::<Vec<_>>(), [222; 3]);
}

#[test]
fn a_class_has_its_parts_traits_unless_it_implements_them_itself() {
    let mut world = world();
    world.spawn::<Wolf>(|_| ());
    world.spawn::<Barrel>(|_| ());
    let names: Vec<_> = world.iter::<dyn Named>().map(|(_, it)| it.name()).collect();
    assert_eq!(names, ["wolf", "somebody"]);
}

#[test]
fn two_parts_with_one_trait_need_their_class_to_implement_it() {
    #[entity]
    trait Drawn {}
    #[entity]
    trait Shaded: Drawn {}

    #[entity(part, implements(Drawn))]
    struct Sprite;
    impl Drawn for Sprite {}

    #[entity(part, implements(Shaded))]
    struct Shadow;
    impl Drawn for Shadow {}
    impl Shaded for Shadow {}

    #[entity(part, implements(Drawn))]
    struct Looks(#[part] Sprite, #[part] Shadow);
    impl Drawn for Looks {}

    #[entity]
    struct Tree(#[part] Looks);

    #[entity]
    struct Bush {
        #[part]
        sprite: Sprite,
        #[part]
        sprite_shadow: Shadow,
    }

    assert!(World::builder().register::<Tree>().build().is_ok());
    let error = World::builder().register::<Bush>().build().unwrap_err().to_string();
    let cause = "the parts `sprite` and `sprite_shadow` of `Bush` both implement `Drawn`";
    assert!(error.starts_with(cause), "{error}");
}

#[test]
fn a_parts_fields_are_named_by_their_paths_and_roll_back() {
    let mut world = world();
    let wolf = world.spawn::<Wolf>(|wolf| wolf.animal.body.stamina = 3);
    let fields = &extend::class_of(&world, wolf.id()).unwrap().fields;
    let names: Vec<_> = fields.iter().map(|field| field.name).collect();
    assert_eq!(names, ["health", "animal.calls", "animal.body.x", "animal.body.health"]);

    let saved = extend::save_rollback(&mut world, wolf.id());
    world.get_mut(wolf).unwrap().animal.body.stamina = 9;
    extend::restore_rollback(&mut world, wolf.id(), &saved);
    assert_eq!(world.get(wolf).unwrap().animal.body.stamina, 3);
}

#[test]
fn a_part_is_interpolated_from_outside_and_from_its_own_context() {
    let mut world = world();
    let body: EntityRef<Body> = world.spawn::<Wolf>(|wolf| wolf.health = 9).upcast();
    world.interpolated(|_| ());
    world.advance(Duration::from_millis(5));
    world.get_mut(body).unwrap().x = 8.0;
    assert_eq!(world.interpolated(|world| world.get(body).unwrap().x), 2.0);
    let shown =
        world.with(body, |body, ctx| ctx.interpolated_self(body, |it, _| (it.x, it.health)));
    assert_eq!((shown, world.get(body).unwrap().x), (Some((2.0, 100)), 8.0));
}

#[test]
fn a_binding_moves_a_parts_hook_in_every_class_or_in_one() {
    let mut world =
        builder().bind::<Body>("on_update", Binding::new().priority(1)).build().unwrap();
    world.spawn::<Wolf>(|_| ());
    world.spawn::<Barrel>(|_| ());
    world.step();
    assert_eq!(ran(&mut world, ".on_update"), "Animal Mind Wolf Body Body");

    world.bind::<Wolf>("animal.body.on_update", Binding::new().priority(-1)).unwrap();
    world.bind::<Animal>("on_update", Binding::new().enabled(false)).unwrap();
    world.step();
    assert_eq!(ran(&mut world, ".on_update"), "Body Mind Wolf Body");
    let order = world.execution_order().to_string();
    assert!(
        order.lines().nth(1).unwrap().contains("Body::on_update in Wolf.animal.body"),
        "{order}"
    );

    let error = world.bind::<Mind>("think", Binding::new()).unwrap_err().to_string();
    let known = r#"it has ["on_update", "on_free_post_update"]"#;
    assert_eq!(error, format!("`Mind` has no step or frame hook named `think`: {known}"));
}

#[test]
fn a_part_cannot_stand_alone() {
    let error = builder().register::<Body>().build().unwrap_err().to_string();
    assert!(error.contains("`Body` is a part") && error.contains("remove `.register::<Body>()`"));
    let error = world().try_spawn::<Body>(|_| ()).unwrap_err().to_string();
    assert!(error.contains("`Body` is a part, and cannot be spawned alone"), "{error}");
    let error = World::builder().bind::<Body>("on_update", Binding::new()).build().unwrap_err();
    assert!(error.to_string().starts_with("no registered class holds the part `Body`"), "{error}");
}

#[test]
fn parts_nest_twenty_deep() {
    macro_rules! nest {
        ($last:ident) => {};
        ($inner:ident $outer:ident $($rest:ident)*) => {
            #[entity(part)]
            struct $outer(#[part] $inner);
            nest!($outer $($rest)*);
        };
    }
    nest!(Mind A B C D E F G H I J K L M N O P Q R S T);

    #[entity]
    struct Doll(#[part] T);

    let mut world = builder().register::<Doll>().build().unwrap();
    let doll = world.spawn::<Doll>(|_| ());
    assert_eq!(ran(&mut world, ".on_constructed"), "Mind");
    assert_eq!(world.cast::<Mind>(doll), Some(doll.upcast()));
}
