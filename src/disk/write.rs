//! Writes a file whole or not at all.

use super::uninterrupted;
use crate::paths;
use anyhow::{Context, Result};
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, Write};
use std::path::Path;

/// Puts a new file at `path`, so that nothing is written through a link of either kind.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    save(path, bytes, false)
}

/// Changes only the contents of a user's file. Its hard links, owner, mode and extended attributes stay.
pub fn update(path: &Path, bytes: &[u8]) -> Result<()> {
    save(path, bytes, true)
}

fn save(path: &Path, bytes: &[u8], keeps_identity: bool) -> Result<()> {
    let existing = fs::symlink_metadata(path).ok();
    // /dev/stdout and /dev/fd/N are links, but name streams.
    let names_stream = path.parent().is_some_and(|folder| folder == Path::new("/dev") || folder.ends_with("fd"))
        && (path.starts_with("/dev") || path.starts_with("/proc"));
    let result = if names_stream || existing.as_ref().is_some_and(|old| !old.is_file() && !old.is_symlink()) {
        File::options().append(true).open(path).and_then(|mut stream| stream.write_all(bytes))
    } else {
        uninterrupted(|| replace(path, existing.filter(Metadata::is_file), bytes, keeps_identity))
    };
    result.with_context(|| format!("cannot write {}", paths::shown(path)))
}

fn replace(path: &Path, existing: Option<Metadata>, bytes: &[u8], keeps_identity: bool) -> io::Result<()> {
    if existing.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::Error::other("it is read-only"));
    }
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().prefix(".cuda-lint").make_in(folder, |path| File::create_new(path))?;
    if let Some(old) = existing {
        let can_stand_in = copy_identity(path, &old, file.as_file()).is_ok();
        if keeps_identity && !can_stand_in {
            return overwrite(path, bytes);
        }
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file_mut().write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

/// Fails if `new` cannot have all that the file at `path` has.
#[cfg(unix)]
fn copy_identity(path: &Path, old: &Metadata, new: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};
    use xattr::FileExt;
    fchown(new, Some(old.uid()), Some(old.gid()))?;
    // Not every file system has attributes. Those of a new file, such as an ACL, come from its folder.
    let names = [xattr::list(path), new.list_xattr()].into_iter().flatten().flatten();
    for name in names {
        match xattr::get(path, &name)? {
            value if value == new.get_xattr(&name)? => {}
            Some(value) => new.set_xattr(&name, &value)?,
            None => new.remove_xattr(&name)?,
        }
    }
    if old.nlink() > 1 { Err(io::Error::other("it has other names")) } else { Ok(()) }
}

/// Here neither hard links nor attributes can be seen, so no new file stands in for an old one.
#[cfg(not(unix))]
fn copy_identity(_: &Path, _: &Metadata, _: &File) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Writes in place. The file is not emptied first, so the space to undo a failed write is still its own.
fn overwrite(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::options().read(true).write(true).open(path)?;
    let mut old = Vec::new();
    file.read_to_end(&mut old)?;
    let mut put = |bytes: &[u8]| {
        file.rewind()?;
        file.write_all(bytes)?;
        file.set_len(bytes.len() as u64)?;
        file.sync_all()
    };
    put(bytes).inspect_err(|_| {
        let _ = put(&old);
    })
}
