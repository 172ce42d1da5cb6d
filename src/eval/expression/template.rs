//! String templates, written in place or included by `templatefile` and `templatestring`.

use std::sync::Arc;

use super::{Evaluator, Inclusion};
use crate::{
    engine::{Dialect, Engine},
    eval::{
        Attempt, Error, ErrorKind, Marks, Stop, Type, Value,
        budget::{Limit, MAX_TEMPLATE_NESTING, check_string_size},
        fail, refused_only_by,
    },
    syntax::{TemplateFile, TemplatePart},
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
        check_string_size(output.text.len())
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
        } else if variables.keys().any(|name| hcl::Identifier::new(name.as_str()).is_err()) {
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
