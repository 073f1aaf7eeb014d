//! The functions that kernels run, and what their bodies say before they run. It is kept from one run to the next.

mod effects;
mod graph;
mod loops;

pub use effects::Effects;
pub use graph::{Graph, Preference};
pub use loops::LoopShape;

use cuda_lint_ir::{Body, FunctionId, Program};
use cuda_lint_preprocess::View;

use rustc_hash::FxHashMap;
use std::rc::Rc;

pub struct Routine<'p> {
    pub body: Rc<Body<'p>>,
    pub graph: Graph,
    pub is_hidden: bool,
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

            Some(Rc::new(Routine { graph: Graph::new(&body), body, is_hidden: function.is_hidden }))
        };
        self.routines.entry(id).or_insert_with(make).clone()
    }
}
