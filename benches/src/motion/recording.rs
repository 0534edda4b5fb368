//! Rigid bodies from a CSV file.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::Actor;

pub const TICK_RATE: u32 = 20;
pub const POSITION_STEP: f64 = 0.01;
pub const ROTATION_STEP: f64 = 0.002;

const COLUMNS: &str = "frame,body,x,y,z,qx,qy,qz,qw";

/// One body in one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    body: u64,
    pub position: [f32; 3],
    pub rotation: [f32; 4],
}

impl Actor for Pose {
    fn id(&self) -> u64 {
        self.body
    }
}

#[derive(Deserialize)]
struct Line {
    frame: u64,
    body: u32,
    x: f32,
    y: f32,
    z: f32,
    qx: f32,
    qy: f32,
    qz: f32,
    qw: f32,
}

/// The frames of a file, in the order of their numbers.
pub fn read(path: &Path) -> Result<Vec<Vec<Pose>>, String> {
    read_frames(path).map_err(|cause| {
        format!(
            "cannot play {}: {cause}\nA recording is UTF-8 CSV with the header `{COLUMNS}`: one line \
             for each body in each frame, with its position and its unit quaternion.",
            path.display()
        )
    })
}

fn read_frames(path: &Path) -> Result<Vec<Vec<Pose>>, Box<dyn std::error::Error>> {
    let mut frames = BTreeMap::<u64, BTreeMap<u32, Pose>>::new();
    for line in csv::ReaderBuilder::new().trim(csv::Trim::All).from_path(path)?.deserialize() {
        let Line { frame, body, x, y, z, qx, qy, qz, qw } = line?;
        let pose = Pose { body: body.into(), position: [x, y, z], rotation: [qx, qy, qz, qw] };
        let length = pose.rotation.iter().map(|part| part * part).sum::<f32>().sqrt();
        let mistake = if !pose.position.iter().all(|along| along.abs() < 1e7) {
            "has a position that is not a number within 10,000 km"
        } else if !(0.99..1.01).contains(&length) {
            "has a quaternion whose length is not 1"
        } else if frames.entry(frame).or_default().insert(body, pose).is_some() {
            "is there twice"
        } else {
            continue;
        };
        return Err(format!("body {body} in frame {frame} {mistake}").into());
    }
    if frames.is_empty() {
        return Err("it has no frames".into());
    }
    Ok(frames.into_values().map(|frame| frame.into_values().collect()).collect())
}

/// So many copies at once, each begun at another place and starting over at the end.
pub fn stretches(frames: &[Vec<Pose>], count: usize) -> Vec<Vec<Pose>> {
    let frame_at = |tick: usize| {
        let poses = (0..count).flat_map(|stretch| {
            let at = tick + stretch * frames.len() / count;
            let copy = (stretch * 2 + at / frames.len()) as u64;
            frames[at % frames.len()]
                .iter()
                .map(move |it| Pose { body: copy << 32 | it.body, ..*it })
        });
        poses.collect()
    };
    (0..frames.len()).map(frame_at).collect()
}
