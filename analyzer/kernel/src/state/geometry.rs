//! Which block of a launch runs, and its shape.

use crate::fault::Coordinates;
use crate::launch::{Launch, Number};
use crate::values::{Lanes, Taint, Value, WARP, identity};
use cuda_lint_ir::Builtin;
use cuda_lint_numbers::{Formula, Inputs, Quotient, Rounding};
use cuda_lint_sema::Type;

/// The product of two smaller numbers fits in 32 bits.
const LARGE: i64 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Block {
    First,
    /// The one after the first, along an axis.
    Second(usize),
    /// This one along x.
    At(i64),
    Last,
}

/// A grid that is made by dividing an extent.
#[derive(Clone, Copy)]
pub struct Tile {
    pub extent: i64,
    /// Those of the extent.
    pub inputs: Inputs,
    pub size: i64,
    pub rounding: Rounding,
}

/// The choices behind a run.
#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub shape: Coordinates,
    pub is_shape_guessed: bool,
    pub block: Block,
    /// At the branches that could go either way.
    pub takes_other_side: bool,
    pub keeps_picks: bool,
    /// A grid that a limit has cut short counts as made from its extent.
    pub looks_past_caps: bool,
    /// The first value for an unknown size. If it is the number of threads, all unknown sizes are.
    pub guess: i64,
}

