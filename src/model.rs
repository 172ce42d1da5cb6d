//! Files lowered once: what a folder declares and what refers to what, without any value.
//!
//! Everything here is immutable and a function of file names and texts.

mod cursor;
mod declaration;
mod file;
mod file_name;
mod json_roles;
mod lock_file;
mod manifest;
mod module;
mod overrides;
mod reference;
mod reference_walk;
mod statement;
mod version;

pub(crate) use cursor::Cursor;
pub(crate) use declaration::{
    Declaration, DeclarationId, Definition, Name, is_meta, repetitions_of,
};
pub(crate) use file::{File, MAX_FILE_SIZE, ReadError, is_json};
pub(crate) use file_name::{
    FileKind, FileSelection, HiddenFile, SETTINGS_FILE, auto_loaded_variable_files,
    is_configuration, is_skipped_folder,
};
pub(crate) use lock_file::{LOCK_FILE, locked_providers};
pub(crate) use manifest::{Manifest, is_local_source};
pub(crate) use module::Module;
pub(crate) use reference::{Access, FileFunction, FileRead, Reference, Target};
pub(crate) use reference_walk::{Nameable, dynamic_iterator, references_in_block};
pub(crate) use statement::{Statement, StatementKind};
pub(crate) use version::{Constraint, parse_version};

#[cfg(test)]
mod tests;
