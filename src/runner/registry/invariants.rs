//! What holds for anything that a registry sends, and for any CLI configuration.

use std::{
    fs,
    io::Read,
    path::{Component, Path},
};

use flate2::{Compression, read::GzEncoder};
use url::Url;

use super::{
    archive::{Format, find_folder, unpack},
    configuration::CliConfiguration,
    location::Location,
};

/// The bytes are also tried as a bare tar file, since a fuzzer seldom gets past gzip's checksum.
pub(crate) fn check_archive(bytes: &[u8]) {
    let mut packed = Vec::new();
    GzEncoder::new(bytes, Compression::none()).read_to_end(&mut packed).unwrap();
    for (bytes, format) in [(bytes, Format::Zip), (bytes, Format::TarGz), (&packed, Format::TarGz)]
    {
        let scratch = tempfile::tempdir().unwrap();
        // What climbs out with `..` lands in one of these folders.
        let top = scratch.path().join("1/2/3/4/top");
        fs::create_dir_all(&top).unwrap();
        let is_unpacked = unpack(bytes, format, &top).is_ok();
        assert!(!is_unpacked || top.read_dir().unwrap().next().is_some());
        // A path that is too long to be listed is no finding.
        for entry in
            ignore::WalkBuilder::new(scratch.path()).standard_filters(false).build().flatten()
        {
            let path = entry.path();
            assert!(path.starts_with(&top) || top.starts_with(path), "{path:?} lies outside");
            assert!(entry.file_type().is_some_and(|it| it.is_file() || it.is_dir()));
        }
    }
}

pub(crate) fn check_location(text: &str) {
    let base = Url::parse("https://example.com/v1/a/b/c/1.0.0/download").unwrap();
    let Some(location) = Location::parse(text, &base) else { return };
    assert!(matches!(location.url.scheme(), "http" | "https") && !location.takes_token);
    let top = tempfile::tempdir().unwrap();
    fs::create_dir_all(top.path().join("a/b")).unwrap();
    if let Ok(folder) = find_folder(top.path(), &location.subfolder) {
        assert!(folder.components().all(|it| matches!(it, Component::Normal(_))));
        assert!(Path::new("a/b").starts_with(folder));
    }
}

/// Each `§` stands for a token, which no error may show.
pub(crate) fn check_cli_configuration(marked: &str) {
    const TOKEN: &str = "t0k3n";
    if let Err(fault) = CliConfiguration::parse(&marked.replace('§', TOKEN)) {
        assert!(!fault.is_empty() && !fault.contains(TOKEN), "{fault}");
    }
}
