//! Parents, children and the cascade.

use entity_core::ParentError;
use entity_core::prelude::*;

use crate::probe::{Hook, Probing, adopt, world_with};

#[test]
fn a_cascade_warns_the_children_then_destroys_the_parent_then_each_child() {
    let (mut world, [p, c1, c2, g]) = world_with(["P", "C1", "C2", "G"]);
    // Adopted out of order: siblings go by creation.
    adopt(&mut world, &[(c2, p), (g, c1), (c1, p)]);
    assert_eq!(world.names(world.children(p)), "C1 C2");
    world.destroy(p);
    world.expect(&[
        "C1.before_parent_destroy(P)",
        "C2.before_parent_destroy(P)",
        "P.destroy",
        "G.before_parent_destroy(C1)",
        "C1.destroy",
        "G.destroy",
        "C2.destroy",
    ]);
    assert_eq!(world.listed(), "");
}

#[test]
fn the_dying_stay_readable_until_their_cascade_ends() {
    let (mut world, [p, c1, c2]) = world_with(["P", "C1", "C2"]);
    adopt(&mut world, &[(c1, p), (c2, p)]);
    world.on(p, Hook::Destroy, move |_, ctx| ctx.note(ctx.names(ctx.children(p))));
    world.on(c2, Hook::Destroy, move |_, ctx| {
        let [parent, sibling] = [p, c1].map(|dying| ctx.get(dying).unwrap().name);
        ctx.note(format!("{parent}, {sibling}, under {}", ctx.names(ctx.parent(c2))));
    });
    world.destroy(p);
    assert_eq!(
        world.log().take()[2..],
        ["P.destroy", "C1 C2", "C1.destroy", "C2.destroy", "P, C1, under P"]
    );
    assert!([p, c1, c2].iter().all(|&dead| world.get(dead).is_none()));
}

#[test]
fn a_cascade_is_one_item_in_the_queue() {
    let (mut world, [p, c, x]) = world_with(["P", "C", "X"]);
    adopt(&mut world, &[(c, p)]);
    world.on(p, Hook::Destroy, move |_, ctx| _ = (ctx.destroy(x), ctx.probe("N")));
    world.on(x, Hook::Destroy, move |_, ctx| assert!(ctx.get(p).is_none()));
    world.destroy(p);
    world.expect(&[
        "C.before_parent_destroy(P)",
        "P.destroy",
        "C.destroy",
        "X.destroy",
        "N.constructed",
    ]);
}

#[test]
fn a_child_that_moves_to_another_parent_when_warned_survives() {
    let (mut world, [p, q, c1, c2]) = world_with(["P", "Q", "C1", "C2"]);
    adopt(&mut world, &[(c1, p), (c2, p)]);
    world.on(c1, Hook::BeforeParentDestroy, move |_, ctx| ctx.set_parent(c1, q).unwrap());
    world.destroy(p);
    world.expect(&[
        "C1.before_parent_destroy(P)",
        "C2.before_parent_destroy(P)",
        "P.child_removed(C1)",
        "P.destroy",
        "C2.destroy",
        "Q.child_added(C1)",
        "C1.parent_changed(P)",
    ]);
    assert_eq!((world.listed().as_str(), world.parent(c1)), ("Q C1", Some(q.any())));
}

#[test]
fn a_child_that_leaves_when_warned_survives_with_its_own_children() {
    let (mut world, [p, c1, c2, g]) = world_with(["P", "C1", "C2", "G"]);
    adopt(&mut world, &[(c1, p), (c2, p), (g, c1)]);
    world.on(c1, Hook::BeforeParentDestroy, move |_, ctx| ctx.clear_parent(c1));
    world.destroy(p);
    world.expect(&[
        "C1.before_parent_destroy(P)",
        "C2.before_parent_destroy(P)",
        "P.child_removed(C1)",
        "P.destroy",
        "C2.destroy",
        "C1.parent_changed(P)",
    ]);
    assert_eq!((world.listed().as_str(), world.parent(c1)), ("C1 G", None));
}

#[test]
fn a_child_that_destroys_its_parent_as_it_dies_gets_no_more_hooks() {
    let (mut world, [p, c1, c2]) = world_with(["P", "C1", "C2"]);
    adopt(&mut world, &[(c1, p), (c2, p)]);
    world.on(c1, Hook::Destroy, move |_, ctx| _ = ctx.destroy(p));
    world.destroy(c1);
    world.expect(&[
        "C1.destroy",
        "P.child_removed(C1)",
        "C2.before_parent_destroy(P)",
        "P.destroy",
        "C2.destroy",
    ]);
}

#[test]
fn a_child_spawned_inside_a_cascade_has_a_whole_life() {
    let (mut world, [p, c]) = world_with(["P", "C"]);
    adopt(&mut world, &[(c, p)]);
    world.on(p, Hook::Destroy, move |_, ctx| {
        ctx.probe_as("N", SpawnOptions::new().parent(c), |_| ());
    });
    world.destroy(p);
    let mut log = world.log().take();
    log.retain(|line| line.starts_with("N."));
    assert_eq!(
        log,
        [
            "N.constructed",
            "N.before_parent_destroy(C)",
            "N.late",
            "N.parent_changed()",
            "N.destroy"
        ]
    );
}

