//! The form for a new workspace, as Coder's second evaluator makes it.

mod early_reads;
pub(crate) mod evaluator;

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use smol_str::SmolStr;

pub(crate) use self::early_reads::{EarlyRead, early_reads};
use super::{Build, BuildKind, Choice, Field, Role, Root, Scenario};
use crate::{
    build::{Argument, BlockView},
    certainty::{Existence, InputOrigin, Known, Unknown},
    eval::Data,
    model::{Declaration, File},
    schema::CoderType,
};

pub(crate) struct Form<'a> {
    /// The fields, in the form's order.
    pub(crate) entries: Vec<Entry<'a>>,
    /// The parameters that have no `name` which can be shown, each with that argument.
    pub(crate) nameless: Vec<(BlockView<'a>, Argument)>,
}

/// One parameter in the form.
pub(crate) struct Entry<'a> {
    pub(crate) name: Arc<str>,
    pub(crate) field: Field<'a>,
    /// The value, or `None` if the field is empty.
    pub(crate) value: Known<Option<Arc<str>>>,
    pub(crate) origin: InputOrigin,
}

/// What keeps a form from being submitted.
pub(crate) enum Problem {
    Required,
    /// The `default` is set, but the form has no value for it.
    BlankDefault(Unknown),
    /// The type, the options or the `validation` refuse this value.
    Refused(Arc<str>),
    /// The `name` of an option is not a string.
    OptionName(Argument),
    /// The `value` of an option has no text.
    OptionValue(Argument),
    DuplicateOption,
    /// The `form_type` does not suit the type and the options.
    Control,
}

impl Root {
    /// The scenario of [`BuildKind::Upload`] or [`BuildKind::Form`] under the chosen inputs.
    pub(crate) fn form_scenario(&self, kind: BuildKind) -> Scenario {
        let mut scenario = Scenario { kind, ..self.scenario.clone() };
        if kind == BuildKind::Upload {
            (scenario.parameters, scenario.unknown_parameters) = Default::default();
        }
        for file in self.stray_variable_files() {
            let build = self.evaluate();
            for variable in self.module().variables() {
                let name = variable.name.label();
                if let Some(entry) = file.entry(name).filter(|_| is_open(&build, variable, kind)) {
                    let value = build.frame(&build.root_module()).argument(entry).text();
                    let origin = InputOrigin::File(file.name().into());
                    let choice = value.transpose().map(|value| Choice { value, origin });
                    scenario.variables.extend(choice.map(|it| (name.clone(), it)));
                }
            }
        }
        scenario
    }

    /// The uploaded `.tfvars` files, which the form reads and the engine does not.
    pub(crate) fn stray_variable_files(&self) -> impl Iterator<Item = Arc<File>> {
        let archive = (self.role == Role::Template).then(|| self.archive());
        let paths = archive.into_iter().flat_map(|it| &it.files).map(|(path, _)| path);
        let paths = paths.filter(|it| it.extension().is_some_and(|it| it == "tfvars"));
        paths.sorted().map(|it| self.files.file(it))
    }
}

/// Whether the form is given no value for a variable. After the import it gets all but empty ones.
fn is_open(import: &Build<'_>, variable: &Arc<Declaration>, kind: BuildKind) -> bool {
    let value = || import.value_of(&import.root_module(), variable).value;
    match kind {
        BuildKind::Upload => !import.root.sets_variable(variable.name.label()),
        _ => matches!(&value().data, Data::String(it) if it.is_empty()),
    }
}

impl<'a> Form<'a> {
    /// `build` is of [`BuildKind::Upload`] or [`BuildKind::Form`].
    pub(crate) fn of(build: &'a Build<'a>) -> Form<'a> {
        let (mut entries, mut nameless) = (Vec::new(), Vec::new());
        for block in build.form_blocks(CoderType::Parameter) {
            let name = block.argument("name");
            match string(&name) {
                _ if block.existence == Existence::SwitchedOff => {}
                Some(name) => entries.push(Entry::new(name, &block, build.scenario())),
                None => nameless.push((block, name)),
            }
        }
        entries.sort_by_cached_key(|it| (it.order(), Arc::clone(&it.name)));
        Form { entries, nameless }
    }

    pub(crate) fn entry(&self, name: &str) -> Option<&Entry<'a>> {
        self.entries.iter().find(|it| *it.name == *name)
    }
}

