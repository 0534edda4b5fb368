//! Prints a value much as its `Debug` would. A row does not know the names of structs.

use std::fmt::{self, Debug, Formatter, Write};
use std::time::Duration;

use entity_core::extend::Row;
use entity_core::{EntityId, EntityRef, SyncValue, Timer};

use super::form::{Form, Value, is_map, is_set};

/// A value's text is cut after so many bytes.
const LONGEST: usize = 200;

/// The value's text, cut short if it is long.
pub(super) fn brief(value: Value<'_>) -> String {
    /// Fails once it is full, which ends the printing.
    struct Limited(String);

    impl Write for Limited {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            let fitting = text.floor_char_boundary(LONGEST - self.0.len());
            self.0.push_str(&text[..fitting]);
            if fitting == text.len() { Ok(()) } else { Err(fmt::Error) }
        }
    }

    let mut text = Limited(String::new());
    let is_whole = write!(text, "{:?}", Printed(value)).is_ok();
    if is_whole { text.0 } else { text.0 + "..." }
}

/// The brief texts of two values, which start near their first difference if that lies far in.
pub(super) fn contrasted(values: [Value<'_>; 2]) -> [String; 2] {
    let texts = values.map(brief);
    if texts[0] == texts[1] { contrasted_texts(values.map(whole)) } else { texts }
}

/// The same for two texts that are whole.
pub(crate) fn contrasted_texts(texts: [String; 2]) -> [String; 2] {
    /// So many bytes before the difference are kept.
    const LEAD: usize = 20;

    let pairs = texts[0].bytes().zip(texts[1].bytes());
    let shared = pairs.take_while(|(one, other)| one == other).count();
    let skipped = if shared + LEAD < LONGEST { 0 } else { shared - LEAD };
    texts.map(|text| {
        let start = text.floor_char_boundary(skipped);
        let end = text.floor_char_boundary(start + LONGEST);
        let dots = |is_cut| if is_cut { "..." } else { "" };
        format!("{}{}{}", dots(start > 0), &text[start..end], dots(end < text.len()))
    })
}

/// All of the value's text.
pub(super) fn whole(value: Value<'_>) -> String {
    format!("{:?}", Printed(value))
}

struct Printed<'a>(Value<'a>);

impl Debug for Printed<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let value = self.0;
        let items = || value.items().into_iter().map(Printed);
        match *value.form {
            Form::Scalar { type_name, ref words } => {
                scalar(f, type_name, Row { words: &value.row.words[words.clone()], lists: &[] })
            }
            Form::List { kind: "String", list, .. } => {
                typed::<String>(f, Row { words: &[], lists: &value.row.lists[list..=list] })
            }
            Form::List { kind: "Box", .. } => items().try_for_each(|item| item.fmt(f)),
            Form::List { kind, .. } if is_map(kind) => {
                let entries = items().filter_map(|item| item.0.entry());
                f.debug_map().entries(entries.map(|[key, it]| (Printed(key), Printed(it)))).finish()
            }
            Form::List { kind, .. } if is_set(kind) => f.debug_set().entries(items()).finish(),
            Form::List { .. } | Form::Array(_) => f.debug_list().entries(items()).finish(),
            Form::Fields(ref fields) if fields.is_empty() => f.write_str("()"),
            Form::Fields(ref named) => fields(f, "", value, named),
            Form::Enum { .. } => match value.variant() {
                Some((name, inner)) => variant(f, name, inner),
                None => f.write_str(INVALID),
            },
        }
    }
}

const INVALID: &str = "<invalid>";

fn variant(f: &mut Formatter<'_>, name: &str, inner: Value<'_>) -> fmt::Result {
    match inner.form {
        // An `Option` or a `Result` holds its value with no field around it.
        Form::Fields(named) if !matches!(name, "Some" | "Ok" | "Err") => {
            fields(f, name, inner, named)
        }
        _ => f.debug_tuple(name).field(&Printed(inner)).finish(),
    }
}

fn fields(
    f: &mut Formatter<'_>,
    name: &str,
    value: Value<'_>,
    fields: &[(&str, Form)],
) -> fmt::Result {
    f.write_str(name)?;
    let Some(&(first, _)) = fields.first() else { return Ok(()) };
    let is_tuple = first.parse::<usize>().is_ok();
    let (open, close) = match name {
        _ if is_tuple => ("(", ")"),
        "" => ("{ ", " }"),
        _ => (" { ", " }"),
    };
    for (at, (field, form)) in fields.iter().enumerate() {
        f.write_str(if at == 0 { open } else { ", " })?;
        if !is_tuple {
            write!(f, "{field}: ")?;
        }
        Printed(value.with(form)).fmt(f)?;
    }
    f.write_str(close)
}

fn scalar(f: &mut Formatter<'_>, type_name: &str, row: Row<'_>) -> fmt::Result {
    let print = match type_name.trim_start_matches("NonZero<").trim_end_matches('>') {
        "u8" | "u16" | "u32" => typed::<u32>,
        "u64" | "usize" => typed::<u64>,
        "u128" => typed::<u128>,
        "i8" | "i16" | "i32" => typed::<i32>,
        "i64" | "isize" => typed::<i64>,
        "i128" => typed::<i128>,
        "f32" => typed::<f32>,
        "f64" => typed::<f64>,
        "bool" => typed::<bool>,
        "char" => typed::<char>,
        "Duration" => typed::<Duration>,
        "Timer" => typed::<Timer>,
        "EntityId" => typed::<EntityId>,
        "EntityRef" => typed::<EntityRef>,
        _ => return write!(f, "{type_name}({:?})", row.words),
    };
    print(f, row)
}

fn typed<T: SyncValue + Debug>(f: &mut Formatter<'_>, row: Row<'_>) -> fmt::Result {
    match row.read::<T>() {
        Some(value) => value.fmt(f),
        None => f.write_str(INVALID),
    }
}
