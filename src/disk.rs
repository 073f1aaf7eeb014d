//! Reads and writes that are safe in a stranger's tree.

use anyhow::{Context, Result};
use cuda_lint_preprocess::{MAX_FILE_BYTES, SourceProvider};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// Contents that stand in for files: standard input, unsaved buffers, fixes not yet written.
pub type Overlay = BTreeMap<PathBuf, Vec<u8>>;

/// Serves sources from an overlay, and otherwise from the disk.
pub struct Provider(pub Overlay);

impl SourceProvider for Provider {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.get(path).cloned().map_or_else(|| read(path, MAX_FILE_BYTES), Ok)
    }

    fn is_file(&self, path: &Path) -> bool {
        self.0.contains_key(path) || path.is_file()
    }
}

/// Reads a regular file of at most `limit` bytes. Anything else is refused unopened, since opening a pipe blocks.
pub fn read(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > limit as u64 {
        let message = format!("it exceeds the file size limit of {} MiB", limit >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    // Files under /proc claim to be empty, and some of them never end.
    File::open(path)?.take(metadata.len()).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads a config-like file with `\n` line ends: by its byte order mark, and otherwise as UTF-8.
pub fn read_text(path: &Path, limit: usize) -> Result<String> {
    let bytes = read(path, limit).with_context(|| format!("cannot read {}", crate::paths::shown(path)))?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into() })
}

/// Replaces a file whole or not at all, and keeps its mode and owner. A link is replaced, not followed.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes).with_context(|| format!("cannot write {}", crate::paths::shown(path)))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::symlink_metadata(path).ok();
    // /dev/stdout and /dev/fd/N are links, but name streams.
    let names_stream = path.parent().is_some_and(|folder| folder == Path::new("/dev") || folder.ends_with("fd"))
        && (path.starts_with("/dev") || path.starts_with("/proc"));
    if names_stream || existing.as_ref().is_some_and(|old| !old.is_file() && !old.is_symlink()) {
        return File::options().append(true).open(path)?.write_all(bytes);
    }
    let existing = existing.filter(fs::Metadata::is_file);
    if existing.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::Error::other("it is read-only"));
    }
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().prefix(".cuda-lint").make_in(folder, |path| File::create_new(path))?;
    if let Some(old) = existing {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away, and only then does it matter.
            let _ = fchown(file.as_file(), Some(old.uid()), Some(old.gid()));
        }
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
