//! Paths, files and templates. Only the scope touches the disk.

use std::sync::Arc;

use globset::GlobBuilder;

use super::Arguments;
use crate::{
    certainty::Known,
    engine::Engine,
    eval::{
        Attempt, Error, ErrorKind, Marks, Scope, Stop, Type, Value, compare::set_of, fail,
        refused_only_by,
    },
    syntax::TemplateFile,
    text::{Source, Span},
};

pub(super) fn read(arguments: &Arguments) -> Attempt<Arc<[u8]>> {
    let bytes = look_up(arguments, |scope, path, at| scope.read_file(path, at))?;
    let bytes = bytes.ok_or_else(|| no_such_file(arguments))?;
    arguments.evaluator.budget.walk(bytes.len())?;
    Ok(bytes)
}

fn no_such_file(arguments: &Arguments) -> Error {
    let path = arguments[0].as_text().unwrap_or_default();
    Error::of(ErrorKind::NoSuchFile(path.into()), "there is no such file")
}

fn look_up<T>(
    Arguments { values, evaluator, range, .. }: &Arguments,
    ask: impl FnOnce(&dyn Scope, &str, &Span) -> Known<T>,
) -> Attempt<T> {
    evaluator.check_may_read_files()?;
    evaluator.budget.spend(64)?;
    ask(evaluator.scope, values[0].as_text()?, &evaluator.span(*range)).map_err(Stop::Unknown)
}

pub(super) fn fileexists(arguments: &mut Arguments) -> Attempt<Value> {
    Ok(Value::bool(look_up(arguments, |scope, path, at| scope.has_file(path, at))?))
}

pub(super) fn fileset(
    Arguments { values, evaluator, range, .. }: &mut Arguments,
) -> Attempt<Value> {
    evaluator.check_may_read_files()?;
    let (folder, pattern) = (values[0].as_text()?, values[1].as_text()?);
    let has_other_syntax = ["..", "\\", "[!", "[^"].iter().any(|it| pattern.contains(it));
    if has_other_syntax || folder.is_empty() || folder.contains(['*', '?', '[', '{', '\\']) {
        return Err(Stop::Unsupported);
    }
    let pattern = clean(pattern.trim_start_matches('/'));
    let glob = GlobBuilder::new(&pattern).literal_separator(true).empty_alternates(true).build();
    let matcher =
        glob.ok().and_then(|it| globset::GlobSet::new([it]).ok()).ok_or(Stop::Unsupported)?;

    let files =
        evaluator.scope.list_files(folder, &evaluator.span(*range)).map_err(Stop::Unknown)?;
    evaluator.budget.spend(5_000 + files.len() * 16)?;
    // The crate matches bytes where the engines match characters.
    if pattern.contains(['?', '[']) && !files.iter().all(|file| file.is_ascii()) {
        return Err(Stop::Unsupported);
    }
    let matches = files.iter().filter(|file| matcher.is_match(file));
    Ok(set_of(Type::String, matches.map(|file| Value::string(file)).collect()))
}

pub(super) fn templatefile(arguments: &mut Arguments) -> Attempt<Value> {
    let template = look_up(arguments, |scope, path, at| scope.read_template(path, at))?;
    let template = template.ok_or_else(|| no_such_file(arguments))?;
    if template.source.is_lossy() {
        return fail("the file is not UTF-8");
    }
    let result =
        arguments.evaluator.include(&template, false, &arguments.values[1], arguments.range)?;
    if result.is_null() {
        let dialect = arguments.evaluator.scope.dialect();
        refused_only_by(Engine::Terraform, dialect, "the template gives null")?;
    }
    Ok(result)
}

pub(super) fn templatestring(
    Arguments { values, evaluator, range, .. }: &mut Arguments,
) -> Attempt<Value> {
    // The engines differ on secrets, and on a template or a result that is not a string.
    if values.iter().any(|it| it.deep_marks() != Marks::default()) {
        return Err(Stop::Unsupported);
    }
    let strictly = |value: &Value| match value.as_text() {
        Err(Stop::Error(_)) => Err(Stop::Unsupported),
        text => text.map(|_| value.clone()),
    };
    let text = strictly(&values[0])?;
    evaluator.budget.spend(text.bytes() / 2)?;
    let template = TemplateFile::parse(Source::new("", text.as_text()?));
    strictly(&evaluator.include(&template, true, &values[1], *range)?)
}

pub(super) fn basename(arguments: &mut Arguments) -> Attempt<Value> {
    let path = portable(&arguments[0])?;
    let last = path.rsplit('/').find(|name| !name.is_empty());
    Ok(Value::string(last.unwrap_or(if path.is_empty() { "." } else { "/" })))
}

pub(super) fn dirname(arguments: &mut Arguments) -> Attempt<Value> {
    Ok(Value::string(&clean(portable(&arguments[0])?.trim_end_matches(|c| c != '/'))))
}

/// What a backslash means depends on the provisioner's system.
fn portable(path: &Value) -> Attempt<&str> {
    Some(path.as_text()?).filter(|path| !path.contains('\\')).ok_or(Stop::Unsupported)
}

/// The shortest path that names the same place, going by its text alone.
fn clean(path: &str) -> String {
    let root = if path.starts_with('/') { "/" } else { "" };
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." if names.last().is_some_and(|&last| last != "..") || root == "/" => {
                _ = names.pop()
            }
            _ => names.push(name),
        }
    }
    if names.is_empty() && root.is_empty() {
        ".".into()
    } else {
        format!("{root}{}", names.join("/"))
    }
}
