//! Finds the name that a misspelling was meant to be.

/// The candidate closest to `typed`, if any is close enough to be a slip of the fingers.
pub(crate) fn nearest<'a>(
    typed: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let typed = fold(typed);
    candidates
        .into_iter()
        .filter_map(|candidate| {
            let folded = fold(candidate);
            let edits = distance(&typed, &folded);
            let cut_short = typed.len() >= 4 && folded.starts_with(&typed);
            (cut_short || edits <= (typed.len() / 3).max(1)).then_some((edits, candidate))
        })
        .min_by_key(|&(edits, _)| edits)
        .map(|(_, candidate)| candidate)
}

/// Drops case and underscores, so that `OnUpdate` and `on_update` compare equal.
pub(crate) fn fold(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

/// How many insertions, deletions, substitutions and swaps of neighbours turn `a` into `b`.
pub(crate) fn distance(a: &str, b: &str) -> usize {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    let mut table = vec![vec![0; b.len() + 1]; a.len() + 1];
    for i in 0..=a.len() {
        for j in 0..=b.len() {
            if i == 0 || j == 0 {
                table[i][j] = i + j;
                continue;
            }
            let mut best = (table[i - 1][j - 1] + usize::from(a[i - 1] != b[j - 1]))
                .min(table[i - 1][j] + 1)
                .min(table[i][j - 1] + 1);
            if i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1] {
                best = best.min(table[i - 2][j - 2] + 1);
            }
            table[i][j] = best;
        }
    }
    table[a.len()][b.len()]
}
