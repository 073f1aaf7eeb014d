//! The functions that kernels run, and what their bodies say before they run. It is kept from one run to the next.

mod effects;
mod graph;
mod loops;
mod reached;
mod strides;
mod unused;

pub use effects::Effects;
pub use graph::{Graph, Preference};
pub use loops::LoopShape;
pub use strides::StrideFlaw;

use cuda_lint_ir::{Body, FunctionId, Program};
use cuda_lint_preprocess::{Span, View};

use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::OnceCell;
use std::rc::Rc;

pub struct Routine<'p> {
    pub body: Rc<Body<'p>>,
    pub graph: Graph,
    pub is_hidden: bool,
    pub reached: reached::Reached,
    unused_reads: OnceCell<Vec<Span>>,
}

impl Routine<'_> {
    pub fn unused_reads(&self) -> &[Span] {
        self.unused_reads.get_or_init(|| unused::reads(&self.body))
    }
}

#[derive(Default)]
pub struct Code<'p> {
    routines: FxHashMap<FunctionId, Option<Rc<Routine<'p>>>>,
    effects: FxHashMap<(FunctionId, Effects), bool>,
}

impl<'p> Code<'p> {
    /// None if the function has no body that we can read.
    pub fn routine(&mut self, program: &Program<'_, 'p>, id: FunctionId) -> Option<Rc<Routine<'p>>> {
        let make = || {
            let (function, body) = (program.function(id), program.body(id, View::Device)?);
            let reached = reached::Reached::new(body.blocks.len());
            let (graph, unused_reads) = (Graph::new(&body), OnceCell::new());
            Some(Rc::new(Routine { graph, body, is_hidden: function.is_hidden, reached, unused_reads }))
        };
        self.routines.entry(id).or_insert_with(make).clone()
    }

    /// The tests with a side that no run took in any instance, each with a kernel that met it.
    pub fn untaken_branches(&self) -> Vec<(FunctionId, Span)> {
        let ways = Vec::from_iter(self.routines.values().flatten().map(|routine| (routine, routine.ways())));
        let seen = ways.iter().flat_map(|(_, ways)| ways).filter(|(_, is_missed)| !is_missed);
        let (seen, mut untaken) = (FxHashSet::from_iter(seen.map(|(way, _)| way)), Vec::new());
        for (routine, ways) in &ways {
            for ((span, _), _) in ways.iter().filter(|(way, _)| !seen.contains(way)) {
                untaken.extend(routine.reached.kernels.borrow().iter().map(|kernel| (*kernel, *span)));
            }
        }
        untaken
    }
}
