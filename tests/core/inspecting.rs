//! Looking into an entity, and at the tree of a world.

#![expect(dead_code, reason = "an inspection is no use of a field")]

use std::fmt;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use entity_core::inspect::{Fact, Inspection, Role, Value};
use entity_core::prelude::*;
use entity_core::{Timer, extend};

#[derive(Clone, Default)]
struct Brain;

#[entity(part)]
#[derive(Clone)]
struct Health(#[sync] u8, Timer);

#[entity(part)]
#[derive(Clone)]
struct Body {
    #[part]
    health: Health,
    mass: f32,
}

#[entity]
trait Howls {}

#[entity(predicted, implements(Howls))]
#[derive(Clone)]
struct Wolf {
    #[sync]
    name: String,
    #[part]
    body: Body,
    #[rollback]
    stamina: u8,
    brains: Vec<Brain>,
    prey: Option<EntityRef<Self>>,
}

impl Howls for Wolf {}

#[entity]
#[derive(Clone)]
struct Pack;

fn builder() -> WorldBuilder {
    World::builder().register::<Wolf>().register::<Pack>()
}

fn under<T: Entity>(world: &mut World, parent: EntityRef<impl ?Sized>) -> EntityRef<T> {
    world.spawn_with(SpawnOptions::new().parent(parent), |_| ()).unwrap()
}

fn alone<T: Entity>() -> Inspection {
    let mut world = World::builder().register::<T>().build().unwrap();
    let entity = world.spawn::<T>(|_| ());
    world.inspect(entity).unwrap()
}

fn texts(entity: &Inspection) -> Vec<String> {
    entity.all_fields().map(|field| format!("{} = {field}", field.path)).collect()
}

#[test]
fn an_entity_prints_with_every_field_and_part() {
    let mut world = builder().build().unwrap();
    let pack = world.spawn::<Pack>(|_| ());
    let wolf = under::<Wolf>(&mut world, pack);
    world.set_tag(wolf, "alpha");
    world.with(wolf, |wolf, ctx| {
        (wolf.name, wolf.body.health.0, wolf.prey) = ("Grey".into(), 80, Some(ctx.me()));
        wolf.body.health.1 = Timer::after(ctx, Duration::from_secs(2));
    });
    world.step();

    let expected = r#"Wolf 1v0 "alpha", LateConstructed, child of 0v0
  #[sync] name: "Grey"
  #[part] body: Body
    #[part] health: Health
      #[sync] 0: 80
      1: Timer(at 2s)
    mass: 0.0
  #[rollback] stamina: 0
  brains: <Vec<Brain>, no Debug>
  prey: Some(EntityRef(1v0))"#;
    assert_eq!(world.inspect(wolf).unwrap().to_string(), expected);
    assert_eq!(world.inspect(wolf.any()).unwrap().to_string(), expected);
    assert_eq!(world.inspect(wolf.upcast::<Health>()).unwrap().to_string(), expected);
    assert_eq!(world.inspect(pack).unwrap().to_string(), "Pack 0v0, LateConstructed");
}

#[test]
fn a_tool_walks_the_same_as_data() {
    let mut world = builder().build().unwrap();
    let pack = world.spawn::<Pack>(|_| ());
    let wolf = under::<Wolf>(&mut world, pack);
    let seen = world.inspect(wolf).unwrap();
    assert_eq!((seen.entity, seen.class, seen.parent), (wolf.any(), "Wolf", Some(pack.any())));
    assert_eq!((seen.state, seen.destroy_reason), (world.state(wolf), None));

    let roles: Vec<_> = seen.fields.iter().map(|field| field.role).collect();
    assert_eq!(roles, [Role::Synced, Role::Part, Role::Rollback, Role::Plain, Role::Plain]);
    let Value::Part(body) = &seen.fields[1].value else { panic!("{seen}") };
    assert_eq!((body[1].name, body[1].path, body[1].type_name), ("mass", "body.mass", "f32"));
    assert_eq!(seen.field("body.health.0").unwrap().value, Value::Text("0".into()));
    assert_eq!(seen.field("brains").unwrap().value, Value::Opaque);
    assert_eq!(seen.field("mass"), None);
}

#[test]
fn unusual_fields_need_nothing_from_their_author() {
    #[derive(Default)]
    struct Broken;

    impl fmt::Debug for Broken {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("half").and(Err(fmt::Error))
        }
    }

    #[entity]
    struct Odd {
        #[cfg(any())]
        absent: Missing,
        #[cfg(test)]
        r#type: u8,
        #[init("text")]
        borrowed: &'static str,
        #[init(&Brain)]
        borrowed_brain: &'static Brain,
        #[init(Box::new(|| 1))]
        callback: Box<dyn Fn() -> u8 + Send>,
        not_sync: Option<Receiver<Brain>>,
        broken: Broken,
    }

    assert_eq!(
        texts(&alone::<Odd>()),
        [
            "type = 0",
            "borrowed = \"text\"",
            "borrowed_brain = <&'static Brain, no Debug>",
            "callback = <Box<dyn Fn() -> u8 + Send>, no Debug>",
            "not_sync = None",
            "broken = <Broken, no Debug>",
        ]
    );
}

