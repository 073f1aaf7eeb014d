//! A launch that the hardware refuses, or whose grid ends before its data.

use super::launch_limits::AXES;
use super::wording::{Context, label};
use crate::{Diagnostic, Report, Rule};
use cuda_lint_host::Analyzer;
use cuda_lint_host::Event;
use cuda_lint_kernel::{Buffer, Input, Launch, Number, Shortfall};
use cuda_lint_preprocess::Span;

pub(super) const MAX_BLOCK: [i64; 3] = [1024, 1024, 64];
pub(super) const MAX_THREADS: i64 = 1024;
pub(super) const MAX_GRID: [i64; 3] = [i32::MAX as i64, 65535, 65535];
/// What a kernel gets without asking for more.
pub(super) const MAX_SHARED_BYTES: i64 = 48 * 1024;
/// The calls with which it asks.
const OPT_INS: [&str; 4] =
    ["cudaFuncSetAttribute", "cudaKernelSetAttributeForDevice", "cuFuncSetAttribute", "cuKernelSetAttribute"];
/// AMD's GPUs take a full block along any axis, and their grids are bounded by the total of threads.
const HIP_LIMITS: [[i64; 3]; 2] = [[MAX_THREADS; 3], [u32::MAX as i64; 3]];

fn sure(number: Option<Number>) -> Option<i64> {
    number.filter(|number| !number.guessed).map(|number| number.value)
}

fn refused(context: &Context, fault: &str, help: &str) -> Option<Diagnostic> {
    Some(refusal(&context.kernel.name, context.launch.span?, fault, help))
}

pub(super) fn refusal(kernel: &str, launch: Span, fault: &str, help: &str) -> Diagnostic {
    Diagnostic {
        rule: Rule::LaunchConfig,
        message: format!("`{kernel}` is launched with {fault}"),
        primary: label(launch, "this launch fails"),
        related: Vec::new(),
        symptom: "the kernel never runs, and only `cudaGetLastError` tells, with `cudaErrorInvalidValue` or \
                  `cudaErrorInvalidConfiguration`"
            .into(),
        help: help.into(),
        fix: None,
        consequences: Vec::new(),
        witness: None,
    }
}

/// The limits that hold whichever kernel is launched.
pub(crate) fn check_blind(event: &Event, context: &cuda_lint_host::Context) -> Option<Report> {
    let Event::BlindLaunch(site, kernel, sizes) = *event else { return None };
    let (fault, help) = beyond_limits(sizes, context.is_hip())?;
    let witness = Some(crate::witness::of_sizes(&kernel, sizes));
    Some(Report {
        diagnostic: Diagnostic { witness, ..refusal(&kernel, site.visible().span, &fault, help) },
        subject: None,
        allocated: None,
    })
}

