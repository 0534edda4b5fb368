//! A robot that tows a cart through a yard, on three clocks.
//!
//! Physics steps at 500 Hz, the robot senses, steers and checks itself at 50 Hz, and a camera
//! records at 30 Hz. The robot passes a checkpoint, shoves a crate aside, and then drives through
//! a gate that is too narrow for the cart, which tears the hitch off.
//!
//! ```text
//! cargo run -p entity-rapier --all-features --example robot
//! ```

mod camera;
mod map;
mod robot;
mod yard;

use std::error::Error;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use entity_core::prelude::*;
use entity_rapier::dim3::Physics;

use camera::Camera;
use robot::Robot;
use yard::{Cargo, Fixture};

fn game() -> WorldBuilder {
    World::builder()
        .register::<Fixture>()
        .register::<Cargo>()
        .register::<Robot>()
        .register::<Camera>()
        .runner("physics", 500)
        .plugin(Physics::new().runner("physics"))
        .enable(Phase::Acquisition)
        .enable(Phase::Export)
        .strict(true)
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = output_folder();
    fs::create_dir_all(&folder)?;
    let (frames, picture) = (folder.join("frames.csv"), folder.join("path.svg"));

    let mut world = game().build()?;
    println!("{}", world.execution_order());

    let cart = yard::build(&mut world)?;
    let robot = world.spawn_with::<Robot>(SpawnOptions::new().tag("robot"), |robot| {
        robot.cart = Some(cart);
        robot.route = yard::ROUTE.into();
    })?;
    let file = File::create(&frames)?;
    let camera = world.spawn::<Camera>(|camera| camera.file = Some(file));

    while world.get(robot).is_some_and(Robot::is_driving) {
        world.step();
    }

    let robot = world.get(robot).ok_or("the robot is gone")?;
    let camera = world.get(camera).ok_or("the camera is gone")?;
    fs::write(&picture, map::draw(&world, &camera.frames, &robot.moments)?)?;
    if let Some(error) = &camera.error {
        return Err(format!("cannot write {}: {error}", frames.display()).into());
    }
    if let Some(fault) = robot.fault {
        return Err(format!("the robot did not arrive: {fault}").into());
    }

    println!("\narrived after {:.2} s", world.time().as_secs_f32());
    for runner in ["physics", "robot", "capture"] {
        println!("{:>6} steps of {runner}", world.step_count(runner).unwrap_or(0));
    }
    println!("wrote {}\nwrote {}", frames.display(), picture.display());
    Ok(())
}

fn output_folder() -> PathBuf {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.parent().unwrap_or(package).join("target").join("robot")
}
