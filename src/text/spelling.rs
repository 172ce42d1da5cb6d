//! Which name a misspelt one was meant to be.

use std::hash::{Hash, Hasher};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHasher};
use smol_str::SmolStr;

const LONGEST_NAME: usize = 256;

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
    nearest_within(likely_typos(written), written, candidates)
}

fn likely_typos(written: &str) -> usize {
    (fold(written).count() / 3).clamp(1, 3)
}

/// For names among which many are looked for. Those that are one typo away are found directly.
#[derive(Debug)]
pub(crate) struct NameIndex {
    names: Vec<SmolStr>,
    by_remnant: FxHashMap<u64, Vec<usize>>,
    /// For each name, its [`letters_of`].
    letters: Vec<u64>,
}

impl NameIndex {
    pub(crate) fn new<'a>(names: impl Iterator<Item = &'a SmolStr>) -> NameIndex {
        let (names, mut by_remnant) = (names.cloned().collect_vec(), FxHashMap::default());
        for (position, name) in names.iter().enumerate() {
            remnants(name).for_each(|it| Vec::push(by_remnant.entry(it).or_default(), position));
        }
        NameIndex { letters: names.iter().map(|it| letters_of(it)).collect(), names, by_remnant }
    }

    /// As [`nearest_names`].
    pub(crate) fn nearest(&self, written: &str) -> Vec<&str> {
        self.nearest_of(written, |_| true)
    }

    /// As [`nearest_names`], among the names that `is_wanted` accepts.
    pub(crate) fn nearest_of(&self, written: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<&str> {
        self.within(likely_typos(written), written, is_wanted)
    }

    /// As [`near_miss`], among the names that `is_wanted` accepts.
    pub(crate) fn near_miss(
        &self,
        written: &str,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Option<&str> {
        let nearest = self.within(certain_typos(written), written, is_wanted);
        nearest.into_iter().next().filter(|it| *it != written)
    }

    fn within(&self, typos: usize, written: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<&str> {
        let close = remnants(written).filter_map(|it| self.by_remnant.get(&it)).flatten();
        let close = close.unique().map(|&it| self.names[it].as_str());
        match nearest_within(1, written, close.filter(|it| is_wanted(it))) {
            none if none.is_empty() && typos > 1 => {
                let (own, limit) = (letters_of(written), 2 * typos as u32);
                let alike = self.letters.iter().positions(|it| (it ^ own).count_ones() <= limit);
                let all = alike.map(|it| self.names[it].as_str());
                nearest_within(typos, written, all.filter(|it| is_wanted(it)))
            }
            found => found,
        }
    }
}

/// The hashes of a name, whole and without each letter. Two that are one typo apart share one.
fn remnants(name: &str) -> impl Iterator<Item = u64> + use<> {
    let letters = fold(name).take(LONGEST_NAME + 1).collect_vec();
    (0..=letters.len()).map(move |gap| {
        let mut hasher = FxHasher::default();
        letters[..gap]
            .iter()
            .chain(letters.iter().skip(gap + 1))
            .for_each(|it| it.hash(&mut hasher));
        hasher.finish()
    })
}

fn nearest_within<'a>(
    mut tolerance: usize,
    written: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Vec<&'a str> {
    let (folded, tally): (String, _) = (fold(written).collect(), tally_of(written));
    tolerance = tolerance.min(folded.chars().count().saturating_sub(1));
    let near = candidates.into_iter().filter_map(|name| {
        let may_be_near = name.len() <= LONGEST_NAME
            && name.len().abs_diff(written.len()) <= 4 * tolerance
            && tally
                .iter()
                .zip(tally_of(name))
                .map(|(a, b)| usize::from(a.abs_diff(b)))
                .sum::<usize>()
                <= 2 * tolerance;
        let distance =
            may_be_near.then(|| strsim::osa_distance(&folded, &String::from_iter(fold(name))));
        tolerance = distance.filter(|it| *it <= tolerance)?;
        Some(((tolerance, name != written), name))
    });
    near.min_set_by_key(|(rank, _)| *rank)
        .into_iter()
        .map(|(_, name)| name)
        .sorted()
        .dedup()
        .collect()
}

fn fold(name: &str) -> impl Iterator<Item = char> {
    name.chars().flat_map(char::to_lowercase).map(|it| if it == '-' { '_' } else { it })
}

/// How often each ASCII letter and digit comes. A typo changes that by two at most, which rules
/// out most names at little cost.
fn tally_of(name: &str) -> [u8; 64] {
    let mut tally = [0u8; 64];
    for byte in name.bytes().filter(|it| it.is_ascii_alphanumeric()) {
        let count = &mut tally[usize::from(byte.to_ascii_uppercase() % 64)];
        *count = count.saturating_add(1);
    }
    tally
}

/// A bit for each count of [`tally_of`] that is not zero, which rules out names at still less cost.
fn letters_of(name: &str) -> u64 {
    tally_of(name).iter().fold(0, |bits, count| bits << 1 | u64::from(*count > 0))
}

/// The candidate that `written` is so close to that nobody would give it a meaning of its own.
pub(crate) fn near_miss<'a>(
    written: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let nearest = nearest_within(certain_typos(written), written, candidates);
    nearest.into_iter().next().filter(|it| *it != written)
}

