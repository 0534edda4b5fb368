//! How scenes use RON.

use ron::extensions::Extensions;
use ron::{Deserializer, Options};

use super::SceneError;

const MOST_BYTES: usize = 1 << 28;

/// Ron counts a level of nesting up to four times, so this is 60 levels or more.
const RECURSION_LIMIT: usize = 256;

/// Begins what stands for a dead reference, and so no entity's name.
pub(super) const NOBODY: &str = "<nobody";

pub(super) fn options() -> Options {
    Options::default().with_recursion_limit(RECURSION_LIMIT)
}

pub(super) fn check_size(length: usize) -> Result<(), SceneError> {
    if length > MOST_BYTES {
        return Err(SceneError::new("a scene can have 256 MiB at most: split it into several"));
    }
    Ok(())
}

pub(super) fn decode(bytes: &[u8]) -> Result<String, SceneError> {
    check_size(bytes.len())?;
    let (text, encoding, has_errors) = encoding_rs::UTF_8.decode(bytes);
    if has_errors {
        let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        let message = format_args!("this is not {}: save the file as UTF-8", encoding.name());
        return Err(SceneError::at(&text, offset, message));
    }
    // Also within a string of several lines, which must not depend on who saved the file last.
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// A reader of a scene's text from some byte on, which places its errors in the whole.
pub(super) struct Cursor<'a> {
    text: &'a str,
    pub(super) ron: Deserializer<'a>,
}

impl<'a> Cursor<'a> {
    /// `extensions` are those that the file turns on.
    pub(super) fn new(
        text: &'a str,
        offset: usize,
        extensions: Extensions,
    ) -> Result<Self, SceneError> {
        let options = options().with_default_extension(extensions | Extensions::IMPLICIT_SOME);
        match Deserializer::from_str_with_options(&text[offset..], &options) {
            Ok(ron) => Ok(Self { text, ron }),
            Err(error) => {
                let ron::error::Position { line, col } = error.span.end;
                let lines = text[offset..].split_inclusive('\n').take(line.saturating_sub(1));
                let line = offset + lines.map(str::len).sum::<usize>();
                let before = text[line..].chars().take(col.saturating_sub(1));
                let offset = line + before.map(char::len_utf8).sum::<usize>();
                Err(SceneError::at(text, offset, describe(&error.code)))
            }
        }
    }

    /// How far it has read.
    pub(super) fn offset(&self) -> usize {
        self.text.len() - self.ron.remainder().len()
    }

    /// Places an error that reading has just given. `context` goes before it.
    pub(super) fn blame(&self, context: &str, error: &ron::Error) -> SceneError {
        let (read, rest) = self.text.split_at(self.offset());
        let stopped_in_number =
            read.ends_with(|last: char| last.is_ascii_digit()) && rest.starts_with('.');
        let message = if stopped_in_number {
            "this must be a whole number, with no `.`".to_owned()
        } else {
            describe(error)
        };
        SceneError::at(self.text, start_of_token(read), format_args!("{context}{message}"))
    }
}

/// Reading stops before what it did not expect, and after a word, number or string that is wrong.
fn start_of_token(read: &str) -> usize {
    if let Some(string) = read.strip_suffix('"') {
        let mut quotes = string.rmatch_indices('"').map(|(at, _)| at);
        let opening = quotes.find(|&at| !string[..at].ends_with('\\'));
        return opening.filter(|&at| !string[at..].contains('\n')).unwrap_or(string.len());
    }
    read.trim_end_matches(|last: char| last.is_alphanumeric() || "_.+-#".contains(last)).len()
}

/// Ron's words, and what to write where its choice of brackets surprises people.
fn describe(error: &ron::Error) -> String {
    // By its text, since an error from within a field has gone through an erased deserializer.
    let text = error.to_string();
    let is = |kind: ron::Error| text.starts_with(&kind.to_string());
    if is(ron::Error::ExceededRecursionLimit) {
        "this is nested too deeply; an entity can also name its `parent`".to_owned()
    } else if is(ron::Error::ExpectedRawValue) {
        "this value is nested too deeply, or is not RON".to_owned()
    } else if text.starts_with("Expected struct `Entity`") {
        text + "; an entity is written as `(entity: Wolf(speed: 2))`"
    } else if is(ron::Error::ExpectedMap) {
        text + "; a map, and a struct with `#[serde(flatten)]`, go in curly brackets"
    } else if is(ron::Error::ExpectedStructLike) {
        text + "; a struct, a tuple, an array and a vector go in round brackets"
    } else if is(ron::Error::ExpectedArray) {
        text + "; a list of entities, a `Vec` and a set go in square brackets"
    } else {
        text
    }
}
