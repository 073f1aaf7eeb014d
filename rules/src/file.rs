//! Running all rules from the functions of one file.

use crate::coverage::{Gap, Kernel, Reason};
use crate::guidelines::{check_macro_repeats_call, unchecked_error};
use crate::hindsight::Explanations;
use crate::interest::Interest;
use crate::judge::Judge;
use crate::kernels::{KernelChecker, KnownBlocks, LaunchSite, grid_helpers};
use crate::lifetimes::owners;
use crate::reach::Reach;
use crate::synchronisation::wrong_stream;
use crate::{Analysis, Diagnostic, Rule, Settings, Skipped, coverage};
use cuda_lint_host::{Analyzer, Completion, Shared};
use cuda_lint_ir::{FunctionId, Program};
use cuda_lint_kernel::Launch;
use cuda_lint_preprocess::{FileId, Span, View};
use cuda_lint_sema::{Instance, Project, Unit};
use cuda_lint_syntax::ast::Function;
use rustc_hash::FxHashSet;

#[derive(Default)]
pub(crate) struct FileAnalysis {
    /// The findings may lie in any file; the rest concerns this one.
    pub analysis: Analysis,
    /// More findings, which hold unless another file knows the block that was guessed for them.
    pub guessed: Vec<(LaunchSite, Diagnostic)>,
    pub known_blocks: KnownBlocks,
    pub explanations: Explanations,
}

impl From<Analysis> for FileAnalysis {
    fn from(analysis: Analysis) -> Self {
        FileAnalysis { analysis, ..Self::default() }
    }
}

pub(crate) fn analyze_file<'p>(
    project: &'p Project<'p>,
    shared: &'p Shared,
    reach: &Reach,
    settings: &Settings,
    file: FileId,
    interest: Interest,
) -> FileAnalysis {
    let mut analysis = Analysis::default();
    let whole = |reason: String| {
        Analysis { skipped: vec![Skipped { file, function: None, reason }], ..Analysis::default() }.into()
    };
    if let Err(problem) = project.sources().text(file) {
        return whole(problem.to_string());
    }
    if !reach.may_use_cuda(file) {
        return analysis.into();
    }
    let parsed = match project.parsed(file, View::Host) {
        Ok(parsed) => parsed,
        Err(problem) => return whole(problem.to_string()),
    };
    analysis.skipped.extend(coverage::unparsed(file, parsed));
    analysis.coverage.gaps.extend(coverage::left_out(project, file));
    if settings.coverage {
        coverage::count(parsed, &mut analysis.stats);
    }
    let outside = settings.clang.as_ref().map(|clang| clang.outside_declarations(project.sources(), file));
    if outside == Some(None) {
        return whole("libclang failed on it; it can be linted without --clang".into());
    }
    let unit = Unit::new(project, file).with_outside(outside.flatten());
    let program = Program::new(&unit, &shared.models);
    let mut result =
        Analyzer::with(&program, shared, |analyzer| run_all(&program, analyzer, settings, interest, analysis));
    result.analysis.coverage.tell_left_out_from_unparsed(project);
    result
}

