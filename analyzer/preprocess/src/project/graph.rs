//! Who includes whom and who defines what, going by the raw text: dead branches count too.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use ustr::UstrMap;

use super::{Configuration, distance};
use crate::outline::Kind;
use crate::{FileId, Sources, Symbol};

/// How far up its includers a header's translation unit is looked for.
const MAX_CLIMB: usize = 32;

pub(crate) struct Graph {
    nodes: Vec<Node>,
    definers: UstrMap<SmallVec<[FileId; 2]>>,
    programs: Vec<Program>,
}

#[derive(Default)]
struct Node {
    includes: Vec<FileId>,
    includers: Vec<FileId>,
    nearest_includers: OnceLock<Vec<FileId>>,
    program: Option<usize>,
}

/// Files that are linked by includes or by sharing a folder. They get one configuration.
struct Program {
    files: Vec<FileId>,
    configuration: OnceLock<Configuration>,
}

impl Graph {
    pub fn new(sources: &Sources) -> Self {
        let nodes = sources.files().iter().map(|_| Node::default()).collect();
        let mut graph = Self { nodes, definers: UstrMap::default(), programs: Vec::new() };
        for &file in sources.files() {
            for directive in &sources.outline(file).directives {
                match &directive.kind {
                    Kind::Define(definition) => push_new(graph.definers.entry(definition.name).or_default(), file),
                    Kind::Include(header, slot) => {
                        let include_path = sources.build().command(file).map_or(0, |options| options.include_path);
                        let found = sources.resolver().resolve(sources, file, *header, include_path, Some(slot));
                        if let Some(found) = found.filter(|&found| found != file && graph.node(found).is_some()) {
                            graph.nodes[file.0 as usize].includes.push(found);
                            graph.nodes[found.0 as usize].includers.push(file);
                        }
                    }
                    _ => {}
                }
            }
        }
        graph.find_programs(sources);
        graph
    }

    fn find_programs(&mut self, sources: &Sources) {
        let mut folders = FxHashMap::<_, Vec<FileId>>::default();
        for &file in sources.files() {
            folders.entry(sources.path(file).parent()).or_default().push(file);
        }
        for &first in sources.files() {
            let (mut files, mut pending) = (Vec::new(), vec![first]);
            while let Some(file) = pending.pop() {
                let node = &mut self.nodes[file.0 as usize];
                if node.program.is_none() {
                    node.program = Some(self.programs.len());
                    files.push(file);
                    pending.extend(node.includes.iter().chain(&node.includers));
                    pending.extend(folders.remove(&sources.path(file).parent()).unwrap_or_default());
                }
            }
            if !files.is_empty() {
                files.sort_unstable();
                self.programs.push(Program { files, configuration: OnceLock::new() });
            }
        }
    }

    /// `None` for a file outside the project.
    fn node(&self, file: FileId) -> Option<&Node> {
        self.nodes.get(file.0 as usize)
    }

    pub fn configuration(&self, sources: &Sources, file: FileId) -> Option<&Configuration> {
        let program = &self.programs[self.node(file)?.program?];
        Some(program.configuration.get_or_init(|| Configuration::choose(sources, &program.files)))
    }

    /// The files that hold a `#define` of `name`, in path order.
    pub fn definers(&self, name: Symbol) -> &[FileId] {
        self.definers.get(&name).map_or(&[], |files| files)
    }

    pub fn same_program(&self, a: FileId, b: FileId) -> bool {
        self.node(a).map(|node| node.program) == self.node(b).map(|node| node.program)
    }

    /// The files that include `file` directly, nearest first.
    pub fn includers(&self, sources: &Sources, file: FileId) -> &[FileId] {
        let Some(node) = self.node(file) else { return &[] };
        node.nearest_includers.get_or_init(|| {
            let mut includers = node.includers.clone();
            includers.dedup();
            includers.sort_by_cached_key(|&includer| distance(sources.path(file), sources.path(includer)));
            includers
        })
    }

    /// The top of the chain of nearest includers that starts at `file`.
    pub fn translation_unit(&self, sources: &Sources, file: FileId) -> FileId {
        let mut chain = vec![file];
        while chain.len() < MAX_CLIMB
            && let Some(&next) = self.includers(sources, chain[chain.len() - 1]).iter().find(|up| !chain.contains(up))
        {
            chain.push(next);
        }
        chain[chain.len() - 1]
    }

    /// `files` and all that include them, directly or not.
    pub fn with_includers(&self, files: impl IntoIterator<Item = FileId>) -> FxHashSet<FileId> {
        self.closure(files, |node| &node.includers)
    }

    /// `files` and all that they include, directly or not.
    pub fn with_includes(&self, files: impl IntoIterator<Item = FileId>) -> FxHashSet<FileId> {
        self.closure(files, |node| &node.includes)
    }

    fn closure(&self, files: impl IntoIterator<Item = FileId>, edges: fn(&Node) -> &[FileId]) -> FxHashSet<FileId> {
        let (mut reached, mut pending) = (FxHashSet::default(), Vec::from_iter(files));
        while let Some(file) = pending.pop() {
            if reached.insert(file) {
                pending.extend(edges(&self.nodes[file.0 as usize]));
            }
        }
        reached
    }
}

fn push_new(files: &mut SmallVec<[FileId; 2]>, file: FileId) {
    if files.last() != Some(&file) {
        files.push(file);
    }
}
