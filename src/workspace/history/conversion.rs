//! Gives a stored file the form that it would have in this checkout, without running a filter.

use std::{fs, io::Read, path::Path};

use gix::{
    attrs::search::Outcome,
    bstr::{BStr, ByteSlice},
    filter::plumbing::{
        Pipeline,
        eol::AutoCrlf,
        pipeline::{
            CrlfRoundTripCheck,
            convert::to_worktree::{Options, UnknownEncoding},
        },
    },
    worktree::stack::state::attributes,
};
use sha2::{Digest, Sha256};

use super::{checkout::failure, revision::Found};
use crate::model::{MAX_FILE_SIZE, ReadError};

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

/// `path` is where the file is today, and `today` what it holds there or in the editor.
pub(super) fn checked_out(
    found: &Found,
    path: &Path,
    today: Option<&[u8]>,
) -> Result<Vec<u8>, ReadError> {
    let (stored, checkout) = (found.content()?, &found.revision.checkout);
    if let Some(today) = today.filter(|it| *it == stored || is_pointer_to(&stored, it)) {
        return Ok(today.to_vec());
    }
    let path = if path.starts_with(&checkout.top) { path } else { &found.path };
    let is_small = || fs::metadata(path).is_ok_and(|it| it.len() <= MAX_FILE_SIZE);
    if today.is_some() && checkout.is_untouched(path, found.id) && is_small() {
        return fs::read(path).map_err(failure);
    }

    let repository = checkout.repository.to_thread_local();
    let no_index = gix::index::State::new(repository.object_hash());
    let source = attributes::Source::WorktreeThenIdMapping;
    let mut rules = repository.attributes_only(&no_index, source).map_err(failure)?;
    let mut chosen = rules.selected_attribute_matches(["filter"]);
    let rules = rules.at_path(checkout.inside(path), None).map_err(failure)?;
    rules.matching_attributes(&mut chosen);
    let filter =
        chosen.iter_selected().find_map(|it| it.assignment.state.as_bstr().map(BStr::to_string));
    if let Some(filter) = filter.or_else(|| stored.starts_with(LFS_POINTER).then(|| "lfs".into())) {
        return Err(failure(format!(
            "Git stores it through the filter `{filter}`, which is never run, and it is not known to be unchanged; compare against a folder that has the earlier version checked out"
        )));
    }

    let mut pipeline = pipeline(&repository)?;
    let mut attributes = |_: &BStr, all: &mut Outcome| {
        rules.matching_attributes(all);
    };
    // Git leaves the line ends alone, unless told otherwise, where it has stored a CRLF.
    let mut in_index = |buffer: &mut Vec<u8>| {
        buffer.clone_from(&stored);
        Ok(Some(()))
    };
    let mut to_store = Vec::new();
    if let Some(today) = today {
        pipeline
            .convert_to_git(today, checkout.inside(path), &mut attributes, &mut in_index)
            .map_err(failure)?
            .read_to_end(&mut to_store)
            .map_err(failure)?;
        if to_store == stored {
            return Ok(today.to_vec());
        }
    }
    let options = Options { unknown_encoding: UnknownEncoding::Fail, ..Options::default() };
    let mut converted = Vec::new();
    pipeline
        .convert_to_worktree(&stored, checkout.name(path).as_bstr(), &mut attributes, options)
        .map_err(failure)?
        .read_to_end(&mut converted)
        .map_err(failure)?;

    // Where Git normalises line ends, a clean file may have either kind, so today's kind is used.
    let has_crlf = |text: &[u8]| text.contains_str("\r\n");
    Ok(match today.filter(|it| it.contains(&b'\n') && !has_crlf(&stored) && !has_crlf(&to_store)) {
        Some(today) if has_crlf(today) => converted.replace("\r\n", "\n").replace("\n", "\r\n"),
        Some(_) => converted.replace("\r\n", "\n"),
        None => converted,
    })
}

/// Builds a conversion pipeline without filter programs, so that it cannot start one.
fn pipeline(repository: &gix::Repository) -> Result<Pipeline, ReadError> {
    let mut options = gix::filter::Pipeline::options(repository).map_err(failure)?;
    options.drivers.clear();
    options.crlf_roundtrip_check = CrlfRoundTripCheck::Skip;
    // The installer of Git for Windows sets this for the system, whose settings are not read.
    if cfg!(windows) && repository.config_snapshot().string("core.autocrlf").is_none() {
        options.eol_config.auto_crlf = AutoCrlf::Enabled;
    }
    Ok(Pipeline::new(Default::default(), repository.object_hash(), options))
}

/// A pointer of Git LFS names its content by a hash.
fn is_pointer_to(stored: &[u8], content: &[u8]) -> bool {
    stored.starts_with(LFS_POINTER) && {
        let hash = gix::ObjectId::from_bytes_or_panic(&Sha256::digest(content));
        stored.lines().any(|it| it == format!("oid sha256:{hash}").as_bytes())
    }
}
