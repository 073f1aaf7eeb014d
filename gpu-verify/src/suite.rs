//! A folder of fixtures.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use walkdir::{DirEntry, WalkDir};

use crate::fixture::{Fixture, name_of};
use crate::rules::{self, Rule};
use crate::sources::Sources;

const SUPPORT: &str = "support.cuh";

pub struct Suite {
    pub rules: Vec<Rule>,
    pub fixtures: Vec<Fixture>,
    /// The name of each fixture that breaks the format, and how. One such does not hold up the rest.
    pub malformed: Vec<(String, String)>,
}

impl Suite {
    /// Loads `folder`, with the rules and the shared header of the project at `root`.
    pub fn load(root: &Path, folder: &Path) -> Result<Self> {
        let mut suite = Self { rules: rules::discover(root)?, fixtures: Vec::new(), malformed: Vec::new() };
        let mut support = Sources::default();
        support.load(&root.join("fixtures"), SUPPORT)?;
        for entry in visible(folder, 2) {
            let entry = entry.context("cannot list the fixtures")?;
            if entry.depth() < 2 {
                continue;
            }
            let path = relative(&entry, folder)?;
            match suite.load_fixture(folder, &path, support.clone()) {
                Ok(fixture) => suite.fixtures.push(fixture),
                Err(error) => suite.malformed.push((name_of(&path).to_owned(), format!("{error:#}"))),
            }
        }
        ensure!(suite.names().next().is_some(), "{} holds no fixtures", folder.display());
        Ok(suite)
    }

    fn load_fixture(&self, folder: &Path, path: &str, mut sources: Sources) -> Result<Fixture> {
        let rule = self.rules.iter().find(|rule| Path::new(path).starts_with(&rule.name));
        let rule = rule.context("its folder is not named after a rule")?;
        let location = folder.join(path);
        ensure!(location.is_dir() || path.ends_with(".cu"), "a fixture is a .cu file or a folder");
        ensure!(!self.names().any(|name| name == name_of(path)), "a file and a folder share this name");
        for entry in visible(&location, usize::MAX) {
            let entry = entry?;
            if entry.path().is_file() {
                sources.load(folder, &relative(&entry, folder)?)?;
            }
        }
        Fixture::parse(rule, path, sources)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        let malformed = self.malformed.iter().map(|(name, _)| name.as_str());
        self.fixtures.iter().map(|fixture| fixture.name.as_str()).chain(malformed)
    }

    /// Keeps the fixtures whose names contain one of the filters; with no filter, all of them.
    pub(crate) fn select(&mut self, filters: &[String]) -> Result<()> {
        for filter in filters {
            ensure!(self.names().any(|name| name.contains(filter)), "no fixture's name contains `{filter}`");
        }
        let is_selected = |name: &str| filters.is_empty() || filters.iter().any(|filter| name.contains(filter));
        self.fixtures.retain(|fixture| is_selected(&fixture.name));
        self.malformed.retain(|(name, _)| is_selected(name));
        Ok(())
    }
}

fn visible(folder: &Path, depth: usize) -> impl Iterator<Item = walkdir::Result<DirEntry>> {
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    WalkDir::new(folder).max_depth(depth).sort_by_file_name().into_iter().filter_entry(is_visible)
}

fn relative(entry: &DirEntry, folder: &Path) -> Result<String> {
    Ok(entry.path().strip_prefix(folder)?.to_string_lossy().into_owned())
}
