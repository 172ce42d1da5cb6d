//! One parsed file. A file that could not be read is still a file: an empty and damaged one.

use std::{
    path::Path,
    sync::{Arc, OnceLock},
};

use derive_more::Display;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::{FileKind, json_roles};
use crate::{
    schema,
    syntax::{self, Attribute, Body, Parse, SyntaxError},
    text::{Source, Span, TextRange},
};

pub(crate) const MAX_FILE_SIZE: u64 = 16 << 20;

/// Why a file or folder cannot be read. It displays as a clause about that path.
#[derive(Debug, Clone, PartialEq, Eq, Display)]
pub(crate) enum ReadError {
    #[display("does not exist")]
    NotFound,
    /// A module's folder, which a script may fill before each push.
    #[display("is not there, and Git ignores it")]
    Ignored,
    /// A repository is not trusted to point at the rest of the machine.
    #[display("leads outside the workspace")]
    OutsideWorkspace,
    #[display("holds no stack")]
    NoStack,
    #[display("is not a regular file")]
    NotRegular,
    #[display("is over the limit of {} MiB", MAX_FILE_SIZE >> 20)]
    TooLarge,
    #[display("cannot be read: {_0}")]
    Io(String),
}

#[derive(Debug)]
pub(crate) struct File {
    pub(crate) source: Arc<Source>,
    pub(crate) parse: Parse,
    pub(crate) read_error: Option<ReadError>,
    entries: OnceLock<FxHashMap<SmolStr, Arc<Attribute>>>,
    cut: OnceLock<Option<Arc<File>>>,
}

impl File {
    fn new(source: Arc<Source>, parse: Parse) -> File {
        File { source, parse, read_error: None, entries: OnceLock::new(), cut: OnceLock::new() }
    }

    pub(crate) fn parse(source: Arc<Source>) -> File {
        let schema = FileKind::of(source.path()).map_or(schema::variables_file(), FileKind::schema);
        let parse = match is_json(source.path()) {
            true => {
                syntax::parse_json(&source, &|around, name| json_roles::role(schema, around, name))
            }
            false => syntax::parse_native(&source),
        };
        let Some(range) = refused_byte(&source, &parse) else {
            return File::new(source, parse);
        };
        let mut file = File::damaged(source);
        let message = "the file is not UTF-8; save it with that encoding".to_owned();
        file.parse.errors.push(SyntaxError { range, message, is_limit: false });
        file
    }

    pub(crate) fn unreadable(path: &Path, error: ReadError) -> File {
        File { read_error: Some(error), ..File::damaged(Source::new(path, "")) }
    }

    /// Makes a file that `templatefile` reads. It declares nothing.
    pub(crate) fn of_template(source: Arc<Source>) -> File {
        File::damaged(source)
    }

    fn damaged(source: Arc<Source>) -> File {
        let body = Body { is_damaged: true, ..Body::default() };
        let parse = Parse { body, errors: Vec::new(), comments: Vec::new() };
        File::new(source, parse)
    }

    pub(crate) fn path(&self) -> &Path {
        self.source.path()
    }

    /// The file's name without its folder.
    pub(crate) fn name(&self) -> &str {
        self.path().file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    pub(crate) fn body(&self) -> &Body {
        &self.parse.body
    }

    /// Looks up an entry in a file of variables, which can have thousands.
    pub(crate) fn entry(&self, name: &str) -> Option<&Arc<Attribute>> {
        let all = || self.body().attributes.iter().map(|it| (it.name.text.clone(), Arc::clone(it)));
        self.entries.get_or_init(|| all().collect()).get(name)
    }

    /// Returns another parse of a valid file, in which a heredoc that swallows the next one counts
    /// as unclosed.
    pub(crate) fn with_cut_heredocs(&self) -> Option<&Arc<File>> {
        let cut = || {
            let valid =
                Some(&self.source).filter(|_| !self.is_json() && self.parse.errors.is_empty())?;
            let parse =
                syntax::parse_with_cut_heredocs(valid).filter(|it| !it.errors.is_empty())?;
            Some(Arc::new(File::new(Arc::clone(valid), parse)))
        };
        self.cut.get_or_init(cut).as_ref()
    }

    pub(crate) fn is_json(&self) -> bool {
        is_json(self.path())
    }

    /// Returns the place of a fault, if the file may hold more than its body lists.
    pub(crate) fn damage(&self) -> Option<Span> {
        let first_error = self.parse.errors.first().map(|error| error.range);
        self.body().is_damaged.then(|| self.source.span(first_error.unwrap_or_default()))
    }
}

/// The engines pass over a byte that is not UTF-8 in a comment, and in a string of JSON.
fn refused_byte(source: &Source, parse: &Parse) -> Option<TextRange> {
    source.stray_bytes().find(|&byte| match is_json(source.path()) {
        true => !parse.errors.is_empty(),
        false => {
            let next = parse.comments.partition_point(|comment| comment.end() < byte.end());
            !parse.comments.get(next).is_some_and(|comment| comment.contains_range(byte))
        }
    })
}

pub(crate) fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json")
}
