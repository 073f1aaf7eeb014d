//! Which command of the build compiles each file. A compilation database lists no headers.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::distance;
use crate::environment::Options;
use crate::walk::Walk;
use crate::{FileId, Language, Sources, Symbol, View};

#[derive(Default)]
pub(crate) struct Build {
    commands: FxHashMap<FileId, Options>,
    headers: OnceLock<FxHashMap<FileId, Header>>,
}

/// A file that is compiled only as a part of others.
#[derive(Default)]
struct Header {
    units: Vec<FileId>,
    chosen: OnceLock<FileId>,
    is_only_built: OnceLock<bool>,
}

impl Build {
    pub fn new(commands: FxHashMap<FileId, Options>) -> Self {
        Self { commands, headers: OnceLock::new() }
    }

    pub fn forget_headers(&mut self) {
        self.headers.take();
    }

    /// The files that have a command.
    pub fn units(&self) -> Vec<FileId> {
        self.commands.keys().copied().collect()
    }

    pub fn command(&self, file: FileId) -> Option<&Options> {
        self.commands.get(&file)
    }

    /// The file itself if it has a command, or else the nearest that has one and includes it. CUDA goes first,
    /// since that is the case in which a header matters.
    pub fn unit(&self, sources: &Sources, file: FileId) -> Option<FileId> {
        if self.commands.contains_key(&file) {
            return Some(file);
        }
        let header = self.header(sources, file)?;
        let rank = |&unit: &FileId| {
            let path = sources.path(unit);
            (self.language(sources, unit) != Language::Cuda, distance(sources.path(file), path), path)
        };
        Some(*header.chosen.get_or_init(|| header.units.iter().copied().min_by_key(rank).unwrap_or(file)))
    }

    pub fn language(&self, sources: &Sources, file: FileId) -> Language {
        // Some builds list their host files alone, and then a header may be CUDA to a file that is not listed.
        let is_only_built = |header: &Header| {
            let is_built = |&includer: &FileId| self.unit(sources, includer).is_some();
            *header.is_only_built.get_or_init(|| sources.graph().with_includers([file]).iter().all(is_built))
        };
        let unit = self.unit(sources, file).filter(|&unit| {
            unit == file || !sources.is_in_project(file) || self.header(sources, file).is_some_and(is_only_built)
        });
        unit.and_then(|unit| self.commands[&unit].language).unwrap_or_else(|| Language::of(sources, file))
    }

    /// Whether the build compiles `file`, which mentions `name`, with that macro undefined.
    pub fn leaves_off(&self, sources: &Sources, name: Symbol, file: FileId) -> bool {
        self.unit(sources, file).filter(|_| sources.mentions(file, name)).is_some_and(|unit| {
            let mut walk = Walk::new(sources, unit, file, View::Host);
            walk.reach_target() == Ok(true) && walk.run_directives().is_ok() && walk.definer(name).is_none()
        })
    }

    fn header(&self, sources: &Sources, file: FileId) -> Option<&Header> {
        let headers = self.headers.get_or_init(|| {
            let mut headers = FxHashMap::<_, Header>::default();
            for &unit in self.commands.keys() {
                sources.included(unit).iter().for_each(|&header| headers.entry(header).or_default().units.push(unit));
            }
            headers
        });
        headers.get(&file)
    }
}
