//! Function calls, and `try`, `can` and `convert`, which take expressions rather than values.

use itertools::Itertools;
use smol_str::format_smolstr;

use super::Evaluator;
use crate::{
    certainty::{Reason, Unknown},
    engine::{Dialect, Engine},
    eval::{
        Attempt, Data, Error, Marks, Stop, Type, TypeConstraint, Value, fail,
        functions::{self, Arguments, Function, Handling, Parameter},
        origin::{Part, Recipe},
    },
    syntax::{Call, Expr, ExprKind},
    text::TextRange,
};

impl Evaluator<'_> {
    pub(super) fn call(&mut self, call: &Call, range: TextRange) -> Attempt<Value> {
        let name = call.name.text.strip_prefix("core::").unwrap_or(&call.name.text);
        let function = match (name, &call.arguments[..]) {
            _ if let Some(reason) = self.scope.lacks_function(name) => Err(reason),
            ("try" | "can", _) if call.expands_last => Err(Reason::Unsupported),
            ("try", arguments) => return self.first_success(arguments),
            ("can", [argument]) => return Ok(self.succeeds(argument)),
            ("can", all) => return Err(functions::miscount(name, all.len()).into()),
            ("convert", [value, ty])
                if self.scope.dialect() == Dialect::Only(Engine::Terraform)
                    && !call.expands_last
                    && self.inclusion.is_none() =>
            {
                return self.conversion(value, ty);
            }
            // Terraform wants the template to be given by a reference, and OpenTofu does not.
            ("templatestring", [template, ..])
                if !matches!(template.kind, ExprKind::Variable { .. })
                    && self.scope.dialect().allows(Engine::Terraform) =>
            {
                Err(Reason::Unsupported)
            }
            _ => functions::find(name, self.scope.dialect()),
        };
        let function = match function {
            Ok(function) => function,
            Err(_) if let Some(error) = functions::misspelt(name) => {
                return Err(self.placed(error, call.name.range).into());
            }
            Err(reason) => return Err(self.blame_call(reason, call, range)),
        };
        let mut values: Vec<Value> =
            call.arguments.iter().map(|it| self.evaluate(it)).try_collect()?;
        if call.expands_last
            && let Some(last) = values.pop()
        {
            self.budget.walk(last.own_bytes())?;
            match last.as_sequence() {
                Ok(elements) => {
                    values.extend(elements.iter().map(|it| it.clone().marked(last.marks)))
                }
                Err(Stop::Unknown(cause)) => {
                    let marks: Marks =
                        values.iter().chain([&last]).map(Value::deep_marks).collect();
                    return Ok(
                        Value::unknown(cause, function.result.clone()).marked(marks.as_taint())
                    );
                }
                Err(stop) => return Err(stop),
            }
        }
        let mut marks = function.access.result_marks(&values);
        let taint = values.iter().map(Value::deep_marks).collect::<Marks>().as_taint();
        let mut ty = function.result.clone();
        let is_untyped = |it: &Value| it.ty() == Type::Open;
        if self.scope.is_validating() && !ty.is_primitive() && values.iter().any(is_untyped) {
            ty = Type::Dynamic;
        }
        let recipe = self.recipe(call, &values);
        let is_open = function.access == Handling::Renders && !values.iter().any(Value::is_secret);
        let result = self.apply(&function, call, values, range).map_err(|stop| {
            marks |= taint;
            self.trail.saw_secret |= taint.tainted;
            match stop {
                Stop::Unsupported => self.blame_call(Reason::Unsupported, call, range),
                Stop::Error(error) if error.span.is_none() && error.in_template.is_none() => {
                    Error { message: format_smolstr!("in `{name}()`, {}", error.message), ..error }
                        .into()
                }
                stop => stop,
            }
        });
        let result = self.settle(result, ty, range)?;
        Ok(match recipe {
            Some(recipe) => Value { origin: recipe.into_origin(), ..result.marked(marks) },
            None if is_open && result.recipe().is_some() => {
                Value { marks: result.marks | marks, ..result }
            }
            None => result.marked(marks),
        })
    }

    /// How a function that passes text on makes its result.
    fn recipe(&self, call: &Call, values: &[Value]) -> Option<Recipe> {
        match (call.function(), values) {
            _ if self.scope.is_validating() => None,
            ("base64encode", [text]) => Some(Recipe::Base64(text.clone())),
            ("chomp", [text]) => Some(Recipe::Trimmed(text.clone(), functions::chomp)),
            ("trimspace", [text]) => Some(Recipe::Trimmed(text.clone(), str::trim)),
            ("file", [path]) if !path.is_secret() => {
                Some(Recipe::File(path.as_text().ok()?.into()))
            }
            ("join", [separator, lists @ ..]) if !lists.iter().any(Value::is_secret) => {
                let lists: Vec<_> = lists.iter().map(Value::as_sequence).try_collect().ok()?;
                let parts = lists.into_iter().flatten().flat_map(|it| [separator, it]).skip(1);
                let parts = parts.map(|it| Part::new(it.clone(), None)).collect_vec();
                self.budget.allocate(size_of_val(&*parts)).ok()?;
                Some(Recipe::Joined(parts))
            }
            _ => None,
        }
    }

    fn apply(
        &mut self,
        function: &Function,
        call: &Call,
        mut values: Vec<Value>,
        range: TextRange,
    ) -> Attempt<Value> {
        let name = call.function();
        let parameters = function.parameters_for(values.len());
        let parameters = parameters
            .map_err(|_| self.placed(functions::miscount(name, values.len()), call.name.range))?;
        let looks_inside = !matches!(function.access, Handling::Picks | Handling::Marks);
        for (position, (value, parameter)) in values.iter_mut().zip(parameters).enumerate() {
            let refuse = |this: &Self, error: Error| {
                let message = format_smolstr!("in `{name}()`, {}", error.message);
                this.placed(
                    Error { message, ..error },
                    call.arguments.get(position).map_or(range, |it| it.range),
                )
            };
            if value.is_null() && parameter != Parameter::Nullable {
                return Err(refuse(self, Error::new("this argument is null")).into());
            }
            if looks_inside {
                self.budget.walk(value.bytes())?;
            }
            match function.access {
                _ if value.deep_marks() == Marks::default() => {}
                Handling::Computes => *value = value.without_marks(),
                Handling::Renders => *value = value.map_marks(Marks::as_taint),
                _ => {}
            }
            if let Some(ty) = parameter.ty() {
                *value = value.cast(&ty).map_err(|stop| match stop {
                    Stop::Error(error) => refuse(self, error).into(),
                    stop => stop,
                })?;
            }
            if looks_inside {
                self.doubt_unknowns_in(value);
            }
        }
        if self.scope.is_validating()
            && let Some(cause) = skipped_for(name, &values)
        {
            return Err(Stop::Unknown(cause.derived()));
        }
        let result = (function.run)(&mut Arguments {
            name,
            values: &values,
            evaluator: self,
            result: &function.result,
            range,
        })?;
        if !looks_inside {
            return Ok(result);
        }
        self.doubt_unknowns_in(&result);
        result.check_size()?;
        self.budget.walk(result.bytes())?;
        self.budget.allocate(result.bytes())?;
        Ok(result)
    }

    fn conversion(&mut self, value: &Expr, ty: &Expr) -> Attempt<Value> {
        let constraint = TypeConstraint::parse_strictly(ty, self.source, self.scope);
        let (constraint, value) = (constraint.or(Err(Stop::Unsupported))?, self.evaluate(value)?);
        self.budget.walk(value.bytes())?;
        self.doubt_unknowns_in(&value);
        // Unlike a variable, `convert` heeds the type of a null that a default replaces.
        let check = value.check_free_of(|data| match data {
            Data::Null(ty) => *ty != Type::Dynamic,
            data => matches!(data, Data::Unknown(_)),
        });
        let result = match check {
            Err(stop) if constraint.has_optionals() => {
                let stop = value.wholly_known().err().unwrap_or(stop);
                self.settle(Err(stop), constraint.ty().clone(), ty.range)?
            }
            _ => constraint.apply(value.without_marks())?,
        };
        self.doubt_unknowns_in(&result);
        Ok(result.marked(value.deep_marks()))
    }

    fn first_success(&mut self, arguments: &[Expr]) -> Attempt<Value> {
        let mut marks = Marks::default();
        for argument in arguments {
            let (result, trail) = self.evaluate_apart(argument);
            match (result, trail.doubt) {
                (Ok(value), None) => return Ok(value.marked(marks)),
                (Ok(value), Some(doubt)) => {
                    let cause = value.first_unknown().unwrap_or(&doubt).derived();
                    marks.tainted |= trail.saw_secret;
                    return Ok(Value::unknown(cause, Type::Dynamic).marked(marks));
                }
                (Err(_), _) => marks.tainted |= trail.saw_secret,
            }
        }
        fail("no argument of `try` succeeds")
    }

    fn succeeds(&mut self, argument: &Expr) -> Value {
        let (result, trail) = self.evaluate_apart(argument);
        let answer = match (result, trail.doubt) {
            (Ok(_), Some(doubt)) => Value::unknown(doubt.derived(), Type::Bool),
            (result, _) => Value::bool(result.is_ok()),
        };
        answer.marked(Marks { tainted: trail.saw_secret, ..Marks::default() })
    }

    fn blame_call(&self, reason: Reason, call: &Call, range: TextRange) -> Stop {
        let subject = format_smolstr!("{}()", call.name.text);
        match Unknown::new(reason, subject, Some(self.span(range))) {
            cause if cause.is_withheld() => self.placed(Error::withheld(cause), range).into(),
            cause => Stop::Unknown(cause),
        }
    }
}

/// Returns the unknown argument that may keep the engines from running the function at all.
fn skipped_for<'v>(function: &str, arguments: &'v [Value]) -> Option<&'v Unknown> {
    let looks_past_unknowns = matches!(function, "merge" | "templatefile");
    let unknown = |it: &&Value| !looks_past_unknowns || matches!(it.data, Data::Unknown(_));
    arguments.iter().filter(unknown).find_map(Value::first_unknown)
}