fn certain_typos(written: &str) -> usize {
    if written.len() < 10 { 1 } else { 2 }
}

/// The candidate that `written` can only be meant for. It differs in case or dashes, by two swapped
/// letters, or by one that is left out or added. Another letter, a digit or a plural can make another
/// word, as `public_ip` is beside `public_id`.
pub(crate) fn plain_typo_of<'a>(
    written: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    const SHORTEST: usize = 4;

    let meant = nearest_within(1, written, candidates).into_iter().exactly_one().ok()?;
    let [a, b] = [written, meant].map(|it| String::from_iter(fold(it)));
    let digits = |it: &str| String::from_iter(it.matches(char::is_numeric));
    let is_replaced = a.len() == b.len() && !a.chars().sorted().eq(b.chars().sorted());
    let is_plural = a.strip_suffix('s') == Some(&b) || b.strip_suffix('s') == Some(&a);
    let is_slip = a.len().min(b.len()) >= SHORTEST && !is_replaced && !is_plural;
    (written != meant && (a == b || is_slip && digits(&a) == digits(&b))).then_some(meant)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typo_is_plain_only_if_it_makes_no_other_word() {
        let names = ["name", "os", "public_id", "label", "ipv4", "mode", "node", "run_on_start"];
        for written in ["nmae", "namme", "OS", "publc_id", "run-on-start", "run_onstart"] {
            assert!(plain_typo_of(written, names).is_some(), "{written}");
        }
        for written in ["name", "so", "public_ip", "labels", "ipv46", "mnode", "nam", "rn_on_strt"]
        {
            assert_eq!(plain_typo_of(written, names), None, "{written}");
        }
    }

    #[test]
    fn only_likely_typos_are_matched() {
        let names = ["install", "code-server", "a", "run", "db1", "db2"];
        let index = NameIndex::new(names.map(SmolStr::new).iter());
        for (written, expected) in [
            ("instal", &["install"][..]),
            ("Code_Server", &["code-server"]),
            ("rnu", &["run"]),
            ("db", &["db1", "db2"]),
            ("b", &[]),
            ("clone", &[]),
            ("kode-sever", &["code-server"]),
            ("db3", &["db1", "db2"]),
            ("runs", &["run"]),
        ] {
            assert_eq!(nearest_names(written, names), expected, "{written}");
            assert_eq!(index.nearest(written), expected, "{written}");
            let others = names.into_iter().filter(|it| *it != "db1");
            assert_eq!(index.near_miss(written, |it| it != "db1"), near_miss(written, others));
        }
    }
}
