//! Reading, spawning and writing scenes.

use std::time::Duration;

use entity_core::SpawnError;
use entity_core::prelude::*;
use entity_save::Scene;

use crate::game::{Body, Den, Mood, Vault, Wolf, game};
use crate::{count, first, fresh, sample, scene};

const DEN: &str = r#"[
    (name: "den", tag: "cave", entity: Den(), children: [
        (entity: Wolf(body: (position: (3.0, 4.0)), home: Some("den"))),
    ]),
]
"#;

fn written(bytes: &[u8]) -> String {
    let mut world = fresh();
    Scene::from_bytes(bytes).unwrap().spawn(&mut world).unwrap();
    Scene::from_world(&world).unwrap().to_string()
}

#[test]
fn each_copy_refers_to_itself_and_goes_with_its_parent() {
    let mut world = fresh();
    let level = world.spawn::<Den>(|_| ());
    let copies = [scene(DEN).spawn_under(&mut world, level), scene(DEN).spawn(&mut world)];
    for copy in copies.map(Result::unwrap) {
        let den = copy.get::<Den>("den").unwrap();
        let wolf = world.cast::<Wolf>(world.children(den).next().unwrap()).unwrap();
        let wolf = world.get(wolf).unwrap();
        assert_eq!((wolf.home, wolf.body.position, wolf.body.health), (Some(den), [3.0, 4.0], 100));
        assert!(!wolf.was_loaded && copy.roots().eq([den.any()]));
        assert!(copy.get::<Body>("den").is_none() && copy.get::<dyn AnyEntity>("den").is_some());
    }
    world.destroy(level);
    assert_eq!(count(&world), 2);
    let error = scene(DEN).spawn_under(&mut world, level).unwrap_err();
    assert!(matches!(error.spawn_error(), Some(SpawnError::DeadParent { .. })));
}

#[test]
fn a_step_hook_spawns_a_scene_of_its_own_class_as_one_batch() {
    #[entity(save)]
    struct Nest {
        #[save]
        twin: Option<EntityRef<Nest>>,
        saw_twin: bool,
    }

    #[entity]
    impl Nest {
        fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
            self.saw_twin =
                self.twin.and_then(|it| ctx.get(it)).is_some_and(|it| it.twin.is_some());
        }

        fn on_update(&mut self, ctx: &mut Ctx<Self>) {
            let (prefab, me) = (ctx.resource::<Scene>().unwrap().clone(), ctx.me());
            let spawned = prefab.spawn_under(ctx, me).unwrap();
            assert!(!ctx.get(spawned.get::<Nest>("a").unwrap()).unwrap().saw_twin, "hooks wait");
        }
    }

    let twins =
        scene(r#"[(name: "a", entity: Nest(twin: "b")), (name: "b", entity: Nest(twin: "a"))]"#);
    let mut world = World::builder().register::<Nest>().resource(twins).build().unwrap();
    let gone = [(); 3].map(|()| world.spawn::<Nest>(|_| ()));
    world.spawn::<Nest>(|_| ());
    for nest in gone {
        world.destroy(nest);
    }
    (0..2).for_each(|_| world.step());
    assert_eq!((count(&world), world.iter::<Nest>().filter(|(_, it)| it.saw_twin).count()), (9, 8));
}

