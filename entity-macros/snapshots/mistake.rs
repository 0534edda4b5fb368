#[entity]
impl Turret {
    #[phase(Exprot)]
    fn record(&mut self) {}

    fn on_destroy(&mut self) {}
}
