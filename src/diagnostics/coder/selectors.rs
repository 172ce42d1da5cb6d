//! Selectors that Coder cannot resolve, each with what would work.

use itertools::Itertools;
use smol_str::SmolStr;

use super::{Code, Fault, rule_fixes};
use crate::{
    address::{InstanceAddress, InstanceKey, Selector, SelectorError},
    certainty::Basis,
    coder::{
        Root,
        order::{Inventory, Namespace, Problem},
    },
    model::Module,
    schema::CoderType,
    text::{listed, nearest_names},
};

const MAX_LISTED: usize = 6;
const MAX_SUGGESTED: usize = 3;

/// The problem of a selector, with the names that it could have used.
pub(super) struct Unresolved<'a> {
    pub(super) problem: &'a Problem,
    pub(super) inventory: &'a Inventory,
    pub(super) namespace: &'a Namespace,
    pub(super) root: &'a Root,
}

impl Unresolved<'_> {
    /// `is_plain` says that a single selector in `meant` is not a guess.
    fn fault(
        &self,
        code: Code,
        problem: String,
        mut meant: Vec<Selector>,
        is_plain: bool,
    ) -> Fault {
        meant.truncate(MAX_SUGGESTED);
        let fixes = rule_fixes::respell(self.problem, &meant, is_plain, self.root);
        Fault::at(code, &self.problem.span, problem).suggesting(&meant).fixed_by(fixes)
    }

    pub(super) fn refused(&self, text: &str, error: &SelectorError) -> Fault {
        match error {
            SelectorError::Invalid { error, fixed } => {
                let meant = fixed
                    .clone()
                    .map_or_else(|| near_selectors(text.trim(), self.namespace), |it| vec![it]);
                let (message, is_plain) = (error.message.clone(), fixed.is_some());
                self.fault(Code::InvalidSelector, message, meant, is_plain)
            }
            SelectorError::Unsupported(address) => self.unsupported(address),
        }
    }

    fn unsupported(&self, address: &InstanceAddress) -> Fault {
        let (message, meant) = match (&address.modules[..], &address.resource) {
            ([], Some((resource, _))) => {
                let mut meant = near_selectors(&resource.name, self.namespace);
                meant.retain(|_| resource.type_name != CoderType::Agent.name());
                (
                    format!(
                        "only a `coder_script` or a `module` can be ordered, not a `{}`",
                        resource.type_name
                    ),
                    meant,
                )
            }
            (modules, resource) => {
                let what = match (modules, resource) {
                    (_, Some(_)) => "reach inside a module",
                    ([_], None) => "pick one instance of a module call",
                    _ => "name a nested module",
                };
                let whole =
                    modules.first().map(|call| Selector::Module { name: call.name.clone() });
                (
                    format!("a selector cannot {what}, only a whole call"),
                    whole.into_iter().collect(),
                )
            }
        };
        let is_plain =
            address.modules.first().is_some_and(|it| self.namespace.calls.contains_key(&it.name));
        self.fault(Code::UnsupportedSelector, message, meant, is_plain)
    }

    pub(super) fn unknown_script(&self, name: &SmolStr, key: &InstanceKey) -> Fault {
        let mut message = format!("no script `{name}` in this module");
        let near = self.namespace.nearest_scripts(name);
        let is_plain = is_typo(name, &near);
        let mut meant = near
            .into_iter()
            .map(|near| Selector::Script { name: near.into(), key: key.clone() })
            .collect_vec();
        if meant.is_empty() {
            let holders = self.namespace.calls.iter().filter(|(_, call)| {
                let mut scripts = self.inventory.scripts[call.scripts.clone()].iter();
                scripts.any(|script| script.span.text() == name)
            });
            meant = holders.map(|(call, _)| Selector::Module { name: call.clone() }).collect();
            if !meant.is_empty() {
                message += ", but a module that it calls has one";
            } else if self.namespace.calls.contains_key(name) {
                meant.push(Selector::Module { name: name.clone() });
            } else {
                message += &listing("it has", self.namespace.scripts.keys());
            }
        }
        self.fault(Code::UnknownScript, message, meant, is_plain)
    }

    pub(super) fn unknown_module(&self, name: &SmolStr, module: &Module) -> Fault {
        let near = self.namespace.nearest_calls(name);
        // A call is often mistaken for the folder or the registry entry that it names.
        let by_source = module.calls().filter(|call| {
            let source = call.argument("source").and_then(|source| source.value.as_string());
            near.is_empty()
                && source.is_some_and(|source| source.value.split('/').any(|part| part == name))
        });
        let names =
            near.iter().map(SmolStr::new).chain(by_source.map(|call| call.name.label().clone()));
        let mut meant = names.map(|name| Selector::Module { name }).collect_vec();
        if meant.is_empty() && self.namespace.scripts.contains_key(name) {
            meant.push(Selector::Script { name: name.clone(), key: InstanceKey::None });
        }
        let mut message = format!("no module call `{name}` in this module");
        if meant.is_empty() {
            message += &listing("it calls", self.namespace.calls.keys());
        }
        self.fault(Code::UnknownModule, message, meant, is_typo(name, &near))
    }

    pub(super) fn unknown_instance(&self, name: &SmolStr, key: &InstanceKey) -> Fault {
        let scripts = &self.inventory.scripts[self.namespace.scripts[name].scripts.clone()];
        let keys = || scripts.iter().map(|script| &script.key);
        let selector =
            |key: &InstanceKey| Selector::Script { name: name.clone(), key: key.clone() };
        let mut message = format!("`coder_script.{name}` has no instance `{key}`");
        let meant = match scripts.first().map(|script| &script.key) {
            None => {
                message += ", nor any other, which only a selector without a key allows";
                vec![selector(&InstanceKey::None)]
            }
            Some(InstanceKey::None) => {
                message += ", since it has no `count` or `for_each`";
                vec![selector(&InstanceKey::None)]
            }
            Some(_) => {
                message += &listing("its keys are", keys());
                // `[0]` and `["0"]` are easily mistaken for each other; `[1]` and `[2]` are not.
                let spellings = keys().map(key_text).collect_vec();
                let near = nearest_names(&key_text(key), spellings.iter().map(String::as_str));
                let is_meant = |(other, spelling): &(&InstanceKey, &String)| {
                    near.contains(&spelling.as_str())
                        && (matches!(other, InstanceKey::Name(_)) || **spelling == key_text(key))
                };
                keys().zip(&spellings).filter(is_meant).map(|(key, _)| selector(key)).collect()
            }
        };
        // Under another call or other inputs the key may be right.
        let is_fixed = self.problem.namespace.0 == 0 && self.problem.basis == Basis::default();
        let is_plain = is_fixed
            && meant.iter().all(|it| match it {
                Selector::Script { key: near @ InstanceKey::Name(_), .. } => {
                    key_text(key) == key_text(near) || is_typo(&key_text(key), &[&key_text(near)])
                }
                _ => !scripts.is_empty(),
            });
        self.fault(Code::UnknownInstance, message, meant, is_plain)
    }
}

