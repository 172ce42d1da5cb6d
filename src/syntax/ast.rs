//! The tree that both syntaxes are parsed to.
//!
//! Chains of operators and of traversal steps are flat, so a tree is only as deep as its text
//! nests.

use std::{ops::Range, sync::Arc};

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::{MAX_ERRORS, SyntaxError, strings::Spelling};
use crate::text::{Source, Span, TextRange, TextSize};

#[derive(Debug, Clone, Default)]
pub(crate) struct Body {
    /// The attributes in source order. If two have the same name, only the first is kept.
    pub(crate) attributes: Vec<Arc<Attribute>>,
    pub(crate) blocks: Vec<Arc<Block>>,
    /// Text was skipped here, or swallowed by something unclosed, so the body may be meant to hold
    /// more attributes or blocks than it lists.
    pub(crate) is_damaged: bool,
}

impl Body {
    pub(crate) fn attribute(&self, name: &str) -> Option<&Arc<Attribute>> {
        self.attributes.iter().find(|attribute| attribute.name.text == name)
    }

    pub(crate) fn blocks_of<'a>(&'a self, kind: &str) -> impl Iterator<Item = &'a Arc<Block>> {
        self.blocks.iter().filter(move |block| block.kind.text == kind)
    }

    /// Whether the name is written here as an argument, a block or the label of a `dynamic`.
    pub(crate) fn has(&self, name: &str) -> bool {
        self.names().any(|it| it.text() == name)
    }

    /// Returns the names of the arguments and of the nested blocks, whether written or made by a
    /// `dynamic`.
    pub(crate) fn names(&self) -> impl Iterator<Item = Span> {
        let blocks = self.blocks.iter().map(|it| match &*it.kind.text {
            "dynamic" => it.name_span(),
            _ => it.span.with_range(it.kind.range),
        });
        self.attributes.iter().map(|it| it.name_span()).chain(blocks)
    }

    /// Visits the expressions at any depth.
    pub(crate) fn for_each_expr<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        self.attributes.iter().for_each(|attribute| attribute.value.for_each_part(visit));
        self.blocks.iter().for_each(|block| block.body.for_each_expr(visit));
    }

    /// Keeps the first attribute of each name, and reports the others.
    pub(super) fn remove_repeats(&mut self, errors: &mut Vec<SyntaxError>) {
        let all = &self.attributes;
        let is_repeat = |i: usize| all[..i].iter().any(|it| it.name.text == all[i].name.text);
        if all.len() <= 16 && !(1..all.len()).any(is_repeat) {
            return;
        }
        let mut seen = FxHashSet::default();
        self.attributes.retain(|attribute| {
            let Ident { text, range } = &attribute.name;
            let is_first = seen.insert(text.clone());
            if !is_first && errors.len() < MAX_ERRORS {
                let message = "this argument is already set, and can be set only once";
                errors.push(SyntaxError::new(*range, message));
            }
            is_first
        });
    }
}

/// Attributes and blocks know their file, because override files mix several into one body.
#[derive(Debug)]
pub(crate) struct Attribute {
    /// The span from the name to the end of the value.
    pub(crate) span: Span,
    pub(crate) name: Ident,
    pub(crate) value: Expr,
    /// The attribute has a syntax error: `value` is good for navigation, not for evaluation.
    pub(crate) is_damaged: bool,
}

impl Attribute {
    pub(crate) fn source(&self) -> &Arc<Source> {
        &self.span.source
    }

    pub(crate) fn name_span(&self) -> Span {
        self.span.with_range(self.name.range)
    }

