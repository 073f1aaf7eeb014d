//! The projects that are measured, and their files.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

/// Those that cuda-lint reads.
const EXTENSIONS: &[&str] =
    &["cu", "cuh", "h", "hh", "hpp", "hxx", "inl", "ipp", "tcc", "tpp", "c", "cc", "cpp", "cxx", "hip"];

pub struct Checkout {
    pub name: String,
    pub folder: PathBuf,
}

impl Checkout {
    /// The folders in `checkouts` by name, or `only` those.
    pub fn list(checkouts: &Path, only: &[String]) -> Result<Vec<Checkout>> {
        let mut all = Vec::new();
        for entry in fs::read_dir(checkouts).with_context(|| format!("cannot read {}", checkouts.display()))? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if entry.path().is_dir() && !name.starts_with('.') && (only.is_empty() || only.contains(&name)) {
                all.push(Checkout { name, folder: path::absolute(entry.path())? });
            }
        }
        for name in only {
            ensure!(all.iter().any(|found| found.name == *name), "{} has no project `{name}`", checkouts.display());
        }
        ensure!(!all.is_empty(), "{} holds no project", checkouts.display());
        all.sort_by_key(|checkout| checkout.name.to_lowercase());
        Ok(all)
    }

    /// Its source files, relative to its folder.
    pub fn sources(&self) -> Result<Vec<PathBuf>> {
        sources_under(&self.folder)?.iter().map(|file| Ok(file.strip_prefix(&self.folder)?.to_owned())).collect()
    }

    /// At most `count` of its `.cu` files, evenly spaced in path order.
    pub fn sample(&self, count: NonZeroUsize) -> Result<Vec<PathBuf>> {
        self.sample_of(count, |file| file.extension().is_some_and(|extension| extension == "cu"))
    }

    /// Likewise, of the source files that are `wanted`.
    pub fn sample_of(&self, count: NonZeroUsize, wanted: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
        // Without a root, cuda-lint would read only the file's own folder, and look faster than it is.
        ensure!(
            [".git", "cuda-lint.toml"].iter().any(|marker| self.folder.join(marker).exists()),
            "{} has neither .git nor cuda-lint.toml to mark its root",
            self.name
        );
        let mut files = self.sources()?;
        files.retain(|file| wanted(file));
        ensure!(!files.is_empty(), "{} has no .cu file", self.name);
        let count = count.get().min(files.len());
        Ok((0..count).map(|index| files[(2 * index + 1) * files.len() / (2 * count)].clone()).collect())
    }
}

/// In path order.
pub fn sources_under(path: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(|entry| entry.file_name() != ".git") {
        let entry = entry?;
        let extension = entry.path().extension().unwrap_or_default();
        if entry.file_type().is_file() && EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}
