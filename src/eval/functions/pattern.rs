//! Regular expressions. The engines' syntax is Go's; what the `regex` crate reads differently is
//! rewritten, or left unknown.

use std::{cell::RefCell, ops::Range, rc::Rc, sync::Arc};

use itertools::Itertools;
use regex::{Captures, Regex, RegexBuilder};
use regex_syntax::ast::{self, Ast};
use rustc_hash::FxHashMap;

use super::Arguments;
use crate::eval::{
    Attempt, Budget, Data, Error, Stop, Type, Value,
    budget::{check_element_count, check_string_size},
    fail,
};

pub(super) fn regex(arguments: &mut Arguments) -> Attempt<Value> {
    let text = arguments[1].as_text()?;
    let regex = &compile(arguments[0].as_text()?, text, arguments.evaluator.budget)?.regex;
    let ty = match_type(regex)?;
    regex
        .captures(text)
        .map_or_else(|| fail("nothing matches"), |found| Ok(match_value(&found, &ty)))
}

pub(super) fn regexall(arguments: &mut Arguments) -> Attempt<Value> {
    let (text, budget) = (arguments[1].as_text()?, arguments.evaluator.budget);
    let pattern = compile(arguments[0].as_text()?, text, budget)?;
    let (ty, mut matches) = (match_type(&pattern.regex)?, Vec::new());
    for found in pattern.matches(text, budget) {
        let value = match_value(&found?, &ty);
        budget.spend(value.bytes() / 16)?;
        matches.push(value);
        check_element_count(matches.len())?;
    }
    Ok(Value::list(ty, matches))
}

pub(super) fn replace(
    text: &str,
    pattern: &str,
    template: &str,
    budget: &Budget,
) -> Attempt<Value> {
    let (mut result, mut done) = (String::new(), 0);
    for found in compile(pattern, text, budget)?.matches(text, budget) {
        let found = found?;
        budget.spend(template.len() / 8)?;
        result.push_str(&text[done..found.get_match().start()]);
        expand(template, &found, &mut result)?;
        done = found.get_match().end();
    }
    Ok(Value::string(&(result + &text[done..])))
}

/// Fills in `$1`, `$name` and `${name}`. Any other `$` is text.
fn expand(template: &str, found: &Captures, out: &mut String) -> Attempt<()> {
    let mut rest = template;
    while let Some((text, after)) = rest.split_once('$') {
        out.push_str(text);
        let braced = after.strip_prefix('{');
        let start = braced.unwrap_or(after);
        let tail = start.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
        let name = &start[..start.len() - tail.len()];
        match if braced.is_some() { tail.strip_prefix('}') } else { Some(tail) } {
            Some(tail) if !name.is_empty() => {
                let number = name.parse().ok().filter(|_| name == "0" || !name.starts_with('0'));
                let group = number.map_or_else(|| found.name(name), |number| found.get(number));
                out.push_str(group.map_or("", |group| group.as_str()));
                rest = tail;
            }
            _ => {
                out.push('$');
                rest = after.strip_prefix('$').unwrap_or(after);
            }
        }
        check_string_size(out.len())?;
    }
    out.push_str(rest);
    check_string_size(out.len())
}

fn match_type(regex: &Regex) -> Attempt<Type> {
    let (groups, names) = (regex.captures_len() - 1, regex.capture_names().flatten().collect_vec());
    Ok(match names.len() {
        0 if groups == 0 => Type::String,
        0 => Type::Tuple(vec![Type::String; groups].into()),
        named if named < groups => return fail("the pattern mixes named and unnamed groups"),
        _ => {
            Type::Object(Arc::new(names.iter().map(|&name| (name.into(), Type::String)).collect()))
        }
    })
}

fn match_value(found: &Captures, ty: &Type) -> Value {
    let text = |group: Option<regex::Match>| {
        group.map_or_else(|| Data::Null(Type::String).into(), |it| Value::string(it.as_str()))
    };
    match ty {
        Type::Tuple(_) => Value::tuple(found.iter().skip(1).map(text)),
        Type::Object(names) => {
            Value::object(names.keys().map(|it| (it.clone(), text(found.name(it)))))
        }
        _ => text(found.get(0)),
    }
}

struct Pattern {
    regex: Regex,
    /// Roughly the number of the pattern's states, each of which may be tried at every byte.
    weight: usize,
    /// Whether the search for each match may read on to the end of the text in vain.
    may_rescan: bool,
}

