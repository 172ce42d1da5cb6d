//! Hover on a name that a schema, a module or the table of functions describes.

use itertools::Itertools;

use super::{Answer, Context, markdown};
use crate::{
    eval::{Signature, Type},
    model::{CallInputs, Name, references_in_block},
    schema::{ArgumentSchema, Heading, Need, Restriction, Successor},
    syntax::ExprKind,
};

impl Context<'_> {
    pub(super) fn on_function(&self) -> Option<Answer> {
        let call = self.cursor.expressions().last().and_then(|it| match &it.kind {
            ExprKind::Call(call) if call.name.range.contains_inclusive(self.cursor.offset) => {
                Some(call)
            }
            _ => None,
        })?;
        let signature =
            Signature::of(call.function()).filter(|_| self.document.general_features)?;
        let paragraphs =
            vec![markdown::code(&signature.to_string()), sentence(signature.description)];
        Some((call.name.range, paragraphs))
    }

    /// Adds to the answer about a reference what the schema says of its attribute.
    pub(super) fn with_attribute(&self, answer: Option<Answer>) -> Option<Answer> {
        let Some((range, described)) = self.on_attribute() else { return answer };
        let (range, value) = answer.unwrap_or((range, Vec::new()));
        Some((range, value.into_iter().chain(described).collect()))
    }

    fn on_attribute(&self) -> Option<Answer> {
        let module = self.module().filter(|_| self.document.general_features)?;
        references_in_block(self.cursor.enclosing_block()?).iter().find_map(|reference| {
            let target = module.get(reference.declared_name()?)?;
            let name = reference.member_of(target)?;
            let schema = self.root.providers().schema_of(module, target)?;
            let heading = schema
                .heading_of(&name.text)
                .filter(|_| name.range.contains_inclusive(self.cursor.offset))?;
            Some((
                name.range,
                described(
                    heading,
                    typed(&schema.attribute_type(&name.text)?).into_iter().collect(),
                ),
            ))
        })
    }

    /// Answers on an argument of a module call, or an entry of a tfvars file.
    pub(super) fn on_variable_argument(&self) -> Option<Answer> {
        let (attribute, inputs) =
            (self.cursor.attribute?, self.cursor.blocks.first().map(|it| CallInputs::of(it)));
        let listed = inputs.iter().flat_map(|it| &it.listed).map(|it| it.name_span());
        let name = listed.chain([attribute.name_span()]).find(|it| self.is_on(it))?;
        let module =
            self.document.module_set_at(&self.cursor).filter(|_| self.document.general_features)?;
        let variable = module.get(&Name::Variable(name.text().into()))?;
        let written = |name| {
            variable.argument(name).map(|it| it.value_span().text().split_whitespace().join(" "))
        };
        let is_secret =
            ["sensitive", "ephemeral"].into_iter().filter_map(written).any(|it| it != "false");
        let default = match written("default") {
            None => "required".to_owned(),
            Some(_) if is_secret => "with a sensitive default".to_owned(),
            Some(default) => format!("by default {}", markdown::code(&default)),
        };
        let facts =
            written("type").map(|it| markdown::code(&it)).into_iter().chain([default]).join(", ");
        let title = format!("{}: {facts}", self.link(name.text(), &variable.name_span()));
        let description = variable.argument("description").and_then(|it| it.value.as_string());
        let paragraphs = [title].into_iter().chain(description.map(|it| sentence(&it.value)));
        Some((name.range, paragraphs.collect()))
    }

    /// Answers on the name of an argument, or on the header of a block.
    pub(super) fn on_listed_name(&self) -> Option<Answer> {
        let blocks = &self.cursor.blocks;
        let shape = self.document.shape_of(blocks).filter(|_| self.document.general_features)?;
        if let Some(attribute) = self.cursor.attribute {
            let argument = shape
                .argument(&attribute.name.text)
                .filter(|_| self.is_on(&attribute.name_span()))?;
            return Some((attribute.name.range, described(argument, facts(argument))));
        }
        let (block, offset) = (blocks.last()?, self.cursor.offset);
        let (range, schema) =
            match block.labels.first().filter(|it| it.range.contains_inclusive(offset)) {
                Some(label) => (label.range, shape.provider.filter(|it| !it.name.is_empty())?),
                None => (block.kind.range, shape.language.or(shape.provider)?),
            };
        range.contains_inclusive(offset).then(|| (range, described(schema, Vec::new())))
    }
}

fn typed(ty: &Type) -> Option<String> {
    (*ty != Type::Dynamic).then(|| markdown::code(&ty.to_string()))
}

fn facts(argument: &ArgumentSchema) -> Vec<String> {
    let need = match (argument.need, &argument.default) {
        (Need::Required, _) => "required".to_owned(),
        (Need::ReadOnly, _) => "computed".to_owned(),
        (Need::Optional, None) => "optional".to_owned(),
        (Need::Optional, Some(it)) => format!("by default {}", markdown::code(&it.to_string())),
    };
    let allowed = match argument.restriction {
        Some(Restriction::OneOf(all)) => {
            Some(format!("one of {}", all.iter().map(|it| markdown::code(it)).join(" ")))
        }
        _ => None,
    };
    typed(&argument.ty).into_iter().chain([need]).chain(allowed).collect()
}

fn described(heading: &Heading, facts: Vec<String>) -> Vec<String> {
    let name = markdown::code(&heading.name);
    let name = if heading.is_deprecated { format!("~~{name}~~") } else { name };
    let title = if facts.is_empty() { name } else { format!("{name}: {}", facts.join(", ")) };
    let advice = heading.successor.map(Successor::advice).map(|it| format!(": {it}"));
    let deprecation =
        heading.is_deprecated.then(|| format!("Deprecated{}", advice.unwrap_or_default()));
    let description = Some(heading.description.to_string()).filter(|it| !it.is_empty());
    let sentences = description.into_iter().chain(deprecation).map(|it| sentence(&it));
    [title].into_iter().chain(sentences).collect()
}

pub(super) fn sentence(text: &str) -> String {
    let text = text.split_whitespace().join(" ");
    markdown::prose(&text) + if text.ends_with(['.', '?', '!']) { "" } else { "." }
}
