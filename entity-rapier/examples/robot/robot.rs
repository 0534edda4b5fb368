//! The robot: it senses in Acquisition, acts in Control and checks itself in Validation.

use std::collections::VecDeque;
use std::time::Duration;

use entity_core::contact::{CollisionBegin, CollisionEnd, JointBreak, TriggerBegin, TriggerEnd};
use entity_core::{Tag, Timer, prelude::*};
use entity_rapier::dim3::{Attach, PhysicsScope, Strength, Transform, rapier::prelude::*};

use crate::yard::Cargo;

pub const RADIUS: f32 = 0.35;
const MASS: f32 = 20.0;
const CRUISING_SPEED: f32 = 2.0;
const SPEED_LIMIT: f32 = 2.5;
const SENSOR_RANGE: f32 = 2.0;
const BATTERY_LIFE: Duration = Duration::from_secs(20);
const HITCH: Strength = Strength { force: 2000.0, ..Strength::UNBREAKABLE };

/// Something that happened to the robot, and where it was then.
pub struct Moment {
    pub place: Vector,
    pub text: String,
}

/// What the sensors gave in this step.
#[derive(Default)]
pub struct Reading {
    pub velocity: Vector,
    pub turn_rate: f32,
    /// How far it is to whatever is straight ahead.
    pub clearance: f32,
}

#[entity]
pub struct Robot {
    pub transform: Transform,
    pub cart: Option<EntityRef<Cargo>>,
    pub route: VecDeque<Vector>,
    pub reading: Reading,
    pub fault: Option<&'static str>,
    pub moments: Vec<Moment>,
    body: RigidBodyHandle,
    battery: Timer,
}

#[entity]
impl Robot {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        self.transform.translation.y = 0.15;
        let upright = RigidBodyBuilder::dynamic().enabled_rotations(false, true, false);
        self.body = ctx.attach_body(self, upright, |me| &mut me.transform);
        let hull = ColliderBuilder::cylinder(0.15, RADIUS).mass(MASS).friction(0.1);
        ctx.attach_collider(hull, Some(self.body));
        if let Some(cart) = self.cart.and_then(|cart| ctx.body_of(cart)) {
            let drawbar = SphericalJointBuilder::new().local_anchor2(Vector::X * 1.2);
            ctx.attach_joint(drawbar, [self.body, cart], HITCH);
        }
        self.battery = Timer::after(ctx, BATTERY_LIFE);
    }

    #[on_event]
    fn enter(&mut self, ctx: &mut Ctx<Self>, event: &TriggerBegin) {
        self.report(ctx, "enters", &event.tag);
    }

    #[on_event]
    fn leave(&mut self, ctx: &mut Ctx<Self>, event: &TriggerEnd) {
        self.report(ctx, "leaves", &event.tag);
    }

    #[on_event]
    fn touch(&mut self, ctx: &mut Ctx<Self>, event: &CollisionBegin) {
        self.report(ctx, "touches", &event.tag);
    }

    #[on_event]
    fn part(&mut self, ctx: &mut Ctx<Self>, event: &CollisionEnd) {
        self.report(ctx, "parts from", &event.tag);
    }

    #[on_event]
    fn lose_cart(&mut self, ctx: &mut Ctx<Self>, event: &JointBreak) {
        self.cart = None;
        self.report(ctx, &format!("pulls with {:.0} N and loses", event.force), &event.tag);
    }

    #[on_timer(battery)]
    fn run_flat(&mut self) {
        self.fault = Some("its battery ran flat");
    }

    #[phase(Acquisition)]
    fn read_sensors(&mut self, ctx: &mut Ctx<Self>) {
        let rapier = ctx.rapier();
        let ray = Ray::new(self.transform.translation, self.forward());
        let solids = QueryFilter::default().exclude_sensors().exclude_rigid_body(self.body);
        let hit = rapier.cast_ray(&ray, SENSOR_RANGE, true, solids);
        self.reading = Reading {
            velocity: rapier.bodies[self.body].linvel(),
            turn_rate: rapier.bodies[self.body].angvel().y,
            clearance: hit.map_or(SENSOR_RANGE, |(_, distance)| distance),
        };
    }

    #[phase(Control)]
    fn steer(&mut self, ctx: &mut Ctx<Self>) {
        let here = self.transform.translation.with_y(0.0);
        self.route.pop_front_if(|point| point.distance(here) < 0.6);
        let Some(&goal) = self.route.front() else { return };

        let (forward, to_goal) = (self.forward(), goal - here);
        let bearing = forward.cross(to_goal).y.atan2(forward.dot(to_goal));
        let speed = CRUISING_SPEED * (self.reading.clearance / SENSOR_RANGE).max(0.4);
        let thrust = 6.0 * MASS * (forward * speed - self.reading.velocity).with_y(0.0);
        let twist = 20.0 * (3.0 * bearing - self.reading.turn_rate);

        // Rapier keeps a force until it is reset, so this one holds for ten physics steps.
        let body = &mut ctx.rapier_mut().bodies[self.body];
        body.reset_forces(true);
        body.reset_torques(true);
        body.add_force(thrust, true);
        body.add_torque(Vector::Y * twist, true);
    }

    /// It waits for the last of the tick's ten physics steps.
    #[phase(Validation, end_of_tick)]
    fn check(&mut self, ctx: &mut Ctx<Self>) {
        if ctx.rapier().bodies[self.body].linvel().length() > SPEED_LIMIT {
            self.fault = Some("it broke the speed limit");
        } else if self.transform.translation.y < 0.0 {
            self.fault = Some("it fell off the floor");
        }
    }

    pub fn is_driving(&self) -> bool {
        !self.route.is_empty() && self.fault.is_none()
    }

    fn forward(&self) -> Vector {
        self.transform.rotation * Vector::X
    }

    fn report(&mut self, ctx: &Ctx<Self>, verb: &str, other: &Option<Tag>) {
        // The contacts that end as the world is dropped are no part of the drive.
        if self.is_driving() {
            let (time, other) = (ctx.time().as_secs_f32(), other.as_deref().unwrap_or("unknown"));
            let text = format!("{time:.3} s  robot {verb} the {other}");
            println!("{text}");
            self.moments.push(Moment { place: self.transform.translation, text });
        }
    }
}
