//! Finds the word that someone meant.

/// No more than this many words are listed in a message.
const MOST_LISTED: usize = 12;

/// What to say after "there is no such word": the nearest right one, or else all of them.
pub(crate) fn advice<'a>(wrong: &str, right: impl IntoIterator<Item = &'a str>) -> String {
    let mut right: Vec<&str> = right.into_iter().collect();
    if let Some(nearest) = nearest(wrong, &right) {
        return format!("did you mean `{nearest}`?");
    }
    let more = if right.len() > MOST_LISTED { " and more" } else { "" };
    right.truncate(MOST_LISTED);
    if right.is_empty() {
        "there are none".to_owned()
    } else {
        format!("there are `{}`{more}", right.join("`, `"))
    }
}

/// The first of those that take the fewest edits, unless that is over a third of the letters.
fn nearest<'a>(wrong: &str, right: &[&'a str]) -> Option<&'a str> {
    // Comparing takes the product of two lengths, and a file chooses both.
    let start = |word: &str| word.chars().take(64).collect::<String>().to_lowercase();
    let wrong = start(wrong);
    let edits = right.iter().map(|&word| (strsim::osa_distance(&wrong, &start(word)), word));
    let (edits, word) = edits.min_by_key(|&(edits, _)| edits)?;
    (edits <= wrong.chars().count().div_ceil(3)).then_some(word)
}
