//! One suite on real Rapier, compiled for 2D and for 3D.

#![allow(clippy::duplicate_mod)]

mod dim2;
mod dim3;
mod warnings;
