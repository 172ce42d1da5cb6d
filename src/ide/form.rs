//! The workspace form as `coder-ls form` and the editors show it.

mod text;

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use serde::Serialize;
use smol_str::SmolStr;

use crate::{
    build::{Argument, BlockView, Callee},
    certainty::{Existence, InputOrigin, Known, Reason, Unknown},
    coder::{
        Build, BuildKind, Root,
        form::{EarlyRead, Entry, Form, early_reads, evaluator, is_no_string, string},
        masks_input,
    },
    diagnostics::form_problem,
    eval::{Data, Value},
    schema::CoderType,
    text::Span,
};

#[derive(Serialize)]
pub(crate) struct ShownForm {
    owner: SmolStr,
    groups: Vec<SmolStr>,
    preset: Option<SmolStr>,
    pub(crate) parameters: Vec<ShownField>,
    pub(crate) presets: Vec<ShownPreset>,
    /// `None` where the value is unknown or secret.
    tags: BTreeMap<SmolStr, Option<Arc<str>>>,
    /// The errors of the whole form.
    pub(crate) problems: Vec<Remark>,
    /// What may be missing from it.
    pub(crate) unknown: Vec<Remark>,
}

#[derive(Serialize)]
pub(crate) struct ShownField {
    name: Arc<str>,
    display_name: Option<Arc<str>>,
    description: Arc<str>,
    icon: Arc<str>,
    #[serde(rename = "type")]
    ty: &'static str,
    form_type: Arc<str>,
    required: bool,
    mutable: bool,
    ephemeral: bool,
    /// `None` where it is empty, unknown or masked.
    value: Option<Arc<str>>,
    origin: &'static str,
    masked: bool,
    has_value: bool,
    options: Vec<ShownOption>,
    min: Option<i64>,
    max: Option<i64>,
    disabled: bool,
    placeholder: String,
    label: String,
    problems: Vec<String>,
    unknown: Vec<String>,
    #[serde(skip)]
    pub(crate) span: Span,
}

#[derive(Serialize)]
struct ShownOption {
    name: Arc<str>,
    value: Option<Arc<str>>,
    description: Arc<str>,
    icon: Arc<str>,
}

#[derive(Serialize)]
pub(crate) struct ShownPreset {
    name: Arc<str>,
    description: Arc<str>,
    default: bool,
    parameters: BTreeMap<SmolStr, Option<Arc<str>>>,
    #[serde(skip)]
    pub(crate) span: Span,
}

#[derive(Serialize)]
pub(crate) struct Remark {
    message: String,
    #[serde(skip)]
    pub(crate) span: Option<Span>,
}

impl ShownForm {
    /// Under the root's inputs, and for the owner of an import where none is chosen.
    pub(crate) fn new(root: &Root) -> ShownForm {
        let mut scenario = root.form_scenario(BuildKind::Form);
        scenario.ownership = scenario.ownership.as_planned();
        let (build, import) = (Build::new(root, &scenario), root.evaluate());
        let form = Form::of(&build);
        let presets = import.presets().into_iter();
        let mut shown = ShownForm {
            owner: scenario.ownership.owner.clone().unwrap_or_default(),
            groups: scenario.ownership.groups.clone().unwrap_or_default(),
            preset: root.inputs.preset.clone(),
            parameters: form.entries.iter().map(ShownField::new).collect(),
            presets: presets.map(|(name, block)| ShownPreset::new(name, &block)).collect(),
            tags: BTreeMap::new(),
            problems: Vec::new(),
            unknown: unread(root).collect(),
        };
        for entry in form.entries.iter().duplicates_by(|it| Arc::clone(&it.name)) {
            let message = format!("Two parameters are named `{}`.", entry.name);
            shown.problems.push(Remark { message, span: Some(entry.block().span.clone()) });
        }
        for block in build.form_blocks(CoderType::Parameter) {
            let is_hidden = block.existence == Existence::SwitchedOff;
            if let Some(read) = early_reads(&block).first().filter(|_| is_hidden) {
                let message =
                    format!("Coder may show `{}`, as it {}.", block.name(), settles(read));
                shown.unknown.push(Remark { message, span: Some(block.own_place()) });
            }
        }
        for (block, name) in &form.nameless {
            shown.remark_on(&format!("The name of `{}`", block.address()), name);
        }
        for block in build.blocks_in(&build.certain_modules(), CoderType::Tags) {
            shown.add_tags(&block.argument("tags"));
        }
        shown
    }

    /// For an argument that has no text.
    fn remark_on(&mut self, subject: &str, argument: &Argument) {
        let span = Some(argument.span.clone());
        let message = match argument.text() {
            Err(cause) => format!("{subject} is unknown, because {cause}."),
            Ok(_) => format!("{subject} is no string."),
        };
        let list = if is_no_string(argument) { &mut self.problems } else { &mut self.unknown };
        list.push(Remark { message, span });
    }

    fn add_tags(&mut self, tags: &Argument) {
        let (Data::Object(all) | Data::Map(_, all)) = &tags.evaluated.value.data else {
            return self.remark_on("The value of `tags`", tags);
        };
        for (key, value) in all.iter().filter(|(_, value)| !value.is_null()) {
            let value = value.clone().marked(tags.evaluated.value.marks);
            let tag = Argument { evaluated: value.into(), ..tags.clone() };
            if tag.text().is_err() {
                self.remark_on(&format!("The tag `{key}`"), &tag);
            }
            self.tags.insert(key.clone(), tag.known_text());
        }
    }
}

