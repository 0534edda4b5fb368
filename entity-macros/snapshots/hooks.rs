#[entity]
impl Turret {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {}

    #[phase(Export, runner = "capture")]
    fn record(&mut self, ts: f32) {}

    #[rpc(all)]
    pub fn fire(&mut self, power: u8) {}
}
