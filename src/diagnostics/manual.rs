//! What each code means. The manual's pages are the one source, and their examples run as tests.

use super::Code;

const PAGES: [&str; 8] = [
    include_str!("../../docs/diagnostics.md"),
    include_str!("../../docs/diff.md"),
    include_str!("../../docs/form.md"),
    include_str!("../../docs/language-diagnostics.md"),
    include_str!("../../docs/push-diagnostics.md"),
    include_str!("../../docs/script-diagnostics.md"),
    include_str!("../../docs/tests.md"),
    include_str!("../../docs/workspace-diagnostics.md"),
];

impl Code {
    /// The code's section, as Markdown, without its heading.
    pub(crate) fn documentation(self) -> &'static str {
        let heading = format!("`{self}`\n");
        let mut sections = PAGES.iter().flat_map(|page| page.split("\n## "));
        let section = sections.find_map(|section| section.strip_prefix(&heading));
        section.expect("every code has a section").trim()
    }
}

#[cfg(test)]
mod tests {
    use std::{collections::BTreeMap, fs};

    use itertools::Itertools;
    use serde::Deserialize;
    use sha2::{Digest, Sha256};

    use super::*;
    use crate::{
        diagnostics::{Severity, Trait},
        fixture::{AGENT, Fixture, OMISSIONS, PROVIDER, SCRIPTS, UNUSED},
    };

    impl Code {
        /// Returns the examples in the code's section: the fault, and then its fix.
        pub(in crate::diagnostics) fn examples(self) -> impl Iterator<Item = &'static str> {
            let blocks = self.documentation().split("```tf\n").skip(1);
            blocks.map(|block| block.split_once("```").unwrap().0)
        }

        /// Makes a fixture of one example, with the files that its page takes for granted.
        pub(in crate::diagnostics) fn example(self, text: &str) -> Fixture {
            let padding = "-- 1 MiB of data";
            let fixture = Fixture::new(&text.replace(padding, &padding.repeat(1 << 16)));
            let fixture = if UNUSED.contains(&self) { fixture.showing_unused() } else { fixture };
            let is_of_omission = OMISSIONS.contains(&self);
            let fixture = if is_of_omission { fixture.unabridged() } else { fixture };
            if is_of_omission && self != Code::MissingProvider {
                fixture.write("provider.tf", PROVIDER);
            }
            if PAGES[0].contains(&format!("## `{self}`")) {
                fixture.add(SCRIPTS);
                fixture.write("agent.tf", AGENT);
            } else if !text.contains(r#"resource "coder_agent""#) {
                fixture.write("agent.tf", AGENT);
            }
            fixture
        }
    }

    fn findings(code: Code, text: &str) -> Vec<(Code, Severity)> {
        code.example(text).diagnostics().iter().map(|it| (it.code, it.severity)).dedup().collect()
    }

    #[test]
    fn each_example_shows_its_fault_and_its_fix_shows_none() {
        let mut wrong = Vec::new();
        for &code in Code::ALL {
            assert!(!code.documentation().is_empty(), "{code}");
            let Some((faulty, fixed)) = code.examples().collect_tuple() else {
                wrong.extend((!code.is(Trait::BeyondText)).then(|| format!("{code}: none")));
                continue;
            };
            let (faulty, fixed) = (findings(code, faulty), findings(code, fixed));
            let is_fault = |&(found, severity): &_| found == code || severity >= Severity::Warning;
            if !faulty.contains(&(code, code.severity())) || fixed.iter().any(is_fault) {
                wrong.push(format!("{code}: {faulty:?}, then {fixed:?}"));
            }
        }
        assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
    }

    /// What a real server made of the examples, in `fixtures/conformance/manual.json`.
    #[test]
    fn each_example_fails_where_a_server_refuses_it() {
        #[derive(Deserialize)]
        struct Verdicts {
            judged: BTreeMap<Code, Verdict>,
            /// The codes that Coder 2.35 cannot judge, each with the reason.
            unjudged: BTreeMap<Code, String>,
        }
        #[derive(Deserialize)]
        struct Verdict {
            /// These digests show that the faulty and the fixed example are still those that were
            /// run.
            digests: Vec<String>,
            faulty_refused_at: Option<String>,
            fixed_refused_at: Option<String>,
        }

        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/conformance/manual.json");
        let Verdicts { judged, unjudged } =
            serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        let titles = ["# Faults", "# The workspace form"];
        let pages =
            PAGES.iter().filter(|page| titles.iter().any(|it| page.starts_with(it))).join("");
        let is_due =
            |it: &&Code| pages.contains(&format!("## `{it}`")) && it.examples().count() == 2;
        let mut wrong = Vec::new();
        for &code in Code::ALL.iter().filter(is_due).filter(|it| !unjudged.contains_key(it)) {
            let verdict = judged.get(&code).unwrap_or_else(|| panic!("`{code}` has no verdict"));
            let digest =
                |text| Sha256::digest(text)[..4].iter().map(|it| format!("{it:02x}")).join("");
            assert_eq!(code.examples().map(digest).collect_vec(), verdict.digests, "{code}");
            assert_eq!(verdict.fixed_refused_at, None, "{code}");
            let found = code.example(code.examples().next().unwrap()).diagnostics();
            let found = found.iter().find(|it| it.code == code).unwrap();
            let stages = [
                ("so the push fails at upload", "upload"),
                ("so the push fails at import", "import"),
                ("so the push passes", "create"),
            ];
            let named = stages.iter().find(|it| found.message.contains(it.0)).map(|it| it.1);
            let refused_at = verdict.faulty_refused_at.as_deref();
            if named.is_some_and(|it| Some(it) != refused_at)
                || (found.severity == Severity::Error && refused_at.is_none())
            {
                wrong.push(format!("{refused_at:?}: {}", found.message));
            }
        }
        assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
    }
}
