//! Finds the CUDA code that Python files and notebooks hold.

mod compilers;
mod notebook;
mod python;
mod syntax;

use crate::excerpt::Excerpt;
use crate::place::{Place, SourceFile};
use anyhow::Result;
use cuda_lint_preprocess::Flags;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What one file holds.
#[derive(Default)]
pub struct Embedded {
    pub programs: Vec<Program>,
    /// Code that is compiled, but whose text we cannot know.
    pub passed_over: Vec<PassedOver>,
}

/// Files that are compiled together. Their paths lie beside the file that holds them.
#[derive(Default)]
pub struct Program {
    pub files: Vec<(PathBuf, Excerpt)>,
    /// Files that it may include, and that are reported on as part of another.
    pub context: Vec<(PathBuf, Excerpt)>,
    pub flags: Flags,
}

#[derive(Debug)]
pub struct PassedOver {
    pub place: Place,
    /// The function that is given the code.
    pub compiler: String,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    BuiltAtRunTime,
    BadSyntax,
    /// A kernel goes to a function that we do not know, such as a wrapper from another module.
    UnknownCompiler,
}

pub fn is_host(path: &Path) -> bool {
    has_extension(path, "py") || has_extension(path, "ipynb")
}

/// Most files name neither a compiler nor a kernel, and are not parsed.
pub fn may_hold_code(text: &str) -> bool {
    python::is_of_interest(text) || notebook::MAGICS.iter().any(|magic| text.contains(magic))
}

pub fn extract(file: &Arc<SourceFile>) -> Result<Embedded> {
    if has_extension(&file.path, "ipynb") {
        notebook::extract(file)
    } else {
        python::extract(std::slice::from_ref(file))
    }
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(wanted))
}

/// A path for code that has no name of its own.
fn unnamed(host: &Path, suffix: &str) -> PathBuf {
    host.with_added_extension(suffix)
}
