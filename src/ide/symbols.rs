//! Document and workspace symbols.

use itertools::Itertools;
use smol_str::SmolStr;

use crate::{
    model::{File, Module, Name},
    syntax::{Attribute, Block},
    text::{Span, TextRange},
};

pub(crate) struct Symbol {
    /// The name, which is never empty.
    pub(crate) name: String,
    pub(crate) kind: SymbolKind,
    pub(crate) span: Span,
    /// This range lies inside `span`.
    pub(crate) name_range: TextRange,
    pub(crate) children: Vec<Symbol>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SymbolKind {
    Resource,
    Module,
    Variable,
    Local,
    Output,
    Block,
}

impl Symbol {
    /// In JSON a block's name lies before its body, so the span is widened to hold both.
    fn new(name: String, kind: SymbolKind, span: &Span, name_range: TextRange) -> Symbol {
        let span = span.with_range(span.range.cover(name_range));
        Symbol { name, kind, span, name_range, children: Vec::new() }
    }
}

/// The blocks, by their address where they have one, and the values of `locals` and of a file of
/// variables.
pub(crate) fn document_symbols(file: &File) -> Vec<Symbol> {
    let values = file.body().attributes.iter().map(|it| value_symbol(it, Name::Variable));
    let blocks = file.body().blocks.iter().map(|block| block_symbol(block, Name::of_block(block)));
    values.chain(blocks).collect()
}

/// The declarations that match what the user typed in the workspace's symbol search.
pub(crate) fn module_symbols(module: &Module, query: &str) -> Vec<Symbol> {
    let query = query.to_lowercase();
    let symbols = module.declarations.iter().filter_map(|it| {
        let (address, name_range) = (it.name.to_string(), it.name_span().range);
        holds_in_order(&address.to_lowercase(), &query)
            .then(|| Symbol::new(address, kind_of(&it.name), it.definition.span(), name_range))
    });
    symbols.collect()
}

/// The match is loose because editors rank and filter the answer again.
fn holds_in_order(address: &str, query: &str) -> bool {
    let mut rest = address.chars();
    query.chars().filter(|it| !it.is_whitespace()).all(|wanted| rest.any(|it| it == wanted))
}

fn block_symbol(block: &Block, name: Option<Name>) -> Symbol {
    let header = || std::iter::once(&block.kind).chain(&block.labels).map(|it| &it.text).join(" ");
    let (text, kind) = match name {
        Some(name) => (name.to_string(), kind_of(&name)),
        None => (header(), SymbolKind::Block),
    };
    let locals = block.body.attributes.iter().filter(|_| block.kind.text == "locals");
    let nested = block.body.blocks.iter().map(|nested| {
        block_symbol(nested, Name::of_block(nested).filter(|_| block.kind.text == "check"))
    });
    let children = locals.map(|it| value_symbol(it, Name::Local)).chain(nested).collect();
    Symbol { children, ..Symbol::new(text, kind, &block.span, block.name_span().range) }
}

fn value_symbol(attribute: &Attribute, name: fn(SmolStr) -> Name) -> Symbol {
    let name = name(attribute.name.text.clone());
    Symbol::new(name.to_string(), kind_of(&name), &attribute.span, attribute.name.range)
}

fn kind_of(name: &Name) -> SymbolKind {
    match name {
        Name::Variable(_) => SymbolKind::Variable,
        Name::Local(_) => SymbolKind::Local,
        Name::Output(_) => SymbolKind::Output,
        Name::Call(_) => SymbolKind::Module,
        Name::Resource(_) => SymbolKind::Resource,
        Name::Provider { .. } | Name::Block { .. } => SymbolKind::Block,
    }
}

#[cfg(test)]
mod tests {
    use std::{path::Path, sync::Arc};

    use super::*;
    use crate::text::Source;

    const NATIVE: &str = r#"
terraform {
  backend "local" {}
}
variable "size" {}
locals { name = "a" }
resource "coder_script" "install" {
  dynamic "x" {}
}
resource "half" {}
check "up" {
  data "http" "home" {}
}
"#;

    fn outline(symbols: &[Symbol]) -> String {
        let shown = symbols.iter().map(|symbol| {
            assert!(symbol.span.range.contains_range(symbol.name_range), "{}", symbol.name);
            match &symbol.children[..] {
                [] => symbol.name.clone(),
                children => format!("{} ({})", symbol.name, outline(children)),
            }
        });
        shown.collect_vec().join(", ")
    }

    #[test]
    fn a_file_is_outlined() {
        for (name, text, expected) in [
            (
                "main.tf",
                NATIVE,
                "terraform (backend local), var.size, locals (local.name), \
                 coder_script.install (dynamic x), resource half, check up (data.http.home)",
            ),
            (
                "main.tf.json",
                r#"{"locals": {"a": 1}, "module": {"m": {}, "n": {}}}"#,
                "locals (local.a), module.m, module.n",
            ),
            ("terraform.tfvars", "size = 1\n", "var.size"),
        ] {
            assert_eq!(outline(&document_symbols(&File::parse(Source::new(name, text)))), expected);
        }
    }

    #[test]
    fn a_query_matches_its_letters_in_order() {
        let file = Arc::new(File::parse(Source::new("main.tf", NATIVE)));
        let module = Module::new(Path::new(""), vec![file], Vec::new());
        for (query, expected) in [
            ("", "var.size, local.name, coder_script.install, data.http.home"),
            ("Script inst", "coder_script.install"),
            ("ezis", ""),
        ] {
            assert_eq!(outline(&module_symbols(&module, query)), expected);
        }
    }
}