    pub(crate) fn value_span(&self) -> Span {
        self.span.with_range(self.value.range)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Block {
    /// The span from the kind to the closing brace. In JSON, it is the object that is the body.
    pub(crate) span: Span,
    pub(crate) kind: Ident,
    pub(crate) labels: Vec<Ident>,
    /// The range between the braces. In an unclosed block, it ends where the parser gave up.
    pub(crate) inside: TextRange,
    pub(crate) body: Body,
}

impl Block {
    /// The kind and the labels. In JSON, where they lie apart, the last of them.
    pub(crate) fn header_span(&self) -> Span {
        let last = self.labels.last().unwrap_or(&self.kind).range;
        if !self.span.range.contains_range(last) {
            return self.span.with_range(last);
        }
        let is_quoted = self.span.source.text()[last.end().into()..].starts_with('"');
        let end = last.end() + TextSize::new(is_quoted.into());
        self.span.with_range(TextRange::new(self.kind.range.start(), end))
    }

    /// In JSON, the span runs from the brace to the end of the first key.
    pub(crate) fn opening_span(&self) -> Span {
        let (start, first) = (self.span.range.start(), self.body.attributes.first());
        let end = first.map_or(start, |it| it.name.range.end()) + TextSize::new(1);
        self.span.with_range(TextRange::new(start, end))
    }

    /// The last label, or the kind of a block without labels.
    pub(crate) fn name_span(&self) -> Span {
        self.span.with_range(self.labels.last().unwrap_or(&self.kind).range)
    }
}

/// A name. The range of a quoted one leaves out the quotes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Ident {
    pub(crate) text: SmolStr,
    pub(crate) range: TextRange,
}

#[derive(Debug)]
pub(crate) struct Expr {
    pub(crate) range: TextRange,
    pub(crate) kind: ExprKind,
}

#[derive(Debug)]
pub(crate) enum ExprKind {
    /// An expression was expected and not found.
    Missing,
    Null,
    Bool(bool),
    /// A number as it is written. Only in JSON can it have a sign.
    Number(SmolStr),
    /// A quoted string or heredoc with no interpolation or directive.
    String(StringLiteral),
    /// A template always gives a string. Escapes, strip markers and heredoc indentation are already
    /// applied.
    Template(Vec<TemplatePart>),
    /// `(x)`, or `"${x}"`, which gives the value of `x` unchanged.
    Wrapped(Box<Expr>),
    /// A name and the steps after it, if any: `var.sizes[0]`.
    Variable {
        root: Ident,
        steps: Vec<Step>,
    },
    /// Steps after anything but a name: `f(x).id`.
    Traversal {
        base: Box<Expr>,
        steps: Vec<Step>,
    },
    Tuple(Vec<Expr>),
    Object(Vec<ObjectItem>),
    Call(Box<Call>),
    Unary {
        operator: UnaryOperator,
        operand: Box<Expr>,
    },
    /// Operators of one precedence, applied from the left.
    Binary {
        first: Box<Expr>,
        rest: Vec<(BinaryOperator, Expr)>,
    },
    Conditional {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    For(Box<For>),
}

impl Expr {
    /// Whether any part of it is a name.
    pub(crate) fn refers(&self) -> bool {
        let mut found = false;
        self.for_each_part(&mut |part| found |= matches!(part.kind, ExprKind::Variable { .. }));
        found
    }

    pub(crate) fn as_string(&self) -> Option<&StringLiteral> {
        match &self.kind {
            ExprKind::String(literal) => Some(literal),
            _ => None,
        }
    }

    /// Visits the expression itself, and all that is inside it.
    pub(crate) fn for_each_part<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        visit(self);
        self.for_each_child(&mut |child| child.for_each_part(visit));
    }

    /// The expression itself and those inside it that hold `range`, outermost first.
    pub(crate) fn parts_around(&self, range: TextRange) -> impl Iterator<Item = &Expr> {
        std::iter::successors(
            Some(self).filter(|it| it.range.contains_range(range)),
            move |outer| {
                let mut inner = None;
                outer.for_each_child(&mut |it| {
                    inner = inner.or(Some(it).filter(|_| it.range.contains_range(range)))
                });
                inner
            },
        )
    }

    /// The outermost expression that is written exactly at `range`.
    pub(crate) fn part_at(&self, range: TextRange) -> Option<&Expr> {
        self.parts_around(range).find(|it| it.range == range)
    }

