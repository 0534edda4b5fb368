//! The structure of a value, as a tree over the words and lists of its row.

use std::ops::Range;

use entity_core::extend::{Layout, Mark, Row, Schema};

/// What a value is, and where in a row.
#[derive(Debug)]
pub(super) enum Form {
    Scalar {
        type_name: &'static str,
        words: Range<usize>,
    },
    /// `items` is the index of its items' layout.
    List {
        kind: &'static str,
        list: usize,
        items: usize,
    },
    Enum {
        tag: usize,
        variants: Vec<(&'static str, Form)>,
    },
    /// A struct, or a tuple with its numbers for names.
    Fields(Vec<(&'static str, Form)>),
    Array(Vec<Form>),
}

/// The form of each layout of a schema.
#[derive(Debug)]
pub(super) struct Forms(Vec<Form>);

impl Forms {
    pub(super) fn of(schema: &Schema) -> Self {
        let read = |layout| Walk { layout, mark: 0, word: 0, list: 0 }.value();
        Self(schema.layouts().iter().map(read).collect())
    }

    pub(super) fn root(&self) -> &Form {
        &self.0[0]
    }
}

/// A place among the marks of a layout.
struct Walk<'a> {
    layout: &'a Layout,
    mark: usize,
    word: usize,
    list: usize,
}

impl Walk<'_> {
    /// Reads one value, and the mark that ends it.
    fn value(&mut self) -> Form {
        let mut form = Form::Fields(Vec::new());
        while let Some(&mark) = self.layout.marks.get(self.mark) {
            self.mark += 1;
            match (mark, &mut form) {
                (Mark::Scalar(type_name, len), _) => {
                    form = Form::Scalar { type_name, words: self.word..self.word + len };
                    self.word += len;
                }
                (Mark::List(kind), _) => {
                    form =
                        Form::List { kind, list: self.list, items: self.layout.lists[self.list] };
                    self.list += 1;
                }
                (Mark::Tag, _) => {
                    form = Form::Enum { tag: self.word, variants: Vec::new() };
                    self.word += 1;
                }
                (Mark::Variant(name), Form::Enum { variants: named, .. })
                | (Mark::Field(name), Form::Fields(named)) => named.push((name, self.value())),
                (Mark::Item, Form::Array(items)) => items.push(self.value()),
                (Mark::Item, _) => form = Form::Array(vec![self.value()]),
                _ => break,
            }
        }
        form
    }
}

/// A value within a row. The row may come from the network, and hold no such value.
#[derive(Clone, Copy, Debug)]
pub(super) struct Value<'a> {
    pub(super) forms: &'a Forms,
    pub(super) form: &'a Form,
    pub(super) row: Row<'a>,
}

impl<'a> Value<'a> {
    /// Another value of the same row.
    pub(super) fn with(self, form: &'a Form) -> Self {
        Self { form, ..self }
    }

    /// The items of a collection or an array, and none of anything else.
    pub(super) fn items(self) -> Vec<Self> {
        match *self.form {
            Form::Array(ref items) => items.iter().map(|form| self.with(form)).collect(),
            Form::List { list, items, .. } => {
                let rows = self.row.lists[list].items().rows();
                rows.map(|row| Self { form: &self.forms.0[items], row, ..self }).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The name and the contents of an enum's active variant.
    pub(super) fn variant(self) -> Option<(&'static str, Self)> {
        let Form::Enum { tag, variants } = self.form else { return None };
        let (name, form) = variants.get(self.row.words[*tag] as usize)?;
        Some((name, self.with(form)))
    }

    /// The key and the value, if this is an item of a map.
    pub(super) fn entry(self) -> Option<[Self; 2]> {
        let Form::Fields(fields) = self.form else { return None };
        let [(_, key), (_, value)] = &fields[..] else { return None };
        Some([key, value].map(|form| self.with(form)))
    }

    /// Whether its bits are those of another value of its form.
    pub(super) fn equals(self, other: Self) -> bool {
        let are_equal = |form| self.with(form).equals(other.with(form));
        match *self.form {
            Form::Scalar { ref words, .. } => {
                self.row.words[words.clone()] == other.row.words[words.clone()]
            }
            Form::List { list, .. } => self.row.lists[list] == other.row.lists[list],
            Form::Enum { tag, ref variants } => {
                self.row.words[tag] == other.row.words[tag]
                    && variants.iter().all(|(_, form)| are_equal(form))
            }
            Form::Fields(ref fields) => fields.iter().all(|(_, form)| are_equal(form)),
            Form::Array(ref items) => items.iter().all(are_equal),
        }
    }
}

pub(super) fn is_map(kind: &str) -> bool {
    matches!(kind, "HashMap" | "BTreeMap")
}

pub(super) fn is_set(kind: &str) -> bool {
    matches!(kind, "HashSet" | "BTreeSet")
}
