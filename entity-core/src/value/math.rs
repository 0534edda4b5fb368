//! `SyncValue` for the vectors and rotations of math crates, each behind its feature.
#![cfg(feature = "__math")]

use super::{Describer, Reader, Shape, SyncValue, Writer};

/// Implements `SyncValue` for types that convert to and from an array.
macro_rules! as_array {
    ($describe:expr; $($ty:ty => $array:ty, $from:expr;)*) => {$(
        impl SyncValue for $ty {
            const SYNC_SHAPE: Shape = <$array>::SYNC_SHAPE;

            fn sync_describe(describer: &mut Describer) {
                let describe: fn(&mut Describer, fn(&mut Describer)) = $describe;
                describe(describer, <$array>::sync_describe);
            }

            #[inline]
            fn sync_write(value: &Self, writer: &mut Writer<'_>) {
                writer.value_as::<Self, $array>(value);
            }

            #[inline]
            fn sync_read(reader: &mut Reader<'_>) -> Option<Self> {
                reader.value::<$array>().map($from)
            }
        }
    )*};
}

macro_rules! vectors {
    ($($ty:ty => $array:ty),* $(,)?) => {
        as_array!(|describer, array| array(describer); $($ty => $array, Self::from;)*);
    };
}

macro_rules! glam {
    ($($feature:literal $glam:ident)*) => {$(
        #[cfg(feature = $feature)]
        const _: () = {
            vectors! {
                $glam::Vec2 => [f32; 2], $glam::Vec3 => [f32; 3], $glam::Vec3A => [f32; 3],
                $glam::Vec4 => [f32; 4], $glam::DVec2 => [f64; 2], $glam::DVec3 => [f64; 3],
                $glam::DVec4 => [f64; 4], $glam::IVec2 => [i32; 2], $glam::IVec3 => [i32; 3],
                $glam::IVec4 => [i32; 4], $glam::UVec2 => [u32; 2], $glam::UVec3 => [u32; 3],
                $glam::UVec4 => [u32; 4],
            }
            as_array!(|describer, _| describer.rotation(); $glam::Quat => [f32; 4], Self::from_array;);
        };
    )*};
}

glam!("glam027" glam027 "glam032" glam032 "glam033" glam033 "glam034" glam034);

#[cfg(feature = "mint")]
const _: () = {
    macro_rules! mint {
        ($($number:ty)*) => {$(vectors! {
            mint::Vector2<$number> => [$number; 2], mint::Vector3<$number> => [$number; 3],
            mint::Vector4<$number> => [$number; 4], mint::Point2<$number> => [$number; 2],
            mint::Point3<$number> => [$number; 3],
        })*};
    }
    mint!(f32 f64 i32 u32);
    as_array!(|describer, _| describer.rotation(); mint::Quaternion<f32> => [f32; 4], Self::from;);
};
