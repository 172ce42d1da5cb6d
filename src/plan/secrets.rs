//! The texts in sensitive variables, which are neither stored nor shown wherever they turn up.

use serde_json::Value as Json;

use crate::{
    analysis::Root,
    config::Name,
    eval::{Data, Value},
};

/// A shorter text is in most names and messages by chance.
const MIN_LENGTH: usize = 4;

#[derive(Debug, Default)]
pub(super) struct Secrets(Vec<String>);

impl Secrets {
    pub(super) fn in_json<'a>(values: impl Iterator<Item = &'a Json>) -> Secrets {
        Secrets::among(values.map(Value::from_json))
    }

    pub(super) fn of(root: &Root) -> Secrets {
        let evaluation = root.evaluate();
        let declarations = root.module().declarations.iter();
        let variables = declarations.filter(|it| matches!(it.name, Name::Variable(_)));
        let values = variables.map(|it| evaluation.value_of(&evaluation.root_module(), it).value);
        Secrets::among(values.filter(Value::is_secret))
    }

    fn among(values: impl Iterator<Item = Value>) -> Secrets {
        let mut secrets = Secrets::default();
        values.for_each(|value| secrets.add(&value));
        // One secret may hold another.
        secrets.0.sort_by_key(|text| std::cmp::Reverse(text.len()));
        secrets
    }

    fn add(&mut self, value: &Value) {
        match &value.data {
            Data::String(text) if text.len() >= MIN_LENGTH => self.0.push(text.to_string()),
            Data::Tuple(elements) | Data::List(_, elements) | Data::Set(_, elements) => {
                elements.iter().for_each(|it| self.add(it));
            }
            Data::Object(entries) | Data::Map(_, entries) => {
                entries.values().for_each(|it| self.add(it));
            }
            _ => {}
        }
    }

    pub(super) fn are_in(&self, text: &str) -> bool {
        self.0.iter().any(|secret| text.contains(secret))
    }

    pub(super) fn hidden_in(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "(sensitive)"))
    }
}
