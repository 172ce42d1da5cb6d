//! Version constraints as the engines read them, which is not as Cargo does.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use semver::Version;

/// Such as `~> 1.2, != 1.4.0`.
#[derive(Debug)]
pub(crate) struct Constraint {
    bounds: Vec<Bound>,
    /// The engines take a pre-release of a module only for `1.0.0-rc.1` or `=1.0.0-rc.1`.
    takes_pre_release: bool,
}

/// A version, and how an allowed one may compare with it.
type Bound = (Version, &'static [Ordering]);

impl Constraint {
    /// Parses a module's version constraint.
    pub(crate) fn parse(text: &str) -> Option<Constraint> {
        Constraint::parse_with(text, false)
    }

    /// For a provider, `~> 1` means `~> 1.0`.
    pub(crate) fn of_provider(text: &str) -> Option<Constraint> {
        Constraint::parse_with(text, true)
    }

    fn parse_with(text: &str, holds_major: bool) -> Option<Constraint> {
        let mut bounds = Vec::new();
        for part in text.split(',').map(str::trim).filter(|part| !part.is_empty()) {
            let (operator, written) = part.split_at(part.find(char::is_alphanumeric)?);
            let version = parse_version(written)?;
            let allowed: &[_] = match operator.trim() {
                "" | "=" => &[Equal],
                "!=" => &[Less, Greater],
                ">" => &[Greater],
                ">=" | "~>" => &[Equal, Greater],
                "<" => &[Less],
                "<=" => &[Less, Equal],
                _ => return None,
            };
            let limit = pessimistic_limit(written, &version, holds_major)
                .filter(|_| operator.trim() == "~>");
            bounds
                .extend(limit.map(|it| (it, &[Less][..])).into_iter().chain([(version, allowed)]));
        }
        let takes_pre_release = Version::parse(text.trim().trim_start_matches('=')).is_ok();
        Some(Constraint { bounds, takes_pre_release })
    }

    pub(crate) fn allows(&self, version: &Version) -> bool {
        self.bounds.iter().all(|(bound, allowed)| allowed.contains(&version.cmp_precedence(bound)))
    }

    /// The one version that the constraint names, as `1.2.0` and `= 1.2.0` do.
    pub(crate) fn exact(&self) -> Option<&Version> {
        self.bounds.iter().find(|(_, allowed)| *allowed == [Equal]).map(|(version, _)| version)
    }

    /// The version that the engines download.
    pub(crate) fn pick<'a>(&self, offered: &'a [Version]) -> Option<&'a Version> {
        let is_eligible = |it: &&Version| it.pre.is_empty() || self.takes_pre_release;
        offered.iter().filter(is_eligible).filter(|it| self.allows(it)).max()
    }

    /// Versions at and just above each bound. If some version meets several constraints, one of
    /// their samples does.
    pub(crate) fn samples(&self) -> impl Iterator<Item = Version> {
        let above = |it: &Version| Version::new(it.major, it.minor, it.patch.saturating_add(1));
        let near = self.bounds.iter().flat_map(move |(it, _)| {
            [it.clone(), Version::new(it.major, it.minor, it.patch), above(it)]
        });
        near.chain([Version::new(0, 0, 0)])
    }

    /// Whether every version that the constraint allows is older than `version`.
    pub(crate) fn stays_below(&self, version: &Version) -> bool {
        let mut limits = self.bounds.iter().filter(|(_, allowed)| !allowed.contains(&Greater));
        limits.any(|(bound, allowed)| match bound.cmp_precedence(version) {
            Equal => *allowed == [Less],
            order => order == Less,
        })
    }
}

/// The engines take more spellings than [`Constraint`] can compare, and fewer for a provider.
pub(crate) fn is_valid_constraint(text: &str, is_of_provider: bool) -> bool {
    let is_valid = |part: &str| {
        let part = part.trim();
        let operators = ["~>", ">=", "<=", "!=", ">", "<", "="];
        let version =
            operators.iter().find_map(|it| part.strip_prefix(it)).unwrap_or(part).trim_start();
        let version = version.strip_prefix('v').filter(|_| !is_of_provider).unwrap_or(version);
        let suffix = version.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let numbers = &version[..version.len() - suffix.len()];
        let fits_provider = numbers.split('.').count() <= 3
            && (suffix.is_empty() || suffix.starts_with(['-', '+']));
        numbers.split('.').all(|it| !it.is_empty())
            && suffix.chars().all(|c| c.is_ascii_alphanumeric() || "-+.~".contains(c))
            && (fits_provider || !is_of_provider)
    };
    is_of_provider && text.trim().is_empty() || text.split(',').all(is_valid)
}

/// `~>` lets only the last written number grow.
fn pessimistic_limit(written: &str, version: &Version, holds_major: bool) -> Option<Version> {
    match numbers(written).matches('.').count() {
        0 if !holds_major => None,
        0 | 1 => Some(Version::new(version.major.checked_add(1)?, 0, 0)),
        _ => Some(Version::new(version.major, version.minor.checked_add(1)?, 0)),
    }
}

/// Parses a version, which may have a leading `v`, or fewer than three numbers.
pub(crate) fn parse_version(text: &str) -> Option<Version> {
    let text = text.trim_start_matches('v');
    let (numbers, suffix) = text.split_at(numbers(text).len());
    let padding = ".0".repeat(2usize.checked_sub(numbers.matches('.').count())?);
    Version::parse(&format!("{numbers}{padding}{suffix}")).ok()
}

fn numbers(version: &str) -> &str {
    version.split(['-', '+']).next().unwrap_or(version)
}