pub struct Geometry<'a> {
    pub launch: &'a Launch,
    pub setup: Setup,
    pub threads: usize,
    pub block_index: Coordinates,
    pub tiles: [Option<Tile>; 3],
    /// The block is the launch's own, be that known or picked.
    pub is_as_launched: bool,
    /// The inputs that the launch shows to vary: those that it cuts into tiles, or from which it works out a block.
    pub extents: Inputs,
    /// The size that a flat block is clamped from, if that has cut it short.
    pub row: Option<i64>,
    thread_index: [Lanes; 3],
    shape_taint: Taint,
    /// Of `blockIdx`, without what a block of our choice rests on, and of `gridDim`.
    grid_taints: [[Taint; 2]; 3],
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
        let known = |number: Option<Number>| number.filter(|number| setup.keeps_picks || !number.guessed);
        let block_index = [0, 1, 2].map(|axis| match setup.block {
            Block::Last => known(launch.grid[axis]).map_or(1, |size| size.value - 1),
            Block::At(index) if axis == 0 => index,
            block => i64::from(block == Block::Second(axis)),
        });
        let uncapped = |size| {
            let (system, values) = (&launch.formulas.system, &launch.values);
            let (blocks, _) = system.capped(launch.formula(size)?, values)?;
            tile_of(launch, &system.quotient(&blocks, values)?)
        };
        let tile = |size| if setup.looks_past_caps { uncapped(size) } else { tile(launch, size) };
        let tiles = launch.grid.map(|size| tile(known(size)));
        let is_as_launched = launch.block.map(|size| known(size).map(|it| it.value)) == setup.shape.map(Some);
        let is_bounded = |size: &Option<Number>| is_as_launched && size.is_some_and(|it| launch.most(it).is_some());
        let extents = launch.inputs_of(launch.block.into_iter().filter(is_bounded));
        let extents = tiles.iter().flatten().fold(extents, |all, tile| all | tile.inputs);
        let of_block = Taint::of_inputs(launch.inputs_of(launch.block)).when(is_as_launched);
        let shape_taint = (Taint::SHAPE | of_block).when(setup.is_shape_guessed);
        let grid_taints = [0, 1, 2].map(|axis| {
            let size = known(launch.grid[axis]);
            let large = Taint::LARGE.when(axis == 0 && size.is_none_or(|size| is_large(launch, size)));
            let doubt = size.map_or(Taint::GUESS, |size| Taint::GRID.when(size.guessed));
            [Taint::block(axis) | large, doubt | Taint::of_inputs(launch.inputs_of([size]))]
        });
        Geometry {
            launch,
            setup,
            threads,
            block_index,
            tiles,
            is_as_launched,
            extents,
            row: clamped_row(launch)
                .and_then(|row| launch.values.of(&row))
                .filter(|row| is_as_launched && *row > threads as i64),
            thread_index,
            shape_taint,
            grid_taints,
        }
    }

    /// What an argument rests on.
    pub fn taint_of(&self, number: Number) -> Taint {
        (Taint::PICK | Taint::of_inputs(self.launch.inputs_of([Some(number)]))).when(number.guessed)
            | Taint::LARGE.when(number.guessed && is_large(self.launch, number))
    }

    /// What it rests on that the grid has the blocks which it has.
    pub fn grid_taint(&self) -> Taint {
        Taint::of_inputs(self.grid_taints.iter().fold(0, |all, [_, of_size]| all | of_size.inputs()))
    }

    /// Whether it holds for a launch that the code allows.
    pub fn is_witnessed(&self, taint: Taint) -> bool {
        !taint.intersects(Taint::UNFOUNDED | Taint::NOMINAL | Taint::WRAPPED | Taint::SHAPE.when(!self.is_as_launched))
    }

    /// A number of the launch, unless it is a pick that this run does without.
    pub fn known(&self, number: Option<Number>) -> Option<Number> {
        number.filter(|number| self.setup.keeps_picks || !number.guessed)
    }

    pub fn builtin(&self, builtin: Builtin, axis: usize) -> Value {
        let grid = self.known(self.launch.grid[axis]);
        let [of_index, of_size] = self.grid_taints[axis];
        let (lanes, taint) = match builtin {
            Builtin::ThreadIndex => (self.thread_index[axis].clone(), self.shape_taint),
            Builtin::BlockSize => (Lanes::Same(self.setup.shape[axis]), self.shape_taint),
            Builtin::BlockIndex => {
                let is_chosen = self.setup.block == Block::Last || self.block_index[axis] > 0;
                (Lanes::Same(self.block_index[axis]), of_index | of_size.when(is_chosen))
            }
            Builtin::GridSize => (Lanes::Same(grid.map_or(2, |size| size.value)), of_size),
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
        self.shape_taint
    }

    pub fn is_flat(&self) -> bool {
        self.setup.shape[1..] == [1, 1]
    }

    /// Whether the value is `scale * (blockIdx * blockDim + threadIdx)` along an axis.
    pub fn is_global_index(&self, value: &Value, axis: usize, scale: i64) -> bool {
        let start = self.block_index[axis] * self.setup.shape[axis];
        value.taint.intersects(Taint::BLOCK)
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

fn is_large(launch: &Launch, number: Number) -> bool {
    launch.most(number).is_none_or(|most| most >= LARGE)
}

/// The number that a flat block's size is the lesser of, with a constant, if the grid does not make up for that.
pub fn clamped_row(launch: &Launch) -> Option<Formula> {
    let row = launch.formulas.system.clamped(launch.formula(launch.block[0])?)?;
    let is_flat = launch.block[1..].iter().all(|size| *size == Some(Number::sure(1)));
    let is_apart =
        launch.grid.iter().all(Option::is_some) && launch.inputs_of(launch.grid) & launch.inputs_of(launch.block) == 0;
    (is_flat && is_apart).then_some(row)
}

pub fn tile(launch: &Launch, blocks: Option<Number>) -> Option<Tile> {
    tile_of(launch, &launch.quotient(blocks)?)
}

fn tile_of(launch: &Launch, quotient: &Quotient) -> Option<Tile> {
    // A known extent that is cut into tiles of an unknown size is that of buffers which have their own sizes.
    let system = &launch.formulas.system;
    let [of_extent, of_size] = [&quotient.extent, &quotient.divisor].map(|it| system.inputs_of(it));
    // The extent may choose among constant sizes.
    let of_size =
        if of_extent & of_size == 0 { of_size } else { system.operands(std::slice::from_ref(&quotient.divisor)) };
    // An extent that is made from the tile's size is padded. A caller that gives the size may take care that it divides.
    let is_free = of_extent & of_size == 0 && (of_size == 0 || quotient.rounding != Rounding::Down);
    (of_extent != 0 && is_free).then_some(())?;
    Some(Tile {
        extent: launch.values.of(&quotient.extent)?,
        inputs: of_extent,
        size: launch.values.of(&quotient.divisor)?,
        rounding: quotient.rounding,
    })
}
