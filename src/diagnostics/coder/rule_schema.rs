//! `invalid-rule`: what the provider's schema refuses.

use itertools::Itertools;

use super::{Code, Fault};
use crate::{
    coder::order::{InvalidRule, Problem},
    text::nearest_name,
};

pub(super) fn describe(fault: &InvalidRule, problem: &Problem) -> Fault {
    let message = match fault {
        InvalidRule::ResourceForData => {
            "`coder_script_order` is a data source; write `data` for `resource`".to_owned()
        }
        InvalidRule::NoRule => "a `coder_script_order` needs at least one `rule` block".to_owned(),
        InvalidRule::Missing(side) => format!("the rule needs `{side}`, a list of selectors"),
        InvalidRule::Empty(side) => {
            format!("`{side}` needs at least one selector, such as \"coder_script.NAME\"")
        }
        InvalidRule::NotAList { side, is_string: true } => {
            format!("`{side}` takes a list; put the selector in brackets")
        }
        InvalidRule::NotAList { side, is_string: false } => {
            format!("`{side}` takes a list of selector strings")
        }
        InvalidRule::NotASelector => {
            "a selector is a string such as \"coder_script.NAME\" or \"module.NAME\"".to_owned()
        }
        InvalidRule::BadChoice { argument, given, choices: [one, other] } => {
            let given = given.as_ref().map(|given| format!(", not {given:?}")).unwrap_or_default();
            format!("`{argument}` is \"{one}\" or \"{other}\"{given}")
        }
        InvalidRule::UnknownArgument { name, .. } if name == "rule" => {
            "`rule` is a block; write it without `=`".to_owned()
        }
        InvalidRule::UnknownArgument { name, known } => {
            match nearest_name(name, known.iter().copied()) {
                Some(near) => format!("no argument `{name}` here; did you mean `{near}`?"),
                None => {
                    format!("no argument `{name}` here; there are `{}`", known.iter().join("`, `"))
                }
            }
        }
        InvalidRule::UnknownBlock(kind) => match nearest_name(kind, ["rule"]) {
            Some(near) if near != kind => format!("no block `{kind}` here; did you mean `{near}`?"),
            _ => format!("no block `{kind}` here"),
        },
    };
    Fault::at(Code::InvalidRule, &problem.span, message)
}
