#[entity(singleton)]
pub struct Turret {
    #[sync(quantize = 0.01)]
    pub yaw: f32,
    #[init(6)]
    shells: u8,
}
