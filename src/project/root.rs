//! Where a project starts.

use crate::config::{self, Config};
use crate::paths;
use anyhow::Result;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Root {
    pub folder: PathBuf,
    /// It holds `cuda-lint.toml` or `.git`. Otherwise it is only the folder that was given.
    pub is_marked: bool,
}

impl Root {
    /// The root for a folder that was given, or for the folder of a file that was.
    pub fn find(folder: &Path) -> Self {
        match folder.ancestors().find(|folder| has_config(folder) || has_git(folder)) {
            Some(marked) => Self { folder: marked.into(), is_marked: true },
            None => Self { folder: folder.into(), is_marked: false },
        }
    }

    /// The root for a folder found below this root. A nested config starts a project of its own, as it would for a
    /// hook that names its files. A submodule, whose files no hook names, stays with the project around it.
    pub fn below(&self, folder: &Path) -> Self {
        let mut between = folder.ancestors().take_while(|folder| *folder != self.folder);
        match between.find(|folder| has_config(folder) || (!self.is_marked && has_git(folder))) {
            Some(nested) => Self { folder: nested.into(), is_marked: true },
            None => self.clone(),
        }
    }

    pub fn git_root(&self) -> Option<&Path> {
        self.folder.ancestors().find(|folder| has_git(folder))
    }

    /// The top of this root's own repository, or else the root itself.
    pub fn base(&self) -> &Path {
        self.git_root().unwrap_or(&self.folder)
    }

    /// The repository that the run is in, if it holds this root. A submodule's own is further down.
    fn working_repository(&self) -> Option<&'static Path> {
        paths::working_folder().ancestors().find(|folder| has_git(folder)).filter(|top| self.folder.starts_with(top))
    }

    /// The folder that paths in reports are relative to.
    pub fn report_base(&self) -> &Path {
        self.working_repository().unwrap_or(self.base())
    }

    /// The folders above this one that have a config, within its repository.
    pub fn outer_configured_folders(&self) -> impl Iterator<Item = &Path> {
        let base = self.base();
        self.folder.ancestors().skip(1).take_while(move |folder| folder.starts_with(base)).filter(|f| has_config(f))
    }

    /// The baseline that the nearest config above this root names. The search leaves a repository only for the project
    /// that the run is in.
    pub fn inherited_baseline(&self) -> Result<Option<PathBuf>> {
        let run = Self::find(paths::working_folder());
        let top =
            self.git_root().map(|own| if run.is_marked && own.starts_with(run.base()) { run.base() } else { own });
        let outer = self.folder.ancestors().skip(1).take_while(|folder| top.is_none_or(|top| folder.starts_with(top)));
        for folder in outer {
            if let Some(baseline) = Config::of_root(folder)?.baseline {
                return Ok(Some(folder.join(baseline)));
            }
        }
        Ok(None)
    }
}

fn has_config(folder: &Path) -> bool {
    folder.join(config::FILE_NAME).symlink_metadata().is_ok()
}

/// In a worktree or a submodule, `.git` is a file.
fn has_git(folder: &Path) -> bool {
    folder.join(".git").exists()
}
