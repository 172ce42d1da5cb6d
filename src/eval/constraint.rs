//! Type constraints, as written in a variable's `type` and in `convert`.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use smol_str::SmolStr;

use super::{Attempt, Budget, Data, Error, Result, Scope, Stop, Type, Value, evaluate};
use crate::{
    syntax::{Expr, ExprKind, ObjectItem},
    text::{Source, Span},
};

/// A variable's `type`, with its `optional()` defaults.
#[derive(Debug)]
pub(crate) struct TypeConstraint {
    pub(super) shape: Arc<Constrained>,
    budget: Budget,
    span: Span,
}

#[derive(Debug)]
pub(super) struct Constrained {
    ty: Type,
    optionals: Optionals,
}

/// The paths from a type to the optional attributes inside it.
#[derive(Debug)]
enum Optionals {
    None,
    InElements(Box<Constrained>),
    InTuple(Vec<Constrained>),
    InObject(BTreeMap<SmolStr, ObjectAttribute>),
}

#[derive(Debug)]
struct ObjectAttribute {
    shape: Constrained,
    /// The default, which is present if the attribute is optional.
    default: Option<Value>,
}

impl TypeConstraint {
    pub(crate) fn parse(expr: &Expr, source: &Arc<Source>, scope: &dyn Scope) -> Result<Self> {
        // Only here may a collection leave out its element type.
        let ty = match keyword(expr) {
            Some("list") => Type::list(Type::Dynamic),
            Some("map") => Type::map(Type::Dynamic),
            _ => return TypeConstraint::parse_strictly(expr, source, scope),
        };
        Ok(TypeConstraint::new(Arc::new(ty.into()), source.span(expr.range), scope))
    }

    pub(super) fn parse_strictly(
        expr: &Expr,
        source: &Arc<Source>,
        scope: &dyn Scope,
    ) -> Result<Self> {
        let shape = Reader { source, scope }.shape(expr)?;
        Ok(TypeConstraint::new(Arc::new(shape), source.span(expr.range), scope))
    }

    pub(super) fn new(shape: Arc<Constrained>, span: Span, scope: &dyn Scope) -> Self {
        TypeConstraint { shape, budget: scope.budget().clone(), span }
    }

    pub(crate) fn ty(&self) -> &Type {
        &self.shape.ty
    }

    pub(super) fn has_optionals(&self) -> bool {
        self.shape.has_optionals()
    }

    /// Fills in the defaults and converts.
    pub(crate) fn apply(&self, value: Value) -> Result<Value> {
        self.shape.apply(value, &self.budget, &self.span)
    }
}

impl Constrained {
    fn apply(&self, value: Value, budget: &Budget, at: &Span) -> Result<Value> {
        if !self.has_optionals() && value.needs_no_cast(&self.ty) {
            return Ok(value);
        }
        let converted = budget.descend().and_then(|_level| {
            budget.walk(value.bytes())?;
            let filled = self.fill(&value)?;
            budget.walk(filled.bytes())?;
            budget.allocate(filled.bytes())?;
            filled.cast(&self.ty)
        });
        if let Err(Stop::Over(limit)) = converted {
            budget.record(limit, at);
        }
        value.or_unknown(converted, &self.ty)
    }

    fn has_optionals(&self) -> bool {
        !matches!(self.optionals, Optionals::None)
    }

    /// Gives tuples and objects for collections, since their elements may no longer be alike.
    fn fill(&self, value: &Value) -> Attempt<Value> {
        let filled = match (&self.optionals, &value.data) {
            (Optionals::None, _) => return Ok(value.clone()),
            (_, Data::Null(ty)) if is_of_another_kind(ty, &self.ty) => value.clone(),
            // The types of these two may lack the optional attributes.
            (_, Data::Null(_)) => Value::null(),
            (_, Data::Unknown(unknown)) if unknown.handle.is_none() => {
                Value::unknown(unknown.cause.clone(), Type::Dynamic)
            }
            (Optionals::InElements(element), Data::Object(entries) | Data::Map(_, entries)) => {
                let values: Vec<_> = entries.values().map(|it| element.fill(it)).try_collect()?;
                Value::object(entries.keys().cloned().zip(values))
            }
            (Optionals::InElements(element), _) if value.is_sequence() => {
                Data::Tuple(value.as_sequence()?.iter().map(|it| element.fill(it)).try_collect()?)
                    .into()
            }
            (Optionals::InTuple(all), Data::Tuple(elements)) if all.len() == elements.len() => {
                Data::Tuple(all.iter().zip(&**elements).map(|(ty, it)| ty.fill(it)).try_collect()?)
                    .into()
            }
            (Optionals::InObject(attributes), Data::Object(entries) | Data::Map(_, entries)) => {
                let mut filled = Vec::new();
                for (name, ObjectAttribute { shape, default }) in attributes {
                    let value = match (entries.get(name), default) {
                        (Some(given), Some(default)) if given.is_null() && !default.is_null() => {
                            default.clone().marked(given.marks.as_taint())
                        }
                        (Some(given), _) => shape.fill(given)?,
                        (None, Some(default)) => default.clone(),
                        (None, None) => continue,
                    };
                    filled.push((name.clone(), value));
                }
                Value::object(filled)
            }
            _ => value.clone(),
        };
        filled.check_size()?;
        Ok(filled.marked(value.marks))
    }
}

