//! A short way for the commonest fields. An erased serializer takes several times as long as the
//! writing of a number does, so a field that is one is handed over as what it is.

use std::any::Any;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

macro_rules! numbers {
    ($($variant:ident($ty:ty))*) => {
        /// The value of a field that is a number or a `bool`.
        #[derive(Clone, Copy, Debug)]
        pub enum Number {
            $(#[doc = stringify!($ty)] $variant($ty),)*
        }

        /// Such a field, for writing.
        #[derive(Debug)]
        pub enum NumberMut<'a> {
            $(#[doc = stringify!($ty)] $variant(&'a mut $ty),)*
        }

        impl Number {
            /// `None` for any other type. The compiler decides which.
            #[inline(always)]
            pub fn of<T: Any>(field: &T) -> Option<Self> {
                let field: &dyn Any = field;
                None $(.or(field.downcast_ref().copied().map(Self::$variant)))*
            }
        }

        impl Serialize for Number {
            #[inline]
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                match self {
                    $(Self::$variant(number) => number.serialize(to),)*
                }
            }
        }

        impl<'a> NumberMut<'a> {
            /// `None` for any other type. The compiler decides which.
            #[inline(always)]
            pub fn of<T: Any>(field: &'a mut T) -> Option<Self> {
                let field: &mut dyn Any = field;
                $(if field.is::<$ty>() {
                    return field.downcast_mut().map(Self::$variant);
                })*
                None
            }

            /// Sets the field.
            #[inline]
            pub fn read<'de, D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
                match self {
                    $(Self::$variant(field) => *field = Deserialize::deserialize(from)?,)*
                }
                Ok(())
            }
        }
    };
}

numbers! {
    Bool(bool) F32(f32) F64(f64) U8(u8) U16(u16) U32(u32) U64(u64) I8(i8) I16(i16) I32(i32) I64(i64)
}
