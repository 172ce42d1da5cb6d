//! What an expression comes to, as a text that is the same for the same value, known or not.
//!
//! What is unknown is followed through locals, variables and outputs, so their names do not count.
//! The text can hold secrets, and is only for comparing.

use std::{collections::BTreeMap, hash::BuildHasher, rc::Rc, sync::Arc};

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{BlockView, Evaluation, Frame, Instance};
use crate::{
    certainty::{Basis, Reason},
    eval::{Data, Scope as _, Type, Value},
    model::{Declaration, DeclarationId, Definition, Name, Target},
    syntax::{Attribute, Call, Expr, ExprKind, ObjectItem, Step, TemplatePart},
    text::{Edit, Source, apply_edits},
};

const MAX_DEPTH: usize = 200;
/// A longer text stands as its hash, or a few locals could double one without end.
const MAX_LENGTH: usize = 4096;

/// Each unknown part is in `⟦` and `⟧`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Meaning(String);

impl Meaning {
    /// Stands for a value that no earlier build had.
    pub(crate) const FRESH: &str = "⟦fresh⟧";

    pub(crate) fn is_fresh(&self) -> bool {
        self.0.contains(Meaning::FRESH)
    }

    /// Whether another provider's data source has a say, whose answer may change from day to day.
    pub(crate) fn reads_a_data_source(&self) -> bool {
        self.0.contains("⟦data ")
    }

    pub(crate) fn known(&self) -> Option<&str> {
        (!self.0.contains('⟦')).then_some(&self.0)
    }

    /// Whether it is certainly neither null nor an empty map.
    pub(crate) fn is_something(&self) -> bool {
        self.is_fresh() || (self.0 != "{}" && !(self.0.starts_with('⟦') && self.0.ends_with('⟧')))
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
    /// Sorted, since repeated blocks are mostly sets. Null is left out.
    pub(crate) meanings: Vec<Meaning>,
    pub(crate) basis: Basis,
}

/// By the argument's name after those of the blocks that it is in, with dots between.
pub(crate) type ArgumentMeanings = BTreeMap<String, ArgumentMeaning>;

/// What tells an attribute of a managed resource from that of another, in two versions.
pub(crate) type Identity<'a> = dyn Fn(&Instance, Option<&str>) -> String + 'a;

/// For one evaluation.
pub(crate) struct Meanings<'a> {
    identity: &'a Identity<'a>,
    declared: FxHashMap<(usize, DeclarationId), String>,
    depth: usize,
}

impl Default for Meanings<'_> {
    fn default() -> Self {
        Meanings::new(&|_, _| String::new())
    }
}

