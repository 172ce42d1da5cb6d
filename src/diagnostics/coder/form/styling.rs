//! `ignored-styling`: the form ignores what it does not understand in a parameter's `styling`.

use itertools::Itertools;
use serde_json::{Map, Value as Json};

use super::{Code, Fault, Report};
use crate::{
    coder::Build,
    diagnostics::fault::{alternatives, quoted},
    schema::CoderType,
    text::nearest_name,
};

const FLAGS: [&str; 2] = ["disabled", "mask_input"];
const TEXTS: [&str; 2] = ["label", "placeholder"];

pub(in crate::diagnostics) fn check(import: &Build<'_>, report: &mut Report<'_>) {
    for block in import.form_blocks(CoderType::Parameter) {
        let styling = block.argument("styling");
        let is_own = !import.root.tree[block.node()].is_downloaded;
        let Some(text) = styling.known_text().filter(|it| is_own && !it.is_empty()) else {
            continue;
        };
        let problem = match serde_json::from_str::<Map<String, Json>>(&text) {
            Ok(all) => all.iter().filter_map(|(key, value)| flaw(key, value)).join(", and "),
            Err(_) => "this is no JSON object, and the form ignores it".to_owned(),
        };
        if !problem.is_empty() {
            report
                .add_for_any_call(block.node(), Fault::of(Code::IgnoredStyling, &styling, problem));
        }
    }
}

fn flaw(key: &str, value: &Json) -> Option<String> {
    let wanted = match key {
        _ if FLAGS.contains(&key) => (!value.is_boolean()).then_some("`true` or `false`"),
        _ if TEXTS.contains(&key) => (!value.is_string()).then_some("a string"),
        _ => {
            let known = [FLAGS, TEXTS].concat();
            let hint = match nearest_name(key, known.iter().copied()) {
                Some(near) => format!("did you mean {}?", quoted(near)),
                None => format!("it knows {}", alternatives(&known)),
            };
            return Some(format!("the form ignores the key {} ({hint})", quoted(key)));
        }
    };
    let wanted = wanted.filter(|_| !value.is_null())?;
    Some(format!("the form ignores {} unless it is {wanted}", quoted(key)))
}