    /// Visits the expressions directly inside this one, in source order.
    pub(crate) fn for_each_child<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        match &self.kind {
            ExprKind::Missing
            | ExprKind::Null
            | ExprKind::Bool(_)
            | ExprKind::Number(_)
            | ExprKind::String(_) => {}
            ExprKind::Template(parts) => parts.iter().for_each(|part| part.for_each_expr(visit)),
            ExprKind::Wrapped(inner) | ExprKind::Unary { operand: inner, .. } => visit(inner),
            ExprKind::Variable { steps, .. } => {
                steps.iter().for_each(|step| step.for_each_key(visit));
            }
            ExprKind::Traversal { base, steps } => {
                visit(base);
                steps.iter().for_each(|step| step.for_each_key(visit));
            }
            ExprKind::Tuple(items) => items.iter().for_each(visit),
            ExprKind::Object(items) => {
                items.iter().flat_map(|item| [&item.key, &item.value]).for_each(visit);
            }
            ExprKind::Call(call) => call.arguments.iter().for_each(visit),
            ExprKind::Binary { first, rest } => {
                visit(first);
                rest.iter().for_each(|(_, operand)| visit(operand));
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                [condition, then, otherwise].into_iter().for_each(|child| visit(child));
            }
            ExprKind::For(it) => {
                visit(&it.collection);
                it.key.iter().chain([&it.value]).chain(&it.condition).for_each(visit);
            }
        }
    }
}

#[derive(Debug)]
pub(crate) struct StringLiteral {
    /// The text, with escapes decoded but not normalised.
    pub(crate) value: Arc<str>,
    /// The range between the quotes or the heredoc's markers. In an unterminated string, it runs to
    /// the line's end.
    pub(crate) content: TextRange,
    pub(crate) spelling: Spelling,
}

impl StringLiteral {
    /// Where a part of `value` is written, however it is escaped there.
    pub(crate) fn source_range(&self, source: &Source, part: Range<usize>) -> TextRange {
        self.spelling.locate(&source.text()[self.content], &self.value, part) + self.content.start()
    }
}

#[derive(Debug)]
pub(crate) enum TemplatePart {
    Text(StringLiteral),
    Interpolation(Expr),
    If { condition: Expr, then: Vec<TemplatePart>, otherwise: Vec<TemplatePart> },
    For { bindings: Bindings, collection: Expr, body: Vec<TemplatePart> },
}

impl TemplatePart {
    fn for_each_expr<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        match self {
            TemplatePart::Text(_) => {}
            TemplatePart::Interpolation(expr) => visit(expr),
            TemplatePart::If { condition, then, otherwise } => {
                visit(condition);
                then.iter().chain(otherwise).for_each(|part| part.for_each_expr(visit));
            }
            TemplatePart::For { collection, body, .. } => {
                visit(collection);
                body.iter().for_each(|part| part.for_each_expr(visit));
            }
        }
    }
}

#[derive(Debug)]
pub(crate) enum Step {
    /// After a trailing dot the name is empty, at the place where it would be typed.
    Attribute(Ident),
    /// `[key]`, or the legacy `.0`. `range` includes the brackets or the dot.
    Index { key: Expr, range: TextRange },
    /// `[*]` or `.*`, with the steps that apply to each element. `range` includes them.
    Splat { each: Vec<Step>, range: TextRange },
}

impl Step {
    pub(crate) fn range(&self) -> TextRange {
        match self {
            Step::Attribute(name) => name.range,
            Step::Index { range, .. } | Step::Splat { range, .. } => *range,
        }
    }

    fn for_each_key<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        match self {
            Step::Attribute(_) => {}
            Step::Index { key, .. } => visit(key),
            Step::Splat { each, .. } => each.iter().for_each(|step| step.for_each_key(visit)),
        }
    }
}

/// A bare name as key is parsed as the string it stands for.
#[derive(Debug)]
pub(crate) struct ObjectItem {
    pub(crate) key: Expr,
    pub(crate) value: Expr,
}

#[derive(Debug)]
pub(crate) struct Call {
    /// The name with its namespace, as in `provider::aws::arn_parse`.
    pub(crate) name: Ident,
    pub(crate) arguments: Vec<Expr>,
    pub(crate) expands_last: bool,
}

impl Call {
    /// The name of a built-in function, which may be written with `core::`.
    pub(crate) fn function(&self) -> &str {
        self.name.text.trim_start_matches("core::")
    }
}

#[derive(Debug)]
pub(crate) struct For {
    pub(crate) bindings: Bindings,
    pub(crate) collection: Expr,
    /// The key, which is present when the result is an object.
    pub(crate) key: Option<Expr>,
    pub(crate) value: Expr,
    pub(crate) is_grouped: bool,
    pub(crate) condition: Option<Expr>,
}

/// The `k, v` of a `for`.
#[derive(Debug)]
pub(crate) struct Bindings {
    pub(crate) key: Option<Ident>,
    pub(crate) value: Ident,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum UnaryOperator {
    Negate,
    Not,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum BinaryOperator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}
