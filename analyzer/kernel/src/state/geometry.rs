//! Which block of a launch runs, and its shape.

use crate::fault::Coordinates;
use crate::launch::{Launch, Number};
use crate::values::{Lanes, Taint, Value, WARP, identity};
use cuda_lint_ir::Builtin;
use cuda_lint_sema::Type;

/// The choices behind a run.
#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub shape: Coordinates,
    pub is_shape_guessed: bool,
    pub is_last_block: bool,
    /// At the branches that could go either way.
    pub takes_other_side: bool,
    pub keeps_picks: bool,
    /// The first value for an unknown size. If it is the number of threads, all unknown sizes are.
    pub guess: i64,
}

pub struct Geometry<'a> {
    pub launch: &'a Launch,
    pub setup: Setup,
    pub threads: usize,
    pub block_index: Coordinates,
    thread_index: [Lanes; 3],
}

impl<'a> Geometry<'a> {
    pub fn new(launch: &'a Launch, setup: Setup) -> Self {
        let threads = setup.shape.iter().product::<i64>() as usize;
        let thread_index = [0, 1, 2].map(|axis| match setup.shape[axis] {
            1 => Lanes::Same(0),
            size if size == threads as i64 => Lanes::counting(threads),
            size => {
                let below = setup.shape[..axis].iter().product::<i64>() as u16;
                Lanes::from_fn(threads, |thread| i64::from(thread as u16 / below % size as u16))
            }
        });
        let mut geometry = Geometry { launch, setup, threads, block_index: [0; 3], thread_index };
        if setup.is_last_block {
            geometry.block_index = launch.grid.map(|size| geometry.known(size).map_or(1, |size| size.value - 1));
        }
        geometry
    }

    /// A number of the launch, unless it is a pick that this run does without.
    pub fn known(&self, number: Option<Number>) -> Option<Number> {
        number.filter(|number| self.setup.keeps_picks || !number.guessed)
    }

    pub fn builtin(&self, builtin: Builtin, axis: usize) -> Value {
        let grid = self.known(self.launch.grid[axis]);
        let grid_taint = grid.map_or(Taint::GUESS, |size| if size.guessed { Taint::GRID } else { Taint::empty() });
        let (lanes, taint) = match builtin {
            Builtin::ThreadIndex => (self.thread_index[axis].clone(), self.shape_taint()),
            Builtin::BlockSize => (Lanes::Same(self.setup.shape[axis]), self.shape_taint()),
            Builtin::BlockIndex if self.setup.is_last_block => {
                (Lanes::Same(self.block_index[axis]), Taint::BLOCK | grid_taint)
            }
            Builtin::BlockIndex => (Lanes::Same(0), Taint::BLOCK),
            Builtin::GridSize => (Lanes::Same(grid.map_or(2, |size| size.value)), grid_taint),
            Builtin::WarpSize if self.launch.is_hip => {
                return Value::unknown(identity("warp size"), Type::INT, Taint::OPAQUE);
            }
            Builtin::WarpSize => return Value::int(WARP as i64, Type::INT),
        };
        Value::exact(lanes, Type::UNSIGNED, taint)
    }

    /// A number that follows from each thread's place in the block.
    pub fn per_thread(&self, ty: Type, number: impl FnMut(usize) -> i64) -> Value {
        Value::exact(Lanes::from_fn(self.threads, number), ty, self.shape_taint())
    }

    pub fn shape_taint(&self) -> Taint {
        if self.setup.is_shape_guessed { Taint::SHAPE } else { Taint::empty() }
    }

    pub fn is_flat(&self) -> bool {
        self.setup.shape[1..] == [1, 1]
    }

    /// Whether the value is `scale * (blockIdx * blockDim + threadIdx)` along an axis.
    pub fn is_global_index(&self, value: &Value, axis: usize, scale: i64) -> bool {
        let start = self.block_index[axis] * self.setup.shape[axis];
        value.taint.contains(Taint::BLOCK)
            && self.setup.shape[axis] > 1
            && (0..self.threads).all(|t| value.lanes.at(t) == (start + self.thread_index[axis].at(t)) * scale)
    }

    /// Whether two threads may be in one warp.
    pub fn share_a_warp(&self, a: usize, b: usize) -> bool {
        let lanes = if self.launch.is_hip { 2 * WARP } else { WARP };
        a / lanes == b / lanes
    }

    pub fn coordinates(&self, thread: usize) -> Coordinates {
        let ([x, y, _], thread) = (self.setup.shape, thread as i64);
        [thread % x, thread / x % y, thread / (x * y)]
    }
}
