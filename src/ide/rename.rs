//! Rename. A refusal gives the reason and the place.

mod computed;
mod moved;
mod outputs;
mod settings_file;
#[cfg(test)]
mod tests;

use itertools::Itertools;

use super::{
    Document,
    matches::selector_of,
    references::{
        CALL_ARGUMENTS, Form, Occurrence, Subject, everywhere, files_of, home, is_configuration,
        modules_that_see, occurrences_in, under_cursor,
    },
};
use crate::{
    address::ResourceMode,
    analysis::{Node, Root},
    config::Name,
    diagnostics::is_slug,
    syntax::{edit::aligned, is_identifier},
    text::{Edit, Span, TextRange, TextSize, relative_path},
};

/// The engines keep these from variables, beside the arguments of a call.
const RESERVED_BLOCKS: [&str; 2] = ["lifecycle", "locals"];

pub(crate) fn prepare_rename(
    document: &Document<'_>,
    offset: TextSize,
) -> Result<TextRange, String> {
    renameable(document, offset).map(|(range, ..)| range)
}

pub(crate) fn rename(
    document: &Document<'_>,
    offset: TextSize,
    label: &str,
) -> Result<Vec<Edit>, String> {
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
        "only scripts, module calls, variables, locals, outputs, resources and data sources";

    let found = under_cursor(&occurrences_in(document), offset).into_iter().next();
    let Some(Occurrence { subject: Subject::Declared(owner, name), span, .. }) = found else {
        return Err(format!("{KINDS} can be renamed"));
    };
    if let Name::Provider { .. } = name {
        return Err(format!("{KINDS} can be renamed"));
    }
    let declared = owner.module.get(&name).map(|it| it.name_span());
    if owner.is_downloaded || home(document).is_some_and(|node| node.is_downloaded) {
        let at = place(document, declared.as_ref().unwrap_or(&span));
        return Err(format!("`{name}` is in a downloaded module, at {at}"));
    }
    match declared {
        Some(_) => Ok((span.range, owner, name)),
        None => Err(format!("`{name}`, at {}, is not declared", place(document, &span))),
    }
}

fn relabelled(name: &Name, label: &str) -> Result<Name, String> {
    if !is_identifier(label) {
        return Err(format!(
            "`{label}` is not a valid name; start with a letter or `_`, and use letters, digits, \
             `_` and `-`"
        ));
    }
    if name.is_resource(ResourceMode::Managed, "coder_agent") && !is_slug(&label.to_lowercase()) {
        return Err(format!(
            "`{label}` cannot be part of a host name; name the agent with letters, digits and \
             single hyphens between them"
        ));
    }
    Ok(match name {
        Name::Variable(_)
            if CALL_ARGUMENTS.contains(&label) || RESERVED_BLOCKS.contains(&label) =>
        {
            return Err(format!(
                "`{label}` has a meaning in `module` blocks, so no variable can have it"
            ));
        }
        Name::Variable(_) => Name::Variable(label.into()),
        Name::Local(_) => Name::Local(label.into()),
        Name::Output(_) => Name::Output(label.into()),
        Name::Call(_) => Name::Call(label.into()),
        Name::Resource(address) => Name::resource(address.mode, &address.type_name, label),
        Name::Provider { name, .. } => {
            Name::Provider { name: name.clone(), alias: Some(label.into()) }
        }
    })
}

/// `FILE:LINE`, as seen from the document's root.
fn place(document: &Document<'_>, span: &Span) -> String {
    let line = span.source.line_of(span.range.start()) + 1;
    format!("{}:{line}", relative_path(span.path(), document.root().folder()))
}

struct Rename<'a> {
    document: &'a Document<'a>,
    owner: &'a Node,
    old: Name,
    new: Name,
    /// Those that can name it.
    modules: Vec<(&'a Root, &'a Node)>,
    /// Of every name in `modules`.
    occurrences: Vec<Occurrence<'a>>,
}

impl<'a> Rename<'a> {
    fn edits(&self) -> Result<Vec<Edit>, String> {
        self.refuse_broken_files()?;
        self.refuse_taken_name()?;
        self.refuse_untraced_output()?;
        let history = self.history()?;
        let mut edits = self.settings_edits()?;
        for occurrence in self.occurrences_of(&self.old).filter(|it| history.renames(it)) {
            if occurrence.form == Form::Selector {
                self.refuse_foreign_selector(occurrence)?;
            }
            edits.push(Edit { span: occurrence.span.clone(), text: self.new.label().to_string() });
        }
        edits.sort_by(|a, b| a.span.cmp(&b.span));
        edits.dedup();
        if selector_of(&self.old).is_some() {
            self.refuse_computed_selectors(&edits)?;
        }
        edits.extend(history.edits);
        Ok(aligned(edits))
    }

    fn occurrences_of(&self, name: &Name) -> impl Iterator<Item = &Occurrence<'a>> {
        let subject = Subject::Declared(self.owner, name.clone());
        self.occurrences.iter().filter(move |it| it.subject == subject)
    }

    fn is_owner(&self, node: &Node) -> bool {
        node.module.folder == self.owner.module.folder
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
        let files = modules.flat_map(|(root, node)| files_of(root, node));
        for file in files.filter(|file| is_variable || is_configuration(file.path())) {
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
        let first = |form| self.occurrences_of(&self.new).find(|it| it.form == form);
        let (how, taken) = match (first(Form::Declaration), first(Form::Assignment)) {
            (Some(declaration), _) => ("declared", declaration),
            (None, Some(assignment)) => ("set", assignment),
            (None, None) => return Ok(()),
        };
        Err(format!("`{}` is already {how} at {}", self.new, self.place(&taken.span)))
    }

    /// A string that is not the user's to edit, or that another module's rules read too.
    fn refuse_foreign_selector(&self, selector: &Occurrence<'_>) -> Result<(), String> {
        let at = || self.place(&selector.span);
        let mut nodes = self.owners().flat_map(|(root, _)| root.tree.distinct_nodes());
        if nodes.any(|node| node.is_downloaded && node.module.file(selector.span.path()).is_some())
        {
            return Err(format!("a downloaded module selects `{}`, at {}", self.old, at()));
        }
        let same_place = self.occurrences.iter().filter(|it| it.span == selector.span);
        match same_place.map(|it| &it.subject).all_equal() {
            true => Ok(()),
            false => {
                Err(format!("the selector at {} is also read by another module's rules", at()))
            }
        }
    }
}
