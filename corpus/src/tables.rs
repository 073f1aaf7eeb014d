//! The pinned projects and the verdicts, as their two tables record them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fmt, fs};

use anyhow::{Context, Result, bail, ensure};

pub struct Project {
    pub name: String,
    repo: String,
    commit: String,
    /// Only findings whose path contains this count.
    keep: String,
}

/// What a verdict is about. Findings of one rule on one line count as one.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub project: String,
    pub path: String,
    pub line: u32,
    pub rule: String,
}

pub struct Verdict {
    pub is_true: bool,
    /// It is true, but known to be beyond the analysis.
    pub is_missed: bool,
    pub reason: String,
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}:{} {}", self.project, self.path, self.line, self.rule)
    }
}

impl Project {
    pub fn keeps(&self, place: &Place) -> bool {
        place.path.contains(&self.keep)
    }

    /// The project's folder. A git checkout must be at the pinned commit; an export is taken on trust.
    pub fn checkout(&self, checkouts: &Path) -> Result<PathBuf> {
        let folder = checkouts.join(&self.name);
        let wanted = format!("check out {} at {} there", self.repo, self.commit);
        ensure!(folder.is_dir(), "{} is missing: {wanted}", folder.display());
        if folder.join(".git").exists() {
            let git = Command::new("git").args(["--git-dir=.git", "rev-parse", "HEAD"]).current_dir(&folder).output();
            let head = git.context("cannot run git")?.stdout;
            ensure!(head.trim_ascii() == self.commit.as_bytes(), "{} is at another commit: {wanted}", folder.display());
        }
        Ok(folder)
    }
}

/// The projects that `only` names, or else all, and their verdicts.
pub fn read(folder: &Path, only: &[String]) -> Result<(Vec<Project>, BTreeMap<Place, Verdict>)> {
    let mut projects = read_projects(&folder.join("projects.tsv"))?;
    let mut verdicts = read_verdicts(&folder.join("verdicts.tsv"), &projects)?;
    for name in only {
        ensure!(projects.iter().any(|project| project.name == *name), "projects.tsv has no project `{name}`");
    }
    if !only.is_empty() {
        projects.retain(|project| only.contains(&project.name));
        verdicts.retain(|place, _| only.contains(&place.project));
    }
    Ok((projects, verdicts))
}

fn read_projects(file: &Path) -> Result<Vec<Project>> {
    let mut projects = Vec::<Project>::new();
    read_rows(file, ["name", "repo", "commit", "keep"], |[name, repo, commit, keep]| {
        ensure!(![name, repo, commit].contains(&""), "a project needs a name, a repo and a commit");
        ensure!(projects.iter().all(|project| project.name != name), "`{name}` is listed twice");
        projects.push(Project { name: name.into(), repo: repo.into(), commit: commit.into(), keep: keep.into() });
        Ok(())
    })?;
    ensure!(!projects.is_empty(), "{} lists no project", file.display());
    Ok(projects)
}

fn read_verdicts(file: &Path, projects: &[Project]) -> Result<BTreeMap<Place, Verdict>> {
    let mut verdicts = BTreeMap::new();
    let columns = ["project", "path", "line", "rule", "verdict", "reason"];
    read_rows(file, columns, |[project, path, line, rule, verdict, reason]| {
        ensure!(projects.iter().any(|known| known.name == project), "projects.tsv has no project `{project}`");
        let line = line.parse().with_context(|| format!("`{line}` is no line number"))?;
        ensure!(["true", "false", "missed"].contains(&verdict), "`{verdict}` is no verdict");
        ensure!(!reason.is_empty(), "a verdict needs a reason");
        let place = Place { project: project.into(), path: path.into(), line, rule: rule.into() };
        ensure!(!verdicts.contains_key(&place), "{place} has a verdict already");
        verdicts.insert(
            place,
            Verdict { is_true: verdict != "false", is_missed: verdict == "missed", reason: reason.into() },
        );
        Ok(())
    })?;
    Ok(verdicts)
}

/// Calls `take` with each row under the header. Cells missing at a row's end are empty, as editors trim tabs.
fn read_rows<const N: usize>(
    file: &Path,
    columns: [&str; N],
    mut take: impl FnMut([&str; N]) -> Result<()>,
) -> Result<()> {
    let text = fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
    let mut rows = lines.filter(|(_, row)| !row.trim().is_empty() && !row.starts_with('#'));
    if !rows.next().is_some_and(|(_, header)| header.trim_end().split('\t').eq(columns)) {
        bail!("{} must start with the tab-separated header: {}", file.display(), columns.join(", "));
    }
    for (number, row) in rows {
        let at = || format!("{}:{number}", file.display());
        let mut cells = row.trim_end().split('\t').map(str::trim);
        let row = std::array::from_fn(|_| cells.next().unwrap_or_default());
        ensure!(cells.next().is_none(), "{}: more than {N} columns", at());
        take(row).with_context(at)?;
    }
    Ok(())
}