impl Pattern {
    fn matches<'t>(
        &self,
        text: &'t str,
        budget: &Budget,
    ) -> impl Iterator<Item = Attempt<Captures<'t>>> {
        self.regex.captures_iter(text).map(move |found| {
            let rest = if self.may_rescan { text.len() - found.get_match().end() } else { 0 };
            budget.spend(8 + rest / 16).map(|()| found)
        })
    }
}

/// Compiles a pattern, and charges the budget for one search of `text`.
fn compile(pattern: &str, text: &str, budget: &Budget) -> Attempt<Rc<Pattern>> {
    const MAX_CACHED: usize = 32;
    thread_local! {
        static COMPILED: RefCell<FxHashMap<Box<str>, Option<Rc<Pattern>>>> = RefCell::default();
    }
    budget.walk(pattern.len())?;
    let compiled = COMPILED.with_borrow_mut(|compiled| {
        if !compiled.contains_key(pattern) {
            budget.apart(|| budget.spend(5_000 + pattern.len() * 50))?;
            if compiled.len() == MAX_CACHED {
                compiled.clear();
            }
            compiled.insert(pattern.into(), translate(pattern).map(Rc::new));
        }
        compiled[pattern].clone().ok_or_else(|| match pattern_flaw(pattern) {
            Some(flaw) => {
                Error::new(format!("the pattern has {flaw}, which Go does not allow")).into()
            }
            None => Stop::Unsupported,
        })
    })?;
    budget.spend(compiled.weight.saturating_mul(text.len()) / 16)?;
    Ok(compiled)
}

/// Reports only the faults that Go and the `regex` crate agree on.
pub(crate) fn pattern_flaw(pattern: &str) -> Option<&'static str> {
    let error = ast::parse::Parser::new().parse(pattern).err()?;
    let rest = &pattern.as_bytes()[error.span().start.offset..];
    match (error.kind(), rest) {
        // Go reads this as an octal escape.
        (
            ast::ErrorKind::UnsupportedBackreference,
            [_, b'0', ..] | [_, b'1'..=b'7', b'0'..=b'7', ..],
        ) => None,
        (ast::ErrorKind::UnsupportedBackreference, _) => Some("a back-reference"),
        (ast::ErrorKind::UnsupportedLookAround, _) => Some("look-ahead or look-behind"),
        (ast::ErrorKind::RepetitionMissing, [b'*' | b'+' | b'?', ..]) => {
            Some("a repetition of nothing")
        }
        // Go's classes do not nest, so they may end elsewhere.
        _ if pattern.split(']').any(|it| it.matches('[').count() > 1) => None,
        (ast::ErrorKind::GroupUnclosed | ast::ErrorKind::GroupUnopened, _) => {
            Some("an unmatched parenthesis")
        }
        (ast::ErrorKind::ClassUnclosed, _) => Some("an unclosed `[`"),
        _ => None,
    }
}

fn translate(pattern: &str) -> Option<Pattern> {
    const MAX_BYTES: usize = 1 << 20;
    let tree = ast::parse::Parser::new().parse(pattern).ok()?;
    let weight = weight(&tree, 1)?;
    let edits = ast::visit(&tree, Translator { pattern, edits: Vec::new() }).ok()?;
    let mut translated = pattern.to_owned();
    for (range, text) in edits.into_iter().rev() {
        translated.replace_range(range, text);
    }
    let regex = RegexBuilder::new(&translated).size_limit(MAX_BYTES).build().ok()?;
    Some(Pattern { regex, weight, may_rescan: has_avoidable_loop(&tree, false) })
}

/// Whether a match can go around an unbounded repetition, as in `.*b|a`.
fn has_avoidable_loop(node: &Ast, is_avoidable: bool) -> bool {
    use ast::{RepetitionKind::*, RepetitionRange::AtLeast};
    match node {
        Ast::Repetition(it) => {
            is_avoidable && matches!(it.op.kind, ZeroOrMore | OneOrMore | Range(AtLeast(_)))
                || has_avoidable_loop(&it.ast, true)
        }
        Ast::Group(it) => has_avoidable_loop(&it.ast, is_avoidable),
        Ast::Alternation(it) => it.asts.iter().any(|it| has_avoidable_loop(it, true)),
        Ast::Concat(it) => it.asts.iter().any(|it| has_avoidable_loop(it, is_avoidable)),
        _ => false,
    }
}