impl<'a> Meanings<'a> {
    pub(crate) fn new(identity: &'a Identity<'a>) -> Meanings<'a> {
        Meanings { identity, declared: FxHashMap::default(), depth: 0 }
    }

    /// `None` for null.
    pub(crate) fn of_attribute(
        &mut self,
        frame: &Frame<'_>,
        attribute: &Attribute,
    ) -> Option<Meaning> {
        self.of(frame, &attribute.value, attribute.source()).map(Meaning)
    }

    /// Of all that a block's provider gets.
    pub(crate) fn of_arguments(&mut self, block: &BlockView<'_>) -> ArgumentMeanings {
        let mut all = ArgumentMeanings::new();
        block.for_each_argument(&mut |path, view, attribute| {
            let argument = all.entry(path.join(".")).or_default();
            argument.meanings.extend(self.of_attribute(&view.frame, attribute));
            argument.basis.merge(&view.frame.argument(attribute).evaluated.basis.and(&view.basis));
        });
        all.values_mut().for_each(|it| it.meanings.sort());
        all
    }

    /// Of what decides the instances of a block and of the calls around it.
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
            return (!value.is_null()).then(|| known(&value));
        };
        if *cause.reason() == Reason::Impure
            && cause.span().is_some_and(|it| it.range == expr.range)
        {
            return Some(Meaning::FRESH.to_owned());
        } else if self.depth == MAX_DEPTH {
            return Some("⟦⟧".to_owned());
        }
        self.depth += 1;
        let text = self.unknown(frame, expr, source);
        self.depth -= 1;
        if text.len() <= MAX_LENGTH {
            return Some(text);
        }
        let mark = if text.contains(Meaning::FRESH) { Meaning::FRESH } else { "" };
        Some(format!("⟦{}{mark}⟧", FxBuildHasher.hash_one(text)))
    }

    fn unknown(&mut self, frame: &Frame<'_>, expr: &Expr, source: &Arc<Source>) -> String {
        let mut inner = |it: &Expr| self.of(frame, it, source).unwrap_or_default();
        let is_plain = |it: &TemplatePart| {
            matches!(it, TemplatePart::Text(_) | TemplatePart::Interpolation(_))
        };
        let head = match &expr.kind {
            ExprKind::Wrapped(it) => return inner(it),
            ExprKind::Template(parts) if parts.iter().all(is_plain) => {
                let text = |part: &TemplatePart| match part {
                    TemplatePart::Text(text) => text.value.to_string(),
                    TemplatePart::Interpolation(it) => inner(it),
                    _ => String::new(),
                };
                return parts.iter().map(text).collect();
            }
            ExprKind::Conditional { condition, then, otherwise } => match &*inner(condition) {
                "true" => return inner(then),
                "false" => return inner(otherwise),
                _ => "?".to_owned(),
            },
            ExprKind::Object(items) => {
                let entries =
                    items.iter().map(|it| format!("{}={}", inner(&it.key), inner(&it.value)));
                return format!("{{{}}}", entries.sorted().join(","));
            }
            ExprKind::Variable { root, steps } => {
                let (target, length) = Target::of(root, steps);
                return self.reference(frame, &target, &steps[length..], source).unwrap_or_else(
                    || format!("⟦{}⟧", source.text()[expr.range].split_whitespace().join("")),
                );
            }
            ExprKind::Call(call) if let Some(text) = self.template_file(frame, call, source) => {
                return text;
            }
            ExprKind::Call(call) => call.function().to_owned(),
            ExprKind::Traversal { steps, .. } => names(steps),
            ExprKind::Unary { operator, .. } => format!("{operator:?}"),
            ExprKind::Binary { rest, .. } => rest.iter().map(|it| format!("{:?}", it.0)).join(""),
            ExprKind::Template(_) => source.text()[expr.range].split_whitespace().join(" "),
            _ => String::new(),
        };
        let mut children = Vec::new();
        expr.for_each_child(&mut |it| {
            children.push(self.of(frame, it, source).unwrap_or_default())
        });
        format!("⟦{head}({})⟧", children.join(","))
    }

    /// The text of the file that a `templatefile` reads, with what each variable is given in place
    /// of its name.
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
                Some(item) => self.of(frame, &item.value, source).unwrap_or_default(),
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
            [Step::Index { key, .. }] => self.of(frame, key, source).filter(|it| it != "0"),
            _ => None,
        };
        let (head, steps) = match (name, steps) {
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
                (format!("⟦{type_name} {}⟧", (self.identity)(instance?, attribute)), steps)
            }
            _ => (self.declared(frame, declaration, instance), steps),
        };
        let keys = steps.iter().filter_map(|step| match step {
            Step::Index { key, .. } => self.of(frame, key, source),
            _ => None,
        });
        let picked = key.into_iter().chain(keys).collect::<String>() + &names(steps);
        Some(if picked.is_empty() { head } else { format!("⟦{head}{picked}⟧") })
    }

    fn declared(
        &mut self,
        frame: &Frame<'_>,
        declaration: &Declaration,
        instance: Option<&Rc<Instance>>,
    ) -> String {
        let (evaluation, key) = (frame.evaluation, (frame.module.id, declaration.id));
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
            // A parameter's value goes by its name.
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
                    resource.type_name,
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

/// A provider converts, so `1` is `"1"`, and a tuple is a list.
fn known(value: &Value) -> String {
    match &value.data {
        Data::Tuple(all) | Data::List(_, all) | Data::Set(_, all) => {
            format!("[{}]", all.iter().map(known).join(","))
        }
        Data::Object(all) | Data::Map(_, all) => {
            format!(
                "{{{}}}",
                all.iter().map(|(key, it)| format!("{key}={}", known(it))).sorted().join(",")
            )
        }
        _ => match value.convert(&Type::String).map(|it| it.data) {
            Ok(Data::String(text)) => text.to_string(),
            _ => String::new(),
        },
    }
}
