//! The compiler flags that a user may give.

use std::collections::HashMap;
use std::path::PathBuf;

/// The `-I`, `-D` and `-U` options of one command line.
#[derive(Clone, Debug, Default)]
pub struct Flags {
    pub includes: Vec<PathBuf>,
    /// As written after `-D`: `NAME`, `NAME=value` or `NAME(x)=value`.
    pub defines: Vec<String>,
    pub undefines: Vec<String>,
}

/// Flags for the whole project and for single files. `all` wins where they disagree.
#[derive(Debug, Default)]
pub struct ProjectFlags {
    pub all: Flags,
    pub per_file: HashMap<PathBuf, Flags>,
}
