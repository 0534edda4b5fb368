//! Entities seen through the traits that they implement.

use entity_core::LookupError;
use entity_core::prelude::*;

#[entity]
trait Damageable {
    fn health(&self) -> u8;
    fn health_mut(&mut self) -> &mut u8;

    fn hurt(&mut self, ctx: &mut Ctx<dyn Damageable>, damage: u8) {
        *self.health_mut() = self.health().saturating_sub(damage);
        if self.health() == 0 {
            ctx.destroy(ctx.me());
        }
    }
}

#[entity]
trait Flammable {}

#[entity(implements(Damageable, Flammable))]
struct Barrel {
    health: u8,
    exploding: bool,
}

#[entity]
impl Barrel {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        if self.exploding {
            let in_reach = healths(ctx);
            ctx.iter_mut::<dyn Damageable>().for_each(|(_, other)| *other.health_mut() += 10);
            ctx.for_each::<dyn Damageable>(|other, ctx| other.hurt(ctx, 11));
            self.hurt(&mut ctx.upcast(), u8::MAX);
            ctx.insert_resource(in_reach);
        }
    }
}

#[entity(implements(Damageable))]
struct Knight {
    health: u8,
}

#[entity]
struct Cloud {}

impl Flammable for Barrel {}

macro_rules! damageable {
    ($($class:ty),*) => {$(
        impl Damageable for $class {
            fn health(&self) -> u8 {
                self.health
            }

            fn health_mut(&mut self) -> &mut u8 {
                &mut self.health
            }
        }
    )*};
}

damageable!(Barrel, Knight);

fn healths(scope: &impl Scope) -> Vec<u8> {
    scope.iter::<dyn Damageable>().map(|(_, entity)| entity.health()).collect()
}

/// Knights and barrels in turn with healths from 1 to 6, and a cloud. Gives the middle barrel.
fn yard() -> (World, EntityRef<Barrel>) {
    let builder = World::builder().register::<Barrel>().register::<Cloud>().register::<Knight>();
    let mut world = builder.build().unwrap();
    world.spawn::<Cloud>(|_| ());
    let barrels = [1, 3, 5].map(|health| {
        world.spawn::<Knight>(|knight| knight.health = health);
        world.spawn::<Barrel>(|barrel| barrel.health = health + 1)
    });
    (world, barrels[1])
}

#[test]
fn a_trait_lists_its_classes_together_in_creation_order() {
    let (mut world, barrel) = yard();
    world.destroy(barrel);
    world.step();
    // It takes the barrel's id, and still comes last.
    world.spawn::<Knight>(|knight| knight.health = 7);
    assert_eq!(healths(&world), [1, 2, 3, 5, 6, 7]);
    let mutable = world.iter_mut::<dyn Damageable>().map(|(_, entity)| entity.health());
    assert!(mutable.eq([1, 2, 3, 5, 6, 7]));
    assert_eq!(world.iter::<dyn Flammable>().count(), 2);
    assert_eq!(world.iter::<dyn AnyEntity>().count(), 7);
}

#[test]
fn a_trait_reference_reads_writes_and_lends() {
    let (mut world, barrel) = yard();
    let target: EntityRef<dyn Damageable> = barrel.upcast();
    assert_eq!(target, barrel);
    *world.get_mut(target).unwrap().health_mut() = 9;
    world.with(target, |target, ctx| target.hurt(ctx, 2));
    assert_eq!(world.get(target).unwrap().health(), 7);
    world.with(target, |target, ctx| target.hurt(ctx, 7));
    assert!(world.get(target).is_none() && world.get(barrel).is_none());
}

#[test]
fn a_cast_succeeds_only_for_the_entitys_class_and_traits() {
    let (world, barrel) = yard();
    assert_eq!(world.cast::<Barrel>(barrel.upcast::<dyn Damageable>()), Some(barrel));
    assert_eq!(world.cast::<dyn Flammable>(barrel.any()), Some(barrel.upcast()));
    assert_eq!(world.cast::<Knight>(barrel), None);
    assert_eq!(world.class_name(barrel.any()), Some("Barrel"));

    let (cloud, _) = world.iter::<Cloud>().next().unwrap();
    assert_eq!(world.cast::<dyn Damageable>(cloud), None);
    let wrong = EntityRef::<dyn Damageable>::from_id(cloud.id());
    assert!(matches!(world.try_get(wrong), Err(LookupError::WrongClass { found: "Cloud", .. })));
}

#[test]
fn a_step_hook_reaches_a_trait_that_its_own_class_implements() {
    let (mut world, barrel) = yard();
    world.get_mut(barrel).unwrap().exploding = true;
    world.step();
    assert_eq!(world.resource::<Vec<u8>>().unwrap(), &[1, 2, 3, 5, 6]);
    assert_eq!(healths(&world), [1, 2, 4, 5]);
    assert!(!world.is_alive(barrel));
}

#[test]
fn a_trait_can_subscribe_for_its_entity() {
    let (mut world, barrel) = yard();
    world.with(barrel.upcast::<dyn Damageable>(), |_, ctx| {
        ctx.subscribe_all(|target, ctx, &damage: &u8| target.hurt(ctx, damage));
    });
    world.broadcast(3_u8);
    assert_eq!(world.get(barrel).unwrap().health, 1);
}

#[test]
fn a_trait_brings_its_entity_supertraits_at_any_depth() {
    #[entity]
    trait Placed {
        fn x(&mut self) -> &mut i32;
    }

    trait Plain {}

    #[entity]
    trait Living: Placed + Plain + std::fmt::Debug + Send {}

    #[entity]
    trait Hunting
    where
        Self: Living,
    {
    }

    #[entity(implements(Hunting))]
    #[derive(Debug)]
    struct Wolf(i32);

    impl Placed for Wolf {
        fn x(&mut self) -> &mut i32 {
            &mut self.0
        }
    }
    impl Plain for Wolf {}
    impl Living for Wolf {}
    impl Hunting for Wolf {}

    let mut world = World::builder().register::<Wolf>().build().unwrap();
    let wolf = world.spawn::<Wolf>(|_| ());
    world.iter_mut::<dyn Placed>().for_each(|(_, it)| *it.x() += 1);
    let placed = world.cast::<dyn Placed>(wolf).unwrap();
    world.with(placed, |it, _| *it.x() += 1);
    let living: Vec<_> = world.iter::<dyn Living>().map(|(_, it)| format!("{it:?}")).collect();
    assert_eq!(living, ["Wolf(2)"]);
}
