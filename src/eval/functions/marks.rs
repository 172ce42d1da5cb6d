//! Functions that set, clear or test marks.

use super::Arguments;
use crate::eval::{Attempt, Data, Marks, Stop, Value};

pub(super) fn sensitive(arguments: &mut Arguments) -> Attempt<Value> {
    Ok(arguments[0].clone().marked(Marks { sensitive: true, ..Marks::default() }))
}

pub(super) fn nonsensitive(arguments: &mut Arguments) -> Attempt<Value> {
    // The parts of its recipe would stay secret.
    let value = arguments[0].clone().marked(arguments[0].marks);
    Ok(Value { marks: Marks { ephemeral: value.marks.ephemeral, ..Marks::default() }, ..value })
}

pub(super) fn issensitive(arguments: &mut Arguments) -> Attempt<Value> {
    let value = &arguments[0];
    match &value.data {
        Data::Unknown(unknown) => Err(unknown.stop()),
        _ if value.marks.sensitive => Ok(Value::bool(true)),
        _ if value.marks.tainted => Err(Stop::Unsupported),
        _ => Ok(Value::bool(false)),
    }
}

pub(super) fn ephemeralasnull(arguments: &mut Arguments) -> Attempt<Value> {
    fn scrub(value: &Value) -> Value {
        let marks = Marks { ephemeral: false, ..value.marks };
        match value.deep_marks().ephemeral {
            true if value.marks.ephemeral => Value::from(Data::Null(value.ty())).marked(marks),
            true => value.map_children(scrub).marked(marks),
            false => value.clone(),
        }
    }
    // An unknown or tainted part may be ephemeral without our knowing.
    let value = arguments[0].wholly_known()?;
    arguments.evaluator.budget.walk(value.bytes())?;
    if value.deep_marks().tainted { Err(Stop::Unsupported) } else { Ok(scrub(value)) }
}
