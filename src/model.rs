//! Files lowered once: what a folder declares and what refers to what, without any value.
//!
//! Everything here is a function of file names and texts. A module also holds what later rooms
//! remember about it, which then lasts as long as its files are unchanged.

mod call;
mod cursor;
mod declaration;
mod file;
mod file_name;
mod json_roles;
mod lock_file;
mod manifest;
mod module;
mod module_source;
mod moved_block;
mod overrides;
mod reference;
mod reference_walk;
mod requirement;
mod statement;
mod surroundings;
mod version;

pub(crate) use call::CallInputs;
pub(crate) use cursor::Cursor;
pub(crate) use declaration::{
    Declaration, DeclarationId, Definition, Name, is_meta, is_reserved_variable, repetitions_of,
};
pub(crate) use file::{File, MAX_FILE_SIZE, ReadError, is_json};
pub(crate) use file_name::{
    FileKind, FileSelection, HiddenFile, SETTINGS_FILE, TEST_FOLDER, auto_loaded_variable_files,
    is_code, is_configuration, is_formattable, is_override, is_skipped_folder, schema_of,
};
pub(crate) use lock_file::{LOCK_FILE, locked_providers};
pub(crate) use manifest::{InstalledModule, Manifest};
pub(crate) use module::Module;
pub(crate) use module_source::{
    ModuleSource, Package, RegistryAddress, host_for_comparison, is_local_source,
};
pub(crate) use moved_block::{IMPLIED_MOVE_COMMENTS, Move, record_moves};
pub(crate) use reference::{Access, FileFunction, FileRead, FunctionCall, Reference, Target};
pub(crate) use reference_walk::{Nameable, dynamic_iterator, references_in_block};
pub(crate) use requirement::ProviderRequirement;
pub(crate) use statement::{Statement, StatementKind, address_in};
pub(crate) use surroundings::{Identity, Surroundings, UsedProvider};
pub(crate) use version::{Constraint, is_valid_constraint, parse_version};

#[cfg(test)]
mod tests;
