//! The switches, such as `USE_CUDA`, that a program is taken to be built with.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use ustr::UstrMap;

use super::forbidden;
use super::search::Search;
use crate::{FileId, Guess, Sources, Symbol};

#[derive(Clone, Default)]
pub(crate) struct Configuration {
    /// In the order in which they were chosen.
    names: Vec<Symbol>,
    /// Each switch's value, and the files that it does not hold for.
    switches: UstrMap<(i64, Arc<FxHashSet<FileId>>)>,
}

impl Configuration {
    /// For the program of these files, which are in order.
    pub fn choose(sources: &Sources, files: &[FileId]) -> Self {
        let mut search = Search::new(sources, files.iter().copied().filter(|&file| sources.built_as(file).is_none()));
        let chosen = search.run().into_iter();
        let mut configuration = chosen.fold(Self::default(), |others, switch| others.with(sources, files, switch));
        forbidden::avoid(&mut configuration, &mut search, sources, files);
        configuration
    }

    pub fn assumed(&self, name: Symbol, file: FileId) -> Option<i64> {
        self.switches.get(&name).filter(|(_, exempt)| !exempt.contains(&file)).map(|(value, _)| *value)
    }

    /// The most rewarding first.
    pub fn switches(&self) -> impl Iterator<Item = Symbol> {
        self.names.iter().copied()
    }

    pub fn guesses(&self) -> impl Iterator<Item = Guess> {
        self.switches().map(|name| Guess { name, value: self.switches[&name].0 })
    }

    /// A file follows what it includes: a `#define` of the name, or a header that the build compiles without it.
    pub(super) fn with(mut self, sources: &Sources, files: &[FileId], (name, value): (Symbol, i64)) -> Self {
        let graph = sources.graph();
        let headers = sources.files_mentioning(name).iter().copied().filter(|&file| {
            files.binary_search(&file).is_ok()
                && !graph.includers(sources, file).is_empty()
                && sources.is_built_without(name, file)
        });
        let exempt = graph.with_includers(graph.definers(name).iter().copied().chain(headers));
        if self.switches.insert(name, (value, Arc::new(exempt))).is_none() {
            self.names.push(name);
        }
        self
    }

    pub(super) fn without(mut self, name: Symbol) -> Self {
        self.names.retain(|&other| other != name);
        self.switches.remove(&name);
        self
    }
}
