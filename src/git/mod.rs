//! The files of a past commit, read with git's plumbing. Neither the work tree nor the index is touched.

mod objects;

use crate::paths;
use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use objects::Objects;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub struct Commit {
    pub top: PathBuf,
    /// The id of each regular file's contents, and the index of the repository that has it.
    files: BTreeMap<PathBuf, (String, usize)>,
    /// The repository and its submodules.
    repositories: Vec<Objects>,
}

impl Commit {
    pub fn open(top: &Path, revision: &str) -> Result<Self> {
        let mut commit = Self { top: top.into(), files: BTreeMap::new(), repositories: Vec::new() };
        commit.list(top, revision)?;
        Ok(commit)
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.keys()
    }

    pub fn has(&self, path: &Path) -> bool {
        self.files.contains_key(path)
    }

    /// Most files still are as they were, and hashing what is there `now` is cheaper than unpacking.
    pub fn read(&self, path: &Path, now: Option<Vec<u8>>) -> io::Result<Vec<u8>> {
        let (id, repository) = self.files.get(path).ok_or(io::ErrorKind::NotFound)?;
        now.filter(|bytes| objects::has_id(bytes, id)).map_or_else(|| self.repositories[*repository].read(id), Ok)
    }

    /// Whether git could not give some file.
    pub fn is_incomplete(&self) -> bool {
        self.repositories.iter().any(Objects::has_failed)
    }

    fn list(&mut self, top: &Path, revision: &str) -> Result<()> {
        let id = resolve(top, revision)?;
        let repository = self.repositories.len();
        self.repositories.push(Objects::new(top));
        for entry in run(top, &["ls-tree", "-r", "-z", "--full-tree", &id])?.split_str("\0") {
            let Some((facts, path)) = entry.split_once_str("\t") else { continue };
            let mut path_here = top.to_owned();
            path_here.extend(path.split_str("/").map(|part| part.to_path_lossy()));
            match Vec::from_iter(facts.to_str_lossy().split(' '))[..] {
                [mode, "blob", id] if mode != "120000" => drop(self.files.insert(path_here, (id.into(), repository))),
                [_, "commit", id] if path_here.join(".git").exists() => self.list(&path_here, id)?,
                _ => {}
            }
        }
        Ok(())
    }
}

/// Whether the repository at `inner` belongs to the one at `outer`, directly or not.
pub fn is_submodule(inner: &Path, outer: &Path) -> bool {
    let around = || run(inner, &["rev-parse", "--show-superproject-working-tree"]).ok().filter(|path| !path.is_empty());
    let around = (inner != outer).then(around).flatten();
    let around = around.and_then(|path| paths::resolve(&path.trim_ascii_end().to_path_lossy()).ok());
    around.is_some_and(|around| around == outer || is_submodule(&around, outer))
}

/// The id of the commit that `revision` names.
fn resolve(top: &Path, revision: &str) -> Result<String> {
    let is_shallow = run(top, &["rev-parse", "--is-shallow-repository"])?.starts_with(b"true");
    let verify = |name: &str| run(top, &["rev-parse", "--verify", "--quiet", "--end-of-options", name]).ok();
    // In two steps, since a suffix would become part of a search such as `:/text`.
    let id = verify(revision).and_then(|id| verify(&format!("{}^{{commit}}", id.to_str_lossy().trim())));
    let id = id.map(|id| id.to_str_lossy().trim().to_owned()).filter(|id| !id.starts_with('^'));
    id.with_context(|| {
        let advice = match is_shallow {
            true => "this clone is shallow, so fetch that commit, or run `git fetch --unshallow`",
            false => "check its spelling, or fetch it",
        };
        format!("--since: the repository at {} has no commit `{revision}`; {advice}", top.display())
    })
}

fn git(top: &Path) -> Command {
    let mut command = Command::new("git");
    // In a hook these name the repository that is being committed to.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    command.arg("-C").arg(top).args(["-c", "core.fsmonitor=false"]).stdin(Stdio::null());
    command
}

fn run(top: &Path, args: &[&str]) -> Result<Vec<u8>> {
    let output = git(top).args(args).output().context("--since needs git, which cannot be run")?;
    let said = output.stderr.to_str_lossy();
    ensure!(output.status.success(), "--since: git failed in {}: {}", top.display(), said.lines().next().unwrap_or(""));
    Ok(output.stdout)
}
