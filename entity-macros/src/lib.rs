//! The macros that `entity-core` re-exports.
