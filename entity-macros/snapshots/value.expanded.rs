#[derive(SyncValue)]
enum Order {
    Hold,
    Wait { ticks: u8 },
}
const _: () = {
    type __Checked0 = private::Checked<u8, { private::syncs::<u8>() }>;
    impl private::Variants for Order {
        const SHAPES: &'static [private::Shape] = &[
            private::Shape::EMPTY,
            private::Shape::EMPTY.then(<__Checked0 as SyncValue>::SYNC_SHAPE),
        ];
    }
    #[automatically_derived]
    impl SyncValue for Order {
        const SYNC_SHAPE: private::Shape = private::enum_shape::<Self>();
        fn sync_describe(describer: &mut private::Describer) {
            describer.tag();
            describer.variant("Hold", |describer| {});
            describer
                .variant(
                    "Wait",
                    |describer| {
                        describer.field::<__Checked0>("ticks", private::Style::PLAIN);
                    },
                );
        }
        #[inline]
        fn sync_write(value: &Self, writer: &mut private::Writer<'_>) {
            match value {
                Self::Hold {} => private::write_variant::<Self, 0>(writer, |writer| {}),
                Self::Wait { ticks: field_0 } => {
                    private::write_variant::<
                        Self,
                        1,
                    >(
                        writer,
                        |writer| {
                            writer.value::<__Checked0>(field_0);
                        },
                    )
                }
            }
        }
        #[inline]
        fn sync_read(reader: &mut private::Reader<'_>) -> Option<Self> {
            match reader.word()? {
                0 => {
                    private::read_variant::<
                        Self,
                        0,
                    >(reader, |reader| Option::Some(Self::Hold {}))
                }
                1 => {
                    private::read_variant::<
                        Self,
                        1,
                    >(
                        reader,
                        |reader| Option::Some(Self::Wait {
                            ticks: reader.value::<__Checked0>()?,
                        }),
                    )
                }
                _ => Option::None,
            }
        }
    }
};
