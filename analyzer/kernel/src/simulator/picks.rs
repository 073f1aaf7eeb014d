//! Other values for a launch's inputs, each sought for a purpose.

use super::{first_setup, has_grid, is_block};
use crate::checks::rounds::ShortLoop;
use crate::launch::{Input, Launch, Number};
use crate::state::{Tile, clamped_row, tile};
use crate::values::WARP;
use cuda_lint_numbers::{Inputs, Rounding, TYPICAL_SIZE, Wish};

/// A prime whose fifth power fits in an `int`.
const MODEST_SIZE: i64 = 67;
/// Divided by a warp's size, it still fills two blocks.
const SPREAD_SIZE: i64 = 1 << 16;
/// How often the inputs of a loop's bound are doubled, to get past a clamp of its grid.
const MAX_DOUBLINGS: u32 = 18;
/// A size that fills a small block, or one tile.
pub(super) const SMALL_SIZE: i64 = 128;

/// The launch with other picks, if its own suit no run.
pub(super) fn fitted(launch: &Launch) -> Option<Launch> {
    let opened = opened(launch).or_else(|| unstrided(launch));
    within_limits(opened.as_ref().unwrap_or(launch)).or(opened)
}

/// With a typical length for each range that the grid is made from, since equal picks leave it empty.
fn opened(launch: &Launch) -> Option<Launch> {
    let system = &launch.formulas.system;
    let length = |size: &Option<Number>| {
        let length = system.divided_difference(launch.formula(*size)?)?;
        let start = length.constant_part();
        (launch.values.of(&length)? <= start).then_some((length, start + TYPICAL_SIZE))
    };
    let lengths = Vec::from_iter(launch.grid.iter().filter_map(length));
    let mut system = lengths.first().map(|_| system.clone())?;
    lengths.iter().for_each(|(length, least)| system.require(length, (*least, i64::MAX)));
    Some(launch.with(&system.solve(|index| Wish::near(launch.values.inputs()[index]))?))
}

/// With a window and a stride of 1, since equal picks leave a convolution hardly any output.
fn unstrided(launch: &Launch) -> Option<Launch> {
    let short = launch.grid.iter().filter(|size| size.is_some_and(|it| it.value <= 1));
    let strides =
        short.filter_map(|size| launch.formula(*size)).map(|it| launch.formulas.system.strides(it, &launch.values));
    let strides =
        Some(strides.fold(0, |all, more| all | more) & !launch.inputs_of(launch.block)).filter(|it| *it != 0)?;
    launch.wishing(|input, now| Wish::near(if input & strides == 0 { now } else { 1 })).filter(has_grid)
}

fn within_limits(launch: &Launch) -> Option<Launch> {
    let is_int = |number: &Number| (0..=i32::MAX.into()).contains(&number.value);
    let mut misfits = Vec::from_iter(launch.grid.iter().flatten().copied().filter(|it| it.value == 0 || !is_int(it)));
    misfits.extend(
        launch
            .args
            .iter()
            .filter_map(|arg| if let Input::Int(it) = arg { Some(*it) } else { None })
            .filter(|it| !is_int(it)),
    );
    let misfits = Vec::from_iter(misfits.into_iter().filter_map(|number| launch.formula(Some(number))));
    if misfits.is_empty() {
        return widened(launch);
    }
    // Too large a product wants all inputs smaller. What is left, such as a negative difference, is sought.
    let mut system = launch.formulas.system.clone();
    let is_large = misfits.iter().any(|it| launch.values.of(it) > Some(i32::MAX.into()));
    let grid = launch.grid.iter().filter_map(|size| launch.formula(*size));
    grid.for_each(|formula| system.require(formula, (1, i32::MAX.into())));
    misfits.iter().for_each(|formula| system.require(formula, (0, i32::MAX.into())));
    let values =
        system.solve(|index| Wish::near(if is_large { MODEST_SIZE } else { launch.values.inputs()[index] }))?;
    let fitted = launch.with(&values);
    Some(widened(&fitted).unwrap_or(fitted))
}

/// With larger picks, if its own give only one tile.
fn widened(launch: &Launch) -> Option<Launch> {
    let tiles = launch.grid.iter().filter_map(|blocks| tile(launch, *blocks));
    let is_single =
        |tile: &Tile| tile.extent <= tile.size || (tile.rounding == Rounding::Down && tile.extent / 2 < tile.size);
    let size = tiles.filter(is_single).map(|tile| tile.size).max().filter(|size| *size > 256)?;
    let of_block = launch.inputs_of(launch.block);
    // All grow alike, since sizes that the caller must keep equal are equal only so.
    let wish = |input, now| Wish::near(if input & of_block == 0 { size.saturating_mul(3) - 15 } else { now });
    launch.wishing(wish).filter(|wider| has_grid(wider) && wider.block == launch.block)
}

