//! Finds a key that one map or struct has twice, of which serde would keep the last without a word.

use std::collections::BTreeSet;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::SceneError;
use super::strict::Buffered;
use super::syntax::Cursor;

/// Walks the value at the cursor. Any other mistake in it is for its type to find.
pub(super) fn check(mut cursor: Cursor<'_>) -> Result<(), SceneError> {
    let mut has_duplicate = false;
    match Walk(&mut has_duplicate).deserialize(&mut cursor.ron) {
        Err(error) if has_duplicate => Err(cursor.blame("", &error)),
        _ => Ok(()),
    }
}

struct Walk<'a>(&'a mut bool);

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_any(self)
    }
}

macro_rules! pass_over {
    ($($method:ident($($ty:ty)?))*) => {$(
        fn $method<E>(self, $(_: $ty)?) -> Result<(), E> {
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for Walk<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    pass_over! {
        visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_i128(i128) visit_u128(u128)
        visit_f64(f64) visit_str(&str) visit_bytes(&[u8]) visit_none() visit_unit()
    }

    fn visit_some<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        self.deserialize(from)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        self.deserialize(from)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<(), A::Error> {
        while seq.next_element_seed(Walk(self.0))?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let mut keys = BTreeSet::new();
        while let Some(Buffered::Any(key)) = map.next_key()? {
            if let Some(key) = keys.replace(key) {
                *self.0 = true;
                return Err(de::Error::custom(match key {
                    ron::Value::String(name) => format!("`{name}` is given twice"),
                    _ => "this key is given twice".to_owned(),
                }));
            }
            map.next_value_seed(Walk(self.0))?;
        }
        Ok(())
    }
}
