//! `#[on_ride]` in a world with no network.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use entity_core::prelude::*;

#[entity]
trait Mount {
    fn saddle(&self) -> f32;
}

#[entity(implements(Mount))]
#[derive(Clone)]
struct Beast {
    #[sync(interpolate)]
    x: f32,
    #[sync]
    distance: f32,
    #[sync]
    mount: Option<EntityRef<dyn Mount>>,
    speed: f32,
    seen_at_the_end: f32,
}

impl Mount for Beast {
    fn saddle(&self) -> f32 {
        self.x + 1.0
    }
}

#[entity]
impl Beast {
    fn on_update(&mut self) {
        self.x += self.speed;
    }

    #[on_ride(mount)]
    fn sit(&mut self, mount: &dyn Mount) {
        self.x = mount.saddle();
        self.distance = self.x;
    }

    #[phase(Validation, end_of_tick)]
    fn look(&mut self) {
        self.seen_at_the_end = self.x;
    }
}

#[entity(local)]
struct Label {
    x: f32,
    beast: Option<EntityRef<Beast>>,
}

#[entity]
impl Label {
    #[on_ride(beast)]
    fn follow(&mut self, beast: &Beast) {
        self.x = beast.x;
    }
}

/// Each rides the next, and the last runs.
fn tower(height: usize) -> (World, Vec<EntityRef<Beast>>) {
    let mut world = World::builder().register::<Beast>().register::<Label>().build().unwrap();
    let beasts: Vec<_> = (0..height).map(|_| world.spawn::<Beast>(|it| it.speed = 8.0)).collect();
    for pair in beasts.windows(2) {
        world.get_mut(pair[0]).unwrap().mount = Some(pair[1].upcast());
    }
    (world, beasts)
}

#[test]
fn a_tower_of_any_height_is_seated_within_the_tick_and_before_its_end_hooks() {
    let (mut world, beasts) = tower(20_000);
    world.step();
    let top = world.get(beasts[0]).unwrap();
    assert_eq!((top.x, top.seen_at_the_end), (20_007.0, 20_007.0));
    assert!(world.execution_order().to_string().contains("#[on_ride] hooks"));
}

#[test]
fn a_rider_is_drawn_in_its_seat_and_drawing_changes_no_synced_field() {
    let (mut world, beasts) = tower(3);
    let label = world.spawn::<Label>(|label| label.beast = Some(beasts[0]));
    world.interpolated(|_| ());
    world.advance(Duration::from_millis(5));
    let checksum = world.checksum();
    let read = |world: &World| world.get(beasts[0]).map(|top| (top.x, top.distance)).unwrap();
    assert_eq!(world.interpolated(read), (4.0, 4.0));
    assert_eq!(world.interpolated(|world| world.get(label).unwrap().x), 4.0);
    assert!(catch_unwind(AssertUnwindSafe(|| world.interpolated(|_| panic!("drawing")))).is_err());
    assert_eq!((read(&world), world.checksum()), ((10.0, 10.0), checksum));
}

#[test]
fn a_rider_whose_vehicle_is_gone_goes_on_by_itself_also_in_a_fork() {
    let (mut world, beasts) = tower(2);
    world.step();
    let mut fork = world.fork().unwrap();
    world.destroy(beasts[1]);
    world.get_mut(beasts[0]).unwrap().speed = 0.5;
    world.step();
    fork.step();
    assert_eq!([&world, &fork].map(|world| world.get(beasts[0]).unwrap().x), [9.5, 17.0]);
}

#[test]
fn a_circle_of_riders_is_seated_once_each_and_one_that_rides_itself_is_not() {
    let (mut world, beasts) = tower(3);
    world.get_mut(beasts[2]).unwrap().mount = Some(beasts[0].upcast());
    let alone = world.spawn::<Beast>(|_| ());
    world.get_mut(alone).unwrap().mount = Some(alone.upcast());
    world.step();
    let places: Vec<_> = world.iter::<Beast>().map(|(_, beast)| beast.x).collect();
    assert_eq!(places, [11.0, 10.0, 9.0, 0.0]);
}

#[derive(Clone, Default, SyncValue)]
struct Look {
    kind: u8,
    #[sync(skip)]
    sprite: Option<&'static str>,
}

#[entity(predicted)]
struct Knight {
    #[sync]
    x: f32,
    #[sync]
    look: Look,
    #[sync]
    bag: Vec<String>,
    #[sync]
    horse: Option<EntityRef<Beast>>,
    #[rollback]
    last_seat: f32,
    is_clumsy: bool,
}

#[entity]
impl Knight {
    #[on_ride(horse)]
    fn sit(&mut self, horse: &Beast) {
        (self.x, self.last_seat) = (horse.x, horse.x);
        assert!(!self.is_clumsy, "he falls off");
    }
}

#[test]
fn drawing_a_rider_shows_its_real_other_fields_and_leaves_the_simulation_alone() {
    let mut world = World::builder().register::<Beast>().register::<Knight>().build().unwrap();
    let horse = world.spawn::<Beast>(|it| it.speed = 8.0);
    let knight = world.spawn::<Knight>(|it| {
        (it.look.sprite, it.bag, it.horse) = (Some("red"), vec!["lance".into()], Some(horse));
    });
    world.interpolated(|_| ());
    world.advance(Duration::from_millis(5));
    let read = |world: &World| {
        let knight = world.get(knight).unwrap();
        (knight.x, knight.last_seat, knight.look.sprite, knight.bag.as_ptr())
    };
    let real @ (8.0, 8.0, Some("red"), bag) = read(&world) else { panic!("not seated") };
    assert_eq!(world.interpolated(read), (2.0, 2.0, Some("red"), bag));
    assert_eq!(read(&world), real);

    world.get_mut(knight).unwrap().is_clumsy = true;
    assert!(catch_unwind(AssertUnwindSafe(|| world.interpolated(|_| ()))).is_err());
    assert_eq!(read(&world), real);
}
