//! The provider's checks of single values. `validate` runs them on literals only, since it takes
//! every variable for unknown, a module's arguments too.

use super::{Fault, Push, fault::alternatives, fixes, integer, quoted};
use crate::{address::ResourceMode, analysis::Argument, diagnostics::Code, text::nearest_name};

enum Rule {
    Slug,
    EnvName,
    MaxBytes(usize),
    AtLeast(i64),
    OneOf(&'static [&'static str]),
}

type Arguments = &'static [(&'static str, Rule)];

const RULES: &[(ResourceMode, &str, Arguments)] = &[
    (
        ResourceMode::Managed,
        "coder_agent",
        &[
            ("os", Rule::OneOf(&["linux", "darwin", "windows"])),
            ("arch", Rule::OneOf(&["amd64", "armv7", "arm64"])),
            ("startup_script_behavior", Rule::OneOf(&["blocking", "non-blocking"])),
        ],
    ),
    (
        ResourceMode::Managed,
        "coder_app",
        &[
            ("slug", Rule::Slug),
            ("display_name", Rule::MaxBytes(64)),
            ("group", Rule::MaxBytes(64)),
            ("tooltip", Rule::MaxBytes(2048)),
            ("share", Rule::OneOf(&["owner", "authenticated", "public"])),
            ("open_in", Rule::OneOf(&["tab", "slim-window"])),
        ],
    ),
    (
        ResourceMode::Managed,
        "coder_env",
        &[
            ("name", Rule::EnvName),
            ("merge_strategy", Rule::OneOf(&["replace", "append", "prepend", "error"])),
        ],
    ),
    (ResourceMode::Managed, "coder_script", &[("timeout", Rule::AtLeast(1))]),
    (
        ResourceMode::Data,
        "coder_parameter",
        &[("type", Rule::OneOf(&["string", "number", "bool", "list(string)"]))],
    ),
];

pub(super) fn check(push: &mut Push<'_, '_>) {
    for (mode, type_name, rules) in RULES {
        // An `arch` often follows a list of machine types, each of which would cost an evaluation.
        if *type_name == "coder_agent" && !push.is_import() {
            continue;
        }
        for block in push.evaluation.blocks_in(&push.modules, *mode, type_name) {
            for (name, rule) in *rules {
                if let Some(fault) = rule.apply(name, &block.argument(name)) {
                    push.add(&block, fault);
                }
            }
        }
    }
}

impl Rule {
    fn apply(&self, name: &str, argument: &Argument) -> Option<Fault> {
        let text = argument.known_text()?;
        let fault = |problem: String| Fault::of(Code::InvalidProviderValue, argument, problem);
        let refused = || fault(format!("the provider refuses {} for `{name}`", quoted(&text)));
        Some(match self {
            Rule::Slug if !is_slug(&text) => {
                let slug = text.to_lowercase().replace(['_', ' ', '.'], "-");
                refused()
                    .remedy("use lower-case letters, digits and single hyphens between them")
                    .fixed_by(fixes::replace_text(argument, &slug).filter(|_| is_slug(&slug)))
            }
            Rule::EnvName if !is_env_name(&text) => {
                refused().remedy("use letters, digits and `_`, and no digit first")
            }
            Rule::MaxBytes(limit) if text.len() > *limit => {
                fault(format!("`{name}` has {} bytes and the provider takes {limit}", text.len()))
            }
            Rule::AtLeast(least) if integer(argument)? < *least => {
                fault(format!("`{name}` is {text}, below the provider's minimum of {least}"))
            }
            Rule::OneOf(values) if !values.contains(&&*text) => {
                let meant = nearest_name(&text, values.iter().copied());
                refused()
                    .remedy(format!("use {}", alternatives(values)))
                    .fixed_by(meant.and_then(|it| fixes::replace_text(argument, it)))
            }
            _ => return None,
        })
    }
}

pub(crate) fn is_slug(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    text.split('-').all(|word| !word.is_empty() && word.bytes().all(is_allowed))
}

fn is_env_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
