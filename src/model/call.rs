//! What a call gives the variables of its callee. Each language writes that in its own way.

use std::sync::Arc;

use super::is_meta;
use crate::{
    syntax::{Attribute, Block, Body, Expr, ExprKind},
    text::{Span, TextRange},
};

pub(crate) struct CallInputs<'a> {
    pub(crate) listed: Vec<CallInput<'a>>,
    /// An `inputs` whose names are not all written out.
    pub(crate) computed: Option<&'a Arc<Attribute>>,
}

pub(crate) struct CallInput<'a> {
    pub(crate) name: &'a str,
    pub(crate) name_range: TextRange,
    pub(crate) value: &'a Expr,
    /// The argument that is this input or contains it.
    pub(crate) holder: &'a Arc<Attribute>,
}

impl<'a> CallInputs<'a> {
    /// `call` is a `module`, `run`, `component`, `stack` or `deployment` block.
    pub(crate) fn of(call: &'a Block) -> CallInputs<'a> {
        let body = &call.body;
        let nested = |kind| body.blocks_of(kind).flat_map(|it| arguments(&it.body));
        let listed = match call.kind.text.as_str() {
            // A `_` block sets the variables whose names are those of the call's own arguments.
            "module" => arguments(body)
                .filter(|it| !is_meta("module", it.name))
                .chain(nested("_"))
                .collect(),
            "run" => nested("variables").collect(),
            _ => return CallInputs::of_object(body.attribute("inputs")),
        };
        CallInputs { listed, computed: None }
    }

    fn of_object(inputs: Option<&'a Arc<Attribute>>) -> CallInputs<'a> {
        let Some(holder) = inputs else { return CallInputs { listed: Vec::new(), computed: None } };
        let ExprKind::Object(items) = &holder.value.kind else {
            return CallInputs { listed: Vec::new(), computed: inputs };
        };
        let listed = items.iter().filter_map(|item| {
            let key = item.key.as_string().filter(|it| &*it.value != "//")?;
            Some(CallInput {
                name: &key.value,
                name_range: key.content,
                value: &item.value,
                holder,
            })
        });
        let is_open = holder.is_damaged || items.iter().any(|it| it.key.as_string().is_none());
        CallInputs { listed: listed.collect(), computed: inputs.filter(|_| is_open) }
    }

    pub(crate) fn named(&self, name: &str) -> Option<&CallInput<'a>> {
        self.listed.iter().rfind(|it| it.name == name)
    }
}

impl CallInput<'_> {
    pub(crate) fn name_span(&self) -> Span {
        self.holder.span.with_range(self.name_range)
    }

    pub(crate) fn value_span(&self) -> Span {
        self.holder.span.with_range(self.value.range)
    }
}

fn arguments(body: &Body) -> impl Iterator<Item = CallInput<'_>> {
    body.attributes.iter().map(|it| CallInput {
        name: &it.name.text,
        name_range: it.name.range,
        value: &it.value,
        holder: it,
    })
}