/// Returns the weight of so many `copies` of the node. Go refuses more than a thousand copies, with
/// nested counts multiplied.
fn weight(node: &Ast, copies: usize) -> Option<usize> {
    use ast::{RepetitionKind::Range, RepetitionRange::*};
    let all = |nodes: &[Ast]| nodes.iter().map(|it| weight(it, copies)).sum();
    match node {
        _ if copies > 1000 => None,
        Ast::Repetition(it) => match it.op.kind {
            Range(Exactly(count) | AtLeast(count) | Bounded(_, count)) => {
                weight(&it.ast, copies.saturating_mul(count.max(1) as usize))
            }
            _ => weight(&it.ast, copies),
        },
        Ast::Group(it) => Some(copies + weight(&it.ast, copies)?),
        Ast::Alternation(it) => all(&it.asts),
        Ast::Concat(it) => all(&it.asts),
        _ => Some(copies),
    }
}

struct Translator<'a> {
    pattern: &'a str,
    edits: Vec<(Range<usize>, &'static str)>,
}

/// Go reads the construct in another way, or refuses it.
struct Differs;

impl ast::Visitor for Translator<'_> {
    type Output = Vec<(Range<usize>, &'static str)>;
    type Err = Differs;

    fn finish(self) -> Result<Self::Output, Differs> {
        Ok(self.edits)
    }

    fn visit_pre(&mut self, node: &Ast) -> Result<(), Differs> {
        use ast::{AssertionKind::*, GroupKind};
        let is_shared = match node {
            Ast::Literal(literal) => is_shared_literal(self.text(&literal.span)),
            Ast::ClassPerl(class) => self.narrow_to_ascii(&class.span),
            Ast::ClassUnicode(class) => is_shared_class(class),
            Ast::Assertion(it) if it.kind == WordBoundary => self.narrow_to_ascii(&it.span),
            Ast::Assertion(it) => matches!(it.kind, StartLine | EndLine | StartText | EndText),
            Ast::Flags(it) => are_shared_flags(self.text(&it.flags.span)),
            Ast::Group(group) => match &group.kind {
                GroupKind::CaptureIndex(_) => true,
                GroupKind::NonCapturing(flags) => are_shared_flags(self.text(&flags.span)),
                GroupKind::CaptureName { name, .. } => {
                    name.name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
                }
            },
            Ast::Repetition(it) => {
                let operator = self.text(&it.op.span);
                let mut counts =
                    operator.split(['{', ',', '}', '?', '*', '+']).filter(|it| !it.is_empty());
                !matches!(*it.ast, Ast::Repetition(_))
                    && counts.all(|n| n == "0" || !n.starts_with('0') && n.parse::<u16>().is_ok())
            }
            _ => true,
        };
        is_shared.then_some(()).ok_or(Differs)
    }

    fn visit_class_set_item_pre(&mut self, item: &ast::ClassSetItem) -> Result<(), Differs> {
        use ast::ClassSetItem::*;
        let is_shared = match item {
            Literal(literal) => is_shared_literal(self.text(&literal.span)),
            Range(range) => {
                [&range.start, &range.end].iter().all(|it| is_shared_literal(self.text(&it.span)))
            }
            Perl(class) => self.narrow_to_ascii(&class.span),
            Unicode(class) => is_shared_class(class),
            Bracketed(_) => false,
            Empty(_) | Ascii(_) | Union(_) => true,
        };
        is_shared.then_some(()).ok_or(Differs)
    }

    fn visit_class_set_binary_op_pre(&mut self, _: &ast::ClassSetBinaryOp) -> Result<(), Differs> {
        Err(Differs)
    }
}

impl Translator<'_> {
    fn text(&self, span: &ast::Span) -> &str {
        &self.pattern[span.start.offset..span.end.offset]
    }

    fn narrow_to_ascii(&mut self, span: &ast::Span) -> bool {
        let ascii = match self.text(span) {
            r"\d" => "[0-9]",
            r"\D" => "[^0-9]",
            r"\s" => r"[\t\n\f\r ]",
            r"\S" => r"[^\t\n\f\r ]",
            r"\w" => "[0-9A-Za-z_]",
            r"\W" => "[^0-9A-Za-z_]",
            r"\b" => r"(?-u:\b)",
            _ => return false,
        };
        self.edits.push((span.start.offset..span.end.offset, ascii));
        true
    }
}

fn is_shared_literal(text: &str) -> bool {
    !text.starts_with(r"\u") && !text.starts_with(r"\U")
}

fn are_shared_flags(text: &str) -> bool {
    text.chars().all(|flag| "imsU-".contains(flag))
}

fn is_shared_class(class: &ast::ClassUnicode) -> bool {
    match &class.kind {
        ast::ClassUnicodeKind::OneLetter(letter) => "LMNPSZ".contains(*letter),
        ast::ClassUnicodeKind::Named(name) => {
            matches!(&**name, "L" | "Lu" | "Ll" | "N" | "Nd" | "P")
        }
        ast::ClassUnicodeKind::NamedValue { .. } => false,
    }
}
