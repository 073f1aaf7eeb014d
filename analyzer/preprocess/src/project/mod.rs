//! What follows from the project as a whole: where headers are, who includes whom, and which switches are on.

mod build;
mod configuration;
mod context;
mod forbidden;
mod graph;
mod header;
mod resolve;
mod search;

pub(crate) use build::Build;
pub(crate) use configuration::Configuration;
pub(crate) use context::Plan;
pub(crate) use graph::Graph;
pub(crate) use header::{Header, Owner};
pub(crate) use resolve::Resolver;

use std::cmp::Reverse;
use std::path::Path;

/// Orders files by nearness to `from`: most folders in common, then fewest of their own.
fn distance(from: &Path, to: &Path) -> (Reverse<usize>, usize) {
    let folders = |path| Path::components(Path::parent(path).unwrap_or(path));
    let shared = folders(from).zip(folders(to)).take_while(|(a, b)| a == b).count();
    (Reverse(shared), folders(to).count())
}
