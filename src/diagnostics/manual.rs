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
    use itertools::Itertools;

    use super::*;
    use crate::{
        diagnostics::{Severity, Trait},
        fixture::{AGENT, Fixture, PROVIDER, SCRIPTS},
    };

    impl Code {
        /// The texts in its section: the fault, and then its fix.
        pub(in crate::diagnostics) fn examples(self) -> impl Iterator<Item = &'static str> {
            let blocks = self.documentation().split("```tf\n").skip(1);
            blocks.map(|block| block.split_once("```").unwrap().0)
        }

        /// One of them, with the files that its page takes for granted.
        pub(in crate::diagnostics) fn example(self, text: &str) -> Fixture {
            let padding = "-- 1 MiB of data";
            let fixture = Fixture::new(&text.replace(padding, &padding.repeat(1 << 16)));
            let is_of_omission = matches!(
                self,
                Code::MissingArgument | Code::MissingProvider | Code::UnusedParameter
            );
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
}
