//! A launch that the hardware refuses, or whose grid ends before its data.

use super::wording::{Context, label};
use crate::{Diagnostic, Rule};
use cuda_lint_kernel::{Input, Number, Shortfall, launch_bound};
use cuda_lint_preprocess::{FileId, Span, View};
use cuda_lint_sema::visit_functions;

const AXES: [char; 3] = ['x', 'y', 'z'];
const MAX_BLOCK: [i64; 3] = [1024, 1024, 64];
const MAX_THREADS: i64 = 1024;
const MAX_GRID: [i64; 3] = [i32::MAX as i64, 65535, 65535];
/// What a kernel gets without asking for more.
const MAX_SHARED_BYTES: i64 = 48 * 1024;
/// The calls with which it asks.
const OPT_INS: [&str; 4] =
    ["cudaFuncSetAttribute", "cudaKernelSetAttributeForDevice", "cuFuncSetAttribute", "cuKernelSetAttribute"];
/// AMD's GPUs take a full block along any axis, and their grids are bounded by the total of threads.
const HIP_LIMITS: [[i64; 3]; 2] = [[MAX_THREADS; 3], [u32::MAX as i64; 3]];

fn sure(number: Option<Number>) -> Option<i64> {
    number.filter(|number| !number.guessed).map(|number| number.value)
}

fn refused(context: &Context, fault: &str, help: &str) -> Option<Diagnostic> {
    Some(Diagnostic {
        rule: Rule::LaunchConfig,
        message: format!("`{}` is launched with {fault}", context.kernel.name),
        primary: label(context.site()?, "this launch fails"),
        related: Vec::new(),
        symptom: "the kernel never runs, and only `cudaGetLastError` tells, with `cudaErrorInvalidValue` or \
                  `cudaErrorInvalidConfiguration`"
            .into(),
        help: help.into(),
        fix: None,
        consequences: Vec::new(),
    })
}

pub(super) fn check_limits(context: &Context) -> Option<Diagnostic> {
    let launch = context.launch;
    let [max_block, max_grid] = if launch.is_hip { HIP_LIMITS } else { [MAX_BLOCK, MAX_GRID] };
    for (what, sizes, limits) in [("block", launch.block, max_block), ("grid", launch.grid, max_grid)] {
        for ((size, limit), axis) in sizes.into_iter().zip(limits).zip(AXES) {
            let (fault, help) = match sure(size) {
                Some(0) => (
                    format!("a {what} whose {axis} is 0"),
                    "round the division up, or skip the launch when there is no work",
                ),
                Some(size) if !(1..=limit).contains(&size) => (
                    format!("a {what} whose {axis} is {size}, and the limit is {limit}"),
                    if what == "block" {
                        "use more blocks of fewer threads; the grid comes first in `<<<…>>>`"
                    } else {
                        "put the long side in the grid's x, or let each block loop"
                    },
                ),
                _ => continue,
            };
            return refused(context, &fault, help);
        }
    }
    let threads: i64 = launch.block.into_iter().filter_map(sure).product();
    if threads > MAX_THREADS {
        return refused(
            context,
            &format!("blocks of {threads} threads, and the limit is {MAX_THREADS}"),
            "use more blocks of fewer threads",
        );
    }
    if let Some(bound) = launch_bound(context.program, launch.kernel).filter(|bound| threads > *bound) {
        let fault = format!("blocks of {threads} threads, and its `__launch_bounds__` allow {bound}");
        let mut diagnostic = refused(context, &fault, "launch fewer threads, or raise the bound")?;
        diagnostic.related.push(label(context.kernel.span, format!("compiled for at most {bound} threads")));
        return Some(diagnostic);
    }
    check_block_of_all(context)
}

/// `<<<(n + 127) / 128, n>>>`: the grid shows that `n` outgrows a block.
fn check_block_of_all(context: &Context) -> Option<Diagnostic> {
    let launch = context.launch;
    let (block, grid) = (launch.block[0]?, launch.grid[0]?);
    let is_count = block.guessed
        && grid.guessed
        && grid.value > 1
        && launch.args.contains(&Input::Int(block))
        && grid_is_made_from_block(context.text(launch.span?));
    let meant =
        [32, 64, 128, 256, 512].into_iter().find(|size| is_count && (block.value + size - 1) / size == grid.value)?;
    let fault = format!("a thread for every element in each block, though its grid is made for blocks of {meant}");
    let mut diagnostic = refused(context, &fault, &format!("launch blocks of {meant} threads"))?;
    diagnostic.primary.text = format!("this launch fails above {MAX_THREADS} elements");
    Some(diagnostic)
}

