//! String templates, written in place or included by `templatefile` and `templatestring`.

use super::{Evaluator, Inclusion};
use crate::{
    engine::{Dialect, Engine},
    eval::{
        Attempt, Entries, Marks, Stop, Type, Value,
        budget::{self, Limit, MAX_TEMPLATE_NESTING},
        fail, refused_only_by,
    },
    syntax::{self, Bindings, Expr, ExprKind, TemplatePart},
    text::TextRange,
};

#[derive(Default)]
struct Output {
    text: String,
    marks: Marks,
}

impl Evaluator<'_> {
    pub(super) fn template(&mut self, parts: &[TemplatePart], range: TextRange) -> Attempt<Value> {
        let mut output = Output::default();
        let result = self
            .render(parts, &mut output)
            .and_then(|()| self.budget.admit(Value::string(&output.text)));
        Ok(self.settle(result, Type::String, range)?.marked(output.marks))
    }

    /// Goes on past an unknown part, since a later one may fail or be secret.
    fn render(&mut self, parts: &[TemplatePart], output: &mut Output) -> Attempt<()> {
        let mut result = Ok(());
        for part in parts {
            match self.render_part(part, output) {
                Err(stop @ (Stop::Error(_) | Stop::Over(_))) => return Err(stop),
                outcome => result = result.and(outcome),
            }
        }
        result
    }

    fn render_part(&mut self, part: &TemplatePart, output: &mut Output) -> Attempt<()> {
        match part {
            TemplatePart::Text(text) => {
                self.budget.walk(text.len())?;
                output.text.push_str(text);
            }
            TemplatePart::Interpolation(expr) => {
                let value = self.evaluate_as(expr, &Type::String)?;
                output.marks |= value.marks;
                output.text.push_str(value.as_text()?);
            }
            TemplatePart::If { condition, then, otherwise } => {
                let _level = self.budget.descend()?;
                let condition = self.evaluate_as(condition, &Type::Bool)?;
                output.marks |= condition.marks;
                let (taken, other) =
                    if condition.as_bool()? { (then, otherwise) } else { (otherwise, then) };
                self.render(taken, output)?;
                // The engines mark the text with the secrets of both branches.
                let (_, trail) = self.apart(|this| this.render(other, &mut Output::default()));
                output.marks.tainted |= trail.saw_secret;
            }
            TemplatePart::For { bindings, collection, body } => {
                let _level = self.budget.descend()?;
                let collection = self.evaluate(collection)?;
                output.marks |= collection.marks;
                self.each(bindings, &collection, |this| this.render(body, output))?;
            }
        }
        budget::check_string_size(output.text.len())
    }

    pub(in crate::eval) fn check_may_read_files(&self) -> Attempt<()> {
        if !self.inclusion.is_some_and(|it| it.is_string) {
            return Ok(());
        }
        refused_only_by(
            Engine::Terraform,
            self.scope.dialect(),
            "a `templatestring` cannot read files",
        )
    }

    /// Renders `text` for the call at `range`. It sees `variables` and nothing else.
    pub(in crate::eval) fn include(
        &mut self,
        text: &str,
        is_string: bool,
        variables: &Entries,
        range: TextRange,
    ) -> Attempt<Value> {
        let inclusion = match self.inclusion {
            None => Inclusion { call: range, depth: 1, is_string },
            Some(_) if self.scope.dialect() == Dialect::Only(Engine::Terraform) => {
                return fail("Terraform does not let one template include another");
            }
            Some(outer) => Inclusion { depth: outer.depth + 1, is_string, ..outer },
        };
        self.nests_too_deep =
            inclusion.depth > MAX_TEMPLATE_NESTING || self.nests_too_deep && inclusion.depth > 1;
        Limit::TemplateNesting.check(!self.nests_too_deep)?;
        self.budget.spend(256 + text.len() / 2)?;
        let (template, errors) = syntax::parse_template(text);
        if errors.iter().any(|error| error.is_limit) {
            return Err(Stop::Unsupported);
        } else if !errors.is_empty() {
            return fail("the template has a syntax error");
        } else if variables.keys().any(|name| hcl::Identifier::new(name.as_str()).is_err()) {
            return Err(Stop::Unsupported);
        } else if !uses_only(&template, variables, &mut Vec::new()) {
            return fail("the template uses a variable that it is not given");
        }

        let bindings =
            variables.iter().map(|(name, value)| (name.clone(), value.clone())).collect();
        let outer_bindings = std::mem::replace(&mut self.bindings, bindings);
        let outer = self.inclusion.replace(inclusion);
        let result = self.evaluate(&template);
        (self.bindings, self.inclusion) = (outer_bindings, outer);

        Limit::TemplateNesting.check(!self.nests_too_deep)?;
        if outer.is_some() && self.scope.dialect() == Dialect::Either {
            return Err(Stop::Unsupported);
        }
        Ok(result?)
    }
}

/// Whether every name in `expr`, in branches not taken too, is given or bound by a `for`.
fn uses_only<'a>(expr: &'a Expr, given: &Entries, bound: &mut Vec<&'a str>) -> bool {
    match &expr.kind {
        ExprKind::Variable { root, .. }
            if !given.contains_key(&root.text) && !bound.contains(&&*root.text) =>
        {
            false
        }
        ExprKind::Template(parts) => parts_use_only(parts, given, bound),
        ExprKind::For(it) => {
            let mut inner =
                [Some(&it.value), it.key.as_ref(), it.condition.as_ref()].into_iter().flatten();
            uses_only(&it.collection, given, bound)
                && with_names(&it.bindings, bound, |bound| {
                    inner.all(|it| uses_only(it, given, bound))
                })
        }
        _ => {
            let mut all = true;
            expr.for_each_child(&mut |child| all = all && uses_only(child, given, bound));
            all
        }
    }
}

fn parts_use_only<'a>(
    parts: &'a [TemplatePart],
    given: &Entries,
    bound: &mut Vec<&'a str>,
) -> bool {
    parts.iter().all(|part| match part {
        TemplatePart::Text(_) => true,
        TemplatePart::Interpolation(expr) => uses_only(expr, given, bound),
        TemplatePart::If { condition, then, otherwise } => {
            uses_only(condition, given, bound)
                && parts_use_only(then, given, bound)
                && parts_use_only(otherwise, given, bound)
        }
        TemplatePart::For { bindings, collection, body } => {
            uses_only(collection, given, bound)
                && with_names(bindings, bound, |bound| parts_use_only(body, given, bound))
        }
    })
}

fn with_names<'a>(
    names: &'a Bindings,
    bound: &mut Vec<&'a str>,
    check: impl FnOnce(&mut Vec<&'a str>) -> bool,
) -> bool {
    let outer = bound.len();
    bound.extend(names.key.iter().chain([&names.value]).map(|name| &*name.text));
    let result = check(bound);
    bound.truncate(outer);
    result
}
