//! The signatures that a hook may have, and the methods that are not hooks.

use std::time::Duration;

use entity_core::prelude::*;

use crate::{deliver, stepped};

#[test]
fn every_hook_is_found_by_its_name() {
    macro_rules! witness {
        ($($hook:ident)*) => {
            #[entity]
            struct Witness;

            #[entity]
            impl Witness {
                $(fn $hook(&self, ctx: &mut Ctx<Self>) {
                    ctx.resource_mut::<Vec<&str>>().unwrap().push(stringify!($hook));
                })*
            }

            const HOOKS: &[&str] = &[$(stringify!($hook)),*];
        };
    }
    witness! {
        on_constructed on_parent_changed on_child_added on_late_constructed on_free_pre_update
        on_pre_update on_update on_physics_update on_late_update on_post_update on_free_post_update
        on_before_parent_destroy on_destroy on_child_removed
    }

    let phases = [Phase::Acquisition, Phase::Physics, Phase::Export];
    let builder = World::builder().register::<Witness>().free_stepping(true);
    let builder = phases.into_iter().fold(builder, WorldBuilder::enable);
    let mut world = builder.resource(Vec::<&str>::new()).build().unwrap();
    let [parent, first, second] = [(); 3].map(|()| world.spawn::<Witness>(|_| ()));
    world.set_parent(first, parent).unwrap();
    world.set_parent(second, parent).unwrap();
    world.advance(Duration::from_millis(20));
    world.clear_parent(first);
    world.destroy(parent);

    let log = world.resource::<Vec<&str>>().unwrap();
    for hook in HOOKS {
        assert!(log.contains(hook), "{hook} did not run");
    }
    let mut steps: Vec<_> = log.iter().copied().filter(|hook| hook.ends_with("update")).collect();
    steps.dedup();
    assert_eq!(steps, HOOKS[4..11]);
}

#[test]
fn parameters_come_in_any_order_and_any_spelling() {
    type Seconds = f32;
    type Context<'a> = Ctx<'a, Probe>;

    #[entity]
    struct Probe {
        seen: Vec<(u64, f32)>,
    }

    #[entity]
    impl Probe {
        fn on_update(&mut self, ts: f32, ctx: &mut Ctx<Self>) {
            self.seen.push((ctx.step_count(), ts));
        }

        #[phase(Control)]
        fn aliased(&mut self, ctx: &mut Context, ts: Seconds) {
            self.seen.push((ctx.step_count(), ts));
        }

        #[phase(Control)]
        #[expect(clippy::needless_arbitrary_self_type, clippy::unused_unit)]
        fn spelled_out<'a>(
            self: &'a mut Self,
            ctx: &'a mut entity_core::Ctx<'_, Probe>,
            mut ts: core::primitive::f32,
        ) -> () {
            ts = ts.abs();
            self.seen.push((ctx.step_count(), ts));
        }
    }

    let (world, probe) = stepped::<Probe>(1);
    let seen = &world.get(probe).unwrap().seen;
    assert_eq!(*seen, [(seen[0].0, 0.02); 3]);
}

#[test]
fn a_family_hook_gets_the_other_entity() {
    #[entity]
    struct Node {
        child: Option<EntityRef>,
        old_parents: Vec<Option<EntityRef>>,
    }

    #[entity]
    impl Node {
        fn on_child_added(&mut self, child: EntityRef, _: &mut Ctx<Self>) {
            self.child = Some(child);
        }

        fn on_parent_changed(&mut self, old_parent: Option<EntityRef>) {
            self.old_parents.push(old_parent);
        }
    }

    let (mut world, parent) = stepped::<Node>(0);
    let child = world.spawn::<Node>(|_| ());
    world.set_parent(child, parent).unwrap();
    world.clear_parent(child);

    assert_eq!(world.get(parent).unwrap().child.unwrap().id(), child.id());
    let old_parents = world.get(child).unwrap().old_parents.iter();
    let old_parents: Vec<_> = old_parents.map(|old| old.map(|old| old.id())).collect();
    assert_eq!(old_parents, [None, Some(parent.id())]);
}

#[test]
#[expect(deprecated, reason = "`on_spawn` is warned of, since its block does not call it")]
fn methods_that_only_resemble_hooks_stay_ordinary() {
    #[entity]
    struct Player {
        calls: Vec<&'static str>,
    }

    #[entity]
    impl Player {
        fn on_ground(&self) -> bool {
            self.calls.is_empty()
        }

        fn on_upgrade(&mut self) {
            self.calls.push("upgrade");
        }

        fn destroy(&mut self) {
            self.calls.push("destroy");
        }

        fn on_spawn(&mut self, _point: u8) {
            self.calls.push("spawn");
        }

        pub fn start(&mut self) {
            self.calls.push("start");
        }

        fn update(&mut self) {
            self.calls.push("update");
        }

        fn on_update(&mut self) {
            self.update();
        }
    }

    let (mut world, player) = stepped::<Player>(1);
    let player = world.get_mut(player).unwrap();
    assert!(!player.on_ground());
    player.on_upgrade();
    player.destroy();
    player.on_spawn(0);
    player.start();
    assert_eq!(player.calls, ["update", "upgrade", "destroy", "spawn", "start"]);
}

#[test]
fn a_trait_of_the_users_may_have_a_hooks_name() {
    trait Widget {
        fn on_update(&mut self);
    }

    #[entity]
    struct Button {
        redraws: u8,
    }

    impl Widget for Button {
        fn on_update(&mut self) {
            self.redraws += 1;
        }
    }

    let (mut world, button) = stepped::<Button>(3);
    let button = world.get_mut(button).unwrap();
    button.on_update();
    assert_eq!(button.redraws, 1);
}

#[test]
fn one_method_may_watch_several_fields() {
    #[entity]
    struct Label {
        #[sync]
        text: String,
        #[sync]
        size: u8,
        redraws: u8,
    }

    #[entity]
    impl Label {
        #[on_change(text, size)]
        fn redraw(&mut self) {
            self.redraws += 1;
        }
    }

    let (mut world, label) = stepped::<Label>(1);
    assert_eq!(world.get(label).unwrap().redraws, 2);
    world.get_mut(label).unwrap().size = 12;
    world.step();
    assert_eq!(world.get(label).unwrap().redraws, 3);
}

#[test]
fn an_rpc_gets_its_arguments_whatever_they_are_called() {
    #[entity]
    struct Mine {
        heard: Option<(u8, String, EntityRef<Self>, i32)>,
    }

    #[entity]
    impl Mine {
        #[rpc(all)]
        fn explode(
            &mut self,
            mut class: u8,
            scope: &mut Ctx<Self>,
            ctx: String,
            entity: EntityRef<Self>,
            (x, _): (i32, i32),
        ) {
            class += u8::from(scope.is_alive(entity));
            self.heard = Some((class, ctx, entity, x));
        }
    }

    let (mut world, mine) = stepped::<Mine>(1);
    deliver(&mut world, mine, Mine::explode_rpc(2, "boom".to_owned(), mine, (-4, 9)));
    assert_eq!(world.get(mine).unwrap().heard, Some((3, "boom".to_owned(), mine, -4)));
}
