//! From a name past a reference's target, such as `name` in `var.host.name`, to where it is written.

use super::Navigation;
use crate::{
    ide::Document,
    model::{Cursor, Definition, Name, references_in_block},
    syntax::{Attribute, Expr, ExprKind, ObjectItem},
    text::Span,
};

/// Type constructors and functions whose result has the keys that their arguments show.
const KEEPING_KEYS: [&str; 9] =
    ["object", "optional", "list", "set", "map", "tolist", "toset", "tomap", "sensitive"];

/// Gives the innermost of the names up to the cursor that is written out, or else the declaration.
pub(super) fn definition(document: &Document<'_>, cursor: &Cursor<'_>) -> Option<Navigation> {
    let references = references_in_block(cursor.enclosing_block()?);
    let (reference, last) = references.iter().find_map(|reference| {
        let mut names = reference.path.iter().filter_map(|it| it.name());
        Some((reference, names.find(|it| it.range.contains_inclusive(cursor.offset))?))
    })?;
    let (node, name) = (document.scope_at(cursor)?, reference.declared_name()?);
    let declaration = node.module.get(name)?;
    let member =
        reference.member_of(declaration).filter(|it| it.range.start() <= last.range.start());

    // The attribute that holds the keys, its place, and the last name that it stands for.
    let (holder, place, named) = match (&declaration.definition, name, member) {
        (Definition::Local(local), ..) => (Some(local), None, None),
        (_, Name::Variable(_), _) => {
            (declaration.argument("type").or(declaration.argument("default")), None, None)
        }
        (_, Name::Call(_), Some(member)) => {
            let callee = document.root().tree.callee(node.id, name).ok()?;
            let output = callee.module.get(&Name::Output(member.text.clone()))?;
            (output.argument("value"), Some(output.name_span()), Some(member))
        }
        (_, Name::Resource(_), Some(member)) => {
            let argument = declaration.argument(&member.text);
            (argument, argument.map(|it| it.name_span()), Some(member))
        }
        _ => (None, None, None),
    };
    let keys = reference.path.iter().filter_map(|it| it.name()).filter(|it| {
        named.is_none_or(|named| named.range.end() < it.range.start())
            && it.range.start() <= last.range.start()
    });
    let key = holder.and_then(|it| innermost_key(it, keys.map(|it| it.text.as_str())));
    let target = key.or(place).unwrap_or_else(|| declaration.name_span());
    Some(Navigation { origin: last.range, targets: vec![target] })
}

/// A name that is not written may be the key of a map, so the names after it still count.
fn innermost_key<'a>(holder: &Attribute, names: impl Iterator<Item = &'a str>) -> Option<Span> {
    let (mut expr, mut found) = (&holder.value, None);
    for name in names {
        if let Some(item) = item_named(expr, name) {
            let range = item.key.as_string().map_or(item.key.range, |it| it.content);
            (expr, found) = (&item.value, Some(holder.span.with_range(range)));
        }
    }
    found
}

fn item_named<'a>(expr: &'a Expr, name: &str) -> Option<&'a ObjectItem> {
    let inside = |it: &'a Expr| item_named(it, name);
    match &expr.kind {
        ExprKind::Object(items) => {
            items.iter().rfind(|it| it.key.as_string().is_some_and(|key| *key.value == *name))
        }
        ExprKind::Wrapped(inner) => inside(inner),
        ExprKind::Tuple(elements) => elements.iter().find_map(inside),
        ExprKind::For(it) => inside(&it.value),
        ExprKind::Conditional { then, otherwise, .. } => inside(then).or_else(|| inside(otherwise)),
        // The last argument of `merge` wins.
        ExprKind::Call(call) if call.function() == "merge" => {
            call.arguments.iter().rev().find_map(inside)
        }
        ExprKind::Call(call) if KEEPING_KEYS.contains(&call.function()) => {
            inside(call.arguments.first()?)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::ide::{definition, tests::Cursors};

    const DECLARATIONS: &str = r#"
variable "host" { type = object({ name = string, disk = optional(object({ size = number }), { size = 1 }) }) }
variable "hosts" { type = map(object({ port = number })) }
variable "untyped" { default = { zone = "a" } }
variable "open" {}
locals { sizes = merge({ small = 1 }, { "small" = 2, large = { cores = 8 } }) }
module "m" { source = "./m" }
#- m/main.tf
output "urls" { value = { web = "a" } }
"#;

    #[test]
    fn a_key_leads_to_where_it_is_written() {
        for (reference, expected) in [
            ("var.host.§name", "name = string"),
            ("var.host.§disk.size", "disk = optional"),
            ("var.host.disk.§size", "size = number"),
            ("var.host[\"§name\"]", "name = string"),
            ("var.hosts.web.§port", "port = number"),
            ("var.hosts[var.open].§port", "port = number"),
            ("var.untyped.§zone", "zone = \"a\""),
            ("var.open.§anything", "open\" {}"),
            ("local.sizes.§small", "small\" = 2"),
            ("local.sizes.large.§cores", "cores = 8"),
            ("module.m.urls.§web", "web = \"a\""),
            ("coder_agent.main.§arch", "arch = \"amd64\""),
            ("coder_agent.main.§token", "main\" {"),
        ] {
            let text = format!("output \"o\" {{ value = {reference} }}{DECLARATIONS}");
            let found = Cursors::new(&text).answers(|document, offset| {
                let target = definition(document, offset).expect(reference).targets.remove(0);
                target.source.text()[target.range.start().into()..].to_owned()
            });
            assert!(found.starts_with(&format!("--- {expected}")), "{reference}: {found}");
        }
    }
}