impl Build<'_> {
    /// What the browser sends for this build's form: the value of each field, as text.
    pub(crate) fn submitted_values(&self) -> BTreeMap<SmolStr, Choice> {
        let blocks = self.form_blocks(CoderType::Parameter).into_iter();
        let choices =
            blocks.filter(|it| it.existence != Existence::SwitchedOff).filter_map(|block| {
                let name = string(&block.argument("name"))?;
                let (value, origin) = value_in_form(&name, &block, self.scenario());
                Some((SmolStr::new(&name), Choice { value: value.transpose()?, origin }))
            });
        choices.collect()
    }

    /// All instances of a type in all modules, and the stand-ins of blocks that have none.
    pub(crate) fn form_blocks(&self, ty: CoderType) -> Vec<BlockView<'_>> {
        let mut blocks = Vec::new();
        for module in self.modules_where(|_| true) {
            for declaration in self.declarations(&module).resources(ty) {
                let instances = self.instances(&module, declaration);
                blocks.extend(instances.with_stand_in().map(|it| self.view(it)));
            }
        }
        blocks
    }
}

impl<'a> Entry<'a> {
    pub(crate) fn new(name: Arc<str>, block: &BlockView<'a>, scenario: &Scenario) -> Entry<'a> {
        let (value, origin) = value_in_form(&name, block, scenario);
        Entry { name, field: Field::of(block), value, origin }
    }

    pub(crate) fn block(&self) -> &BlockView<'a> {
        &self.field.block
    }

    pub(crate) fn is_required(&self) -> bool {
        self.block().block.body.attribute("default").is_none()
    }

    /// The form ignores a flag that is not a bool, such as `"true"`.
    pub(crate) fn is(&self, flag: &str) -> bool {
        matches!(self.block().argument(flag).evaluated.value.data, Data::Bool(true))
    }

    /// The form ignores an `order` that is not a number.
    pub(crate) fn order(&self) -> i64 {
        match &self.block().argument("order").evaluated.value.data {
            Data::Number(order) => order.to_i64().unwrap_or_default(),
            _ => 0,
        }
    }

    /// The `form_type` that applies, or `None` if the written one does not suit the field.
    pub(crate) fn control(&self) -> Option<Arc<str>> {
        let written = string(&self.field.form_type).filter(|it| !it.is_empty());
        match (written, self.field.controls()) {
            (Some(written), Some(all)) => all.contains(&&*written).then_some(written),
            (None, Some(all)) => Some(all[0].into()),
            (written, None) => written.or_else(|| Some("radio".into())),
        }
    }

    pub(crate) fn problems(&self) -> Vec<Problem> {
        let mut problems = Vec::from_iter(self.control().is_none().then_some(Problem::Control));
        for (option, value) in &self.field.options {
            let name = option.argument("name");
            if is_no_string(&name) {
                problems.push(Problem::OptionName(name));
            } else if evaluator::text(value) == Ok(None) {
                problems.push(Problem::OptionValue(value.clone()));
            }
        }
        if !self.field.known_values().iter().all_unique() {
            problems.push(Problem::DuplicateOption);
        }
        problems.extend(self.value_problem());
        problems
    }

    fn value_problem(&self) -> Option<Problem> {
        let default = self.block().argument("default").evaluated;
        match self.value.as_ref().ok()? {
            Some(value) => self.field.refusal(value).map(|_| Problem::Refused(Arc::clone(value))),
            None if self.is_required() => Some(Problem::Required),
            None if default.error.is_some() => None,
            None => default.value.first_unknown().cloned().map(Problem::BlankDefault),
        }
    }
}

fn value_in_form(
    name: &str,
    block: &BlockView<'_>,
    scenario: &Scenario,
) -> (Known<Option<Arc<str>>>, InputOrigin) {
    let choice = scenario.parameters.get(name);
    let value = match (choice, &scenario.unknown_parameters) {
        (Some(choice), _) => choice.value.clone().map(Some),
        (None, Some(cause)) => Err(cause.clone()),
        (None, None) => evaluator::text(&block.argument("default")),
    };
    (value, choice.map_or(InputOrigin::Default, |it| it.origin.clone()))
}

/// The text of an argument that the form takes only as a string.
pub(crate) fn string(argument: &Argument) -> Option<Arc<str>> {
    argument.known_text().filter(|_| matches!(argument.evaluated.value.data, Data::String(_)))
}

/// Whether the form certainly has no string for an argument.
pub(crate) fn is_no_string(argument: &Argument) -> bool {
    match &argument.evaluated.value.data {
        Data::String(_) => false,
        Data::Unknown(placeholder) => placeholder.cause.is_unknown_to_form(),
        _ => true,
    }
}