impl From<Type> for Constrained {
    fn from(ty: Type) -> Constrained {
        Constrained { ty, optionals: Optionals::None }
    }
}

struct Reader<'a> {
    source: &'a Arc<Source>,
    scope: &'a dyn Scope,
}

impl Reader<'_> {
    fn shape(&self, expr: &Expr) -> Result<Constrained> {
        match keyword(expr) {
            Some("any") => return Ok(Type::Dynamic.into()),
            Some("bool") => return Ok(Type::Bool.into()),
            Some("number") => return Ok(Type::Number.into()),
            Some("string") => return Ok(Type::String.into()),
            _ => {}
        }
        let collection = |make: fn(Type) -> Type, element: &Expr| {
            let element = self.shape(element)?;
            Ok((
                make(element.ty.clone()),
                element.has_optionals(),
                Optionals::InElements(element.into()),
            ))
        };
        let (ty, has_optionals, optionals) = match (constructor(expr), &expr.kind) {
            (Some(("list", [element])), _) => collection(Type::list, element)?,
            (Some(("set", [element])), _) => collection(Type::set, element)?,
            (Some(("map", [element])), _) => collection(Type::map, element)?,
            (Some(("tuple", [Expr { kind: ExprKind::Tuple(elements), .. }])), _) => {
                let all: Vec<_> = elements.iter().map(|it| self.shape(it)).try_collect()?;
                let ty = Type::Tuple(all.iter().map(|it| it.ty.clone()).collect());
                (ty, all.iter().any(Constrained::has_optionals), Optionals::InTuple(all))
            }
            (Some(("object", [Expr { kind: ExprKind::Object(items), .. }])), _) => {
                let all: BTreeMap<_, _> =
                    items.iter().map(|it| self.attribute(it)).try_collect()?;
                let types = all.iter().map(|(name, it)| (name.clone(), it.shape.ty.clone()));
                let any = all.values().any(|it| it.default.is_some() || it.shape.has_optionals());
                (Type::Object(Arc::new(types.collect())), any, Optionals::InObject(all))
            }
            (_, ExprKind::Wrapped(inner)) => return self.shape(inner),
            _ => {
                return Err(
                    self.error(expr, "a type is required, such as `string` or `list(number)`")
                );
            }
        };
        Ok(if has_optionals { Constrained { ty, optionals } } else { ty.into() })
    }

    fn attribute(&self, item: &ObjectItem) -> Result<(SmolStr, ObjectAttribute)> {
        let name = item.key.as_string();
        let name = name.ok_or_else(|| self.error(&item.key, "an attribute name is required"))?;
        let attribute = match constructor(&item.value) {
            Some(("optional", [ty, default @ ..])) if default.len() < 2 => {
                let shape = self.shape(ty)?;
                let default = match default {
                    [default] if has_call(default) => {
                        return Err(self.error(default, "a default cannot call a function"));
                    }
                    [default] => evaluate(default, self.source, self.scope)?,
                    _ => Value::null(),
                };
                let at = self.source.span(item.value.range);
                ObjectAttribute {
                    default: Some(shape.apply(default, self.scope.budget(), &at)?),
                    shape,
                }
            }
            _ => ObjectAttribute { shape: self.shape(&item.value)?, default: None },
        };
        Ok((super::normal_key(&name.value), attribute))
    }

    fn error(&self, expr: &Expr, message: &str) -> Error {
        Error { span: Some(self.source.span(expr.range)), ..Error::new(message) }
    }
}

fn is_of_another_kind(ty: &Type, collection: &Type) -> bool {
    ty.is_primitive()
        || ty.is_sequence() && collection.is_mapping()
        || ty.is_mapping() && collection.is_sequence()
}

fn has_call(expr: &Expr) -> bool {
    let mut found = matches!(expr.kind, ExprKind::Call(_));
    expr.for_each_child(&mut |child| found = found || has_call(child));
    found
}

fn keyword(expr: &Expr) -> Option<&str> {
    match &expr.kind {
        ExprKind::Variable { root, steps } if steps.is_empty() => Some(&root.text),
        _ => None,
    }
}

fn constructor(expr: &Expr) -> Option<(&str, &[Expr])> {
    match &expr.kind {
        ExprKind::Call(call) => Some((&call.name.text, &call.arguments)),
        _ => None,
    }
}
