impl Turret {
    #[inline]
    #[allow(clippy::unused_self)]
    fn record(&mut self) {}
    #[allow(clippy::unused_self)]
    fn on_destroy(&mut self) {}
}
const _: () = {
    type __Checked0 = private::Checked<Turret, { private::is_class::<Turret>() }>;
    impl private::OneEntityImplPerClass for Turret {
        const NAMED: &'static [&'static str] = &["on_destroy"];
        fn define(
            class: &mut private::Definition<
                '_,
                __Checked0,
                impl private::Lens<__Checked0>,
            >,
        ) {
            class.on_destroy(|entity, _| Self::on_destroy(entity));
        }
    }
};
::core::compile_error! {
    "`Exprot` is not an option of `#[phase]`; did you mean `Export`?"
}
