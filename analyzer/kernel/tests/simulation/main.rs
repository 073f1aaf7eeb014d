//! Simulates small kernels, and compares the faults with the lines that are marked `//~ kind`.

mod barriers;
mod bounds;
mod language;
mod races;

use cuda_lint_ir::Program;
use cuda_lint_kernel::{Buffer, Fault, Input, Launch, Number, OverflowKind, RaceKind, Simulator, Storage};
use cuda_lint_models::{HEADERS, Models};
use cuda_lint_preprocess::Sources;
use cuda_lint_sema::{Project, Unit};
use std::collections::BTreeSet;

const MAX_STEPS: u64 = 100_000;

#[derive(Clone, Default)]
struct Config {
    grid: [Option<Number>; 3],
    block: [Option<Number>; 3],
    shared_bytes: Option<Number>,
    args: Vec<Input>,
}

fn sure(value: i64) -> Number {
    Number::sure(value)
}

fn picked(value: i64) -> Number {
    Number { guessed: true, ..sure(value) }
}

fn int(value: i64) -> Input {
    Input::Int(sure(value))
}

fn buffer(bytes: Number) -> Input {
    Input::Pointer(Buffer { id: bytes.value as usize, offset: Some(sure(0)), size: Some(bytes), allocated: None })
}

fn unlaunched() -> Config {
    Config::default()
}

fn launched(blocks: Number, threads: i64, args: &[Input]) -> Config {
    let flat = |x| [Some(x), Some(sure(1)), Some(sure(1))];
    Config { grid: flat(blocks), block: flat(sure(threads)), shared_bytes: None, args: args.to_vec() }
}

fn block_of(threads: i64) -> Config {
    launched(sure(1), threads, &[])
}

/// Runs the kernel `k`.
#[track_caller]
fn check(config: Config, text: &str) {
    let text = &format!("namespace cg = cooperative_groups; using namespace nvcuda; {text}");
    let sources = Sources::from_memory(&[("/test.cu", text)]);
    let (project, models, file) = (Project::new(&sources, HEADERS), Models::default(), sources.files()[0]);
    let unit = Unit::new(&project, file);
    let program = Program::new(&unit, &models);
    let kernel = unit.functions_of(file, &mut |function| function.name.last().name == "k").remove(0);
    let (kernel, Config { grid, block, shared_bytes, args }) = (program.declared(&kernel), config);
    let outcome = Simulator::default().simulate(
        &program,
        &Launch { grid, block, shared_bytes, args, ..Launch::unknown(kernel, 0) },
        MAX_STEPS,
    );
    let describe = |fault: &Fault| {
        let (span, kind) = match fault {
            Fault::Race(race) => match race.kind {
                RaceKind::SkippedBarrier { barrier, .. } | RaceKind::SkippedWrite { barrier } => (barrier, "skipped"),
                RaceKind::LockStep => (race.later.span, "lock-step"),
                _ => (race.later.span, "race"),
            },
            Fault::Overrun(overrun) if overrun.storage == Storage::DynamicShared => (overrun.by.span, "dynamic"),
            Fault::Overrun(overrun) => (overrun.by.span, "overrun"),
            Fault::Shortfall(shortfall) => (shortfall.evidence, "shortfall"),
            Fault::WarpMask { call, .. } => (*call, "mask"),
            Fault::Overflow(it) if matches!(it.kind, OverflowKind::Unbounded | OverflowKind::Late) => return None,
            Fault::Overflow(it) => (it.access, "overflow"),
            // These kernels use global memory carelessly, and leave shared memory unset. The rules' tests have both.
            Fault::GlobalRace(_) | Fault::UnsetRead(_) => return None,
            Fault::CopyRace(_) => (fault.span(), "copy"),
            Fault::Stride(_) => (fault.span(), "stride"),
            Fault::WrongBlock { .. } => (fault.span(), "block"),
            Fault::EarlyAccess(_) => (fault.span(), "early"),

            Fault::Misaligned(_) => (fault.span(), "misaligned"),
        };
        Some((text[..span.start as usize].matches('\n').count(), kind))
    };
    let found: BTreeSet<_> = outcome.faults.iter().filter_map(|found| describe(&found.fault)).collect();
    let marks = text.lines().enumerate().filter_map(|(number, line)| Some((number, line.split_once("//~ ")?.1)));
    assert_eq!(found, marks.collect(), "{:#?}", outcome.faults);
}
