//! Unpacks an archive that is not trusted. Like the engines, it makes a plain file of a link.

use std::{
    fs,
    io::{self, Cursor, Read},
    path::{Component, Path, PathBuf},
};

use flate2::read::MultiGzDecoder;

pub(super) const MAX_PACKED_SIZE: u64 = 32 << 20;
const MAX_UNPACKED_SIZE: u64 = 128 << 20;
const MAX_ENTRIES: usize = 20_000;

#[derive(Debug, Clone, Copy)]
pub(super) enum Format {
    TarGz,
    Zip,
}

impl Format {
    pub(super) fn of(name: &str) -> Option<Format> {
        let known = [(".tar.gz", Format::TarGz), (".tgz", Format::TarGz), (".zip", Format::Zip)];
        known.into_iter().find(|(suffix, _)| name.ends_with(suffix)).map(|(_, format)| format)
    }
}

pub(super) fn unpack(bytes: &[u8], format: Format, top: &Path) -> io::Result<()> {
    let mut writer = Writer { top, room: MAX_UNPACKED_SIZE, entries: 0, files: 0 };
    match format {
        Format::TarGz => {
            // The reader of `tar` keeps a long name in memory, so the stream has a limit too.
            let mut archive =
                tar::Archive::new(MultiGzDecoder::new(bytes).take(2 * MAX_UNPACKED_SIZE));
            for entry in archive.entries()? {
                let mut entry = entry?;
                let (kind, mode) = (entry.header().entry_type(), entry.header().mode().ok());
                if !kind.is_pax_global_extensions() {
                    let path = entry.path()?.into_owned();
                    writer.add(&path, mode, (!kind.is_dir()).then_some(&mut entry))?;
                }
            }
            // The checksum comes last, and tells of a download that was cut short.
            io::copy(&mut archive.into_inner(), &mut io::sink())?;
        }
        Format::Zip => {
            let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
            for index in 0..archive.len() {
                let mut entry = archive.by_index(index)?;
                let (path, mode) = (PathBuf::from(&*entry.name()?), entry.unix_mode());
                writer.add(&path, mode, (!entry.is_dir()).then_some(&mut entry))?;
            }
        }
    }
    if writer.files == 0 { Err(io::Error::other("the archive is empty")) } else { Ok(()) }
}

/// Returns the place of the module among the unpacked files.
pub(super) fn find_folder(top: &Path, subfolder: &str) -> io::Result<PathBuf> {
    let folder = Some(inside(Path::new(subfolder))?).filter(|it| top.join(it).is_dir());
    folder.ok_or_else(|| io::Error::other(format!("the archive has no folder `{subfolder}`")))
}

/// Returns a path as one that stays below the folder that it is joined to.
fn inside(path: &Path) -> io::Result<PathBuf> {
    let names = path.components().filter(|it| *it != Component::CurDir).map(|it| match it {
        Component::Normal(name) => Ok(name),
        _ => Err(io::Error::other(format!("`{}` lies outside the archive", path.display()))),
    });
    names.collect()
}

struct Writer<'a> {
    top: &'a Path,
    /// How many more bytes may be written.
    room: u64,
    entries: usize,
    files: usize,
}

impl Writer<'_> {
    /// Adds a file, or a folder if there is no content.
    fn add(
        &mut self,
        path: &Path,
        mode: Option<u32>,
        content: Option<impl Read>,
    ) -> io::Result<()> {
        self.entries += 1;
        if self.entries > MAX_ENTRIES {
            return Err(io::Error::other(format!("the archive has over {MAX_ENTRIES} entries")));
        }
        let path = self.top.join(inside(path)?);
        let Some(content) = content else { return fs::create_dir_all(path) };
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let size = io::copy(&mut content.take(self.room + 1), &mut create(&path, mode)?)?;
        self.room = self.room.checked_sub(size).ok_or_else(|| {
            io::Error::other(format!("the archive holds over {} MiB", MAX_UNPACKED_SIZE >> 20))
        })?;
        self.files += 1;
        Ok(())
    }
}

/// The file is read-only, since an edit would reach every template. A plan may need to run it.
#[cfg(unix)]
fn create(path: &Path, mode: Option<u32>) -> io::Result<fs::File> {
    use std::os::unix::fs::OpenOptionsExt;
    let mode = 0o444 | (mode.unwrap_or_default() & 0o111);
    // An archive may hold a path twice, and the last one counts.
    drop(fs::remove_file(path));
    fs::File::options().write(true).create_new(true).mode(mode).open(path)
}

#[cfg(not(unix))]
fn create(path: &Path, _mode: Option<u32>) -> io::Result<fs::File> {
    fs::File::create(path)
}
