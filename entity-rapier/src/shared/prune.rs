//! Game code can remove bodies and colliders straight from Rapier, which leaves stale handles in
//! our lists.

/// Takes the stale items out of a list that is about to get one more.
///
/// It looks only when the list would otherwise have to grow, so a level of many colliders is
/// attached in linear time.
pub(super) fn take_stale<T>(items: &mut Vec<T>, is_stale: impl Fn(&T) -> bool) -> Vec<T> {
    if items.len() < items.capacity() {
        return Vec::new();
    }
    items.extract_if(.., |item| is_stale(item)).collect()
}
