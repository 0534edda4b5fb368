//! The workloads on plain containers, with no library at all.

use std::hint::black_box;

use slotmap::SlotMap;

use crate::measure::{Contender, checksum};
use crate::model::{Health, Mover, Position, Velocity, shuffled};

pub const PLAIN: &str = "plain";

trait Update {
    fn update(&mut self);
    fn x(&self) -> f32;
}

impl Update for Mover {
    fn update(&mut self) {
        self.position.advance(&self.velocity);
    }

    fn x(&self) -> f32 {
        self.position.x
    }
}

pub fn update(movers: &[Mover]) -> Vec<Contender> {
    let mut plain = movers.to_vec();
    let mut boxed: Vec<Box<dyn Update>> = movers.iter().map(|&m| Box::new(m) as _).collect();
    let plain = Contender::new(PLAIN, move |check| {
        black_box(&mut plain).iter_mut().for_each(Mover::update);
        if check { checksum(plain.iter().map(Mover::x)) } else { 0 }
    });
    let boxed = Contender::new("Box<dyn>", move |check| {
        black_box(&mut boxed).iter_mut().for_each(|m| m.update());
        if check { checksum(boxed.iter().map(|m| m.x())) } else { 0 }
    });
    vec![plain, boxed]
}

/// One at a time, oldest destroyed first, in a container that has already grown.
pub fn spawn_destroy(movers: &[Mover]) -> Vec<Contender> {
    let (mut map, mut keys, movers) = (SlotMap::new(), Vec::new(), movers.to_vec());
    vec![Contender::new(PLAIN, move |_| {
        keys.extend(movers.iter().map(|&m| map.insert(m)));
        let destroyed = black_box(&mut keys).drain(..).filter_map(|key| map.remove(key)).count();
        black_box(&mut map);
        destroyed as u32
    })]
}

pub fn lookup(movers: &[Mover]) -> Vec<Contender> {
    let mut map = SlotMap::new();
    let keys = shuffled(movers.iter().map(|&m| map.insert(m)));
    vec![Contender::new(PLAIN, move |_| {
        checksum(black_box(&keys).iter().map(|&key| map[key].position.x))
    })]
}

/// The least that a join can be: the synced fields to bytes, and from there into a new slot map.
pub fn join(movers: &[Mover]) -> Vec<Contender> {
    let movers = movers.to_vec();
    vec![Contender::new(PLAIN, move |_| {
        let mut bytes = Vec::new();
        for Mover { position: Position { x, y, z, yaw }, health, .. } in &movers {
            bytes.extend([x, y, z, yaw].into_iter().flat_map(|float| float.to_le_bytes()));
            bytes.extend(health.0.to_le_bytes());
        }
        let mut map = SlotMap::new();
        for entity in black_box(&bytes).as_chunks::<18>().0 {
            let [x, y, z, yaw] =
                [0, 1, 2, 3].map(|at| f32::from_le_bytes(entity.as_chunks().0[at]));
            let health = Health(u16::from_le_bytes([entity[16], entity[17]]));
            map.insert(Mover {
                position: Position { x, y, z, yaw },
                health,
                velocity: Velocity([0.0; 3]),
            });
        }
        black_box(map).len() as u32
    })]
}
