//! Which properties of a JSON file are blocks, and how the strings of the others are read.
//!
//! The nested blocks of other providers than Coder's are not known here. They stay attributes,
//! which keeps their references.

use crate::{
    schema::{self, BlockSchema, CoderType, Others, Shape, Usage},
    syntax::{BlockHeader, JsonRole},
};

pub(super) fn role(file: &BlockSchema, enclosing: &[BlockHeader], name: &str) -> JsonRole {
    let mut shape = Shape { language: Some(file), provider: None };
    for BlockHeader { kind, labels } in enclosing {
        shape = shape.inside(&kind.text, labels.first().map(|it| &*it.text));
        if let [type_name, _] = &labels[..] {
            shape.provider = CoderType::named(&type_name.text).map(CoderType::schema);
        }
    }
    let (language, provider) = (shape.language.unwrap_or(schema::provider_block()), shape.provider);
    if let Some(block) = language.block(name).or_else(|| provider?.block(name)) {
        return JsonRole::Block { labels: block.labels.len() };
    }
    match language.argument(name) {
        Some(it) if it.is_constant => JsonRole::Literal,
        Some(it) if it.usage != Some(Usage::Value) => JsonRole::Expression,
        None if matches!(language.others, Others::Constants | Others::Nothing) => JsonRole::Literal,
        _ => JsonRole::Template,
    }
}
