#[derive(private::Entity)]
#[__entity(singleton)]
pub struct Turret {
    #[sync(quantize = 0.01)]
    pub yaw: f32,
    #[init(6)]
    shells: u8,
}
const _: () = {
    type __Checked0 = private::Checked<f32, { private::syncs::<f32>() }>;
    const _: () = ::core::assert!(
        private::quantizes:: < __Checked0 > (),
        "`quantize` rounds floats, and `f32` holds none; remove it, since whole numbers are sent exactly"
    );
    impl Entity for Turret {
        type Form = private::ClassForm;
        fn construct(identity: Identity) -> Self {
            Self {
                yaw: private::default::<__Checked0>(),
                shells: 6,
            }
        }
        fn define_class(
            class: &mut private::Definition<'_, Self, impl private::Lens<Self>>,
        ) {
            use private::Fallback as _;
            class.name("Turret");
            class.singleton();
            class
                .field::<
                    __Checked0,
                >(
                    "yaw",
                    private::Style::PLAIN.quantize(0.01f64),
                    private::FieldOptions::PLAIN,
                );
            private::Probe::<Self>::define_clone(class);
            private::Probe::<Self>::define_hooks(class);
        }
        #[inline]
        fn write_fields(entity: &Self, writer: &mut private::Writer<'_>) {
            writer.field::<__Checked0>(&entity.yaw);
        }
        #[inline]
        fn read_fields(
            entity: &mut Self,
            reader: &mut private::Reader<'_>,
        ) -> Option<()> {
            reader.field::<__Checked0>(&mut entity.yaw)?;
            Option::Some(())
        }
        const __FIELDS: &'static [private::DeclaredField] = &[
            ("yaw", "f32", private::Role::Synced),
            ("shells", "u8", private::Role::Plain),
        ];
        fn __show_field(
            entity: &Self,
            index: ::core::primitive::usize,
            f: &mut ::core::fmt::Formatter<'_>,
        ) -> ::core::fmt::Result {
            struct __FieldAt<'a>(&'a Turret, ::core::primitive::usize);
            #[automatically_derived]
            impl ::core::fmt::Debug for __FieldAt<'_> {
                fn fmt(
                    &self,
                    f: &mut ::core::fmt::Formatter<'_>,
                ) -> ::core::fmt::Result {
                    use private::NoDebug as _;
                    let field: &dyn ::core::fmt::Debug = match self.1 {
                        0 => private::Shown(&self.0.yaw).__as_debug(),
                        1 => private::Shown(&self.0.shells).__as_debug(),
                        _ => &private::Opaque,
                    };
                    ::core::fmt::Debug::fmt(field, f)
                }
            }
            ::core::fmt::Debug::fmt(&__FieldAt(entity, index), f)
        }
    }
    impl Singleton for Turret {}
    impl private::Class for Turret {
        const LOCAL: bool = false;
        const SYNCED: &'static [&'static str] = &["yaw"];
    }
    private::refuse_stray_hooks!(Turret);
};