#[test]
fn a_mistake_gives_its_place_and_the_nearest_word_and_spawns_nothing() {
    // The `^` is where the error must point.
    let cases = [
        ("(entity: ^Wolff())", "no saved class `Wolff` is registered; did you mean `Wolf`?"),
        ("(entity: ^Spark())", "write `#[entity(save)]` on it"),
        ("(entity: Den(^glod: 1))", "`Den` has no saved field `glod`; did you mean `gold`?"),
        ("(entity: Den(^zebra: 1))", "there are `gold`, `cubs`"),
        ("(entity: Wolf(body: (^helth: 1)))", "in `Wolf.body`: `Body` has no saved field `helth`"),
        ("(entity: Vault(pouch: (^lable: \"\")))", "no field `lable`; did you mean `label`?"),
        ("(entity: Wolf(mood: ^Clam))", "no variant `Clam`; did you mean `Calm`?"),
        ("(entity: Wolf(mood: Resting(^untill: ())))", "did you mean `until`?"),
        ("(entity: Wolf(bite: (^lft: 1)))", "did you mean `left`?"),
        ("(entity: Wolf(bite: (left: ^-1)))", "zero or more seconds"),
        ("(entity: Wolf(home: Some(^\"dne\")))", "is named `dne`; did you mean `den`?"),
        (
            "(entity: Wolf(mood: Hunting(^\"den\")))",
            "`den` is a `Den`, and this refers to a `Wolf`",
        ),
        ("(entity: Wolf(home: ^3))", "name in quotes"),
        ("(entity: Wolf(home: Some(^den)))", "name in quotes"),
        ("(entity: Wolf(body: (position: ^[3, 4])))", "round brackets"),
        ("(entity: Wolf(body: ^{health: 1}))", "round brackets"),
        ("(entity: Vault(maybe: ^(None)))", "square brackets"),
        ("(entity: Den(gold: ^\"é\"))", "in `Den.gold`: Expected integer"),
        ("(entity: Den(cubs: ^300))", "in `Den.cubs`: Integer is out of bounds"),
        ("(entity: Den(gold: 1, ^gold: 2))", "`gold` is given twice"),
        ("(entity: Wolf(grudges: {\"den\": 1, ^\"den\": 2}))", "`den` is given twice"),
        ("(entity: Den(cubs: ^3.0))", "must be a whole number"),
        ("^Den(gold: 1)", "an entity is written as `(entity: "),
        ("(tag: \"é\", name: ^\"den\", entity: Den())", "on line 1 is named `den` already"),
        ("(^childern: [], entity: Den())", "did you mean `children`?"),
        ("(parent: ^\"dan\", entity: Den())", "did you mean `den`?"),
        ("(entity: ^(gold: 1))", "its class and then its fields"),
        ("(entity: Den() ^tag: \"a\")", "Expected comma"),
        ("(entity: Vault), (entity: ^Vault)", "singleton"),
    ];
    let mut wrong = Vec::new();
    for (line, expected) in cases {
        let column = line.chars().position(|it| it == '^').unwrap() + 1;
        let text = format!("[(name: \"den\", entity: Den()),\n{}]", line.replace('^', ""));
        let mut world = fresh();
        let error =
            Scene::from_bytes(text.as_bytes()).and_then(|it| it.spawn(&mut world)).unwrap_err();
        if error.position() != Some((2, column)) || !error.to_string().contains(expected) {
            wrong.push(format!("{line} gives {error}, for column {column}"));
        }
        assert_eq!(count(&world), 0);
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_file_as_editors_save_it_reads_like_a_clean_one() {
    let clean = written(DEN.as_bytes());
    let utf16 = format!("\u{feff}{DEN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{feff}{DEN}"),
        DEN.replace('\n', "\r\n"),
        format!("// a den\n{DEN}").replace('\n', "\r"),
        format!("// a den\n{DEN}// the end"),
        DEN.replace(": ", " /* a */ : // b\n\t").replace("Wolf(", "Wolf /* c */ ("),
        DEN.replace("4.0)", "4.0,),").replace("\"den\"))", "\"den\"),)"),
        DEN.replace(".0", ""),
        DEN.replace("Some(\"den\")", "\"den\"")
            .replace("Den()", "Den")
            .replace("body: (", "body: Body("),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(written(&bytes), clean, "{}", String::from_utf8_lossy(&bytes));
    }
    assert!(Scene::from_bytes(b"\n").unwrap_err().to_string().contains("the file is empty"));
    let error = Scene::from_bytes(b"[\n(tag: \"caf\xe9\")]").unwrap_err();
    assert_eq!(error.to_string(), "2:11: this is not UTF-8: save the file as UTF-8");
}

#[test]
fn a_written_scene_has_only_what_differs_from_the_constructor() {
    assert_eq!(written(DEN.as_bytes()), DEN.replace("\"den\"", "\"den 1\""));
}

#[test]
fn a_written_world_spawns_as_it_was() {
    let mut world = sample(game());
    let den = first::<Den>(&world).0;
    world.get_mut(den).unwrap().cubs = 0;
    let text = Scene::from_world(&world).unwrap().to_string();

    let mut copy = fresh();
    (0..7).for_each(|_| copy.step());
    scene(&text).spawn(&mut copy).unwrap();
    let wolf = first::<Wolf>(&copy).1;
    assert_eq!((wolf.bite.remaining(&copy), wolf.grudges.len()), (Duration::from_secs(2), 3));
    assert!(matches!(wolf.mood, Mood::Resting { until, depth: 3 } if until == wolf.bite));
    let plain = |world: &World| {
        let vault = world.singleton::<Vault>().unwrap().clone();
        format!("{:?}", Vault { queue: [].into(), trap: None, ..vault })
    };
    assert_eq!(plain(&copy), plain(&world));
    assert!(copy.singleton::<Vault>().unwrap().trap.is_some());
}

#[test]
fn a_reference_out_of_a_written_subtree_is_dead() {
    let mut world = fresh();
    scene(DEN).spawn(&mut world).unwrap();
    let prefab = Scene::from_subtree(&world, first::<Wolf>(&world).0).unwrap();
    let copy = prefab.spawn(&mut world).unwrap().entities().collect::<Vec<_>>();
    let [copy] = copy[..] else { panic!("{prefab}") };
    let home = world.get(world.cast::<Wolf>(copy).unwrap()).unwrap().home.unwrap();
    assert!(!world.is_alive(home) && world.parent(copy).is_none());
}

#[test]
fn a_value_that_the_constructor_takes_from_the_id_is_written() {
    #[entity(save)]
    struct Tree {
        #[save]
        #[init(with = |identity| identity.id().index())]
        seed: u32,
    }

    let mut world = World::builder().register::<Tree>().build().unwrap();
    world.spawn::<Tree>(|_| ());
    assert!(Scene::from_world(&world).unwrap().to_string().contains("Tree(seed: 0)"));
}
