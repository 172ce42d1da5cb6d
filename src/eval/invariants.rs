//! What holds for the evaluation of any text whatever. Tests and fuzz targets call this.

mod hiding;
pub(super) mod world;

use std::sync::Arc;

use self::world::World;
use super::{
    Budget, Data, Expansion, Marks, Repetition, Result, TypeConstraint, Value, evaluate, expand,
    expand_dynamic,
};
use crate::{
    engine::{Dialect, Engine},
    syntax,
    text::{Source, Span},
};

const TOFU: Dialect = Dialect::Only(Engine::Tofu);

/// The value of the sensitive input `password`.
const PASSWORD: &str = "correct horse battery staple";

/// Reads `text` as an expression and as a type, and panics unless every place lies in it, no secret
/// shows, what holds for either engine holds for each, and hiding a part changes nothing known.
pub(crate) fn check_invariants(text: &str) {
    let (source, (expr, errors)) = (Source::new("any", text), syntax::parse_expression(text));
    let checker = Checker { source: &source };
    let [either, each @ ..] = [Dialect::Either, TOFU, Dialect::Only(Engine::Terraform)].map(|it| {
        let world = small_world(it);
        let result = evaluate(&expr, &source, &world);
        checker.result(&result, it);
        world.budget.overrun().inspect(|(_, at)| checker.place(at)).is_none().then_some(result)
    });
    for one in each.iter().flatten() {
        match (&either, one) {
            (Some(Ok(either)), Ok(one)) => assert!(hiding::agrees(either, one), "{text}"),
            (Some(Err(_)), Ok(one)) => assert!(one.first_unknown().is_some(), "{text}"),
            _ => {}
        }
    }
    let world = small_world(TOFU);
    if let Ok(constraint) = TypeConstraint::parse(&expr, &source, &world) {
        for value in
            ["null", "unknown", "password", "[{}, { a = 1 }]", "{ a = [password], b = {} }"]
        {
            if let Ok(value) = world.evaluate(value).and_then(|it| constraint.apply(it)) {
                checker.shown(&value.to_string());
            }
        }
    }
    if errors.is_empty() {
        hiding::check(text, &expr);
    }
}

fn small_world(dialect: Dialect) -> World {
    let mut world = World::new(dialect);
    world.budget = Budget::nearly_spent(100_000);
    let password = Value::string(PASSWORD).marked(Marks { sensitive: true, ..Marks::default() });
    world.values.get_mut().insert("password".into(), password);
    world
}

/// Returns `None` for a syntax error, or if a limit was passed.
fn outcome(text: &str, world: &World) -> Option<Result<Value>> {
    let (expr, errors) = syntax::parse_expression(text);
    let result = evaluate(&expr, &Source::new("any", text), world);
    (errors.is_empty() && world.budget.overrun().is_none()).then_some(result)
}

struct Checker<'a> {
    source: &'a Arc<Source>,
}

impl Checker<'_> {
    fn result(&self, result: &Result<Value>, dialect: Dialect) {
        let value = match result {
            Ok(value) => value,
            Err(error) => {
                self.place(error.span.as_ref().expect("an error has a place"));
                return self.shown(&error.message);
            }
        };
        self.shown(&value.to_string());
        value.literal().inspect(|it| self.place(it));
        if let Some(cause) = value.first_unknown() {
            cause.span().inspect(|at| self.place(at));
            self.shown(&cause.to_string());
        }
        if let Data::String(text) = &value.data {
            assert!(unicode_normalization::is_nfc(text), "{}", self.source.text());
        }
        let at = self.source.first_line();
        for repetition in [Repetition::Count, Repetition::ForEach, Repetition::Enabled] {
            match expand(repetition, value, &at, dialect, 100) {
                Expansion::Refused(message) => self.shown(&message),
                Expansion::Keys(keys) => {
                    keys.iter().for_each(|(key, value)| self.shown(&format!("{key} {value}")));
                }
                _ => {}
            }
        }
        for (key, value) in expand_dynamic(value, &at).iter().flatten().take(100) {
            self.shown(&format!("{key} {value}"));
        }
    }

    fn place(&self, span: &Span) {
        let (text, range) = (self.source.text(), span.range);
        assert!(
            text.get(range.start().into()..range.end().into()).is_some(),
            "{range:?} of {text}"
        );
    }

    fn shown(&self, shown: &str) {
        let text = self.source.text();
        let may_show = text.contains("nonsensitive") || text.contains("horse");
        assert!(may_show || !shown.contains(PASSWORD), "{text} shows {shown}");
    }
}
