//! String templates, written in place or included by `templatefile` and `templatestring`.

use std::sync::Arc;

use super::{Evaluator, Inclusion};
use crate::{
    certainty::Unknown,
    engine::{Dialect, Engine},
    eval::{
        Attempt, Error, ErrorKind, Marks, Stop, Type, Value,
        budget::{Limit, MAX_TEMPLATE_NESTING, check_string_size},
        fail,
        origin::{Part, Recipe},
        refused_only_by,
    },
    syntax::{Expr, TemplateFile, TemplatePart},
    text::TextRange,
};

#[derive(Default)]
struct Output {
    text: String,
    marks: Marks,
    parts: Vec<Part>,
    /// Why `text` is not the result. Rendering goes on, since a later part may fail or be secret.
    unknown: Option<Unknown>,
}

impl Output {
    fn push(&mut self, part: Part) -> Attempt<()> {
        self.marks |= part.value.marks;
        match part.value.as_text() {
            Ok(text) => self.text.push_str(text),
            Err(Stop::Unknown(cause)) => _ = self.unknown.get_or_insert(cause),
            Err(stop) => return Err(stop),
        }
        self.parts.push(part);
        check_string_size(self.text.len())
    }
}

impl Evaluator<'_> {
    pub(super) fn template(&mut self, parts: &[TemplatePart], range: TextRange) -> Attempt<Value> {
        let mut output = Output { parts: Vec::with_capacity(parts.len()), ..Output::default() };
        let rendered = self.render(parts, &mut output);
        let is_traced = rendered.is_ok() && !self.scope.is_validating();
        let result = rendered.and_then(|()| match output.unknown {
            Some(cause) => Err(Stop::Unknown(cause)),
            None => self.budget.admit(Value::string(&output.text)),
        });
        let origin =
            is_traced.then_some(Recipe::Joined(output.parts)).and_then(Recipe::into_origin);
        Ok(Value { origin, ..self.settle(result, Type::String, range)?.marked(output.marks) })
    }

    fn render(&mut self, parts: &[TemplatePart], output: &mut Output) -> Attempt<()> {
        parts.iter().try_for_each(|part| self.render_part(part, output))
    }

    fn render_part(&mut self, part: &TemplatePart, output: &mut Output) -> Attempt<()> {
        self.budget.allocate(size_of::<Part>())?;
        match part {
            TemplatePart::Text(text) => {
                self.budget.walk(text.value.len())?;
                output.push(Part::new(self.string(text, false)?, None))
            }
            TemplatePart::Interpolation(expr) => {
                let value = self.evaluate_as(expr, &Type::String)?;
                output.push(Part::new(value, self.written_at(expr.range)))
            }
            TemplatePart::If { condition, then, otherwise } => {
                let value = self.evaluate_as(condition, &Type::Bool)?;
                self.directive(condition, &value, output, |this, output| {
                    for branch in
                        [then, otherwise].into_iter().filter(|_| value.first_unknown().is_some())
                    {
                        if let Err(Stop::Error(error)) = this.render(branch, &mut Output::default())
                        {
                            this.survive(&error);
                        }
                    }
                    let (taken, other) =
                        if value.as_bool()? { (then, otherwise) } else { (otherwise, then) };
                    this.render(taken, output)?;
                    // The engines mark the text with the secrets of both branches.
                    let (_, trail) = this.apart(|this| this.render(other, &mut Output::default()));
                    output.marks.tainted |= trail.saw_secret;
                    Ok(())
                })
            }
            TemplatePart::For { bindings, collection, body } => {
                let value = self.evaluate(collection)?;
                self.directive(collection, &value, output, |this, output| {
                    this.each(bindings, &value, |this| this.render(body, output))
                })
            }
        }
    }

    /// If `decider` is unknown or secret, so is all that `render` writes.
    fn directive(
        &mut self,
        decider: &Expr,
        value: &Value,
        output: &mut Output,
        render: impl FnOnce(&mut Self, &mut Output) -> Attempt<()>,
    ) -> Attempt<()> {
        let (_level, first) = (self.budget.descend()?, output.parts.len());
        output.marks |= value.marks;
        let whole = match render(self, output) {
            Err(Stop::Unknown(cause)) => Value::unknown(cause, Type::String),
            Ok(()) if value.is_secret() => Value::string("").marked(value.marks),
            outcome => return outcome,
        };
        output.parts.truncate(first);
        output.push(Part { value: whole, at: self.written_at(decider.range), is_directive: true })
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

    /// Renders a template for the call at `range`. It sees `variables` and nothing else.
    pub(in crate::eval) fn include(
        &mut self,
        template: &TemplateFile,
        is_string: bool,
        variables: &Value,
        range: TextRange,
    ) -> Attempt<Value> {
        let variables = variables.as_entries()?;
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
        self.budget.spend(256 + template.source.text().len() / 2)?;
        let file = (!is_string).then(|| Arc::clone(&template.source));
        let refuse = |kind, message: String, place| {
            let in_template = file.as_ref().map(|it| it.span(place));
            Err(Error { in_template, ..Error::of(kind, message) }.into())
        };
        if template.errors.iter().any(|error| error.is_limit) {
            return Err(Stop::Unsupported);
        } else if let Some(error) = template.errors.first() {
            // The message may quote the text, which in a string may be secret.
            let message =
                if is_string { "the template has a syntax error" } else { &error.message };
            return refuse(ErrorKind::TemplateSyntax, message.to_owned(), error.range);
        } else if variables.keys().any(|name| !crate::syntax::is_identifier(name)) {
            return Err(Stop::Unsupported);
        } else if let Some(name) =
            template.variables.iter().find(|it| !variables.contains_key(&it.text))
        {
            let message = format!("the template is given no variable `{}`", name.text);
            return refuse(ErrorKind::NotGiven(Arc::new(variables.clone())), message, name.range);
        }
        let bindings =
            variables.iter().map(|(name, value)| (name.clone(), value.clone())).collect();
        let outer_bindings = std::mem::replace(&mut self.bindings, bindings);
        let outer = self.inclusion.replace(inclusion);
        let outer_file = std::mem::replace(&mut self.template, file);
        let result = self.evaluate(&template.expr);
        (self.bindings, self.inclusion, self.template) = (outer_bindings, outer, outer_file);

        Limit::TemplateNesting.check(!self.nests_too_deep)?;
        if outer.is_some() && self.scope.dialect() == Dialect::Either {
            return Err(Stop::Unsupported);
        }
        Ok(result?)
    }
}
