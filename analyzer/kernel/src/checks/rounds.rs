//! The second round of a counted loop: the faults that only it has, and the inputs that would give a loop one.

use crate::code::StrideFlaw;
use crate::fault::Stride;
use crate::state::State;
use crate::values::{Lanes, Mask, Taint};
use cuda_lint_numbers::Inputs;
use cuda_lint_preprocess::Span;

/// A bound of 1 is often a count of tiles, and says nothing of how far its inputs are from a second.
const GROWTH_OF_COUNT: i64 = 17;

/// The outcome of a counted loop's test.
pub struct LoopTest {
    /// How far each thread is from failing it.
    pub margin: Lanes,
    pub passed: Mask,
    pub bound: i64,
    pub of_bound: Taint,
    pub of_index: Taint,
    pub span: Span,
}

/// A loop that ended after one round only because of the values that were picked.
#[derive(Clone, Copy)]
pub struct ShortLoop {
    /// Those of its bound.
    pub inputs: Inputs,
    /// By how much the bound must grow.
    pub growth: i64,
    /// The axis of the grid by which it strides.
    pub axis: Option<usize>,
}

#[derive(Default)]
pub struct Rounds {
    pub found: Vec<Stride>,
    pub short: Vec<ShortLoop>,
}

/// The axis of the grid by which a loop with this step strides.
pub fn stride_axis(state: &State, test: &LoopTest, step: i64) -> Option<usize> {
    (0..3).find(|axis| {
        let blocks = state.geometry.known(state.geometry.launch.grid[*axis]);
        test.of_index.contains(Taint::block(*axis)) && step > 0 && blocks.is_some_and(|it| step % it.value == 0)
    })
}

impl Rounds {
    /// No thread has a second round, in a loop in which that could show more.
    pub fn ends_early(&mut self, test: &LoopTest, axis: Option<usize>) {
        let (inputs, lack) = (test.of_bound.inputs(), 1i64.saturating_sub(test.margin.hull().0));
        let growth = if test.bound <= 1 { GROWTH_OF_COUNT } else { (lack / test.bound).saturating_add(2) };
        if inputs != 0 && self.short.iter().all(|it| (it.inputs, it.axis) != (inputs, axis) || it.growth < growth) {
            self.short.push(ShortLoop { inputs, growth, axis });
        }
    }

    /// Some threads start the second round of a loop that strides by the grid. `rests_on` is the taint of the first,
    /// since the branches within that do not change the counter.
    pub fn strides(&mut self, state: &State, flaw: StrideFlaw, test: &LoopTest, rests_on: Taint) {
        let rests_on = rests_on | state.geometry.grid_taint();
        if let Some(thread) = test.passed.first()
            && state.geometry.is_witnessed(rests_on - Taint::ASSUMED)
            && self.found.iter().all(|other| other.test != test.span)
        {
            let (thread, block) = (state.geometry.coordinates(thread), state.geometry.block_index);
            self.found.push(Stride { flaw, test: test.span, thread, block, assumed: state.assumed(rests_on) });
        }
    }
}
