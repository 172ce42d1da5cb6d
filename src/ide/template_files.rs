//! The variables of template files, which are written in two kinds of file: as keys in a
//! `templatefile` call, and as names in the file that it reads.

mod rename;
#[cfg(test)]
mod tests;

use std::{path::PathBuf, sync::Arc};

use itertools::Itertools;
use smol_str::SmolStr;

pub(super) use self::rename::rename;
use super::{Document, definition::Navigation, references::Mention};
use crate::{
    build::{FileCall, keys_in},
    coder::Build,
    model::{Definition, FileFunction},
    syntax::TemplateFile,
    text::{Source, Span, TextRange, TextSize},
};

/// This keeps alive the builds that the calls borrow from.
pub(super) struct Builds<'a>(Vec<Build<'a>>);

impl<'a> Builds<'a> {
    pub(super) fn of(document: &Document<'a>) -> Builds<'a> {
        Builds(document.roots.iter().map(|it| it.evaluate()).collect())
    }

    /// Returns the calls in all of the document's roots.
    pub(super) fn calls(&self) -> Vec<FileCall<'_>> {
        let calls = self.0.iter().flat_map(|it| it.template_calls(|_| true));
        calls.unique_by(|it| (it.read.path.clone(), it.paths.clone())).collect()
    }
}

/// One variable in all the calls and files that share it.
pub(super) struct TemplateVariable<'a> {
    pub(super) name: SmolStr,
    /// The range of the use that the cursor is on.
    pub(super) range: TextRange,
    pub(super) calls: Vec<&'a FileCall<'a>>,
    pub(super) files: Vec<Arc<TemplateFile>>,
}

impl<'a> TemplateVariable<'a> {
    pub(super) fn at(
        document: &Document<'_>,
        offset: TextSize,
        all: &'a [FileCall<'a>],
    ) -> Option<Self> {
        let path = document.file.path();
        let (name, range, mut paths) = if document.is_template_file() {
            let template = document.root().template(path).ok()?;
            let used = template.variables.iter().find(|it| it.range.contains_inclusive(offset))?;
            (used.text.clone(), used.range, vec![path.to_owned()])
        } else {
            all.iter().find_map(|call| {
                let mut keys = call.written_variables().into_iter();
                let (name, key) = keys.find(|(_, key)| key.touches(path, offset))?;
                Some((name, key.range, call.paths.clone()))
            })?
        };
        let reads_one =
            |call: &FileCall<'_>, paths: &[PathBuf]| call.paths.iter().any(|it| paths.contains(it));
        while let Some(more) = all
            .iter()
            .filter(|it| reads_one(it, &paths))
            .flat_map(|it| &it.paths)
            .find(|it| !paths.contains(it))
        {
            paths.push(more.clone());
        }
        let is_at_cursor = |call: &FileCall<'_>| {
            call.written_variables().iter().any(|it| it.1.touches(path, offset))
        };
        let calls = all.iter().filter(|it| reads_one(it, &paths) || is_at_cursor(it)).collect_vec();
        let files =
            calls.iter().flat_map(|it| it.templates()).unique_by(|it| it.source.path().to_owned());
        Some(TemplateVariable { name, range, files: files.collect(), calls })
    }

    /// Returns where a call passes the variable: in the call itself, or else in a local that the
    /// call names.
    pub(super) fn keys_of(&self, call: &FileCall<'_>) -> Vec<Span> {
        let named = |keys: Vec<(SmolStr, Span)>| {
            keys.into_iter().filter(|it| it.0 == self.name).map(|it| it.1)
        };
        let own = named(call.written_variables()).collect_vec();
        let Some(variables) = call.variables_expr().filter(|_| own.is_empty()) else { return own };
        let (module, variables) = (&call.node.module, call.read.path.with_range(variables.range));
        let references = module
            .declarations
            .iter()
            .flat_map(|it| &it.references)
            .filter(|it| variables.contains(&it.span));
        let locals =
            references.filter_map(|it| match &module.get(it.declared_name()?)?.definition {
                Definition::Local(local) => Some(keys_in(&local.value, &local.span)),
                Definition::Block(_) => None,
            });
        locals.flat_map(named).collect()
    }

    fn keys(&self) -> Vec<Span> {
        self.calls.iter().flat_map(|it| self.keys_of(it)).sorted().dedup().collect()
    }

    fn uses(&self) -> impl Iterator<Item = Span> {
        self.files.iter().flat_map(|file| {
            file.variables
                .iter()
                .filter(|it| it.text == self.name)
                .map(|it| file.source.span(it.range))
        })
    }
}

/// Gives `answer` the variable at the cursor, if there is one.
pub(super) fn with_variable<T>(
    document: &Document<'_>,
    offset: TextSize,
    answer: impl FnOnce(&TemplateVariable<'_>, &[FileCall<'_>]) -> T,
) -> Option<T> {
    let mut reads =
        document.module().into_iter().flat_map(|it| &it.declarations).flat_map(|it| &it.file_reads);
    if !document.is_template_file()
        && !reads.any(|it| {
            it.function == FileFunction::Template && it.path.path() == document.file.path()
        })
    {
        return None;
    }
    let builds = Builds::of(document);
    let calls = builds.calls();
    Some(answer(&TemplateVariable::at(document, offset, &calls)?, &calls))
}

/// Goes from a name in a file to its keys, from a key to its uses, and from a path to its file.
pub(super) fn definition(document: &Document<'_>, offset: TextSize) -> Option<Navigation> {
    let of_variable = with_variable(document, offset, |it, _| {
        let targets = if document.is_template_file() { it.keys() } else { it.uses().collect() };
        Navigation { origin: it.range, targets }
    });
    let of_path = || {
        let (origin, path) =
            file_links(document).into_iter().find(|it| it.0.contains_inclusive(offset))?;
        let source = Source::new(path, "");
        Some(Navigation { origin, targets: vec![source.first_line()] })
    };
    of_variable.or_else(of_path).filter(|it| !it.targets.is_empty())
}

pub(super) fn references(document: &Document<'_>, offset: TextSize) -> Option<Vec<Mention>> {
    with_variable(document, offset, |it, _| {
        let keys = it.keys().into_iter().map(|span| Mention { span, is_declaration: true });
        keys.chain(it.uses().map(|span| Mention { span, is_declaration: false })).collect()
    })
}

/// Returns the last literal part of each path that leads to one file, with that file.
pub(crate) fn file_links(document: &Document<'_>) -> Vec<(TextRange, PathBuf)> {
    let (build, path) = (document.root().evaluate(), document.file.path());
    let calls = build.file_calls(|node| node.module.file(path).is_some());
    let links = calls.iter().filter(|it| it.read.path.path() == path).filter_map(|call| {
        let target =
            call.paths.iter().exactly_one().ok().filter(|it| build.root.files.size(it).is_ok())?;
        let (span, written) = (&call.read.path, call.read.path.text().strip_suffix('"')?);
        let start = written.rfind(['"', '}'])? + 1;
        let start = start + usize::from(written[start..].starts_with('/'));
        let range =
            TextRange::new(TextSize::new(start as u32), TextSize::of(written)) + span.range.start();
        (!range.is_empty()).then(|| (range, target.clone()))
    });
    links.collect()
}
