//! The files of one program, held in memory so that what is hashed is what is linted and compiled.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

/// Texts by their path under the fixtures folder.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sources(BTreeMap<String, String>);

impl Sources {
    pub fn insert(&mut self, path: &str, text: &str) {
        self.0.insert(path.to_owned(), text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
    }

    pub(crate) fn load(&mut self, folder: &Path, path: &str) -> Result<()> {
        self.insert(path, &read(&folder.join(path))?);
        Ok(())
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(path, text)| (path.as_str(), text.as_str()))
    }

    pub(crate) fn get(&self, path: &str) -> Option<&str> {
        self.0.get(path).map(String::as_str)
    }

    pub(crate) fn mention(&self, word: &str) -> bool {
        self.0.values().any(|text| text.contains(word))
    }

    pub(crate) fn hash(&self) -> String {
        digest(self.files().flat_map(|(path, text)| [path, text]))
    }

    /// The files to hand to the compiler: every source file that no other includes.
    pub(crate) fn translation_units(&self) -> impl Iterator<Item = &str> {
        let is_source = |path: &str| [".cu", ".cpp", ".cc", ".c"].iter().any(|suffix| path.ends_with(suffix));
        self.files().map(|(path, _)| path).filter(move |path| is_source(path) && !self.is_included(path))
    }

    fn is_included(&self, path: &str) -> bool {
        let lines = self.0.values().flat_map(|text| text.lines());
        let mut included = lines.filter_map(|line| line.trim().strip_prefix("#include")?.split('"').nth(1));
        included.any(|name| Path::new(name).file_name() == Path::new(path).file_name())
    }

    pub fn scratch_copy(&self) -> Result<TempDir> {
        let scratch = tempfile::Builder::new().prefix("gpu-verify-").tempdir()?;
        for (path, text) in self.files() {
            let file = scratch.path().join(path);
            fs::create_dir_all(file.parent().unwrap_or(scratch.path()))?;
            fs::write(file, text)?;
        }
        Ok(scratch)
    }
}

/// SHA-256 of the parts, each followed by a zero byte.
pub fn digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let hasher = parts.into_iter().fold(Sha256::new(), |hasher, part| hasher.chain_update(part).chain_update([0]));
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn write_atomically(path: &Path, text: &str) -> Result<()> {
    let write = || -> Result<()> {
        let path = std::path::absolute(path)?;
        let mode = fs::metadata(&path).map_or(fs::Permissions::from_mode(0o644), |metadata| metadata.permissions());
        let mut file = tempfile::Builder::new().permissions(mode).tempfile_in(path.parent().unwrap_or(&path))?;
        file.write_all(text.as_bytes())?;
        file.persist(&path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sources(files: &[(&str, &str)]) -> Sources {
        let mut sources = Sources::default();
        files.iter().for_each(|(path, text)| sources.insert(path, text));
        sources
    }

    #[test]
    fn the_hash_ignores_only_how_a_file_was_saved() {
        let plain = sources(&[("a.cu", "x\ny\n")]).hash();
        assert_eq!(plain, sources(&[("a.cu", "\u{feff}x\r\ny\r\n")]).hash());
        assert_ne!(plain, sources(&[("a.cu", "x\nz\n")]).hash());
    }

    #[test]
    fn an_included_source_file_is_not_compiled_alone() {
        let program = sources(&[("f/main.cu", "#include \"k.cu\""), ("f/k.cu", ""), ("f/io.cpp", ""), ("f/io.h", "")]);
        assert_eq!(program.translation_units().collect::<Vec<_>>(), ["f/io.cpp", "f/main.cu"]);
    }
}
