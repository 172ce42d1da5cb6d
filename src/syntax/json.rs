//! JSON syntax, lowered to the same tree as native syntax.
//!
//! A file that is not JSON has one error and no content. The native parser reads the templates and
//! expressions inside strings, and places them where they are written.

use std::{slice, sync::Arc};

use jsonc_parser::{
    CollectOptions, ParseOptions, Scanner, ScannerOptions,
    ast::{Object, ObjectProp, Value},
    common::Ranged,
    errors::{ParseError, ParseErrorKind},
    tokens::Token,
};

use super::{
    Attribute, BYTE_ORDER_MARK, Block, BlockHeader, Body, Expr, ExprKind, Ident, JsonRole,
    MAX_ERRORS, MAX_NESTING, ObjectItem, Parse, Parser, StringLiteral, SyntaxError,
    strings::{Placement, Spelling},
    text_range,
};
use crate::text::{Source, TextRange, TextSize};

const STRICT: ParseOptions = ParseOptions {
    allow_comments: false,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

const COMMENT_KEY: &str = "//";
/// Each element takes a few hundred times its text in memory.
const MAX_ELEMENTS: usize = 2_000_000;

pub(super) fn parse(
    source: &Arc<Source>,
    role: &dyn Fn(&[BlockHeader], &str) -> JsonRole,
) -> Parse {
    let text = source.text().strip_prefix(BYTE_ORDER_MARK).unwrap_or(source.text());
    let base = source.text().len() - text.len();
    let mut lowering =
        Lowering { source, base, role, headers: Vec::new(), errors: Vec::new(), faults: 0 };
    if has_too_many_elements(text) {
        let message = format!("the file has more than {MAX_ELEMENTS} elements");
        let error = SyntaxError { range: text_range(base..base), message, is_limit: true };
        return Parse {
            body: lowering.refuse(error),
            errors: lowering.errors,
            comments: Vec::new(),
        };
    }
    let root = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &STRICT);
    let body = match root.map(|root| root.value) {
        Ok(Some(root)) => lowering.file(&root),
        Ok(None) => lowering.refuse(SyntaxError::new(text_range(base..base), "expected `{`")),
        Err(error) => lowering.refuse(lowering.json_error(&error)),
    };
    lowering.errors.sort_by_key(|error| error.range.start());
    lowering.errors.truncate(MAX_ERRORS);
    Parse { body, errors: lowering.errors, comments: Vec::new() }
}

fn has_too_many_elements(text: &str) -> bool {
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    let mut commas = std::iter::from_fn(|| scanner.scan().ok()?).filter(|it| *it == Token::Comma);
    text.len() > 2 * MAX_ELEMENTS && commas.nth(MAX_ELEMENTS).is_some()
}

struct Lowering<'a> {
    source: &'a Arc<Source>,
    /// The length of the byte order mark.
    base: usize,
    role: &'a dyn Fn(&[BlockHeader], &str) -> JsonRole,
    headers: Vec<BlockHeader>,
    errors: Vec<SyntaxError>,
    /// Counts the errors that are inside expressions.
    faults: usize,
}

