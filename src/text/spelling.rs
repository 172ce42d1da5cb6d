//! Which name a misspelt one was meant to be.

use itertools::Itertools;

/// The one candidate that is a likely typo away, or `written` itself if it is among them.
pub(crate) fn nearest_name<'a>(
    written: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    nearest_names(written, candidates).into_iter().next()
}

/// The candidates that tie for nearest, sorted. Case, and `-` for `_`, cost next to nothing.
pub(crate) fn nearest_names<'a>(
    written: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Vec<&'a str> {
    const LONGEST_NAME: usize = 256;

    let fold = |name: &str| name.to_lowercase().replace('-', "_");
    let folded = fold(written);
    let tolerance = (folded.chars().count() / 3).clamp(1, 3);
    let near = candidates
        .into_iter()
        .filter(|name| {
            name.len() <= LONGEST_NAME && name.len().abs_diff(written.len()) <= 4 * tolerance
        })
        .map(|name| ((strsim::osa_distance(&folded, &fold(name)), name != written), name))
        .filter(|((distance, _), _)| *distance <= tolerance && *distance < folded.chars().count());
    near.min_set_by_key(|(rank, _)| *rank)
        .into_iter()
        .map(|(_, name)| name)
        .sorted()
        .dedup()
        .collect()
}

/// The candidate that `written` is so close to that nobody would give it a meaning of its own.
pub(crate) fn near_miss<'a>(
    written: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let slips = if written.len() < 10 { 1 } else { 2 };
    let fold = |name: &str| name.to_lowercase().replace('-', "_");
    let near = nearest_name(written, candidates)?;
    (near != written && strsim::osa_distance(&fold(written), &fold(near)) <= slips).then_some(near)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_likely_typos_are_matched() {
        let names = ["install", "code-server", "a", "run", "db1", "db2"];
        for (written, expected) in [
            ("instal", &["install"][..]),
            ("Code_Server", &["code-server"]),
            ("rnu", &["run"]),
            ("db", &["db1", "db2"]),
            ("b", &[]),
            ("clone", &[]),
        ] {
            assert_eq!(nearest_names(written, names), expected, "{written}");
        }
    }
}
