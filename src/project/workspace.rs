//! Sorts the given paths into projects.

use super::Project;
use super::root::Root;
use super::walk;
use crate::args::Options;
use crate::disk::Overlay;
use crate::finding::{Finding, Notice};
use crate::git::{self, Commit};
use crate::paths;
use anyhow::{Context, Result, ensure};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// All that one run reports on.
pub struct Workspace {
    pub projects: Vec<Project>,
    /// The folder that paths in SARIF and in annotations are relative to.
    pub base: PathBuf,
    /// How many files the paths name that `exclude` takes away.
    pub excluded: usize,
    pub notices: Vec<Notice>,
    /// Those that were listed for context.
    pub folders: Vec<PathBuf>,
    given: BTreeSet<PathBuf>,
}

impl Workspace {
    pub fn open(given: &[PathBuf], overlay: &Overlay, options: &Options) -> Result<Self> {
        // In this order a folder comes before what it holds, whatever order they were given in.
        let given = given.iter().map(|path| resolve(path, overlay)).collect::<Result<BTreeSet<_>>>()?;
        let mut roots: BTreeMap<PathBuf, Root> = BTreeMap::new();
        let mut listed = HashMap::new();
        let mut bases = Vec::new();
        let mut notices = Vec::new();
        for path in &given {
            let is_folder = path.is_dir() && !overlay.contains_key(path);
            let root = Root::find(if is_folder { path } else { folder_of(path) });
            bases.push(root.report_base().to_owned());
            if !is_folder {
                roots.entry(path.clone()).or_insert(root);
                continue;
            }
            let listing = walk::list(path, &root);
            let mut root_of_folder = HashMap::new();
            for file in &listing.files {
                let root = root_of_folder.entry(folder_of(file)).or_insert_with_key(|folder| root.below(folder));
                roots.entry(file.clone()).or_insert_with(|| root.clone());
            }
            notices.extend(listing.notices);
            // The root's config is checked even if there is nothing to lint.
            listed.insert(path.as_path(), (root, listing.files));
        }

        let mut targets: BTreeMap<Root, BTreeSet<PathBuf>> = BTreeMap::new();
        targets.extend(listed.values().map(|(root, _)| (root.clone(), BTreeSet::new())));
        for (file, root) in roots {
            targets.entry(root).or_default().insert(file);
        }
        let mut projects = Vec::new();
        let (mut excluded, mut folders) = (0, Vec::new());
        for (root, mut targets) in targets {
            let exclusions = Project::exclusions(&root, options)?;
            let mut files = targets.clone();
            targets.retain(|target| !exclusions.iter().any(|patterns| patterns.matches(target)));
            for named in targets.intersection(&given).filter(|file| !overlay.contains_key(*file)) {
                File::open(named).with_context(|| format!("cannot read {}", paths::shown(named)))?;
            }
            excluded += files.len() - targets.len();
            if let Some((_, listing)) = listed.remove(root.folder.as_path()) {
                files.extend(listing);
            } else if !targets.is_empty() {
                let context = walk::context(&root, &targets);
                files.extend(context.files);
                folders.extend(context.folders);
                notices.extend(context.notices);
            }
            projects.push(Project::open(&root, files, targets, options, &mut notices)?);
        }
        let base = paths::common_ancestor(bases.iter().map(PathBuf::as_path)).to_owned();
        Ok(Self { projects, base, excluded, notices, folders, given })
    }

    /// Whether `path` was given, or lies in a folder that was. It need not exist.
    pub fn covers(&self, path: &Path) -> bool {
        path.ancestors().any(|path| self.given.contains(path))
    }

    /// The whole repositories of the `changed` files and folders, narrowed later to what those affect.
    pub fn around(changed: &[PathBuf], overlay: &Overlay, options: &Options) -> Result<Self> {
        let changed = changed.iter().map(|path| resolve(path, overlay)).collect::<Result<BTreeSet<_>>>()?;
        let base = |path: &PathBuf| Root::find(if path.is_dir() { path } else { folder_of(path) }).base().to_owned();
        let given = Vec::from_iter(changed.iter().map(base).chain(changed.iter().cloned()));
        let mut workspace = Self::open(&given, overlay, options)?;
        let files = workspace.projects.iter().flat_map(|project| project.files.iter().chain(&project.targets));
        let files = BTreeSet::from_iter(files.filter(|file| file.ancestors().any(|it| changed.contains(it))).cloned());
        workspace.projects.iter_mut().for_each(|project| project.changed = Some(files.clone()));
        Ok(workspace)
    }

    /// Makes each project report only what was not there at `revision`.
    pub fn compare_with(&mut self, revision: &str) -> Result<()> {
        let mut commits: HashMap<PathBuf, Arc<Commit>> = HashMap::new();
        let mut commit_of = |top: &Path| {
            if !commits.contains_key(top) {
                commits.insert(top.into(), Commit::open(top, revision)?.into());
            }
            anyhow::Ok(commits[top].clone())
        };
        for Project { root, since, .. } in &mut self.projects {
            let outside = || format!("--since needs git, and {} is in no git repository", root.folder.display());
            let (own, outer) = (root.git_root().with_context(outside)?, root.report_base());
            // A submodule's history is that of the repository around it.
            *since = Some(commit_of(if git::is_submodule(own, outer) { outer } else { own })?);
        }
        Ok(())
    }

    pub fn is_target(&self, file: &Path) -> bool {
        self.project_of(file).is_some()
    }

    /// The project that reports on `file`.
    pub fn project_of(&self, file: &Path) -> Option<&Project> {
        self.projects.iter().find(|project| project.targets.contains(file))
    }

    pub fn fails_on(&self, finding: &Finding) -> bool {
        self.project_of(finding.place().path()).is_none_or(|project| finding.level >= project.fail_on)
    }
}

fn resolve(path: &Path, overlay: &Overlay) -> Result<PathBuf> {
    if overlay.contains_key(path) {
        return Ok(path.into());
    }
    let unreadable = || format!("cannot read {}", path.display());
    let metadata = path.metadata().with_context(unreadable)?;
    ensure!(metadata.is_file() || metadata.is_dir(), "{} is neither a regular file nor a folder", path.display());
    if metadata.is_dir() {
        path.read_dir().with_context(unreadable)?;
    }
    dunce::canonicalize(path).with_context(unreadable)
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}