#[test]
fn a_packed_class_lists_the_fields_that_it_cannot_lend() {
    #[entity]
    #[repr(C, packed)]
    struct Packed(u8, u64);

    let values: Vec<_> = alone::<Packed>().fields.into_iter().map(|field| field.value).collect();
    assert_eq!(values, [Value::Opaque, Value::Opaque]);
}

#[test]
#[deny(unfulfilled_lint_expectations)]
fn a_field_that_only_an_inspection_reads_is_still_dead_code() {
    #[entity]
    struct Forgetful {
        #[expect(dead_code)]
        unread: u8,
    }

    assert_eq!(texts(&alone::<Forgetful>()), ["unread = 0"]);
}

#[test]
fn a_text_of_many_lines_stays_under_its_field() {
    #[derive(Default)]
    struct Grid;

    impl fmt::Debug for Grid {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("2 by 2\n.#\n#.\n")
        }
    }

    #[entity]
    struct Map(Grid, u8);

    let text = alone::<Map>().to_string();
    assert!(text.ends_with("\n  0: 2 by 2\n    .#\n    #.\n  1: 0"), "{text}");
}

#[test]
fn a_stale_reference_shows_nothing_though_its_index_is_used_again() {
    let mut world = builder().build().unwrap();
    let old = world.spawn::<Wolf>(|_| ());
    world.destroy(old);
    world.step();
    assert_eq!(world.spawn::<Wolf>(|_| ()).id().index(), old.id().index());
    assert!(world.inspect(old).is_none());
    assert!(world.inspect(EntityRef::<Wolf>::dangling()).is_none());
}

#[test]
fn a_hook_sees_its_neighbors_whole_and_itself_by_inspect_self() {
    #[entity(part)]
    struct Eye {
        #[init(2)]
        range: u8,
    }

    #[entity]
    impl Eye {
        fn on_update(&mut self, ctx: &mut Ctx<Self>) {
            let seen = texts(&ctx.inspect_self(self)).join(", ");
            ctx.resource_mut::<Vec<String>>().unwrap().push(seen);
        }
    }

    #[entity]
    struct Owl {
        age: u8,
        #[part]
        eye: Eye,
    }

    #[entity]
    impl Owl {
        fn on_late_update(&mut self, ctx: &mut Ctx<Self>) {
            let tree = ctx.inspect_tree();
            let mut seen: Vec<_> = tree.iter().map(|(_, owl)| ctx.inspect(owl).unwrap()).collect();
            seen.push(ctx.inspect_self(self));
            let seen = seen.iter().map(|owl| texts(owl).join(", "));
            ctx.resource_mut::<Vec<String>>().unwrap().extend(seen);
        }
    }

    let mut world =
        World::builder().register::<Owl>().resource(Vec::<String>::new()).build().unwrap();
    world.spawn::<Owl>(|owl| owl.age = 1);
    world.spawn::<Owl>(|owl| owl.age = 5);
    world.step();

    let from_part = "age = <u8, running>, eye = Eye, eye.range = 2";
    let running = "age = <u8, running>, eye = Eye, eye.range = <u8, running>";
    let (young, old) = ("age = 1, eye = Eye, eye.range = 2", "age = 5, eye = Eye, eye.range = 2");
    assert_eq!(
        world.resource::<Vec<String>>().unwrap(),
        &[from_part, from_part, running, old, young, young, running, old]
    );
}

#[test]
fn a_dying_entity_says_why_and_has_left_the_tree() {
    let mut world = builder().build().unwrap();
    let pack = world.spawn::<Pack>(|_| ());
    let wolf = under::<Wolf>(&mut world, pack);
    let cub = under::<Pack>(&mut world, wolf);
    world.step();
    world.with(pack, |_, ctx| {
        ctx.destroy(wolf);
        let seen = ctx.inspect(wolf).unwrap();
        let heading = "Wolf 1v0, LateConstructed, dying (Destroyed), child of 0v0\n";
        assert!(seen.to_string().starts_with(heading), "{seen}");
        assert_eq!(seen.field("stamina").unwrap().to_string(), "0");

        let listed: Vec<_> = ctx.inspect_tree().iter().map(|(_, entity)| entity).collect();
        let all = [pack.any(), wolf.any(), cub.any()];
        assert_eq!(listed, all.into_iter().filter(|&it| ctx.is_alive(it)).collect::<Vec<_>>());
    });
    assert!(world.inspect(wolf).is_none());
}