/// Whether the block is the only variable in the grid. Unrelated sizes can get equal picks, so the text has to say.
fn grid_is_made_from_block(launch: &str) -> bool {
    let Some((config, _)) = launch.split_once("<<<").and_then(|(_, rest)| rest.split_once(">>>")) else { return false };
    let mut depth = 0;
    let mut sizes = config.split(|letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        letter == ',' && depth == 0
    });
    let (Some(grid), Some(block)) = (sizes.next(), sizes.next()) else { return false };
    let words = grid.split_inclusive(|letter: char| !letter.is_alphanumeric() && !matches!(letter, '_' | '.'));
    let variables = words.filter(|word| !word.ends_with('(') && word.starts_with(char::is_lowercase));
    let mut variables = variables
        .map(|word| word.trim_end_matches(|letter: char| !letter.is_alphanumeric() && letter != '_'))
        .peekable();
    variables.peek().is_some() && variables.all(|variable| variable == block.trim())
}

pub(super) fn check_shared_size(context: &Context, static_bytes: i64) -> Option<Diagnostic> {
    let launch = context.launch;
    let dynamic = sure(launch.shared_bytes)
        .filter(|bytes| *bytes > 0 && bytes.saturating_add(static_bytes) > MAX_SHARED_BYTES)?;
    // What an AMD GPU gives a block depends on its model, and needs no asking.
    if launch.is_hip || may_opt_in(context, launch.span?) {
        return None;
    }
    let fault =
        format!("{} bytes of shared memory, and the limit is {MAX_SHARED_BYTES}", dynamic.saturating_add(static_bytes));
    refused(
        context,
        &fault,
        "use less, or raise the limit with `cudaFuncSetAttribute` and `cudaFuncAttributeMaxDynamicSharedMemorySize`",
    )
}

/// Whether a call that raises a kernel's limit is in sight of the launch, or can be given this kernel from elsewhere.
fn may_opt_in(context: &Context, launch: Span) -> bool {
    let (project, kernel) = (context.unit.project(), context.kernel.name);
    let sources = project.sources();
    let opting: Vec<_> = OPT_INS.iter().flat_map(|name| sources.files_mentioning((*name).into())).collect();
    let sees_one = |file: &FileId| opting.iter().any(|other| *other == file || sources.included(*file).contains(other));
    let takes_address = |file: &FileId| {
        let mut found = false;
        visit_functions(
            project.parsed(*file, View::Host).map_or(&[], |parsed| &parsed.outline.items),
            &mut |function| {
                let tokens = function.body.as_ref().map_or(&[][..], |body| body.tokens());
                let mut statements = tokens.split(|token| token.text == ";");
                found |= statements.any(|it| {
                    it.iter().any(|token| token.text == kernel) && it.iter().all(|token| token.text != "<<<")
                });
            },
        );
        found
    };
    [context.kernel.span.file, launch.file, context.unit.root()].iter().any(sees_one)
        || (!opting.is_empty() && sources.files_mentioning(kernel).iter().any(takes_address))
}

pub(super) fn report_shortfall(context: &Context, shortfall: &Shortfall) -> Option<Diagnostic> {
    let (span, Shortfall { covered, needed, .. }) = (context.site()?, *shortfall);
    if may_launch_remainder(context, span) {
        return None;
    }
    let axis = AXES[shortfall.axis];
    let evidence = if shortfall.guarded {
        format!("the kernel expects {needed}")
    } else {
        format!("this buffer has {needed} elements")
    };
    Some(Diagnostic {
        rule: Rule::LaunchConfig,
        message: format!(
            "the grid of `{}` has {covered} threads in {axis} for {needed} elements, so element {covered} and those after it are missed",
            context.kernel.name
        ),
        primary: label(span, "the grid is rounded down"),
        related: vec![label(shortfall.evidence, evidence)],
        symptom: "the last elements are never processed, with no error".into(),
        help: "round the grid up, as in `(n + threads - 1) / threads`, and guard the spare threads".into(),
        fix: None,
        consequences: Vec::new(),
    })
}

/// Whether the function that holds the launch takes a remainder, and goes on to another launch.
fn may_launch_remainder(context: &Context, launch: Span) -> bool {
    context.body_around(launch).is_some_and(|body| {
        let mentions = |word: &str| body.tokens().iter().filter(|token| token.text == word).count();
        body.launches() > 1 && (mentions("%") > 0 || mentions(&context.kernel.name) > 1)
    })
}

#[cfg(test)]
mod tests {
    use super::grid_is_made_from_block;

    #[test]
    fn grid_must_name_the_block_and_nothing_else() {
        assert!(grid_is_made_from_block("k<<<(n - 1) / 128 + 1, n>>>(n)"));
        assert!(grid_is_made_from_block("k<<<ceil_div(box.n, THREADS), box.n, 0, stream>>>(box.n)"));
        assert!(!grid_is_made_from_block("k<<<ceil_div(32 * n, threads), threads>>>(n)"));
        assert!(!grid_is_made_from_block("k<<<(n + 127) / 128, threads>>>(n)"));
        assert!(!grid_is_made_from_block("LAUNCH(k, n)"));
    }
}
