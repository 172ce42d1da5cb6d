//! Rename. A refusal gives the reason and the place.

mod agent_name;
mod companions;
mod computed;
mod moved;
mod outputs;
mod settings_file;
#[cfg(test)]
mod tests;
mod variable_files;

use super::{
    Document,
    matches::selector_of,
    place,
    references::{
        Occurrence, Sense, Subject, everywhere, files_and_inputs_of, home, modules_that_see,
        occurrences_in, tests_of, under_cursor,
    },
    side_effects::{refuse_linked_files, refuse_lost_value},
    template_files,
};
use crate::{
    build::Node,
    coder::Root,
    diagnostics::is_slug,
    model::{Name, is_code, is_meta, is_reserved_variable},
    schema::CoderType,
    syntax::{edit::aligned, is_identifier},
    text::{Edit, Span, TextRange, TextSize},
};

pub(crate) fn prepare_rename(
    document: &Document<'_>,
    offset: TextSize,
) -> Result<TextRange, String> {
    let of_template = template_files::with_variable(document, offset, |it, _| Ok(it.range));
    of_template.unwrap_or_else(|| renameable(document, offset).map(|(range, ..)| range))
}

pub(crate) fn rename(
    document: &Document<'_>,
    offset: TextSize,
    label: &str,
) -> Result<Vec<Edit>, String> {
    let of_template = template_files::with_variable(document, offset, |variable, calls| {
        template_files::rename(document, variable, calls, label)
    });
    if let Some(edits) = of_template {
        return edits;
    }
    let (_, owner, old) = renameable(document, offset)?;
    let new = relabelled(&old, label)?;
    if new == old {
        return Ok(Vec::new());
    }
    let modules = modules_that_see(document, owner);
    let occurrences = everywhere(document, &Subject::Declared(owner, old.clone()));
    Rename { document, owner, old, new, modules, occurrences }.edits()
}

fn renameable<'a>(
    document: &Document<'a>,
    offset: TextSize,
) -> Result<(TextRange, &'a Node, Name), String> {
    const KINDS: &str =
        "only scripts, calls, variables, locals, outputs, resources, data sources and named blocks";

    let found = under_cursor(&occurrences_in(document), offset).into_iter().next();
    let Some(Occurrence { subject: Subject::Declared(owner, name), span, .. }) = found else {
        return Err(format!("{KINDS} can be renamed"));
    };
    if let Name::Provider { .. } = name {
        return Err(format!("{KINDS} can be renamed"));
    }
    let declared = owner.module.get(&name).map(|it| it.name_span());
    companions::refuse_outside_name(document, owner, &name)?;
    if owner.is_downloaded || home(document).is_some_and(|node| node.is_downloaded) {
        let at = place(document, declared.as_ref().unwrap_or(&span));
        return Err(format!("`{name}` is in a downloaded module, at {at}"));
    }
    match declared {
        Some(_) => Ok((span.range, owner, name)),
        None => Err(format!("`{name}`, at {}, is not declared", place(document, &span))),
    }
}

pub(super) fn refuse_invalid_name(label: &str) -> Result<(), String> {
    if !is_identifier(label) {
        return Err(format!(
            "`{label}` is not a valid name; start with a letter or `_`, and use letters, digits, \
             `_` and `-`"
        ));
    }
    Ok(())
}

fn relabelled(name: &Name, label: &str) -> Result<Name, String> {
    refuse_invalid_name(label)?;
    if name.is(CoderType::Agent) && !is_slug(&label.to_lowercase()) {
        return Err(format!(
            "`{label}` cannot be part of a host name; name the agent with letters, digits and \
             single hyphens between them"
        ));
    }
    Ok(match name {
        Name::Variable(_) if is_meta("module", label) || is_reserved_variable(label) => {
            return Err(format!(
                "`{label}` has a meaning in `module` blocks, so no variable can have it"
            ));
        }
        Name::Variable(_) => Name::Variable(label.into()),
        Name::Local(_) => Name::Local(label.into()),
        Name::Output(_) => Name::Output(label.into()),
        Name::Call(_) => Name::Call(label.into()),
        Name::Resource(address) => Name::resource(address.mode, &address.type_name, label),
        Name::Block { kind, .. } => Name::Block { kind: kind.clone(), label: label.into() },
        Name::Provider { name, .. } => {
            Name::Provider { name: name.clone(), alias: Some(label.into()) }
        }
    })
}

