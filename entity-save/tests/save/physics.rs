//! Bodies keep their place and their speed, in 2D and in 3D.

macro_rules! suite {
    ($dim:ident, $thrown:literal) => {
        mod $dim {
            use entity_core::prelude::*;
            use entity_rapier::$dim::rapier::prelude::{ColliderBuilder, RigidBodyBuilder, Vector};
            use entity_rapier::$dim::{Attach, Physics, PhysicsScope, Transform, Velocity};
            use entity_save::{load, save};

            use crate::{first, scene};

            #[entity(save)]
            struct Ball {
                #[sync]
                transform: Transform,
                #[save]
                velocity: Velocity,
            }

            #[entity]
            impl Ball {
                fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
                    let body = RigidBodyBuilder::dynamic();
                    let body = ctx.attach_body(self, body, |me| &mut me.transform);
                    ctx.attach_collider(ColliderBuilder::ball(0.5), Some(body));
                    ctx.keep_velocity(self, body, |me| &mut me.velocity);
                }

                fn on_late_update(&mut self, ctx: &mut Ctx<Self>) {
                    let body = ctx.rigid_body_mut(ctx.me()).unwrap();
                    body.apply_impulse(Vector::X * 0.1, true);
                }
            }

            fn thrown() -> World {
                let mut world =
                    World::builder().register::<Ball>().plugin(Physics::new()).build().unwrap();
                scene($thrown).spawn(&mut world).unwrap();
                (0..10).for_each(|_| world.step());
                world
            }

            #[test]
            fn a_thrown_ball_flies_on_as_it_would_have() {
                let (mut original, mut loaded) = (thrown(), thrown());
                loaded.step();
                load(&mut loaded, &save(&original).unwrap()).unwrap();
                assert_eq!(loaded.rapier().bodies.len(), 1);
                for world in [&mut original, &mut loaded] {
                    (0..20).for_each(|_| world.step());
                }
                let (ours, theirs) = (first::<Ball>(&loaded).1, first::<Ball>(&original).1);
                assert!(theirs.transform.translation.x > 3.0, "the scene has thrown it");
                assert!(ours.transform.translation.distance(theirs.transform.translation) < 1e-4);
                assert!(ours.velocity.linear.distance(theirs.velocity.linear) < 1e-4);
                assert_eq!(ours.velocity.angular, theirs.velocity.angular);
                assert_ne!(ours.velocity.angular, Velocity::default().angular);
            }

            #[test]
            fn a_write_to_the_field_sets_the_bodys_velocity() {
                let mut world = thrown();
                let ball = first::<Ball>(&world).0;
                world.get_mut(ball).unwrap().velocity.linear = Vector::Y * 50.0;
                world.step();
                assert!(world.rigid_body(ball).unwrap().linvel().y > 49.0);
            }
        }
    };
}

suite!(dim2, "[(entity: Ball(velocity: (linear: (5, 3), angular: 2)))]");
suite!(dim3, "[(entity: Ball(velocity: (linear: (5, 3, 1), angular: (0, 0, 2))))]");
