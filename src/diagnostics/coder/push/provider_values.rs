//! The provider's checks of single values. `validate` runs them on literals only, since it takes
//! every variable for unknown, a module's arguments too.

use super::{Fault, Push, alternatives, fixes, integer, quoted};
use crate::{
    build::Argument,
    diagnostics::Code,
    schema::{CoderType, Restriction},
    text::nearest_name,
};
use itertools::Itertools;

pub(super) fn check(push: &mut Push<'_, '_>) {
    for &ty in CoderType::ALL {
        let arguments = ty.schema().arguments.iter();
        let restricted = arguments.filter_map(|it| Some((it.name, it.restriction?))).collect_vec();
        // An `arch` often follows a list of machine types, each of which would cost an evaluation.
        if restricted.is_empty() || (ty == CoderType::Agent && !push.is_import()) {
            continue;
        }
        for block in push.blocks(ty) {
            for &(name, restriction) in &restricted {
                if let Some(fault) = violation(restriction, name, &block.argument(name)) {
                    push.add(&block, fault);
                }
            }
        }
    }
}

fn violation(restriction: Restriction, name: &str, argument: &Argument) -> Option<Fault> {
    let text = argument.known_text()?;
    let fault = |problem: String| Fault::of(Code::InvalidProviderValue, argument, problem);
    let refused = || fault(format!("the provider refuses {} for `{name}`", quoted(&text)));
    Some(match restriction {
        Restriction::Slug if !is_slug(&text) => {
            let slug = text.to_lowercase().replace(['_', ' ', '.'], "-");
            refused()
                .remedy("use lower-case letters, digits and single hyphens between them")
                .fixed_by(fixes::replace_text(argument, &slug).filter(|_| is_slug(&slug)))
        }
        Restriction::EnvName if !is_env_name(&text) => {
            refused().remedy("use letters, digits and `_`, and no digit first")
        }
        Restriction::MaxBytes(limit) if text.len() > limit => {
            fault(format!("`{name}` has {} bytes and the provider takes {limit}", text.len()))
        }
        Restriction::AtLeast(least) if integer(argument)? < least => {
            fault(format!("`{name}` is {text}, below the provider's minimum of {least}"))
        }
        Restriction::OneOf(values) if !values.contains(&&*text) => {
            let meant = nearest_name(&text, values.iter().copied());
            refused()
                .remedy(format!("use {}", alternatives(values)))
                .fixed_by(meant.and_then(|it| fixes::replace_text(argument, it)))
        }
        _ => return None,
    })
}

pub(crate) fn is_slug(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    text.split('-').all(|word| !word.is_empty() && word.bytes().all(is_allowed))
}

fn is_env_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
