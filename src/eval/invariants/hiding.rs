//! Replacing a part of an expression with an unknown never changes what stays known, and never adds
//! an error.

use std::mem::discriminant;

use super::{TOFU, outcome, small_world};
use crate::{
    certainty::{Reason, Unknown},
    eval::{Data, Type, Value, compare},
    syntax::{Expr, ExprKind},
    text::TextRange,
};

/// Each part costs three evaluations.
const MAX_PARTS: usize = 64;

pub(super) fn check(text: &str, expr: &Expr) {
    let Some(Ok(real)) = outcome(text, &small_world(TOFU)) else { return };
    // A loop can give these names another meaning.
    let inputs: &[&str] = if text.contains("for") { &[] } else { &["secret", "none"] };
    let mut parts = Vec::new();
    collect_parts(expr, inputs, &mut parts);
    for range in parts.into_iter().take(MAX_PARTS).filter(|_| !text.contains("hidden")) {
        let world = small_world(TOFU);
        let Some(Ok(part)) = outcome(&format!("({})", &text[range]), &world) else { continue };
        let (before, after) = (&text[..range.start().into()], &text[range.end().into()..]);
        let hidden = format!("{before}(hidden){after}");
        for ty in [Type::Dynamic, part.ty()] {
            let cause = Unknown::new(Reason::NeedsProvider, "hidden", None);
            let stand_in = Value::unknown(cause, ty.clone()).marked(part.marks);
            world.values.borrow_mut().insert("hidden".into(), stand_in);
            match outcome(&hidden, &world) {
                Some(Ok(value)) => assert!(
                    agrees(&value, &real),
                    "{text} is {real}\n{hidden} is {value} with {ty:?}"
                ),
                Some(Err(error)) if real.first_unknown().is_none() => {
                    panic!("{text} is {real}\n{hidden} fails with {ty:?}: {}", error.message)
                }
                _ => {}
            }
        }
    }
}

/// The parts that can be evaluated alone. Returns whether `expr` is one.
fn collect_parts(expr: &Expr, inputs: &[&str], parts: &mut Vec<TextRange>) -> bool {
    let mut stands_alone = match &expr.kind {
        ExprKind::Variable { root, .. } => inputs.contains(&&*root.text),
        _ => true,
    };
    expr.for_each_child(&mut |child| stands_alone &= collect_parts(child, inputs, parts));
    // A bare key has no quotes, and so would be read as a reference.
    let is_bare_key = expr.as_string().is_some_and(|it| it.content == expr.range);
    parts.extend((stands_alone && !is_bare_key).then_some(expr.range));
    stands_alone
}

/// Whether all that is known of `partial` holds of `real`.
pub(super) fn agrees(partial: &Value, real: &Value) -> bool {
    let all = |ours: Vec<&Value>, theirs: Vec<&Value>| {
        ours.len() == theirs.len() && ours.into_iter().zip(theirs).all(|(a, b)| agrees(a, b))
    };
    let is_marked_alike = !partial.marks.sensitive || real.is_secret();
    is_marked_alike
        && fits(&partial.ty(), &real.ty())
        && match (&partial.data, &real.data) {
            (Data::Unknown(_), _) | (_, Data::Unknown(_)) => true,
            (Data::Set(..), _) if partial.as_sequence().is_err() || real.as_sequence().is_err() => {
                true
            }
            _ if let (Ok(a), Ok(b)) = (partial.as_sequence(), real.as_sequence()) => {
                all(a.iter().collect(), b.iter().collect())
            }
            _ if let (Ok(a), Ok(b)) = (partial.as_entries(), real.as_entries()) => {
                a.keys().eq(b.keys()) && all(a.values().collect(), b.values().collect())
            }
            _ => compare::equals(partial, real).is_ok_and(|equal| equal),
        }
}

fn fits(partial: &Type, real: &Type) -> bool {
    match (partial, real) {
        (Type::Open, _) | (_, Type::Open) => true,
        (Type::List(open), Type::Tuple(_)) | (Type::Tuple(_), Type::List(open)) => {
            **open == Type::Open
        }
        (Type::Map(open), Type::Object(_)) | (Type::Object(_), Type::Map(open)) => {
            **open == Type::Open
        }
        _ => {
            discriminant(partial) == discriminant(real)
                && partial.parts().count() == real.parts().count()
                && partial.parts().zip(real.parts()).all(|(a, b)| fits(a, b))
        }
    }
}
