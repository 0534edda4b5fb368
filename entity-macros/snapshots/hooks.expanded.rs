impl Turret {
    #[allow(clippy::unused_self)]
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {}
    #[inline]
    #[allow(clippy::unused_self)]
    fn record(&mut self, ts: f32) {}
    #[allow(clippy::unused_self)]
    #[allow(clippy::needless_pass_by_value)]
    pub fn fire(&mut self, power: u8) {}
}
const _: () = {
    type __Checked0 = private::Checked<Turret, { private::is_class::<Turret>() }>;
    const _: () = ::core::assert!(
        ! < __Checked0 as private::Class > ::LOCAL,
        "`Turret` is `local`, so it is never replicated and has no RPCs; remove `#[rpc]` here, or `local` from the struct"
    );
    type __Checked1 = private::Checked<u8, { private::syncs::<u8>() }>;
    impl private::OneEntityImplPerClass for Turret {
        const NAMED: &'static [&'static str] = &["on_constructed"];
        const RPCS: &'static [&'static str] = &["fire"];
        fn define(
            class: &mut private::Definition<
                '_,
                __Checked0,
                impl private::Lens<__Checked0>,
            >,
        ) {
            class.on_constructed(|entity, ctx| Self::on_constructed(entity, ctx));
            class
                .step(
                    "record",
                    Phase::Export,
                    Binding::new().runner("capture"),
                    |entity, ctx| {
                        let ts = ctx.ts();
                        Self::record(entity, ts);
                    },
                );
            class
                .rpc::<
                    (__Checked1,),
                    (),
                >(
                    "fire",
                    private::RpcTarget::All,
                    false,
                    |entity, _, (power,)| Self::fire(entity, power),
                );
        }
    }
    impl Turret {
        /// A call of `fire` with these arguments, to be sent with `send_rpc`.
        pub fn fire_rpc(power: u8) -> Rpc<Self> {
            private::rpc::<Self, (__Checked1,), ()>("fire", &(power,))
        }
    }
};
