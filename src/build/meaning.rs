//! Reduces an expression to a text that is equal for equal values, whether they are known or not.
//!
//! Unknown values are followed through locals, variables and outputs, so renaming those changes
//! nothing. The text can hold secrets, and is only for comparing.

mod calls;
mod notation;

use std::{collections::BTreeMap, hash::BuildHasher, rc::Rc, sync::Arc};

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smol_str::SmolStr;

use self::notation::{NULL, SEPARATOR, converted};
use super::{BlockView, Evaluation, Frame, Instance, Symbol};
use crate::{
    address::InstanceKey,
    certainty::{Basis, Reason},
    eval::{Scope as _, Type},
    model::{Declaration, DeclarationId, Definition, Name, Target},
    schema::CoderType,
    syntax::{Attribute, Call, Expr, ExprKind, For, ObjectItem, Step, TemplatePart},
    text::{Edit, Source, apply_edits},
};

const MAX_DEPTH: usize = 200;
/// A longer text is replaced by its hash, because a chain of locals can double it at each step.
const MAX_LENGTH: usize = 4096;

/// A value in the [`notation`], after the conversion that a typed argument applies to it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Meaning(String);

impl Meaning {
    /// This stands for a value that no earlier build had.
    pub(crate) const FRESH: &str = "⟦fresh⟧";

    pub(crate) fn is_fresh(&self) -> bool {
        self.0.contains(Meaning::FRESH)
    }

    /// Whether it depends on another provider's data source, whose result may change at any time.
    pub(crate) fn reads_a_data_source(&self) -> bool {
        self.0.contains("⟦data ")
    }

    pub(crate) fn known(&self) -> Option<&str> {
        (!self.0.contains('⟦')).then_some(&self.0)
    }

    /// Whether it is certainly neither null nor an empty map.
    pub(crate) fn is_something(&self) -> bool {
        self.is_fresh() || (self.0 != "⦃⦄" && !(self.0.starts_with('⟦') && self.0.ends_with('⟧')))
    }

    /// Returns the value of a map's only entry, if it is known and has this key.
    pub(crate) fn only_entry(&self, key: &str) -> Option<&str> {
        let entry = notation::entries(self.known()?)?.into_iter().exactly_one().ok()?;
        (entry.0 == key).then_some(entry.1)
    }

    /// Whether the two are equal but for the case of their letters and calls of `lower`.
    pub(crate) fn equals_ignoring_case(&self, other: &Meaning) -> bool {
        let folded = |it: &Meaning| {
            notation::parts(&it.0).map(notation::unlowered).collect::<String>().to_lowercase()
        };
        folded(self) == folded(other)
    }

    /// Whether it is `other` with some letters in lower case.
    pub(crate) fn lowers(&self, other: &Meaning) -> bool {
        self.0.eq_ignore_ascii_case(&other.0)
            && self.0.bytes().zip(other.0.bytes()).all(|(a, b)| a == b || a.is_ascii_lowercase())
    }

    /// Whether the values differ whatever their unknown parts are.
    pub(crate) fn certainly_differs(&self, other: &Meaning) -> bool {
        let [starts, ends] = [
            [self, other].map(|it| it.0.split('⟦').next().unwrap_or_default()),
            [self, other].map(|it| it.0.rsplit('⟧').next().unwrap_or_default()),
        ];
        self.known().zip(other.known()).is_some_and(|(a, b)| a != b)
            || !(starts[0].starts_with(starts[1]) || starts[1].starts_with(starts[0]))
            || !(ends[0].ends_with(ends[1]) || ends[1].ends_with(ends[0]))
    }
}

/// What one argument of a block comes to, in all the nested blocks that have it.
#[derive(Debug, Default)]
pub(crate) struct ArgumentMeaning {
    /// These are sorted, because repeated blocks are mostly sets. Nulls are left out.
    pub(crate) meanings: Vec<Meaning>,
    /// These are the types before any conversion. An untyped null is left out.
    pub(crate) types: Vec<Type>,
    pub(crate) is_sensitive: bool,
    pub(crate) basis: Basis,
}

/// The key is the argument's path, such as `metadata.name`.
pub(crate) type ArgumentMeanings = BTreeMap<String, ArgumentMeaning>;

/// This names the object behind a managed resource's attribute, in the same way in both versions.
pub(crate) type Identity<'a> = dyn Fn(&Instance, Option<&str>) -> String + 'a;

