//! A timer in a save or a scene: the time left and the period, so that it outlasts its clock.

use std::fmt;
use std::num::NonZeroU64;
use std::time::Duration;

use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::{Timer, nanos};
use crate::saving::{TimerBase, with_translator};

const FIELDS: &[&str] = &["left", "period"];

fn current_base() -> Result<TimerBase, String> {
    with_translator("a `Timer`", |translator| translator.timers())
}

/// Only within a save or a scene.
impl Serialize for Timer {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let base = current_base().map_err(ser::Error::custom)?;
        let left = match base {
            TimerBase::Nanoseconds { now } => {
                self.end.map(|_| i128::from(self.deadline()) - i128::from(now))
            }
            TimerBase::Seconds { now, first_unchecked } => {
                self.deadline_from(first_unchecked).map(|end| end.saturating_sub(now).into())
            }
        };
        if let (None, TimerBase::Seconds { .. }) = (left, base) {
            // Not as `()`, which within a tagged or untagged enum serde would take for a unit.
            let mut fields = serializer.serialize_struct("Timer", 1)?;
            fields.serialize_field("left", &None::<f64>)?;
            return fields.end();
        }
        let period = left.and(self.period).map(|period| period.get().into());
        let spans = [left, period];
        let mut fields = serializer.serialize_struct("Timer", spans.iter().flatten().count())?;
        for (name, span) in FIELDS.iter().zip(spans) {
            match (span, base) {
                (None, _) => fields.skip_field(name)?,
                // Not as an `i128`, which serde cannot take within a flattened enum.
                (Some(span), TimerBase::Nanoseconds { .. }) => match u64::try_from(span) {
                    Ok(ahead) => fields.serialize_field(name, &ahead)?,
                    Err(_) => fields.serialize_field(name, &(span as i64))?,
                },
                (Some(span), _) => fields.serialize_field(name, &(span as f64 / 1e9))?,
            }
        }
        fields.end()
    }
}

/// Only within a save or a scene.
impl<'de> Deserialize<'de> for Timer {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let base = current_base().map_err(de::Error::custom)?;
        deserializer.deserialize_struct("Timer", FIELDS, Fields(base))
    }
}

struct Fields(TimerBase);

impl<'de> de::Visitor<'de> for Fields {
    type Value = Timer;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a timer, such as `(left: 2.0)`, `(period: 0.5)` or `()`")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Timer, A::Error> {
        let mut spans = [None; 2];
        while let Some(name) = map.next_key::<String>()? {
            let index = FIELDS.iter().position(|field| *field == name);
            let index = index.ok_or_else(|| de::Error::unknown_field(&name, FIELDS))?;
            if spans[index].replace(map.next_value_seed(Span(self.0))?).is_some() {
                return Err(de::Error::duplicate_field(FIELDS[index]));
            }
        }
        let [left, period] = spans.map(Option::flatten);
        let Some(left) = left.or(period) else { return Ok(Timer::default()) };
        let (now, earliest) = match self.0 {
            TimerBase::Nanoseconds { now } => (now, 0),
            TimerBase::Seconds { now, first_unchecked } => (now, first_unchecked),
        };
        let clamp = |time: i128, least: u64| time.clamp(least.into(), u64::MAX.into()) as u64;
        let period = period.and_then(|period| NonZeroU64::new(clamp(period, 1)));
        let deadline = clamp(i128::from(now) + left, earliest);
        Ok(Timer { period, ..Timer::default() }.with_deadline(deadline))
    }
}

/// Reads a length of time, as nanoseconds.
struct Span(TimerBase);

impl<'de> de::DeserializeSeed<'de> for Span {
    type Value = Option<i128>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        if let TimerBase::Nanoseconds { .. } = self.0 {
            return deserializer.deserialize_any(self).map(Some);
        }
        let Some(seconds) = Option::<f64>::deserialize(deserializer)? else { return Ok(None) };
        if seconds.is_nan() || seconds < 0.0 {
            let unexpected = de::Unexpected::Float(seconds);
            return Err(de::Error::invalid_value(unexpected, &"zero or more seconds"));
        }
        Ok(Some(Duration::try_from_secs_f64(seconds).map_or(u64::MAX, nanos).into()))
    }
}

impl de::Visitor<'_> for Span {
    type Value = i128;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("whole nanoseconds")
    }

    fn visit_i64<E>(self, span: i64) -> Result<i128, E> {
        Ok(span.into())
    }

    fn visit_u64<E>(self, span: u64) -> Result<i128, E> {
        Ok(span.into())
    }
}