fn run_all<'p>(
    program: &Program<'_, 'p>,
    analyzer: &Analyzer<'_, 'p>,
    settings: &Settings,
    interest: Interest,
    mut analysis: Analysis,
) -> FileAnalysis {
    let file = program.unit.root();
    let functions = program.unit.functions_of(file, &mut |function| {
        interest.places(file).is_none_or(|places| holds_any(function, places))
            && (function.traits.global || analyzer.is_entry(function))
    });
    let (kernels, entries): (Vec<_>, Vec<_>) = functions.into_iter().partition(|function| function.traits().global);
    let mut skip = |function: &Instance, reason| {
        analysis.skipped.push(Skipped {
            file,
            function: Some((function.name().to_string(), function.function.name_span)),
            reason,
        })
    };
    for function in kernels.iter().chain(&entries) {
        let (Some(body), name, span) = (&function.function.body, function.name(), function.function.name_span) else {
            continue;
        };
        if let Err(error) = body.parse() {
            skip(function, error.to_string());
        }
        if function.traits().global {
            analysis.coverage.kernels.insert(span, Kernel { name, ..Kernel::default() });
        } else {
            let gap = |at: Span| Gap { function: Some((name, span)), span: at, reason: Reason::UnparsedStatement };
            analysis.coverage.gaps.extend(body.opaque_statements().map(gap));
        }
    }
    let entries = entries
        .iter()
        .filter(|entry| !entry.traits().device || entry.traits().host)
        .map(|entry| program.declared(entry));
    let mut functions = Vec::from_iter(entries.chain(analyzer.initializers()));
    let (mut next, mut written) = (0, FxHashSet::default());
    while let Some(&id) = functions.get(next) {
        // A dispatch macro makes a copy of its lambda for each type.
        let is_new = |lambda: &FunctionId| {
            let span = program.function(*lambda).span;
            !span.exact || written.insert(span)
        };
        functions.extend(analyzer.lambdas(id).into_iter().filter(is_new));
        next += 1;
    }
    let called = FxHashSet::from_iter(functions.iter().flat_map(|id| analyzer.callees(*id)));

    let siblings = |id: &FunctionId| {
        analyzer.callees(*id).into_iter().map({
            let owner = program.function(*id).owner;
            move |name| (owner, name)
        })
    };
    let called_by_class = FxHashSet::from_iter(functions.iter().flat_map(siblings));

    let (mut judge, mut checker, mut launched) =
        (Judge::default(), KernelChecker::new(program, analyzer, interest), FxHashSet::default());
    analysis.stats.functions = kernels.len();
    for id in functions {
        check_body(program, id, settings, analyzer.is_hip(), &mut judge);
        if settings.rules.contains(&Rule::Leak) {
            owners::check(analyzer, program, id, &mut judge);
        }
        let function = program.function(id);
        let Some(entry) = function.instance().filter(|_| !function.is_lambda() || !analyzer.has_run(id)) else {
            continue;
        };
        judge.begin_run();
        if let Completion::Stopped(limit) = analyzer.run(id, &mut judge) {
            skip(entry, format!("its analysis passed the limit of {limit} steps"));
        }
        analysis.stats.functions += 1;
        launched.extend(judge.launches.iter().map(|launch| program.function(launch.kernel).span));
        let is_called = !function.is_lambda() && called.contains(&function.name);
        let found = checker.check(judge.launches.drain(..).collect(), id, is_called);
        found.into_iter().for_each(|finding| judge.mistakes.add(finding));
    }

    for kernel in kernels.iter().filter(|kernel| !launched.contains(&kernel.function.name_span)) {
        let id = program.declared(kernel);
        let launch = Launch::unknown(id, kernel.params.len());
        let found = checker.check([Launch { is_hip: analyzer.is_hip(), ..launch }].into(), id, false);
        found.into_iter().for_each(|finding| judge.mistakes.add(finding));
    }
    judge.methods.findings(&called_by_class).into_iter().for_each(|finding| judge.mistakes.add(finding));
    let guessed = checker.finish();
    analysis.coverage.add(checker.coverage(), |_| true);
    analysis.coverage.gaps.extend(analyzer.take_gaps().map(|gap| {
        let function = program.function(gap.function);
        Gap { function: Some((function.name, function.span)), span: gap.span, reason: Reason::Host(gap.cause) }
    }));
    analysis.diagnostics = judge.mistakes.into_findings();
    FileAnalysis { analysis, guessed, known_blocks: checker.known, explanations: judge.hindsight.seen }
}

fn holds_any(function: &Function, places: &[Span]) -> bool {
    let (name, end) = (function.name_span, function.body.as_ref().map_or(0, |body| body.span().end));
    places.iter().any(|place| place.file == name.file && place.start < end.max(name.end) && name.start < place.end)
}

/// The rules that need no run.
fn check_body(program: &Program, function: FunctionId, settings: &Settings, is_hip: bool, judge: &mut Judge) {
    let Some(body) = program.body(function, View::Host) else { return };
    wrong_stream::check_statics(&body, program).for_each(|finding| judge.mistakes.add(finding));
    grid_helpers::check(&body, program).filter(|_| !is_hip).into_iter().for_each(|finding| judge.mistakes.add(finding));
    if ![Rule::UncheckedError, Rule::CheckMacroRepeatsCall].iter().any(|rule| settings.rules.contains(rule)) {
        return;
    }
    let dropped = body.instrs().filter_map(|instr| unchecked_error::check(instr, program));
    dropped
        .chain(check_macro_repeats_call::check(&body, program.models))
        .for_each(|finding| judge.mistakes.add(finding));
}