/// The fault and its help.
fn beyond_limits([grid, block]: [[Option<i64>; 3]; 2], is_hip: bool) -> Option<(String, &'static str)> {
    let [max_block, max_grid] = if is_hip { HIP_LIMITS } else { [MAX_BLOCK, MAX_GRID] };
    for (what, sizes, limits) in [("block", block, max_block), ("grid", grid, max_grid)] {
        for ((size, limit), axis) in sizes.into_iter().zip(limits).zip(AXES) {
            let (fault, help) = match size {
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
            return Some((fault, help));
        }
    }
    let threads: i64 = block.into_iter().flatten().product();
    (threads > MAX_THREADS).then(|| {
        (format!("blocks of {threads} threads, and the limit is {MAX_THREADS}"), "use more blocks of fewer threads")
    })
}

pub(super) fn check_limits(context: &Context) -> Option<Diagnostic> {
    let launch = context.launch;
    if let Some((fault, help)) = beyond_limits([launch.grid, launch.block].map(|sizes| sizes.map(sure)), launch.is_hip)
    {
        return refused(context, &fault, help);
    }
    let threads: i64 = launch.block.into_iter().filter_map(sure).product();
    if let Some(bound) = context.program.launch_bound(launch.kernel).filter(|bound| threads > *bound) {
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
    let quotient = launch.quotient(Some(grid)).filter(|it| Some(&it.extent) == launch.formula(Some(block)))?;
    let is_unbounded = launch.most(block).is_none_or(|most| most > MAX_THREADS);
    let meant = launch.values.of(&quotient.divisor).filter(|size| is_unbounded && (32..=MAX_THREADS).contains(size))?;
    // With several blocks for each element, the grid counts something else.
    (launch.args.contains(&Input::Int(block)) && launch.formulas.system.inputs_of(&quotient.divisor) == 0)
        .then_some(())?;
    let fault = format!("a thread for every element in each block, though its grid is made for blocks of {meant}");
    let mut diagnostic = refused(context, &fault, &format!("launch blocks of {meant} threads"))?;
    diagnostic.primary.text = format!("this launch fails above {MAX_THREADS} elements");
    Some(diagnostic)
}

pub(super) fn check_shared_size(context: &Context, static_bytes: i64, analyzer: &Analyzer) -> Option<Diagnostic> {
    let launch = context.launch;
    let dynamic = sure(launch.shared_bytes)
        .filter(|bytes| *bytes > 0 && bytes.saturating_add(static_bytes) > MAX_SHARED_BYTES)?;
    // What an AMD GPU gives a block depends on its model, and needs no asking.
    if launch.is_hip || may_opt_in(context, analyzer) {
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

/// A call that raises a kernel's limit needs its address.
pub(super) fn may_opt_in(context: &Context, analyzer: &Analyzer) -> bool {
    let sources = context.unit.project().sources();
    OPT_INS.iter().any(|name| !sources.files_mentioning((*name).into()).is_empty())
        && analyzer.is_address_taken(context.launch.kernel)
}

/// `later` are the launches that follow in the same run.
pub(super) fn report_shortfall(context: &Context, shortfall: &Shortfall, later: &[Launch]) -> Option<Diagnostic> {
    let (span, Shortfall { covered, needed, .. }) = (context.launch.span?, *shortfall);
    if later.iter().any(|other| takes_remainder(context.launch, shortfall, other)) {
        return None;
    }
    let axis = AXES[shortfall.axis];
    let evidence = if shortfall.guarded {
        format!("the kernel expects {needed}")
    } else {
        format!("this buffer has {needed} elements")
    };
    let (shape, help) = match shortfall.is_of_block {
        true => ("block", "loop over the row in steps of `blockDim.x`, or refuse a longer one"),
        false => (
            "grid",
            "divide by what one block covers and round up, as in `(n + threads - 1) / threads`, and guard the spare threads",
        ),
    };
    Some(Diagnostic {
        rule: Rule::LaunchConfig,
        message: format!(
            "the {shape} of `{}` has {covered} threads in {axis} for {needed} elements, so element {covered} and those after it are missed{}",
            context.kernel.name,
            context.picks(
                shortfall.inputs
                    | context
                        .launch
                        .inputs_of([context.launch.grid[shortfall.axis], context.launch.block[shortfall.axis]])
            )
        ),
        primary: label(span, format!("the {shape} ends too soon")),
        related: vec![label(shortfall.evidence, evidence)],
        symptom: "the last elements are never processed, with no error".into(),
        help: help.into(),
        fix: None,
        consequences: Vec::new(),
        witness: None,
    })
}

pub(super) fn report_wrong_block(context: &Context, call: Span, meant: i64) -> Option<Diagnostic> {
    let (launch, name) = (context.launch, context.kernel.name);
    let (threads, when) = (launch.block[0]?.value, context.picks(launch.inputs_of(launch.block)));
    Some(Diagnostic {
        rule: Rule::LaunchConfig,
        message: format!("`{name}` is launched with {threads} threads, but reduces over a block of {meant}{when}"),
        primary: label(launch.span?, format!("blocks of {threads} threads")),
        related: vec![label(call, format!("made for {meant} threads"))],
        symptom: "the result takes in shared memory that no thread wrote, or leaves threads out, with no error".into(),
        help: format!("launch {meant} threads, or give the reduction the block's size"),
        fix: None,
        consequences: Vec::new(),
        witness: None,
    })
}

/// Whether the other launch is given one of the same buffers, and is told where the first stopped or how much is left.
fn takes_remainder(first: &Launch, shortfall: &Shortfall, other: &Launch) -> bool {
    let buffers = |launch: &Launch| -> Vec<Buffer> {
        launch
            .args
            .iter()
            .filter_map(|arg| if let Input::Pointer(buffer) = arg { Some(*buffer) } else { None })
            .collect()
    };
    let (own, left) = (buffers(first), shortfall.needed - shortfall.covered);
    let shared = buffers(other).into_iter().filter(|it| own.iter().any(|own| own.allocated == it.allocated));
    let ints = other.args.iter().filter_map(|arg| if let Input::Int(number) = arg { Some(*number) } else { None });
    let is_told = ints.chain(other.block[shortfall.axis]).any(|it| [shortfall.covered, left].contains(&it.value));
    // One block that is given the whole size can work out where to start.
    let is_one_block = other.grid[shortfall.axis].is_some_and(|blocks| blocks.value == 1)
        && other.args.iter().any(|arg| matches!(arg, Input::Int(size) if size.value == shortfall.needed));
    shared.into_iter().any(|it| is_told || is_one_block || !own.iter().any(|own| own.offset == it.offset))
}
