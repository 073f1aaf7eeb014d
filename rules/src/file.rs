//! Running all rules from the functions of one file.

use crate::guidelines::{check_macro_repeats_call, unchecked_error};
use crate::judge::Judge;
use crate::kernels::{KnownBlocks, LaunchSite};
use crate::reach::Reach;
use crate::{Analysis, Diagnostic, Rule, Settings, Skipped, coverage};
use cuda_lint_flow::{Analyzer, Shared};
use cuda_lint_ir::Program;
use cuda_lint_kernel::{Input, Launch};
use cuda_lint_preprocess::{FileId, View};
use cuda_lint_sema::{Instance, Project, Unit, visit_stmt};
use cuda_lint_syntax::ast::Function;
use std::rc::Rc;

#[derive(Default)]
pub(crate) struct FileAnalysis {
    /// The findings may lie in any file; the rest concerns this one.
    pub analysis: Analysis,
    /// More findings, which hold unless another file knows the block that was guessed for them.
    pub guessed: Vec<(LaunchSite, Diagnostic)>,
    pub known_blocks: KnownBlocks,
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
    if settings.coverage {
        coverage::count(parsed, &mut analysis.stats);
    }
    let outside = settings.clang.as_ref().map(|clang| clang.outside_declarations(project.sources(), file));
    if outside == Some(None) {
        return whole("libclang failed on it; it can be linted without --clang".into());
    }
    let unit = Unit::new(project, file).with_outside(outside.flatten());
    let program = Program::new(&unit, shared.api());
    let (analyzer, mut judge) = (Analyzer::new(&program, shared), Judge::new(&program));
    let runs_on_host =
        |function: &Function| !function.traits.global && (!function.traits.device || function.traits.host);
    let functions = unit.functions_of(file, &mut |function| {
        function.traits.global || (runs_on_host(function) && analyzer.is_worth_running(function))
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
        if let Some(Err(error)) = function.function.body.as_ref().map(|body| body.parse()) {
            skip(function, error.to_string());
        }
    }
    for entry in entries.iter().filter(|entry| !entry.traits().device || entry.traits().host) {
        judge.begin_run(entry.function);
        if let Err(limit) = analyzer.run(entry, &mut judge) {
            skip(entry, format!("its analysis passed the limit of {limit} steps"));
        }
        check_text(entry, &unit, shared, settings, &mut judge);
    }

    for kernel in kernels.iter().filter(|kernel| !judge.launched.contains(&kernel.function.name_span)) {
        let found = judge.kernels.check(&program, &unlaunched(&program, kernel, analyzer.is_hip()), kernel.function);
        found.into_iter().for_each(|finding| judge.mistakes.add(finding));
    }
    let (guessed, known_blocks) = (judge.kernels.finish(&program), std::mem::take(&mut judge.kernels.known));
    (analysis.stats.functions, analysis.stats.cut_short) =
        (entries.len() + kernels.len(), analyzer.cut_short() + judge.kernels.cut_short());
    FileAnalysis { analysis: Analysis { diagnostics: judge.into_findings(), ..analysis }, guessed, known_blocks }
}

fn unlaunched<'p>(program: &Program<'_, 'p>, kernel: &Rc<Instance<'p>>, is_hip: bool) -> Launch {
    Launch {
        picks: Vec::new(),
        is_hip,
        kernel: program.declared(kernel),
        span: None,
        grid: [None; 3],
        block: [None; 3],
        shared_bytes: None,
        args: vec![Input::Unknown; kernel.params.len()],
    }
}

/// The rules that need no run.
fn check_text<'p>(function: &Instance<'p>, unit: &Unit<'p>, shared: &Shared, settings: &Settings, judge: &mut Judge) {
    let is_wanted =
        [Rule::UncheckedError, Rule::CheckMacroRepeatsCall].iter().any(|rule| settings.rules.contains(rule));
    let Some(definition) = function.function.body.as_ref().filter(|_| is_wanted).and_then(|body| body.parse().ok())
    else {
        return;
    };
    let mut found = check_macro_repeats_call::check(&definition.block, shared.api());
    let mut on_stmt = |stmt| found.extend(unchecked_error::check(stmt, function.scope, unit, shared.api()));
    visit_stmt(&definition.block, &mut on_stmt, &mut |_| {});
    found.into_iter().for_each(|finding| judge.mistakes.add(finding));
}