#[test]
fn a_world_prints_as_a_tree_whole_or_by_kind() {
    let mut world = builder().build().unwrap();
    assert_eq!(world.inspect_tree().to_string(), "0 entities at tick 0");
    let cub = world.spawn::<Wolf>(|_| ());
    let pack = world.spawn::<Pack>(|_| ());
    let mother = under::<Wolf>(&mut world, pack);
    let litter = under::<Pack>(&mut world, mother);
    under::<Wolf>(&mut world, mother);
    world.spawn::<Wolf>(|_| ());
    world.set_parent(cub, litter).unwrap();
    world.set_tag(mother, "alpha");
    world.step();

    let whole = r#"6 entities at tick 1
Pack 1v0
  Wolf 2v0 "alpha"
    Pack 3v0
      Wolf 0v0
    Wolf 4v0
Wolf 5v0"#;
    assert_eq!(world.inspect_tree().to_string(), whole);
    let wolves = r#"4 entities at tick 1
Wolf 2v0 "alpha", child of 1v0
  Wolf 0v0, child of 3v0
  Wolf 4v0
Wolf 5v0"#;
    assert_eq!(world.inspect_tree_of::<Wolf>().to_string(), wolves);
    assert_eq!(world.inspect_tree_of::<Health>().to_string(), wolves);
    assert_eq!(world.inspect_tree_of::<dyn Howls>().to_string(), wolves);
    let packs: Vec<_> = world.inspect_tree_of::<Pack>().iter().collect();
    assert_eq!(packs, [(0, pack.any()), (1, litter.any())]);
}

#[test]
fn the_alternate_form_of_a_tree_has_the_fields() {
    #[entity]
    struct Link(u8);

    let mut world = World::builder().register::<Link>().build().unwrap();
    let first = world.spawn::<Link>(|link| link.0 = 7);
    world.step();
    under::<Link>(&mut world, first);
    assert_eq!(
        format!("{:#}", world.inspect_tree()),
        "2 entities at tick 1\nLink 0v0\n    0: 7\n  Link 1v0, Constructed\n      0: 0"
    );
    assert_eq!(world.inspect_tree_of::<Wolf>().iter().len(), 0, "it is not registered");
}

#[test]
fn a_very_deep_tree_needs_no_stack_and_prints_in_linear_space() {
    const DEPTH: usize = 100_000;
    let mut world = builder().build().unwrap();
    let mut last = world.spawn::<Pack>(|_| ());
    for _ in 0..DEPTH {
        last = under(&mut world, last);
    }
    world.step();
    let tree = world.inspect_tree();
    assert_eq!(tree.iter().last(), Some((DEPTH, last.any())));
    let text = tree.to_string();
    assert!(text.ends_with("  (depth 100000) Pack 100000v0"));
    assert!(text.len() < 100 * DEPTH);
}

#[test]
fn an_extension_adds_facts_in_hooks_and_in_forks() {
    #[derive(Clone)]
    struct Leader(EntityRef<Wolf>);

    let builder = extend::on_inspect(builder().clone_on_fork::<Leader>(), |world, id, facts| {
        if let Some(Leader(leader)) = world.resource() {
            facts.push(Fact::new("leads", leader.id() == id));
        }
    });
    let mut world = builder.build().unwrap();
    let (first, second) = (world.spawn::<Wolf>(|_| ()), world.spawn::<Wolf>(|_| ()));
    assert_eq!(world.inspect(first).unwrap().facts, []);

    world.insert_resource(Leader(first));
    let mut fork = world.fork().unwrap();
    fork.insert_resource(Leader(second));
    assert!(world.inspect(first).unwrap().to_string().ends_with("\n  - leads: true"));
    assert_eq!(fork.inspect(first).unwrap().fact("leads"), Some("false"));
    let in_hook = fork.with(second, |wolf, ctx| ctx.inspect_self(wolf)).unwrap();
    assert_eq!(in_hook.fact("leads"), Some("true"));
}

#[test]
fn a_trait_of_the_game_keeps_the_obvious_names_for_listing_fields() {
    trait Editable {
        const FIELDS: usize = 2;

        fn show_field() -> &'static str {
            "the game's"
        }
    }
    impl Editable for Health {}

    assert_eq!((Health::FIELDS, Health::show_field()), (2, "the game's"));
}
