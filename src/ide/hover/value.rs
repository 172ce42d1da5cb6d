//! Hover on a reference, or on the name of a variable, local or output: its value.

use std::{rc::Rc, sync::Arc};

use itertools::Itertools;

use super::{Answer, Context, markdown};
use crate::{
    build::{BlockView, Evaluated, Frame, ModuleInstance},
    certainty::Basis,
    eval::Data,
    model::{Declaration, Name, Reference, Target, references_in_block},
    schema::Usage,
    syntax::{Attribute, Block, Expr, ExprKind, Step},
};

/// A value is computed in no more instances than this, and then listed even if all of them agree.
const MAX_EVALUATED: usize = 256;

impl Context<'_> {
    pub(super) fn on_reference(&self) -> Option<Answer> {
        let (module, blocks, attribute) =
            (self.module()?, &self.cursor.blocks, self.cursor.attribute?);
        let expr = self
            .cursor
            .expressions()
            .filter(|it| matches!(it.kind, ExprKind::Variable { .. }))
            .last()?;
        let mut references = references_in_block(blocks.first()?);
        references.retain(|it| expr.range.contains_range(it.span.range));
        let own = references.iter().find(|it| it.span.range.start() == expr.range.start())?;
        if let Some(name @ (Name::Resource(_) | Name::Call(_))) = own.declared_name()
            && own.first_attribute().is_none()
        {
            let declaration = module.get(name).filter(|_| self.is_on(&own.span))?;
            return Some((own.span.range, self.block(declaration)?));
        }

        let iterators = self.cursor.iterators().map(|name| name.range).collect_vec();
        let has_value = |reference: &Reference| match &reference.target {
            Target::Declared(name) => {
                [module].into_iter().chain(self.document.module()).any(|it| it.get(name).is_some())
            }
            Target::Bound(binding) => iterators.contains(binding),
            Target::Incomplete => false,
            _ => reference.is_in_scope,
        };
        if own.usage != Usage::Value || !has_value(own) {
            return None;
        }
        // In `local.sizes[name]` inside a `for`, only `local.sizes` has a single value.
        let head = (!references.iter().all(has_value)).then(|| without_keys(expr)).flatten();
        let expr = head.as_ref().unwrap_or(expr);
        references.retain(|it| expr.range.contains_range(it.span.range));

        let is_per_instance = |it: &Reference| {
            matches!(it.target, Target::Each(_) | Target::Count(_) | Target::Bound(_))
        };
        let frames = match references.iter().any(is_per_instance) {
            true => self.frames_inside(blocks, attribute),
            false => self.modules().iter().map(|it| self.evaluation.frame(it)).collect(),
        };
        let (source, text) = (attribute.source(), &attribute.source().text()[expr.range]);
        let paragraphs = self.values(text, &frames, |it| it.evaluate_expr(expr, source, text))?;
        expr.range.contains_inclusive(self.cursor.offset).then_some((expr.range, paragraphs))
    }

    pub(super) fn declared_value(&self, declaration: &Arc<Declaration>) -> Option<Vec<String>> {
        let frames = self.modules().iter().map(|it| self.evaluation.frame(it)).collect_vec();
        let value_in = |frame: &Frame<'_>| self.evaluation.value_of(&frame.module, declaration);
        self.values(&declaration.name.to_string(), &frames, value_in)
    }

    /// Returns a frame for each instance of the top-level block, and each element of the `dynamic`s
    /// on the way.
    fn frames_inside(&self, blocks: &[&Arc<Block>], attribute: &Attribute) -> Vec<Frame<'_>> {
        let name = Name::of_block(blocks[0]).filter(|it| it.has_instances());
        let Some(declaration) = name.and_then(|name| self.module()?.get(&name)) else {
            return Vec::new();
        };
        let views_in = |module: &Rc<ModuleInstance>| {
            let instances = self.evaluation.instances(module, declaration);
            instances.with_stand_in().map(|it| self.evaluation.view(it)).collect_vec()
        };
        let mut views = self.modules().iter().flat_map(views_in).collect_vec();
        // A `dynamic`'s own `for_each` does not see its iterator.
        let binds = |block: &Block| {
            is_dynamic(block)
                && block.body.attribute("for_each").is_none_or(|it| it.span != attribute.span)
        };
        for dynamic in blocks.iter().filter(|it| binds(it)) {
            views = views.iter().flat_map(|view| view.expand_dynamic(dynamic)).collect();
        }
        views.into_iter().map(|BlockView { frame, .. }| frame).collect()
    }

    fn values(
        &self,
        name: &str,
        frames: &[Frame<'_>],
        value_in: impl Fn(&Frame<'_>) -> Evaluated,
    ) -> Option<Vec<String>> {
        let values = frames.iter().take(MAX_EVALUATED).map(value_in).collect_vec();
        let texts = values.iter().map(|it| it.value.to_string()).collect_vec();
        let cause =
            values.iter().find_map(|it| it.value.first_unknown().filter(|_| !it.value.is_secret()));
        let is_uniform = texts.iter().all_equal() && frames.len() == values.len();

        let mut paragraphs = Vec::new();
        let is_unknown = matches!(values.first()?.value.data, Data::Unknown(_));
        if let Some(cause) = cause.filter(|_| is_uniform && is_unknown) {
            let subject =
                if cause.subject() == name { "The value".into() } else { markdown::code(name) };
            return Some(vec![format!("{subject} is unknown, {}.", self.because(cause))]);
        } else if is_uniform {
            paragraphs.push(markdown::assignment(name, &texts[0]));
        } else {
            let has_one_owner = frames.iter().map(owner).all_equal();
            let items = frames.iter().zip(&texts).map(|(frame, text)| match has_one_owner {
                true => markdown::code(text),
                false => format!("{} in {}", markdown::code(text), markdown::code(&owner(frame))),
            });
            let list = markdown::list(items, frames.len());
            paragraphs.push(format!("The values of {}:\n{list}", markdown::code(name)));
        }
        paragraphs.extend(cause.map(|it| format!("A part is unknown, {}.", self.because(it))));
        let basis: Basis = values.iter().map(|it| &it.basis).collect();
        paragraphs.extend(self.assumptions(&basis).map(|it| format!("With {it}.")));
        Some(paragraphs)
    }
}

/// The address of the instance that a frame belongs to.
fn owner(frame: &Frame<'_>) -> String {
    frame
        .instance
        .as_ref()
        .or(frame.module.call.as_ref())
        .map(|it| it.address())
        .unwrap_or_default()
}

fn is_dynamic(block: &Block) -> bool {
    block.kind.text == "dynamic"
}

/// A name and its steps, up to the first that is not an attribute.
fn without_keys(expr: &Expr) -> Option<Expr> {
    let ExprKind::Variable { root, steps } = &expr.kind else { return None };
    let attributes = steps.iter().map_while(|step| match step {
        Step::Attribute(name) => Some(Step::Attribute(name.clone())),
        Step::Index { .. } | Step::Splat { .. } => None,
    });
    let steps = attributes.collect_vec();
    let range = steps.iter().fold(root.range, |range, step| range.cover(step.range()));
    Some(Expr { range, kind: ExprKind::Variable { root: root.clone(), steps } })
}
