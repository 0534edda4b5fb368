//! The spans that a profiler sees with the feature `tracing`. Without it they compile to nothing.

/// Enters a span for a stage of the `server` or the `client`, until the end of the block.
macro_rules! stage {
    ($side:ident, $name:literal) => {
        #[cfg(feature = "tracing")]
        let _stage =
            tracing::info_span!(target: concat!("entity_net::", stringify!($side)), $name).entered();
    };
}

pub(crate) use stage;