/// This computes and caches the meanings of one evaluation.
pub(crate) struct Meanings<'a> {
    identity: &'a Identity<'a>,
    declared: FxHashMap<(usize, DeclarationId, Option<usize>), String>,
    /// These are the platform's symbols that were read so far, keyed by their text.
    symbols: FxHashMap<String, Symbol>,
    /// The enclosing `for` expressions bind these names, the innermost last.
    bound: Vec<Option<SmolStr>>,
    depth: usize,
}

impl Default for Meanings<'_> {
    fn default() -> Self {
        Meanings::new(&|_, _| String::new())
    }
}

impl<'a> Meanings<'a> {
    pub(crate) fn new(identity: &'a Identity<'a>) -> Meanings<'a> {
        Meanings {
            identity,
            declared: FxHashMap::default(),
            symbols: FxHashMap::default(),
            bound: Vec::new(),
            depth: 0,
        }
    }

    /// Returns `None` for null.
    pub(crate) fn of_attribute(
        &mut self,
        frame: &Frame<'_>,
        attribute: &Attribute,
    ) -> Option<Meaning> {
        self.of(frame, &attribute.value, attribute.source()).map(|it| Meaning(converted(&it)))
    }

    /// Returns the meaning of each argument that a block's provider gets.
    pub(crate) fn of_arguments(&mut self, block: &BlockView<'_>) -> ArgumentMeanings {
        let mut all = ArgumentMeanings::new();
        block.for_each_argument(&mut |path, view, attribute| {
            let argument = all.entry(path.join(".")).or_default();
            argument.meanings.extend(self.of_attribute(&view.frame, attribute));
            let evaluated = view.frame.argument(attribute).evaluated;
            let (value, ty) = (&evaluated.value, evaluated.value.ty());
            argument.types.extend((!value.is_null() || ty != Type::Dynamic).then_some(ty));
            argument.is_sensitive |= value.deep_marks().sensitive;
            argument.basis.merge(&evaluated.basis.and(&view.basis));
        });
        all.values_mut().for_each(|it| it.meanings.sort());
        all
    }

    /// Returns the meanings of `count`, `for_each` and `enabled` on a block and the calls around it.
    pub(crate) fn of_repetition(
        &mut self,
        evaluation: &Evaluation<'_>,
        instance: &Instance,
    ) -> Vec<Option<Meaning>> {
        let around = std::iter::successors(Some(instance), |it| it.module.call.as_deref());
        let mut found = Vec::new();
        for Instance { module, declaration, .. } in around {
            let frame = evaluation.frame(module);
            found.extend(declaration.repetitions.iter().map(|it| self.of_attribute(&frame, &it.1)));
        }
        found
    }

    fn of(&mut self, frame: &Frame<'_>, expr: &Expr, source: &Arc<Source>) -> Option<String> {
        let value = frame.evaluate_expr(expr, source, "value").value;
        let Some(cause) = value.first_unknown() else {
            return (!value.is_null()).then(|| notation::of_known(&value));
        };
        if *cause.reason() == Reason::Impure
            && cause.span().is_some_and(|it| it.range == expr.range)
        {
            return Some(Meaning::FRESH.to_owned());
        } else if self.depth == MAX_DEPTH {
            return Some("⟦⟧".to_owned());
        }
        self.depth += 1;
        let text = notation::with_type(self.unknown(frame, expr, source), &value.ty());
        self.depth -= 1;
        if text.len() <= MAX_LENGTH {
            return Some(text);
        }
        let mark = if text.contains(Meaning::FRESH) { Meaning::FRESH } else { "" };
        Some(format!("⟦{}{mark}⟧", FxBuildHasher.hash_one(text)))
    }

    fn unknown(&mut self, frame: &Frame<'_>, expr: &Expr, source: &Arc<Source>) -> String {
        let mut inner = |it: &Expr| self.of(frame, it, source).unwrap_or_else(|| NULL.to_owned());
        let is_plain = |it: &TemplatePart| {
            matches!(it, TemplatePart::Text(_) | TemplatePart::Interpolation(_))
        };
        let head = match &expr.kind {
            ExprKind::Wrapped(it) => return inner(it),
            ExprKind::Template(parts) if parts.iter().all(is_plain) => {
                let text = |part: &TemplatePart| match part {
                    TemplatePart::Text(text) => text.value.to_string(),
                    TemplatePart::Interpolation(it) => converted(&inner(it)),
                    _ => String::new(),
                };
                return parts.iter().map(text).collect();
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                match &*converted(&inner(condition)) {
                    "true" => return inner(then),
                    "false" => return inner(otherwise),
                    _ => "?".to_owned(),
                }
            }
            ExprKind::Object(items) => {
                let entries = items.iter().map(|it| (converted(&inner(&it.key)), inner(&it.value)));
                return notation::object(entries);
            }
            ExprKind::Tuple(elements) => return notation::sequence(elements.iter().map(inner)),
            ExprKind::For(it) => return self.for_expression(frame, it, source),
            // A bound name is identified by its position, so that renaming it changes nothing.
            ExprKind::Variable { root, steps }
                if let Some(at) =
                    self.bound.iter().rev().position(|it| it.as_ref() == Some(&root.text)) =>
            {
                return self.selected(frame, format!("⟦bound {at}⟧"), steps, source);
            }
            ExprKind::Variable { root, steps } => {
                let (target, length) = Target::of(root, steps);
                let text = match (frame.iteration(&root.text), &target, &frame.instance) {
                    (Some((outer, collection, key)), ..) => self
                        .iterated(&outer, &collection, key, steps)
                        .map(|(text, rest)| self.selected(frame, text, rest, source)),
                    (None, Target::Each(_), Some(instance)) => {
                        let key = match &instance.key {
                            InstanceKey::Name(key) => Some(key.to_string()),
                            _ => None,
                        };
                        let outer = frame.evaluation.frame(&frame.module);
                        let collection = instance.declaration.repetitions.first();
                        let element =
                            collection.and_then(|it| self.iterated(&outer, &it.1, key, steps));
                        element.map(|(text, rest)| self.selected(frame, text, rest, source))
                    }
                    _ => self.reference(frame, &target, &steps[length..], source),
                };
                return text.unwrap_or_else(|| {
                    format!("⟦{}⟧", source.text()[expr.range].split_whitespace().join(""))
                });
            }
            ExprKind::Call(call) if let Some(text) = self.template_file(frame, call, source) => {
                return text;
            }
            ExprKind::Call(call) if call.expands_last => format!("{}...", call.function()),
            ExprKind::Call(call) => call.function().to_owned(),
            ExprKind::Traversal { steps, .. } => names(steps),
            ExprKind::Unary { operator, .. } => format!("{operator:?}"),
            ExprKind::Binary { rest, .. } => rest.iter().map(|it| format!("{:?}", it.0)).join(""),
            ExprKind::Template(_) => source.text()[expr.range].split_whitespace().join(" "),
            _ => String::new(),
        };
        let mut children = Vec::new();
        expr.for_each_child(&mut |it| {
            children.push(self.of(frame, it, source).unwrap_or_else(|| NULL.to_owned()))
        });
        self.simplified(&head, &children)
            .unwrap_or_else(|| format!("⟦{head}({})⟧", children.join(SEPARATOR)))
    }

    fn for_expression(&mut self, frame: &Frame<'_>, it: &For, source: &Arc<Source>) -> String {
        let collection = self.of(frame, &it.collection, source).unwrap_or_default();
        let names = [it.bindings.key.as_ref(), Some(&it.bindings.value)];
        self.bound.extend(names.map(|name| Some(name?.text.clone())));
        let parts = [it.key.as_ref(), Some(&it.value), it.condition.as_ref()]
            .map(|part| self.of(frame, part?, source));
        self.bound.truncate(self.bound.len() - names.len());
        let parts = parts.iter().map(|it| it.as_deref().unwrap_or(NULL)).join(SEPARATOR);
        format!("⟦for {}({collection}{SEPARATOR}{parts})⟧", it.is_grouped)
    }

    /// Resolves the `key` or `value` of `each` or of an iterator, and returns the steps after it.
    fn iterated<'s>(
        &mut self,
        frame: &Frame<'_>,
        collection: &Attribute,
        key: Option<String>,
        steps: &'s [Step],
    ) -> Option<(String, &'s [Step])> {
        let all = self.of(frame, &collection.value, collection.source())?;
        let key = key.unwrap_or_else(|| "⟦key⟧".to_owned());
        let value =
            notation::member(&all, &key).map_or_else(|| format!("⟦{all}{key}[]⟧"), Into::into);
        Some(match steps {
            [Step::Attribute(name), rest @ ..] if name.text == "value" => (value, rest),
            [Step::Attribute(name), rest @ ..] if name.text == "key" => (key, rest),
            _ => (
                notation::object([("key".into(), key), ("value".into(), value)].into_iter()),
                steps,
            ),
        })
    }

    /// Applies attribute and index steps. A member of a literal collection stands for itself, so
    /// that a change to another member does not count.
    fn selected(
        &mut self,
        frame: &Frame<'_>,
        mut text: String,
        steps: &[Step],
        source: &Arc<Source>,
    ) -> String {
        for step in steps {
            let key = match step {
                Step::Attribute(name) => name.text.to_string(),
                Step::Index { key, .. } => {
                    converted(&self.of(frame, key, source).unwrap_or_default())
                }
                Step::Splat { each, .. } => self.selected(frame, "⟦*⟧".to_owned(), each, source),
            };
            text =
                notation::member(&text, &key).map_or_else(|| format!("⟦{text}.{key}⟧"), Into::into);
        }
        text
    }

    /// Returns the text of the file that a `templatefile` reads, with each variable replaced by the
    /// meaning of its value.
    fn template_file(
        &mut self,
        frame: &Frame<'_>,
        call: &Call,
        source: &Arc<Source>,
    ) -> Option<String> {
        let ("templatefile", [path, variables]) = (call.function(), &call.arguments[..]) else {
            return None;
        };
        let at = source.span(path.range);
        let template = frame.read_template(&self.of(frame, path, source)?, &at).ok()??;
        let items = match &variables.kind {
            ExprKind::Object(items) => &items[..],
            _ => &[],
        };
        let mut meaning = |name: &str| {
            let is_named =
                |it: &&ObjectItem| it.key.as_string().is_some_and(|it| *it.value == *name);
            match items.iter().rfind(is_named) {
                Some(item) => {
                    self.of(frame, &item.value, source).unwrap_or_else(|| NULL.to_owned())
                }
                None => format!("{}.{name}", self.of(frame, variables, source).unwrap_or_default()),
            }
        };
        let names = template.variables.iter().map(|it| &it.text).unique();
        let meanings: FxHashMap<_, _> = names.map(|it| (it, meaning(it))).collect();
        let edits = template.variables.iter().map(|it| Edit {
            span: template.source.span(it.range),
            text: format!("⟦{}⟧", meanings[&it.text]),
        });
        Some(format!("⟦{}⟧", apply_edits(template.source.text(), &edits.collect_vec())))
    }

    fn reference(
        &mut self,
        frame: &Frame<'_>,
        target: &Target,
        steps: &[Step],
        source: &Arc<Source>,
    ) -> Option<String> {
        let Target::Declared(name) = target else { return None };
        let evaluation = frame.evaluation;
        let declaration = evaluation.declarations(&frame.module).get(name)?;
        let instances =
            name.has_instances().then(|| evaluation.instances(&frame.module, declaration));
        let instance = instances.as_ref().and_then(|it| it.with_stand_in().next());
        // A block that gains or loses its `count` is still the same object.
        let (key, steps) =
            steps.split_at(usize::from(declaration.keyed_by().is_some() && !steps.is_empty()));
        let key = match key {
            [Step::Index { key, .. }] => {
                self.of(frame, key, source).map(|it| converted(&it)).filter(|it| it != "0")
            }
            _ => None,
        };
        // The instance that a known key selects has its own arguments.
        let is_selected = |it: &&Rc<Instance>| match (&it.key, &key) {
            (InstanceKey::Name(own), Some(key)) => **own == **key,
            (InstanceKey::Index(own), Some(key)) => own.to_string() == *key,
            _ => false,
        };
        let selected = instances.as_ref().and_then(|it| it.listed.iter().find(is_selected));
        let instance = selected.or(instance);
        let (head, steps) = match (name, steps) {
            (Name::Resource(_), [Step::Attribute(attribute), rest @ ..])
                if let Some(symbol) = evaluation.platform.symbol(instance?, &attribute.text) =>
            {
                // The user may have chosen the value of an attribute that the provider has dropped.
                let value = evaluation.resource_attribute(instance?, &attribute.text).value;
                let text = match value.first_unknown() {
                    Some(_) => format!("⟦{}⟧", symbol.name),
                    None => notation::of_known(&value),
                };
                self.symbols.insert(text.clone(), symbol);
                (text, rest)
            }
            (Name::Call(_), [Step::Attribute(output), rest @ ..]) => {
                let module = evaluation.called_module(instance?).ok()?;
                let output =
                    evaluation.declarations(&module).get(&Name::Output(output.text.clone()))?;
                (self.declared(&evaluation.frame(&module), output, None), rest)
            }
            // A provider gives an argument back as it is written, unless the state holds an older one.
            (Name::Resource(_), [Step::Attribute(argument), rest @ ..])
                if !declaration.ignores_changes_to(&[&argument.text])
                    && let Some(written) = declaration.argument(&argument.text) =>
            {
                let frame = evaluation.view(instance?).frame;
                (self.of(&frame, &written.value, written.source()).unwrap_or_default(), rest)
            }
            _ if name.is_managed() => {
                let attribute = steps.first().and_then(|it| match it {
                    Step::Attribute(name) => Some(&*name.text),
                    _ => None,
                });
                let type_name = &name.as_resource()?.type_name;
                let identity = (self.identity)(instance?, attribute);
                // The `output` of a `terraform_data` follows its `input`, with no replacement.
                let input = declaration.argument("input").filter(|_| {
                    (&**type_name, attribute) == ("terraform_data", Some("output"))
                        && !declaration.ignores_changes_to(&["input"])
                });
                let own = evaluation.view(instance?).frame;
                let input = input.and_then(|it| self.of(&own, &it.value, it.source()));
                (format!("⟦{type_name} {identity}{}⟧", input.unwrap_or_default()), steps)
            }
            _ => (self.declared(frame, declaration, instance), steps),
        };
        let head = key.map_or_else(|| head.clone(), |key| format!("⟦{head}{key}⟧"));
        Some(self.selected(frame, head, steps, source))
    }

    fn declared(
        &mut self,
        frame: &Frame<'_>,
        declaration: &Declaration,
        instance: Option<&Rc<Instance>>,
    ) -> String {
        let (evaluation, key) =
            (frame.evaluation, (frame.module.id, declaration.id, instance.map(|it| it.id)));
        if let Some(known) = self.declared.get(&key) {
            return known.clone();
        }
        self.declared.insert(key, String::new());
        let (name, outer) = (&declaration.name, evaluation.frame(&frame.module));
        let passed = frame.module.call.as_ref().filter(|_| matches!(name, Name::Variable(_)));
        let passed = passed.and_then(|call| {
            Some((evaluation.view(call).frame, call.declaration.argument(name.label())?))
        });
        let written = match (&declaration.definition, name) {
            (Definition::Local(local), _) => Some((outer, local)),
            (_, Name::Output(_)) => declaration.argument("value").map(|it| (outer, it)),
            _ => passed,
        };
        let meaning = match (written, name.as_resource().zip(instance)) {
            (Some((frame, it)), _) => self.of(&frame, &it.value, it.source()).unwrap_or_default(),
            // A parameter's value is identified by its `name` alone.
            (None, Some((resource, instance))) => {
                let counts = |it: &str| declaration.coder_type.is_none() || it == "name";
                let mut arguments = Vec::new();
                evaluation.view(instance).for_each_argument(&mut |path, view, it| {
                    if counts(path[0]) {
                        arguments
                            .push((path.join("."), self.of(&view.frame, &it.value, it.source())));
                    }
                });
                let presence =
                    instance.existence.doubt().map(|_| self.of_repetition(evaluation, instance));
                let kind = if declaration.coder_type.is_some() { "platform" } else { "data" };
                format!(
                    "⟦{kind} {} {:?} {presence:?}⟧",
                    // The provider renamed this type, and kept its values.
                    match declaration.coder_type {
                        Some(CoderType::GitAuth) => CoderType::ExternalAuth.name(),
                        _ => resource.type_name.as_str(),
                    },
                    arguments.into_iter().sorted().format("")
                )
            }
            (None, None) => format!("⟦{name}⟧"),
        };
        self.declared.insert(key, meaning.clone());
        meaning
    }
}

fn names(steps: &[Step]) -> String {
    let name = |step: &Step| match step {
        Step::Attribute(name) => format!(".{}", name.text),
        Step::Index { .. } => "[]".to_owned(),
        Step::Splat { each, .. } => format!("[*]{}", names(each)),
    };
    steps.iter().map(name).collect()
}