struct Rename<'a> {
    document: &'a Document<'a>,
    owner: &'a Node,
    old: Name,
    new: Name,
    /// The modules that can refer to the renamed declaration.
    modules: Vec<(&'a Root, &'a Node)>,
    /// The occurrences of every name in `modules`.
    occurrences: Vec<Occurrence<'a>>,
}

impl<'a> Rename<'a> {
    fn edits(&self) -> Result<Vec<Edit>, String> {
        self.refuse_broken_files()?;
        self.refuse_taken_name()?;
        self.refuse_untraced_output()?;
        self.refuse_computed_inputs()?;
        let history = self.history_edits()?;
        let mut edits = self.settings_edits()?;
        for occurrence in self.occurrences_of(&self.old).filter(|it| it.sense != Sense::History) {
            self.refuse_foreign_name(occurrence)?;
            edits.push(Edit { span: occurrence.span.clone(), text: self.new.label().to_string() });
        }
        edits.sort_by(|a, b| a.span.cmp(&b.span));
        edits.dedup();
        if selector_of(&self.old).is_some() {
            self.refuse_computed_selectors(&edits)?;
        }
        edits.extend(self.agent_name_edits()?);
        edits.extend(history);
        self.refuse_shared_inputs(&edits)?;
        refuse_linked_files(self.document, &edits)?;
        if let Name::Variable(_) = self.old {
            refuse_lost_value(self.document, &self.old, &edits)?;
        }
        Ok(aligned(edits))
    }

    fn occurrences_of(&self, name: &Name) -> impl Iterator<Item = &Occurrence<'a>> {
        let subject = Subject::Declared(self.owner, name.clone());
        self.occurrences.iter().filter(move |it| it.subject == subject)
    }

    fn is_owner(&self, node: &Node) -> bool {
        node.module.is(&self.owner.module)
    }

    /// Each root that holds the module, with its first call there.
    fn owners(&self) -> impl Iterator<Item = (&'a Root, &'a Node)> {
        self.modules.iter().copied().filter(|(_, node)| self.is_owner(node))
    }

    fn place(&self, span: &Span) -> String {
        place(self.document, span)
    }

    fn refuse_broken_files(&self) -> Result<(), String> {
        let is_variable = matches!(self.old, Name::Variable(_));
        let is_private = matches!(self.old, Name::Local(_));
        let modules = self.modules.iter().filter(|(_, node)| !is_private || self.is_owner(node));
        let files = modules.flat_map(|(root, node)| {
            let own = files_and_inputs_of(root, node).into_iter();
            let tests = tests_of(root, node).into_iter().map(|(_, file)| file);
            own.filter(|file| is_variable || is_code(file.path())).chain(tests)
        });
        for file in files {
            let (range, fault) = match (&file.read_error, file.parse.errors.first()) {
                (Some(error), _) => (TextRange::default(), error.to_string()),
                (None, Some(error)) => (error.range, "has a syntax error".to_owned()),
                (None, None) => continue,
            };
            let at = self.place(&file.source.span(range));
            return Err(format!("{at} {fault}, which may hide a use of `{}`", self.old));
        }
        Ok(())
    }

    fn refuse_taken_name(&self) -> Result<(), String> {
        let first = |sense| self.occurrences_of(&self.new).find(|it| it.sense == sense);
        let (how, taken) = match (first(Sense::Declaration), first(Sense::Assignment)) {
            (Some(declaration), _) => ("declared", declaration),
            (None, Some(assignment)) => ("set", assignment),
            (None, None) => return Ok(()),
        };
        Err(format!("`{}` is already {how} at {}", self.new, self.place(&taken.span)))
    }

    /// Refuses a name that is not the user's to edit, or that also stands for something else.
    fn refuse_foreign_name(&self, name: &Occurrence<'_>) -> Result<(), String> {
        let at = || self.place(&name.span);
        let mut nodes = self.owners().flat_map(|(root, _)| root.tree.distinct_nodes());
        if name.sense == Sense::Selector
            && nodes.any(|node| node.is_downloaded && node.module.file(name.span.path()).is_some())
        {
            return Err(format!("a downloaded module selects `{}`, at {}", self.old, at()));
        }
        let is_shared =
            || self.occurrences.iter().any(|it| it.span == name.span && it.subject != name.subject);
        match name.sense {
            Sense::Selector if is_shared() => {
                Err(format!("the selector at {} is also read by another module's rules", at()))
            }
            Sense::Assignment if is_shared() => {
                Err(format!("{} also sets another module's `{}`", at(), self.old))
            }
            _ => Ok(()),
        }
    }
}