impl Lowering<'_> {
    fn refuse(&mut self, error: SyntaxError) -> Body {
        self.errors.push(error);
        Body { is_damaged: true, ..Body::default() }
    }

    fn json_error(&self, error: &ParseError) -> SyntaxError {
        let range = self.narrow_range(&error.range());
        if matches!(error.kind(), ParseErrorKind::NestingDepthExceeded) {
            return SyntaxError::too_deep(range);
        }
        let mut reason = error.kind().to_string();
        reason.get_mut(..1).into_iter().for_each(str::make_ascii_lowercase);
        SyntaxError::new(range, format_args!("invalid JSON: {reason}"))
    }

    fn file(&mut self, root: &Value<'_>) -> Body {
        if let Some(deepest) = deeper_than(root, MAX_NESTING) {
            return self.refuse(SyntaxError::too_deep(self.narrow_range(&deepest.range())));
        }
        if let Value::NullKeyword(null) = root {
            return self.refuse(SyntaxError::new(self.range(null), "expected `{`"));
        }
        let mut body = Body::default();
        let objects = self.objects(root, &mut body);
        self.fill(&mut body, &objects, 1);
        body
    }

    /// Returns an object, or the objects of an array. Any other value marks `body` as damaged.
    fn objects<'v, 't>(&mut self, value: &'v Value<'t>, body: &mut Body) -> Vec<&'v Object<'t>> {
        let mut objects = Vec::new();
        for element in elements(value) {
            match element {
                Value::Object(object) => objects.push(object),
                Value::NullKeyword(_) => {}
                _ => {
                    let range = self.narrow_range(&element.range());
                    self.errors.push(SyntaxError::new(range, "expected an object"));
                    body.is_damaged = true;
                }
            }
        }
        objects
    }

    fn fill(&mut self, body: &mut Body, objects: &[&Object<'_>], depth: usize) {
        let properties = objects.iter().flat_map(|object| &object.properties);
        for property in properties.filter(|property| property.name.as_str() != COMMENT_KEY) {
            let name = self.name(property);
            match (self.role)(&self.headers, &name.text) {
                JsonRole::Block { labels } => {
                    let mut header = BlockHeader { kind: name, labels: Vec::new() };
                    self.blocks(body, &mut header, labels, &property.value, depth + 1);
                }
                role => {
                    let faults = self.faults;
                    let value = self.expr(&property.value, role, depth);
                    let span = self.source.span(self.range(property));
                    let is_damaged = self.faults > faults;
                    body.attributes.push(Arc::new(Attribute { span, name, value, is_damaged }));
                }
            }
        }
        body.remove_repeats(&mut self.errors);
    }

    /// Adds to `parent` the blocks under `value`, which is `labels` levels above their bodies.
    fn blocks(
        &mut self,
        parent: &mut Body,
        header: &mut BlockHeader,
        labels: usize,
        value: &Value<'_>,
        depth: usize,
    ) {
        if labels > 0 {
            for property in self.objects(value, parent).iter().flat_map(|it| &it.properties) {
                header.labels.push(self.name(property));
                self.blocks(parent, header, labels - 1, &property.value, depth + 1);
                header.labels.pop();
            }
            return;
        }
        for element in elements(value) {
            let objects = self.objects(element, parent);
            if objects.is_empty() {
                continue;
            }
            let (kind, labels) = (header.kind.clone(), header.labels.clone());
            self.headers.push(BlockHeader { kind: kind.clone(), labels: labels.clone() });
            let mut body = Body::default();
            self.fill(&mut body, &objects, depth);
            self.headers.pop();
            let range = self.range(element);
            let (span, inside) = (self.source.span(range), inside(range));
            parent.blocks.push(Arc::new(Block { span, kind, labels, inside, body }));
        }
    }

    fn expr(&mut self, value: &Value<'_>, role: JsonRole, depth: usize) -> Expr {
        let range = self.range(value);
        let kind = match value {
            Value::StringLit(string) => return self.string(&string.value, range, role, depth),
            Value::NumberLit(number) => ExprKind::Number(number.value.into()),
            Value::BooleanLit(boolean) => ExprKind::Bool(boolean.value),
            Value::NullKeyword(_) => ExprKind::Null,
            Value::Array(array) => ExprKind::Tuple(
                array.elements.iter().map(|it| self.expr(it, role, depth + 1)).collect(),
            ),
            Value::Object(object) => ExprKind::Object(
                object.properties.iter().map(|it| self.object_item(it, role, depth + 1)).collect(),
            ),
        };
        Expr { range, kind }
    }

    fn object_item(
        &mut self,
        property: &ObjectProp<'_>,
        role: JsonRole,
        depth: usize,
    ) -> ObjectItem {
        // Without a provider's schema, an object may be a nested block, and this its comment.
        let is_comment = property.name.as_str() == COMMENT_KEY;
        let role = if is_comment { JsonRole::Literal } else { role };
        let key = self.string(property.name.as_str(), self.range(&property.name), role, depth);
        ObjectItem { key, value: self.expr(&property.value, role, depth) }
    }

    fn string(&mut self, value: &str, range: TextRange, role: JsonRole, depth: usize) -> Expr {
        let content = inside(range);
        if let Some(at) = self.source.text()[content].bytes().position(|byte| byte < b' ') {
            let message = "invalid JSON: a line break or tab in a string is written `\\n` or `\\t`";
            let before = TextRange::at(range.start(), TextSize::new(at as u32 + 1));
            self.errors.push(SyntaxError::new(before, message));
            self.faults += 1;
        }
        let is_plain = match role {
            JsonRole::Template => !value.contains('{'),
            JsonRole::Expression => false,
            JsonRole::Literal | JsonRole::Block { .. } => true,
        };
        if is_plain {
            let literal =
                StringLiteral { value: value.into(), content, spelling: Spelling::plain(true) };
            return Expr { range, kind: ExprKind::String(literal) };
        }
        let placement = Placement::new(&self.source.text()[content], content.start().into());
        let mut parser = Parser::new(value, Some(&placement)).at_depth(depth);
        let expr = match role {
            JsonRole::Expression => parser.whole_expression(),
            _ => Expr { range, kind: parser.whole_template().kind },
        };
        self.faults += parser.errors.len();
        self.errors.append(&mut parser.errors);
        expr
    }

    fn name(&self, property: &ObjectProp<'_>) -> Ident {
        Ident { text: property.name.as_str().into(), range: inside(self.range(&property.name)) }
    }

    fn range(&self, node: &impl Ranged) -> TextRange {
        text_range(self.base + node.start()..self.base + node.end())
    }

    /// Narrows a range to its first line, for an error.
    fn narrow_range(&self, range: &jsonc_parser::common::Range) -> TextRange {
        let text = self.source.text();
        // What is missing is shown on the character before it.
        let start = range.start.min(range.end.saturating_sub(1));
        let start = text.floor_char_boundary(self.base + start);
        let end = text.ceil_char_boundary(self.base + range.end).max(start);
        text_range(start..end.min(super::lexer::line_end(&text[..end], start)))
    }
}

/// The elements of an array, or else the value itself.
fn elements<'v, 't>(value: &'v Value<'t>) -> &'v [Value<'t>] {
    match value {
        Value::Array(array) => &array.elements,
        _ => slice::from_ref(value),
    }
}

/// The first array or object that lies under more than `levels` others.
fn deeper_than<'v, 't>(value: &'v Value<'t>, levels: usize) -> Option<&'v Value<'t>> {
    match value {
        Value::Array(_) | Value::Object(_) if levels == 0 => Some(value),
        Value::Array(array) => array.elements.iter().find_map(|it| deeper_than(it, levels - 1)),
        Value::Object(object) => {
            object.properties.iter().find_map(|it| deeper_than(&it.value, levels - 1))
        }
        _ => None,
    }
}

/// Returns the range without its quotes or brackets.
fn inside(range: TextRange) -> TextRange {
    TextRange::new(range.start() + TextSize::new(1), range.end() - TextSize::new(1))
}
