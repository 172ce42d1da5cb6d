//! `invalid-kubernetes-value`: quantities and labels that Kubernetes refuses.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::{Code, Fault, Report, resources, sample};
use crate::{
    build::{Argument, Frame},
    certainty::Assumption,
    coder::{Build, BuildKind},
    diagnostics::fault::quoted,
    eval::Data,
    schema::{Format, Persistence},
    syntax::{Attribute, ExprKind},
};

const MAX_LABEL_LENGTH: usize = 63;

pub(in crate::diagnostics) fn check(import: &Build<'_>, report: &mut Report<'_>) {
    let mut scenario = sample(import.root, BuildKind::Choice);
    for (name, unknown) in import.required_parameters() {
        scenario.parameters.entry(name).or_insert(unknown);
    }
    let build = Build::owning(import.root, scenario);
    for (resource, facts) in resources(&build, Persistence::has_formats) {
        build.view(&resource).for_each_argument(&mut |path, view, attribute| {
            let format = facts.format(&path.join(".")).filter(|_| view.existence.is_certain());
            let Some(format) = format else { return };
            for fault in parts(&view.frame, attribute).iter().filter_map(|it| fault(format, it)) {
                report.add(view.node(), fault.assuming(&view.basis));
            }
        });
    }
}

/// The values of a map that is written out, each with its own basis, or else the whole argument.
fn parts(frame: &Frame<'_>, attribute: &Arc<Attribute>) -> Vec<Argument> {
    let ExprKind::Object(items) = &attribute.value.kind else {
        return vec![frame.argument(attribute)];
    };
    let parts = items.iter().map(|item| Argument {
        attribute: None,
        span: attribute.span.with_range(item.value.range),
        evaluated: frame.evaluate_expr(&item.value, attribute.source(), &attribute.name.text),
    });
    parts.collect()
}

fn fault(format: Format, part: &Argument) -> Option<Fault> {
    static QUANTITY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[+-]?[0-9]*\.?[0-9]*([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$")
            .expect("the pattern is valid")
    });

    // A made-up name is longer than most, but a made-up identifier is as long as any.
    let value = &part.evaluated.value;
    if value.is_secret()
        || part.basis().assumptions().iter().any(|it| matches!(it, Assumption::Ownership(_)))
    {
        return None;
    }
    let values = match &value.data {
        Data::Object(entries) | Data::Map(_, entries) => entries.values().collect(),
        _ => vec![value],
    };
    let mut texts = values.into_iter().filter_map(|it| part.text_of(it).ok().flatten());
    let fault = |problem| Fault::of(Code::InvalidKubernetesValue, part, problem);
    Some(match format {
        Format::Quantity => {
            let text = texts.find(|it| !QUANTITY.is_match(it))?;
            fault(format!("Kubernetes refuses {} as a quantity", quoted(&text)))
                .remedy("write a number, with a unit such as `m`, `Mi`, `G` or `Gi`")
        }
        Format::Label => {
            let length = texts.map(|it| it.len()).find(|it| *it > MAX_LABEL_LENGTH)?;
            fault(format!("a label has {length} characters here, and Kubernetes takes at most {MAX_LABEL_LENGTH}"))
                .remedy("shorten it, or make it an annotation")
        }
    })
}