#[test]
fn moving_a_child_tells_the_old_parent_the_new_one_and_then_the_child() {
    let (mut world, [p, q, c]) = world_with(["P", "Q", "C"]);
    world.set_parent(c, p).unwrap();
    world.expect(&["P.child_added(C)", "C.parent_changed()"]);
    world.set_parent(c, q).unwrap();
    world.expect(&["P.child_removed(C)", "Q.child_added(C)", "C.parent_changed(P)"]);
    world.set_parent(c, q).unwrap();
    world.expect(&[]);
    world.clear_parent(c);
    world.expect(&["Q.child_removed(C)", "C.parent_changed(Q)"]);
    world.clear_parent(c);
    world.expect(&[]);
}

#[test]
fn every_family_hook_sees_the_finished_tree() {
    let (mut world, [p, q, c]) = world_with(["P", "Q", "C"]);
    adopt(&mut world, &[(c, p)]);
    for (probe, hook) in [(p, Hook::ChildRemoved), (q, Hook::ChildAdded), (c, Hook::ParentChanged)]
    {
        world.on(probe, hook, move |_, ctx| {
            let [of_p, of_q] = [p, q].map(|parent| ctx.names(ctx.children(parent)));
            ctx.note(format!("under {}, P [{of_p}], Q [{of_q}]", ctx.names(ctx.parent(c))));
        });
    }
    world.set_parent(c, q).unwrap();
    let tree = "under Q, P [], Q [C]";
    world.expect(&[
        "P.child_removed(C)",
        tree,
        "Q.child_added(C)",
        tree,
        "C.parent_changed(P)",
        tree,
    ]);
}

#[test]
fn a_spawn_has_its_parent_and_tag_in_on_constructed() {
    let (mut world, [p]) = world_with(["P"]);
    world.probe_as("C", SpawnOptions::new().parent(p).tag("hat"), |c| {
        c.on(Hook::Constructed, |_, ctx| {
            let me = ctx.me();
            ctx.note(format!("{} of {}", ctx.tag(me).unwrap(), ctx.names(ctx.parent(me))));
        });
    });
    world.expect(&["C.constructed", "hat of P", "P.child_added(C)", "C.parent_changed()"]);
}

#[test]
fn a_parent_hears_of_its_destroyed_child_and_can_still_read_it() {
    let (mut world, [p, c]) = world_with(["P", "C"]);
    adopt(&mut world, &[(c, p)]);
    world.on(p, Hook::ChildRemoved, move |_, ctx| {
        ctx.note(format!("{} left {}", ctx.get(c).unwrap().name, ctx.children(p).count()));
    });
    world.destroy(c);
    world.expect(&["C.destroy", "P.child_removed(C)", "C left 0"]);
}

#[test]
fn a_cycle_is_refused_and_leaves_the_tree_as_it_was() {
    let (mut world, [a, b, c]) = world_with(["A", "B", "C"]);
    adopt(&mut world, &[(b, a), (c, b)]);
    for parent in [a, b, c] {
        assert!(matches!(world.set_parent(a, parent), Err(ParentError::Cycle { .. })));
    }
    world.expect(&[]);
    assert_eq!([a, b, c].map(|probe| world.names(world.parent(probe))), ["", "A", "B"]);
    world.destroy(a);
    assert_eq!(world.listed(), "");
}

const MANY: usize = 200_000;

/// The numbers of the links that have been destroyed, in order.
#[derive(Default)]
struct Fallen(Vec<usize>);

#[entity]
struct Link {
    number: usize,
}

#[entity]
impl Link {
    fn on_destroy(&mut self, ctx: &mut Ctx<Self>) {
        ctx.resource_mut::<Fallen>().unwrap().0.push(self.number);
    }
}

/// Lets `join` make one tree of many links, whose cascade must take them all in creation order.
fn check_large_tree(join: impl FnOnce(&mut World, &[EntityRef<Link>])) {
    let mut world =
        World::builder().register::<Link>().resource(Fallen::default()).build().unwrap();
    let links: Vec<_> =
        (0..MANY).map(|number| world.spawn::<Link>(|link| link.number = number)).collect();
    join(&mut world, &links);
    assert!(world.set_parent(links[0], links[MANY - 1]).is_err());
    world.destroy(links[0]);
    assert!(world.resource::<Fallen>().unwrap().0.iter().copied().eq(0..MANY));
    assert_eq!(world.iter::<Link>().count(), 0);
}

#[test]
fn a_very_long_chain_is_built_from_its_root_and_destroyed() {
    check_large_tree(|world, links| {
        links.windows(2).for_each(|pair| world.set_parent(pair[1], pair[0]).unwrap());
    });
}

#[test]
fn a_very_long_chain_is_built_from_its_tip_and_destroyed() {
    check_large_tree(|world, links| {
        links.windows(2).rev().for_each(|pair| world.set_parent(pair[1], pair[0]).unwrap());
    });
}

#[test]
fn a_parent_with_very_many_children_is_built_and_destroyed() {
    check_large_tree(|world, links| {
        links[1..].iter().rev().for_each(|&child| world.set_parent(child, links[0]).unwrap());
    });
}
