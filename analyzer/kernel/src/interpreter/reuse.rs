//! Repeats the effects of a call that only computed, when it is made again with the same known numbers.
//!
//! Sorting networks and long arithmetic call the same helpers thousands of times, on data that no check can tell apart.

use crate::run::{Progress, Run};
use crate::state::{Cell, State};
use crate::values::{Form, ObjectId, Space, Taint, Value, identity};
use cuda_lint_ir::FunctionId;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// A call that takes fewer steps is quicker to run than to recognise.
const MIN_STEPS: u64 = 32;
/// So is one whose arguments lead to more.
const MAX_CELLS: usize = 256;

/// All that a call can tell of its arguments.
pub struct Inputs {
    key: u64,
    /// The private objects that they lead to.
    objects: SmallVec<[ObjectId; 4]>,
}

struct Outputs {
    /// What the call stored, by the position of the object in [`Inputs::objects`].
    cells: Vec<(usize, Cell)>,
    result: Option<Value>,
    waits_for_warp: bool,
}

/// The calls of one run.
#[derive(Default)]
pub struct Reuse {
    long_functions: FxHashSet<FunctionId>,
    outputs: FxHashMap<u64, Outputs>,
}

/// Whether it is an unknown of each thread's own, so that no call can tell it from another.
fn is_any(value: &Value) -> bool {
    value.form == Form::Unknown && value.taint.contains(Taint::VARIES)
}

impl Inputs {
    /// False if the value leads to memory whose accesses are checked.
    fn add(&mut self, value: &Value) -> bool {
        // A private object counts by its contents, and not by which one it is.
        let position = value.target.filter(|_| value.is_private()).map(|target| {
            let known = self.objects.iter().position(|other| *other == target);
            self.objects.extend(known.is_none().then_some(target));
            known.unwrap_or(self.objects.len() - 1)
        });
        let target = value.target.filter(|_| position.is_none());
        let number = if is_any(value) { 0 } else { value.id ^ value.lanes.fingerprint() };
        self.key = identity((
            self.key,
            position,
            target,
            number,
            std::mem::discriminant(&value.form),
            value.ty,
            value.taint.bits(),
        ));
        value.space().is_none_or(|space| matches!(space, Space::Private | Space::Unsized))
    }
}

impl Reuse {
    /// None if the call is not one to reuse.
    pub fn inputs<'v>(
        &self,
        state: &State,
        id: FunctionId,
        mut args: impl Iterator<Item = &'v Value>,
    ) -> Option<Inputs> {
        self.long_functions.get(&id)?;
        let key = identity((id, state.paths.diverged(), state.paths.control().bits()));
        let (mut inputs, mut next) = (Inputs { key, objects: SmallVec::new() }, 0);
        args.all(|arg| inputs.add(arg)).then_some(())?;
        while let Some(&object) = inputs.objects.get(next) {
            next += 1;
            let cells = state.memory[object].contents.cells();
            (next + cells.len() <= MAX_CELLS).then_some(())?;
            for cell in cells {
                inputs.key = identity((inputs.key, next, &cell.bytes));
                inputs.add(&cell.value).then_some(())?;
            }
        }
        Some(inputs)
    }

    /// Returns what the earlier call did, with new unknowns.
    pub fn repeat(&self, run: &mut Run, inputs: &Inputs) -> Option<Option<Value>> {
        let outputs = self.outputs.get(&inputs.key)?;
        let renewed = |state: &mut State, value: &Value| match is_any(value) {
            true => state.unknowns.fresh(value.ty, value.taint | Taint::MIXED),
            false => value.clone(),
        };
        for (position, cell) in &outputs.cells {
            let value = renewed(&mut run.state, &cell.value);
            run.state.memory.put(inputs.objects[*position], Cell { value, ..cell.clone() });
        }
        if outputs.waits_for_warp {
            run.checks.trace.warp_barrier();
        }
        Some(outputs.result.as_ref().map(|result| renewed(&mut run.state, result)))
    }

    /// Notes a call that has returned, unless it did more than compute.
    pub fn note(
        &mut self,
        run: &Run,
        id: FunctionId,
        inputs: Option<Inputs>,
        before: Progress,
        result: &Option<Value>,
    ) -> Option<()> {
        let (now, memory) = (run.progress(), &run.state.memory);
        (now.steps - before.steps >= MIN_STEPS && now.is_alone_since(&before)).then_some(())?;
        self.long_functions.insert(id);
        let (inputs, mut cells) = (inputs?, Vec::new());
        for object in memory.changed_since(before.time) {
            let position = inputs.objects.iter().position(|other| *other == object)?;
            let stored = memory[object].contents.cells().iter().filter(|cell| cell.stored > before.time);
            cells.extend(stored.map(|cell| (position, cell.clone())));
        }
        cells.iter().map(|(_, cell)| &cell.value).chain(result).all(|value| value.target.is_none()).then_some(())?;
        self.outputs
            .insert(inputs.key, Outputs { cells, result: result.clone(), waits_for_warp: now.waits != before.waits });
        Some(())
    }
}