fn key_text(key: &InstanceKey) -> String {
    match key {
        InstanceKey::None => String::new(),
        InstanceKey::Index(index) => index.to_string(),
        InstanceKey::Name(name) => name.to_string(),
    }
}

/// The scripts and calls whose names are near a bare name.
fn near_selectors(name: &str, namespace: &Namespace) -> Vec<Selector> {
    let near = nearest_names(
        name,
        namespace.scripts.keys().chain(namespace.calls.keys()).map(SmolStr::as_str),
    );
    let is_near = |name: &&SmolStr| near.contains(&name.as_str());
    let scripts = namespace.scripts.keys().filter(is_near);
    let calls = namespace.calls.keys().filter(is_near);
    scripts
        .map(|name| Selector::Script { name: name.clone(), key: InstanceKey::None })
        .chain(calls.map(|name| Selector::Module { name: name.clone() }))
        .collect()
}

/// Returns an empty string if there are no items.
fn listing(lead: &str, items: impl ExactSizeIterator<Item = impl std::fmt::Display>) -> String {
    let shown = listed(items.map(|item| format!("`{item}`")), MAX_LISTED);
    if shown.is_empty() { shown } else { format!("; {lead} {shown}") }
}

/// `db2` beside `db1`, or `serve_app` beside `serve_api`, is as likely a script not yet written.
fn is_typo(written: &str, near: &[&str]) -> bool {
    const MIN_WORD_LENGTH: usize = 4;

    let [meant] = near else { return false };
    let digits = |name: &str| name.chars().filter(char::is_ascii_digit).collect_vec();
    let words = |name: &str| name.split(['_', '-']).map(str::to_lowercase).collect_vec();
    let changed = words(written).into_iter().zip_longest(words(meant)).find_map(|pair| {
        let (word, other) = pair.or_default();
        (word != other).then_some(word)
    });
    rule_fixes::is_one_typo(written, meant)
        && digits(meant) == digits(written)
        && changed.is_none_or(|word| word.chars().count() >= MIN_WORD_LENGTH)
}
