//! Which properties of a JSON file are blocks, and how the strings of the others are read.
//!
//! The nested blocks of other providers than Coder's are not known here. They stay attributes,
//! which keeps their references.

use crate::{
    schema::{self, BlockSchema, CoderType, Others, Usage},
    syntax::{BlockHeader, JsonRole},
};

pub(super) fn role(file: &BlockSchema, enclosing: &[BlockHeader], name: &str) -> JsonRole {
    let (mut language, mut provider) = (file, None);
    for BlockHeader { kind, labels } in enclosing {
        let nested = |name: &str| provider.and_then(|it: &BlockSchema| it.block(name));
        provider = match (language.block(&kind.text), &labels[..]) {
            (None, _) => nested(&kind.text),
            (Some(_), [type_name, _]) => CoderType::named(&type_name.text).map(CoderType::schema),
            (Some(it), [made]) if it.name == "dynamic" => nested(&made.text),
            (Some(it), _) => provider.filter(|_| it.others == Others::OfProvider),
        };
        language = language.block(&kind.text).unwrap_or(schema::provider_block());
    }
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
