//! The values that cross a module's boundary: variables in, outputs out.

use std::{rc::Rc, sync::Arc};

use smol_str::SmolStr;

use super::{BlockView, Evaluated, Frame, Run, evaluation::invalid, instances::about};
use crate::eval::Scope as _;
use crate::{
    certainty::{Assumption, InputOrigin, Known, Reason, Unknown},
    eval::{self, Data, Marks, Type, TypeConstraint, Value},
    model::{CallInputs, Declaration, File, Name},
    syntax::{self, Block},
    text::{Source, Span},
};

/// Something that sets root variables.
#[derive(Debug, Clone)]
pub(crate) enum VariableSource {
    File(Arc<File>),
    /// A value as `-var` takes it: the text itself for a primitive type, and otherwise an
    /// expression.
    Text {
        name: SmolStr,
        text: String,
    },
    Json {
        name: SmolStr,
        value: serde_json::Value,
        origin: InputOrigin,
    },
    /// A value that a test's `run` gives.
    OfRun {
        name: SmolStr,
        value: Value,
        run: SmolStr,
        span: Span,
    },
    /// A variable that an imported plan sets. The plan's values are not kept.
    Withheld(SmolStr),
}

impl Frame<'_> {
    pub(super) fn variable(&self, declaration: &Declaration, block: &Block) -> Value {
        let constraint = self.type_constraint(block);
        let ty =
            constraint.as_ref().ok().and_then(Option::as_ref).map_or(&Type::Dynamic, |it| it.ty());
        let value = constraint.as_ref().map_err(Unknown::clone).and_then(|constraint| {
            if self.is_validating() {
                return Err(about(declaration, Reason::CallerDecides));
            }
            let value = self.given_or_default(declaration, block, constraint.as_ref())?;
            let Some(constraint) = constraint else { return self.as_passed(value) };
            constraint
                .apply(value)
                .map_err(|error| about(declaration, Reason::Invalid(error.message)))
        });
        value.unwrap_or_else(|cause| Value::unknown(cause, ty.clone())).marked(self.marks(block))
    }

    /// What a variable is given, or else its default, before it is converted.
    pub(crate) fn input_of(&self, declaration: &Declaration, block: &Block) -> Evaluated {
        let (value, basis) = self.evaluation.tracking(|| {
            if self.is_validating() && self.module.call.is_none() {
                return Err(about(declaration, Reason::CallerDecides));
            }
            let constraint = self.type_constraint(block)?;
            let value = self.given_or_default(declaration, block, constraint.as_ref())?;
            if constraint.is_some() { Ok(value) } else { self.as_passed(value) }
        });
        let value = value.unwrap_or_else(|cause| Value::unknown(cause, Type::Dynamic));
        Evaluated { basis, ..value.marked(self.marks(block)).into() }
    }

    /// Returns the frame for a variable's `validation`, which sees the value even where nothing
    /// else does.
    pub(crate) fn validating(&self, variable: &Declaration, value: Value) -> Self {
        Frame { validated: Some(Rc::new((variable.id, value))), ..self.clone() }
    }

    /// The value of a variable with no type, which keeps the form that it arrives in.
    fn as_passed(&self, value: Value) -> Known<Value> {
        let is_passed =
            self.module.call.is_none() && self.evaluation.platform.passes_variables_as_text();
        if !is_passed || matches!(value.data, Data::String(_) | Data::Null(_)) {
            return Ok(value);
        }
        let text = eval::to_json(&value).map(|text| Value::string(&text));
        let unsupported = || Unknown::new(Reason::Unsupported, "jsonencode", None);
        text.ok_or_else(|| value.first_unknown().cloned().unwrap_or_else(unsupported))
    }

    pub(super) fn output(&self, block: &Block) -> Value {
        let value = self.type_constraint(block).and_then(|constraint| {
            let missing =
                || invalid("it has no `value`", block.name_span().text(), block.name_span());
            let value = self
                .evaluation
                .read(self.evaluate(block.body.attribute("value").ok_or_else(missing)?));
            let Some(constraint) = constraint else { return Ok(value) };
            constraint
                .apply(value)
                .map_err(|error| invalid(error.message, "value", block.name_span()))
        });
        value.unwrap_or_else(|cause| Value::unknown(cause, Type::Dynamic)).marked(self.marks(block))
    }

    pub(crate) fn type_constraint(&self, block: &Block) -> Known<Option<TypeConstraint>> {
        let attribute = block.body.attribute("type");
        if block.body.is_damaged || attribute.is_some_and(|it| it.is_damaged) {
            let name = block.name_span();
            return Err(Unknown::new(Reason::SyntaxError, name.text(), Some(name.clone())));
        }
        let Some(attribute) = attribute else { return Ok(None) };
        let memo = &self.evaluation.declarations(&self.module).expressions;
        memo.type_constraint(&attribute.value, attribute.source(), self)
            .map(Some)
            .map_err(|error| invalid(error.message, "type", attribute.value_span()))
    }

    fn marks(&self, block: &Block) -> Marks {
        let (sensitive, ephemeral) = (self.flag(block, "sensitive"), self.flag(block, "ephemeral"));
        let tainted = sensitive.is_err() || ephemeral.is_err();
        Marks {
            sensitive: sensitive == Ok(Some(true)),
            ephemeral: ephemeral == Ok(Some(true)),
            tainted,
        }
    }

    fn flag(&self, block: &Block, name: &str) -> Known<Option<bool>> {
        block.body.attribute(name).map_or(Ok(None), |attribute| self.argument(attribute).flag())
    }

    fn given_or_default(
        &self,
        declaration: &Declaration,
        block: &Block,
        constraint: Option<&TypeConstraint>,
    ) -> Known<Value> {
        let evaluation = self.evaluation;
        let (name, options) = (declaration.name.label(), &evaluation.configuration.options);
        let run = self.module.call.as_ref().and_then(|it| Run::of(evaluation, it));
        let given = match &self.module.call {
            None if evaluation.platform.has_unknown_caller() && !options.stands_for_caller => {
                return Err(about(declaration, Reason::CallerDecides));
            }
            None => self.root_input(declaration, constraint)?,
            Some(_) if let Some(run) = &run => match run.input(name)? {
                None => self.root_input(declaration, constraint)?,
                given => given.map(|(value, _)| value),
            },
            Some(call) if !matches!(call.declaration.name, Name::Call(_)) => {
                evaluation.view(call).input(name)?
            }
            Some(call) => {
                let call = evaluation.view(call);
                match call.block.body.attribute(name) {
                    Some(argument) => {
                        Some(evaluation.read(call.frame.argument(argument).evaluated))
                    }
                    None => call.damage().map_or(Ok(None), Err)?,
                }
            }
        };
        let takes_null = self.flag(block, "nullable")? != Some(false);
        if let Some(value) = given.filter(|value| takes_null || !value.is_null()) {
            return Ok(value);
        }
        let default =
            block.body.attribute("default").ok_or_else(|| about(declaration, Reason::NoValue))?;
        if self.module.call.is_none() || run.is_some() {
            self.assume_input(name, InputOrigin::Default, default.value_span());
        }
        Ok(self.argument(default).evaluated.value)
    }

    fn root_input(
        &self,
        declaration: &Declaration,
        constraint: Option<&TypeConstraint>,
    ) -> Known<Option<Value>> {
        let wanted = declaration.name.label();
        if let Some((text, origin)) = self.evaluation.platform.variable(wanted) {
            self.assume_input(wanted, origin, declaration.name_span());
            return self.parse_text(declaration, &text?, constraint).map(Some);
        }
        for source in self.evaluation.configuration.variables().rev() {
            let (value, origin, span) = match source {
                VariableSource::File(file) => match (file.entry(wanted), file.damage()) {
                    (Some(it), _) => {
                        let value = self.evaluate(it).value;
                        // The cause would quote the file, which is where secrets are kept.
                        if value.first_unknown().is_some() {
                            let clause = format!("has no valid value in `{}`", file.name());
                            return Err(about(declaration, Reason::Unreadable(clause.into())));
                        }
                        let origin = InputOrigin::File(file.name().into());
                        (self.as_read(value, file), origin, it.value_span())
                    }
                    (None, Some(span)) => {
                        return Err(Unknown::new(Reason::SyntaxError, file.name(), Some(span)));
                    }
                    (None, None) => continue,
                },
                VariableSource::Text { name, text } if name == wanted => (
                    self.parse_text(declaration, text, constraint)?,
                    InputOrigin::Chosen,
                    declaration.name_span(),
                ),
                VariableSource::Json { name, value, origin } if name == wanted => {
                    (Value::from_json(value), origin.clone(), declaration.name_span())
                }
                VariableSource::OfRun { name, value, run, span } if name == wanted => {
                    (value.clone(), InputOrigin::Run(run.clone()), span.clone())
                }
                VariableSource::Withheld(name) if name == wanted => {
                    return Err(about(declaration, Reason::InImportedPlan));
                }
                _ => continue,
            };
            self.assume_input(wanted, origin, span);
            return Ok(Some(value));
        }
        Ok(None)
    }

    /// A platform that passes variables as text reads the variable files itself, and turns an empty
    /// list into null.
    fn as_read(&self, value: Value, file: &Arc<File>) -> Value {
        let is_loaded =
            |it: &VariableSource| matches!(it, VariableSource::File(it) if Arc::ptr_eq(it, file));
        let is_lost = matches!(&value.data, Data::Tuple(all) if all.is_empty())
            && !file.is_json()
            && self.evaluation.platform.passes_variables_as_text()
            && self.evaluation.configuration.auto_loaded.iter().any(is_loaded);
        if is_lost { Value::null() } else { value }
    }

    fn parse_text(
        &self,
        declaration: &Declaration,
        text: &str,
        constraint: Option<&TypeConstraint>,
    ) -> Known<Value> {
        if constraint.is_none_or(|it| matches!(it.ty(), Type::String | Type::Number | Type::Bool)) {
            return Ok(Value::string(text));
        }
        let (expr, errors) = syntax::parse_expression(text);
        let value = self.evaluate_expr(&expr, &Source::new("", text), "").value;
        if !errors.is_empty() || value.first_unknown().is_some() {
            return Err(about(
                declaration,
                Reason::Invalid("the chosen value is not a constant expression".into()),
            ));
        }
        Ok(value)
    }

    fn assume_input(&self, name: &SmolStr, origin: InputOrigin, span: Span) {
        self.evaluation.assume(Assumption::Variable { name: name.clone(), origin, span });
    }
}

impl BlockView<'_> {
    /// What the `inputs` of a component, an embedded stack or a deployment give a variable.
    fn input(&self, name: &str) -> Known<Option<Value>> {
        let (written, evaluation) = (CallInputs::of(&self.block), self.frame.evaluation);
        let value = match (written.computed, written.named(name)) {
            (None, None) => return self.damage().map_or(Ok(None), Err),
            (None, Some(it)) => {
                evaluation.read(self.frame.evaluate_expr(it.value, it.holder.source(), name))
            }
            (Some(inputs), _) => {
                let inputs = self.frame.argument(inputs);
                evaluation.rest_on(inputs.basis());
                let all = inputs.reveal(&inputs.evaluated.value, &Type::Dynamic)?;
                let (Data::Object(all) | Data::Map(_, all)) = &all.data else {
                    return Err(inputs.unknown(Reason::Invalid("it is no object".into())));
                };
                let Some(value) = all.get(name) else { return Ok(None) };
                value.clone()
            }
        };
        // A stack replaces null with the default in more cases than a module does.
        match value.is_null() {
            true => Err(self.argument("inputs").unknown(Reason::Unsupported)),
            false => Ok(Some(value)),
        }
    }
}
