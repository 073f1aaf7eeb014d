//! The rules, known from their pages so that none of the analyzer is linked.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

const OFF_BY_DEFAULT_FAMILIES: [&str; 2] = ["hardening", "guidelines"];

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: String,
    pub is_default: bool,
    pub page: PathBuf,
}

/// Finds `rules/src/<family>/<rule>.md` under the project's root.
pub fn discover(root: &Path) -> Result<Vec<Rule>> {
    let mut rules = Vec::new();
    for entry in WalkDir::new(root.join("rules/src")).min_depth(2).max_depth(2).sort_by_file_name() {
        let page = entry.context("cannot list the rules' pages")?.into_path();
        if let Some(stem) = page.file_name().and_then(|name| name.to_str()?.strip_suffix(".md")) {
            let is_default =
                !page.parent().is_some_and(|family| OFF_BY_DEFAULT_FAMILIES.iter().any(|name| family.ends_with(name)));
            rules.push(Rule { name: stem.replace('_', "-"), is_default, page });
        }
    }
    Ok(rules)
}
