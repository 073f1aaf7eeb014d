//! A project's own pool: a function that returns either a block from a container, or a new one of the size asked for.

use super::flows::{Flows, Root};
use crate::analyzer::Analyzer;
use crate::context::Context;
use crate::event::{Event, Observer};
use crate::functions::Functions;
use crate::memory::ObjectId;
use crate::state::Slices;
use crate::summary::Definition;
use cuda_lint_ir::FunctionId;
use cuda_lint_models::Space;
use cuda_lint_preprocess::{Symbol, View};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Pool {
    pub space: Space,
    /// The parameter that is a new block's size in bytes.
    pub size: Option<usize>,
}

/// The allocations of a run, each with the input that is its size.
#[derive(Default)]
struct Blocks(Vec<(Space, Option<Symbol>)>);

impl<'p> Observer<'p> for Blocks {
    fn observe(&mut self, event: &Event, context: &Context<'_, 'p>, _: &mut Slices) {
        let (Event::RunEnds, world) = (event, &context.path.world) else { return };
        let all = (0..world.next_object().0).map(|id| world.object(ObjectId(id)));
        let blocks = all.filter(|it| it.distinct && (it.space.is_cuda() || it.name == "malloc"));
        self.0
            .extend(blocks.map(|it| (it.space, it.size.as_ref().and_then(|size| world.name_of(size.poly.as_sym()?)))));
    }

    fn wants_kernels(&self) -> bool {
        false
    }
}

pub(crate) fn pool(functions: &Functions, function: FunctionId) -> Option<Pool> {
    let (summaries, called) = (&functions.summaries, functions.program.function(function));
    let instance = called.instance().filter(|it| functions.program.unit.is_pointer(it.result) && !called.is_hidden)?;
    functions.summary(function).allocates.then_some(())?;
    let definition = Definition::of(instance.file, instance.function);
    summaries.shared.pools.get_or(definition, || {
        let (program, entry) = summaries.at_home(definition)?;
        let (functions, body) =
            (Functions::new(program, summaries.homes, summaries.shared), program.body(entry, View::Host)?);
        let acts = Flows::new(&functions).of(entry)?;
        let (new, reused): (Vec<_>, Vec<_>) = acts.result.iter().partition(|it| matches!(it.root, Root::Made(_)));
        let is_cached =
            |place: &&super::flows::Place| place.is_element && matches!(place.root, Root::This | Root::Global);
        (!new.is_empty() && !reused.is_empty() && reused.iter().all(is_cached)).then_some(())?;
        let mut blocks = Blocks::default();
        Analyzer::new(functions, false).run(entry, &mut blocks);
        let (space, size) = *blocks.0.first()?;
        let size = size.filter(|_| blocks.0.iter().all(|it| it.1 == size));
        let size = body.locals[..body.parameters].iter().position(|parameter| Some(parameter.name) == size);
        blocks.0.iter().all(|it| it.0 == space).then_some(Pool { space, size })
    })
}