/// The files and modules that may hold more parameters.
fn unread(root: &Root) -> impl Iterator<Item = Remark> {
    let causes = root.tree.nodes().iter().flat_map(|node| {
        let opaque = node.callees.values().filter_map(|callee| match callee {
            Callee::Opaque { cause, .. } => Some(cause),
            Callee::Loaded(_) => None,
        });
        node.module.damage.iter().chain(opaque)
    });
    causes.map(|cause| Remark {
        message: format!("Parameters may be missing, because {cause}."),
        span: cause.span().cloned(),
    })
}

fn text_in(block: &BlockView<'_>, name: &str) -> Arc<str> {
    string(&block.argument(name)).unwrap_or_default()
}

impl ShownField {
    fn new(entry: &Entry<'_>) -> ShownField {
        let (block, field) = (entry.block(), &entry.field);
        let styling: serde_json::Value =
            serde_json::from_str(&text_in(block, "styling")).unwrap_or_default();
        let style = |key: &str| styling[key].as_str().unwrap_or_default().to_owned();
        let (masked, [min, max]) = (masks_input(block), field.range());
        let value = entry.value.clone().ok().flatten();
        let options = field.options.iter().filter(|(it, _)| !is_no_string(&it.argument("name")));
        let options = options.map(|(option, value)| ShownOption {
            name: text_in(option, "name"),
            value: value.known_text(),
            description: text_in(option, "description"),
            icon: text_in(option, "icon"),
        });
        ShownField {
            name: Arc::clone(&entry.name),
            display_name: string(&block.argument("display_name")).filter(|it| !it.is_empty()),
            description: text_in(block, "description"),
            icon: text_in(block, "icon"),
            ty: field.ty.map_or("string", |it| it.name()),
            form_type: entry.control().unwrap_or_else(|| "error".into()),
            required: entry.is_required(),
            mutable: entry.is("mutable"),
            ephemeral: entry.is("ephemeral"),
            has_value: value.as_ref().is_some_and(|it| !it.is_empty()),
            value: value.filter(|it| !masked || it.is_empty()),
            origin: match entry.origin {
                InputOrigin::Default => "default",
                InputOrigin::Preset(_) => "preset",
                _ => "chosen",
            },
            masked,
            options: options.collect(),
            min,
            max,
            disabled: styling["disabled"] == true,
            placeholder: style("placeholder"),
            label: style("label"),
            problems: entry.problems().iter().map(|it| form_problem(it, entry)).unique().collect(),
            unknown: doubts(entry),
            span: block.own_place(),
        }
    }
}

/// What the form may show of a field and coder-ls cannot know.
fn doubts(entry: &Entry<'_>) -> Vec<String> {
    let block = entry.block();
    let cause = |text: Known<_>| text.err();
    let of_argument = |block: &BlockView<'_>, name| cause(evaluator::text(&block.argument(name)));
    let options = block.nested("option");
    let of_options = options.iter().find_map(|option| {
        let doubt = option.existence.doubt().filter(|it| !it.is_unknown_to_form()).cloned();
        let of_text = || of_argument(option, "value").or_else(|| of_argument(option, "name"));
        doubt.or_else(|| option.existence.is_certain().then(of_text)?)
    });
    let limit = |it: BlockView<'_>| of_argument(&it, "min").or_else(|| of_argument(&it, "max"));
    let texts = ["display_name", "description", "type", "form_type", "mutable", "order"];
    let parts: [(_, Option<Unknown>); 4] = [
        (
            "Whether it is shown is",
            block.existence.doubt().cloned().or_else(|| broken_repetition(block)),
        ),
        ("The value is", cause(entry.value.clone())),
        ("The options are", of_options.filter(|it| Some(it) != block.existence.doubt())),
        ("The limits are", entry.field.validation().and_then(limit)),
    ];
    let parts = parts.map(|(subject, cause)| (subject.to_owned(), cause)).into_iter();
    let parts = parts.chain(texts.map(|it| (format!("`{it}` is"), of_argument(block, it))));
    let unknown =
        parts.filter_map(|(subject, it)| Some(format!("{subject} unknown, because {}.", it?)));
    let early = early_reads(block);
    let early = early.iter().map(|it| format!("Coder may differ, as it {}.", settles(it)));
    unknown.chain(early).collect()
}

/// Why its `count` or `for_each` fails, as in a cycle. The form then shows it once.
fn broken_repetition(block: &BlockView<'_>) -> Option<Unknown> {
    let repetition = block.frame.instance.as_ref()?.declaration.keyed_by()?;
    let value =
        block.frame.evaluation.frame(&block.frame.module).argument(repetition).evaluated.value;
    value.first_unknown().filter(|it| matches!(it.reason(), Reason::Invalid(_))).cloned()
}

fn settles(read: &EarlyRead<'_>) -> String {
    format!("settles `{}` before it knows `{}`", read.attribute.name.text, read.parameter)
}

impl ShownPreset {
    fn new(name: Arc<str>, block: &BlockView<'_>) -> ShownPreset {
        // As a reference reads them, so that masked values stay so.
        let instance = block.frame.instance.iter();
        let values = instance.map(|it| block.frame.evaluation.resource_attribute(it, "parameters"));
        let mut parameters = BTreeMap::new();
        for evaluated in values {
            let argument = Argument { evaluated, ..block.argument("parameters") };
            let whole = &argument.evaluated.value;
            if let Data::Map(_, all) = &whole.data {
                let text = |it: &Value| argument.text_of(&it.clone().marked(whole.marks));
                parameters
                    .extend(all.iter().map(|(key, it)| (key.clone(), text(it).ok().flatten())));
            }
        }
        ShownPreset {
            name,
            description: text_in(block, "description"),
            default: block.argument("default").flag() == Ok(Some(true)),
            parameters,
            span: block.own_place(),
        }
    }
}

#[cfg(test)]
mod tests;