/// With inputs that give a loop a second round, if the launch allows any.
pub(super) fn lengthened(launch: &Launch, short: &ShortLoop) -> Option<Launch> {
    let blocks = |it: &Launch| short.axis.map_or(Some(1), |axis| Some(it.grid[axis]?.value));
    let with = |doublings: u32| {
        // The distance from a round number stays.
        let wish = |input, now: i64| {
            Wish::near(if input & short.inputs == 0 { now } else { now.saturating_mul((1 << doublings) + 1) })
        };
        let longer = launch.wishing(wish).filter(can_run)?;
        let pairs = longer.values.inputs().iter().zip(launch.values.inputs());
        let growth: f64 = pairs.map(|(new, old)| *new.max(&1) as f64 / *old.max(&1) as f64).product();
        (growth * blocks(launch)? as f64 >= short.growth as f64 * blocks(&longer)? as f64).then_some(longer)
    };
    // A grid that grows with the bound never leaves a second round.
    let is_capped = short.axis.is_none_or(|axis| {
        let size = launch.grid[axis];
        launch.inputs_of([size]) & short.inputs == 0 || size.is_some_and(|it| launch.most(it).is_some())
    });
    // Its limit may be an input too, and then one try tells.
    (1..=if is_capped { MAX_DOUBLINGS } else { 1 }).find_map(with)
}

/// With about the least inputs for which a limit cuts a grid short.
pub(super) fn past_cap(launch: &Launch, axis: usize) -> Option<Launch> {
    let (formulas, system) = (&launch.formulas, &launch.formulas.system);
    let grid = launch.formula(launch.grid[axis]).filter(|_| !formulas.is_in_loop && !formulas.has_unseen_tests)?;
    let (blocks, limit) = system.capped(grid, &launch.values)?;
    let mut raised = (5..=30).filter_map(|bits| system.raise(&blocks, &launch.values, 1 << bits));
    let larger = launch.with(&raised.find(|values| values.of(&blocks) > Some(limit))?);
    Some(larger).filter(|it| can_run(it) && it.block == launch.block)
}

/// With inputs for which a limit cuts the block short.
pub(super) fn past_clamp(launch: &Launch) -> Option<Launch> {
    let (formulas, row) = (&launch.formulas, clamped_row(launch)?);
    let limit = launch.most(launch.block[0]?).filter(|_| !formulas.is_in_loop && !formulas.has_unseen_tests)?;
    let values =
        formulas.system.raise(&row, &launch.values, limit.saturating_mul(2)).filter(|it| it.of(&row) > Some(limit))?;
    Some(launch.with(&values)).filter(can_run)
}

/// With the extent of one axis doubled, since equal picks hide which of two an index is scaled by.
pub(super) fn oblong(launch: &Launch, axis: usize) -> Option<Launch> {
    let tiles = [tile(launch, launch.grid[0])?, tile(launch, launch.grid[1])?];
    (tiles[0].inputs & tiles[1].inputs == 0 && tiles[0].extent == tiles[1].extent).then_some(())?;
    let wish = |input, now: i64| Wish::near(if input & tiles[axis].inputs == 0 { now } else { now.saturating_mul(2) });
    launch.wishing(wish).filter(|it| can_run(it) && it.block == launch.block && it.grid != launch.grid)
}

/// With inputs that give an axis a second block, where the typical ones cancel, as in `n / stride`.
pub(super) fn spread(launch: &Launch, axis: usize) -> Option<Launch> {
    let values = launch.formulas.system.raise(launch.formula(launch.grid[axis])?, &launch.values, SPREAD_SIZE)?;
    Some(launch.with(&values)).filter(|it| can_run(it) && it.block == launch.block)
}

/// With less of these inputs, so that the block has an odd number of warps.
pub(super) fn with_odd_warps(launch: &Launch, inputs: Inputs) -> Option<Launch> {
    let is_odd = |it: &Launch| first_setup(it).shape.iter().product::<i64>() % (2 * WARP as i64) == WARP as i64;
    (1..=8).find_map(|cut| {
        let wish = |input, now: i64| Wish::near(if input & inputs == 0 { now } else { now - now / 32 * cut });
        launch.wishing(wish).filter(|it| can_run(it) && is_odd(it))
    })
}

pub(super) fn rounded(launch: &Launch, inputs: Inputs) -> Option<Launch> {
    let round = |now: i64| match now > SMALL_SIZE {
        true => (now + SMALL_SIZE - 1) / SMALL_SIZE * SMALL_SIZE,
        // A small pick lies at its limit.
        false => now.checked_ilog2().map_or(now, |bits| 1 << bits),
    };
    launch.wishing(|input, now| Wish::near(if input & inputs == 0 { now } else { round(now) }))
}

pub(super) fn can_run(launch: &Launch) -> bool {
    let mut has_sizes = has_grid(launch) && is_block(first_setup(launch).shape);
    launch.clone().each_number(&mut |number| has_sizes &= number.is_none_or(|it| !it.guessed || it.value >= 0));
    has_sizes
}
