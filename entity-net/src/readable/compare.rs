//! Finds the smallest parts in which two values differ.

use std::collections::BTreeMap;
use std::fmt::Display;

use super::Difference;
use super::form::{Form, Value, is_map, is_set};
use super::print::{brief, contrasted, whole};

/// No more places are named within one field.
const MOST_DIFFERENCES: usize = 16;

/// An array of so many numbers or fewer is a vector or a rotation, and is read best as a whole.
const LONGEST_VECTOR: usize = 4;

/// The differences within one field.
pub(super) struct Comparison {
    path: String,
    found: Vec<Difference>,
}

impl Comparison {
    pub(super) fn of(field: &str, values: [Value<'_>; 2]) -> Vec<Difference> {
        let mut comparison = Self { path: String::new(), found: Vec::new() };
        comparison.descend(field, values.map(Some));
        comparison.found
    }

    /// Compares what lies one `step` further along the path, which one side may lack.
    fn descend(&mut self, step: impl Display, values: [Option<Value<'_>>; 2]) {
        let are_equal = matches!(values, [Some(one), Some(other)] if one.equals(other));
        if are_equal || self.found.len() >= MOST_DIFFERENCES {
            return;
        }
        let outer = self.path.len();
        self.path += &step.to_string();
        match values {
            [Some(one), Some(other)] => self.compare([one, other]),
            _ => self.add(values),
        }
        self.path.truncate(outer);
    }

    fn compare(&mut self, values: [Value<'_>; 2]) {
        match values[0].form {
            Form::Fields(fields) => {
                for (name, form) in fields {
                    self.descend(format_args!(".{name}"), values.map(|it| Some(it.with(form))));
                }
            }
            Form::Enum { .. } => match values.map(Value::variant) {
                [Some((name, one)), Some((other_name, other))] if name == other_name => {
                    self.descend(format_args!(".{name}"), [Some(one), Some(other)]);
                }
                _ => self.add(values.map(Some)),
            },
            Form::Scalar { .. } | Form::List { kind: "String", .. } => self.add(values.map(Some)),
            Form::Array(items) if is_vector(items) => self.add(values.map(Some)),
            Form::List { kind: "Box", .. } => self.descend("", values.map(|it| it.items().pop())),
            Form::List { kind, .. } if is_map(kind) || is_set(kind) => {
                self.compare_by_key(values, is_map(kind));
            }
            Form::List { .. } | Form::Array(_) => {
                let items = values.map(Value::items);
                for at in 0..items[0].len().max(items[1].len()) {
                    let pair = items.each_ref().map(|items| items.get(at).copied());
                    self.descend(format_args!("[{at}]"), pair);
                }
            }
        }
    }

    fn compare_by_key(&mut self, values: [Value<'_>; 2], is_map: bool) {
        let mut pairs = BTreeMap::<_, (_, [_; 2])>::new();
        for (side, value) in values.into_iter().enumerate() {
            for item in value.items() {
                let [key, value] = item.entry().filter(|_| is_map).unwrap_or([item; 2]);
                pairs.entry(whole(key)).or_insert((key, [None; 2])).1[side] = Some(value);
            }
        }
        for (key, pair) in pairs.into_values() {
            self.descend(format_args!("[{}]", brief(key)), pair);
        }
    }

    fn add(&mut self, values: [Option<Value<'_>>; 2]) {
        let values = match values {
            [Some(one), Some(other)] => contrasted([one, other]),
            _ => values.map(|value| value.map_or_else(|| "nothing".to_owned(), brief)),
        };
        self.found.push(Difference { path: self.path.clone(), values });
    }
}

fn is_vector(items: &[Form]) -> bool {
    items.len() <= LONGEST_VECTOR && matches!(items.first(), Some(Form::Scalar { .. }))
}
