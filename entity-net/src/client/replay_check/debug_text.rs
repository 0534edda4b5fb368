//! Compares values by what their `Debug` wrote.

use entity_core::inspect::Value;

/// Two equal hash maps or sets may print their entries in different orders.
pub(super) fn read_alike(one: &Value, other: &Value) -> bool {
    match (one, other) {
        _ if one == other => true,
        (Value::Text(one), Value::Text(other)) => {
            one.len() == other.len() && with_maps_sorted(one) == with_maps_sorted(other)
        }
        _ => false,
    }
}

/// What stands after an opening bracket, split at its own commas.
#[derive(Default)]
struct Bracketed {
    is_map: bool,
    entries: Vec<String>,
    entry: String,
}

impl Bracketed {
    fn end_entry(&mut self) {
        self.entries.push(std::mem::take(&mut self.entry).trim().to_owned());
    }

    fn into_text(mut self) -> String {
        self.end_entry();
        if self.is_map {
            self.entries.sort_unstable();
        }
        self.entries.join(", ")
    }
}

fn with_maps_sorted(text: &str) -> String {
    let (mut outer, mut inner) = (Vec::new(), Bracketed::default());
    let (mut quote, mut is_escaped) = (None, false);
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        if quote.is_some() {
            quote = quote.filter(|&quote| is_escaped || letter != quote);
            is_escaped = !is_escaped && letter == '\\';
            inner.entry.push(letter);
        } else if matches!(letter, '(' | '[' | '{') {
            inner.entry.push(letter);
            outer.push(std::mem::take(&mut inner));
            // A struct's `Debug` has a space after its brace, and that of a map or a set has none.
            inner.is_map = letter == '{' && letters.peek() != Some(&' ');
        } else if matches!(letter, ')' | ']' | '}')
            && let Some(around) = outer.pop()
        {
            let closed = std::mem::replace(&mut inner, around);
            inner.entry += &closed.into_text();
            inner.entry.push(letter);
        } else if letter == ',' {
            inner.end_entry();
        } else {
            quote = Some(letter).filter(|letter| matches!(letter, '"' | '\''));
            inner.entry.push(letter);
        }
    }
    // A `Debug` written by hand may leave brackets open.
    outer.into_iter().chain([inner]).map(Bracketed::into_text).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn alike(one: &str, other: &str) -> bool {
        read_alike(&Value::Text(one.to_owned()), &Value::Text(other.to_owned()))
    }

    #[test]
    fn the_order_of_a_map_or_a_set_is_no_difference() {
        assert!(alike("{1: (1, 2), 2: (3, 4)}", "{2: (3, 4), 1: (1, 2)}"));
        assert!(alike("Bag { a: [{1, 2}], b: 0 }", "Bag { a: [{2, 1}], b: 0 }"));
        assert!(alike(r#"{"}\",": '{', "b": '"'}"#, r#"{"b": '"', "}\",": '{'}"#));
    }

    #[test]
    fn any_other_order_is_one() {
        assert!(!alike("{1: (1, 2), 2: (3, 4)}", "{1: (1, 4), 2: (3, 2)}"));
        assert!(!alike("({1}, [1, 2, 3, 4])", "({1}, [1, 3, 2, 4])"));
        assert!(!alike("[{1}, {2}]", "[{2}, {1}]"));
        assert!(!alike(r#""{1, 2}""#, r#""{2, 1}""#));
        assert!(!alike("a) (1", "a) (2"));
    }
}
