//! An overhead camera on the capture runner, which writes what it sees in the Export phase.

use std::fs::File;
use std::io::{self, Write};

use entity_core::prelude::*;
use entity_rapier::dim3::rapier::prelude::Vector;

use crate::robot::Robot;

#[entity]
pub struct Camera {
    pub file: Option<File>,
    /// Where the robot was in each frame.
    pub frames: Vec<Vector>,
    /// The first failure to write.
    pub error: Option<io::Error>,
}

#[entity]
impl Camera {
    fn on_constructed(&mut self) {
        self.write("frame,seconds,x,z,speed,clearance,towing");
    }

    #[phase(Export, runner = "capture")]
    fn record(&mut self, ctx: &mut Ctx<Self>) {
        let (frame, seconds) = (ctx.step_count(), ctx.time().as_secs_f32());
        for (_, robot) in ctx.iter::<Robot>() {
            let place = robot.transform.translation;
            self.frames.push(place);
            self.write(&format!(
                "{frame},{seconds:.4},{:.3},{:.3},{:.3},{:.3},{}",
                place.x,
                place.z,
                robot.reading.velocity.length(),
                robot.reading.clearance,
                robot.cart.is_some(),
            ));
        }
    }

    fn write(&mut self, line: &str) {
        if let Some(Err(error)) = self.file.as_mut().map(|file| writeln!(file, "{line}")) {
            (self.file, self.error) = (None, Some(error));
        }
    }
}
