//! A scope that writes down what another one is asked, and what it answers.

use std::{cell::RefCell, sync::Arc};

use super::{Read, address_of};
use crate::{
    certainty::{Known, Reason},
    engine::Dialect,
    eval::{Budget, Handle, Result, Scope, Value},
    syntax::{Ident, Step, TemplateFile},
    text::{Source, Span},
};

/// An evaluation that reads more is not worth remembering.
const MAX_READS: usize = 32;

pub(super) struct Recorder<'a> {
    scope: &'a dyn Scope,
    /// Each question once, or `None` after an answer that is not kept, such as a failure.
    reads: RefCell<Option<Vec<Read>>>,
}

impl<'a> Recorder<'a> {
    pub(super) fn new(scope: &'a dyn Scope) -> Recorder<'a> {
        Recorder { scope, reads: RefCell::new(Some(Vec::new())) }
    }

    pub(super) fn reads(self) -> Option<Vec<Read>> {
        self.reads.into_inner()
    }

    fn ask<T>(&self, question: impl FnOnce() -> T, read: impl FnOnce(&T) -> Option<Read>) -> T {
        let answer = self.budget().apart(question);
        let mut all = self.reads.borrow_mut();
        *all = all.take().and_then(|mut reads| {
            let read = read(&answer)?;
            if !reads.iter().any(|it| is_same_question(it, &read)) {
                reads.push(read);
            }
            (reads.len() <= MAX_READS).then_some(reads)
        });
        answer
    }
}

fn is_same_question(one: &Read, other: &Read) -> bool {
    match (one, other) {
        (Read::Reference { root: a, .. }, Read::Reference { root: b, .. }) => a == b,
        (Read::Attribute { handle, name, .. }, Read::Attribute { handle: a, name: b, .. }) => {
            (handle, name) == (a, b)
        }
        (Read::File { path: a, .. }, Read::File { path: b, .. })
        | (Read::Template { path: a, .. }, Read::Template { path: b, .. })
        | (Read::Function(a), Read::Function(b)) => a == b,
        (Read::IsValidating(_), Read::IsValidating(_)) => true,
        _ => false,
    }
}

impl Scope for Recorder<'_> {
    fn lookup(&self, root: &Ident, steps: &[Step], source: &Arc<Source>) -> Result<(Value, usize)> {
        self.ask(
            || self.scope.lookup(root, steps, source),
            |answer| {
                let (value, length) = answer.as_ref().ok()?.clone();
                Some(Read::Reference { root: address_of(root), length, value })
            },
        )
    }

    fn attribute(&self, handle: Handle, name: &str, at: &Span) -> Result<Value> {
        self.ask(
            || self.scope.attribute(handle, name, at),
            |answer| {
                let value = answer.as_ref().ok()?.clone();
                Some(Read::Attribute { handle, name: name.into(), at: at.clone(), value })
            },
        )
    }

    fn read_file(&self, path: &str, at: &Span) -> Known<Option<Arc<[u8]>>> {
        self.ask(
            || self.scope.read_file(path, at),
            |it| Some(Read::File { path: path.into(), at: at.clone(), bytes: it.clone().ok()?? }),
        )
    }

    fn read_template(&self, path: &str, at: &Span) -> Known<Option<Arc<TemplateFile>>> {
        self.ask(
            || self.scope.read_template(path, at),
            |it| {
                Some(Read::Template { path: path.into(), at: at.clone(), file: it.clone().ok()?? })
            },
        )
    }

    fn has_file(&self, path: &str, at: &Span) -> Known<bool> {
        self.ask(|| self.scope.has_file(path, at), |_| None)
    }

    fn list_files(&self, folder: &str, at: &Span) -> Known<Vec<String>> {
        self.ask(|| self.scope.list_files(folder, at), |_| None)
    }

    fn is_validating(&self) -> bool {
        self.ask(|| self.scope.is_validating(), |it| Some(Read::IsValidating(*it)))
    }

    fn lacks_function(&self, name: &str) -> Option<Reason> {
        self.ask(
            || self.scope.lacks_function(name),
            |it| it.is_none().then(|| Read::Function(name.into())),
        )
    }

    fn dialect(&self) -> Dialect {
        self.scope.dialect()
    }

    fn budget(&self) -> &Budget {
        self.scope.budget()
    }
}
