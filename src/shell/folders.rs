//! The folders that a script makes, and the paths that it counts on.

use super::flow::{self, Event, Reach, Survey, Traced};

const ENTERING: [&str; 2] = ["cd", "pushd"];
/// These fail if a path that they are given is missing.
const READING: [&str; 17] = [
    ".", "bash", "cat", "chmod", "cp", "git", "make", "node", "npm", "pip", "pip3", "pnpm",
    "python", "python3", "sh", "source", "yarn",
];
const TESTING: [&str; 5] = ["[", "test", "ls", "stat", "find"];
const WAITING: [&str; 4] = ["sleep", "inotifywait", "flock", "timeout"];

/// What a script does with a path, in the order in which it runs.
pub(crate) struct Access {
    pub(crate) kind: AccessKind,
    /// As [`normal`] gives it. One that starts with `.` lies in the folder where scripts start.
    pub(crate) path: String,
    pub(crate) word: Traced,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AccessKind {
    Clones,
    Creates,
    Tests,
    /// This and `Reads` are listed only where they certainly happen, and no wait comes before.
    Enters,
    Reads,
}

/// `texts` and `has_hole` are those of a [`Survey`].
pub(crate) fn accesses(texts: &[(&str, &str)], has_hole: fn(&str) -> bool) -> Vec<Access> {
    let is_sought = |words: &[Traced]| {
        let name = &*words[0].text;
        let lists = [&ENTERING[..], &READING, &TESTING, &WAITING, &["mkdir"]];
        name.contains('/') || lists.iter().any(|it| it.contains(&name))
    };
    let mut reader =
        Reader { texts, has_hole, folder: Some(".".to_owned()), may_wait: false, found: vec![] };
    for event in &*flow::follow(&Survey { texts, program: "git", is_sought, has_hole }) {
        if let Event::Sought { words, reach, .. } = event {
            reader.command(words, *reach);
        }
    }
    reader.found
}

/// Whether `path` is `folder`, or lies in it.
pub(crate) fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|it| it.is_empty() || it.starts_with('/'))
}

/// Spells a path one way, with `~` for a home folder. `None` for a pattern, and with `..`.
pub(crate) fn normal(path: &str) -> Option<String> {
    let mut parts = path.split('/');
    let first = parts.next()?;
    let parts: Vec<_> = parts.filter(|it| !matches!(*it, "" | ".")).collect();
    let (first, rest) = match (first, &parts[..]) {
        ("", ["home", _, rest @ ..]) | ("$HOME" | "${HOME}", rest) => ("~", rest),
        other => other,
    };
    let path = [&[first], rest].concat().join("/");
    (!path.contains(['*', '?', '$']) && !path.contains("..")).then_some(path)
}

struct Reader<'a> {
    texts: &'a [(&'a str, &'a str)],
    has_hole: fn(&str) -> bool,
    /// The working folder, while it is known.
    folder: Option<String>,
    /// Whether the script has come to a wait, or to a test that may be of any path.
    may_wait: bool,
    found: Vec<Access>,
}

impl Reader<'_> {
    fn command(&mut self, words: &[Traced], reach: Reach) {
        let (name, rest) = (&*words[0].text, &words[1..]);
        let mut operands = rest.iter().filter(|it| !it.text.starts_with('-'));
        let unless_condition =
            |kind| if self.is_condition(&words[0]) { AccessKind::Tests } else { kind };
        let (enters, reads) =
            (unless_condition(AccessKind::Enters), unless_condition(AccessKind::Reads));
        match name {
            "git" if rest.iter().any(|it| it.text == "clone") => {
                if let Some((path, word)) = self.clone_target(rest) {
                    self.add(AccessKind::Clones, Some(path), word, reach);
                }
            }
            "mkdir" => {
                operands.for_each(|it| self.add(AccessKind::Creates, self.path(it), it, reach))
            }
            _ if WAITING.contains(&name) => self.may_wait = true,
            _ if TESTING.contains(&name) => {
                let is_of_file =
                    |it: &Traced| matches!(&*it.text, "-d" | "-e" | "-f" | "-s" | "-x");
                self.may_wait |= name == "[" && rest.is_empty()
                    || rest.windows(2).any(|it| is_of_file(&it[0]) && self.path(&it[1]).is_none());
                operands.for_each(|it| self.add(AccessKind::Tests, self.path(it), it, reach));
            }
            _ if ENTERING.contains(&name) => {
                let word = operands.next();
                let path = word.map_or(Some("~".to_owned()), |it| self.path(it));
                word.into_iter().for_each(|it| self.add(enters, path.clone(), it, reach));
                if reach != Reach::Never {
                    self.folder = path;
                }
            }
            _ => {
                let given = match name {
                    // Git and `cp` are also given paths that need not exist.
                    "git" if rest.first().is_some_and(|it| it.text == "-C") => rest.get(1),
                    "git" => None,
                    "cp" => operands.next(),
                    _ if name.contains('/') => Some(&words[0]),
                    _ => operands.find(|it| it.text.contains('/')),
                };
                given.into_iter().for_each(|it| self.add(reads, self.path(it), it, reach));
            }
        }
    }

    fn add(&mut self, kind: AccessKind, path: Option<String>, word: &Traced, reach: Reach) {
        let counts = match kind {
            AccessKind::Enters | AccessKind::Reads => reach == Reach::Certain && !self.may_wait,
            AccessKind::Clones | AccessKind::Creates | AccessKind::Tests => true,
        };
        // What a script would do once a command has failed still shows that it looks after the path.
        let kind = if reach == Reach::Never { AccessKind::Tests } else { kind };
        let path = path.filter(|_| counts);
        self.found.extend(path.map(|path| Access { kind, path, word: word.clone() }));
    }

    fn is_condition(&self, name: &Traced) -> bool {
        name.origins().next().is_some_and(|it| {
            let before = self.texts[it.text].0[..it.range.start].trim_end_matches([' ', '!']);
            before.rsplit([' ', '\t', '\n', ';']).next() == Some("if")
        })
    }

    fn path(&self, word: &Traced) -> Option<String> {
        self.resolve(&word.with_tilde()?)
    }

    fn resolve(&self, path: &str) -> Option<String> {
        match path.chars().next().filter(|_| !(self.has_hole)(path))? {
            '/' | '~' => normal(path),
            _ => normal(&format!("{}/{path}", self.folder.as_ref()?)),
        }
    }

    fn clone_target<'w>(&self, words: &'w [Traced]) -> Option<(String, &'w Traced)> {
        let is_url = |it: &Traced| it.text.contains("://") || it.text.starts_with("git@");
        let last = words.last()?;
        let path = match words.iter().position(is_url).map(|at| &words[at..]) {
            _ if words[0].text == "-C" => None,
            Some([url]) => {
                let name = url.with_tilde()?;
                let name = name.trim_end_matches('/').rsplit(['/', ':']).next()?;
                self.resolve(name.strip_suffix(".git").unwrap_or(name))
            }
            Some([_, target]) if !target.text.starts_with('-') => self.path(target),
            Some(_) => None,
            None => last
                .with_tilde()
                .filter(|it| it.starts_with(['/', '~']) && words.len() > 2)
                .and_then(|it| self.resolve(&it)),
        };
        Some((path?, last))
    }
}
