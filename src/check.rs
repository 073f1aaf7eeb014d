//! The main command: lint, perhaps fix, and report.

use crate::args::{CheckArgs, Format, Options};
use crate::baseline::{Baseline, Stale};
use crate::disk::{self, Overlay};
use crate::finding::NoticeKind;
use crate::fix::{self, Changes, Fixer, Lint};
use crate::lint::{self, Outcome, Pass};
use crate::project::{self, Workspace};
use crate::report::verdicts::Verdicts;
use crate::report::{self, summary};
use crate::{Status, output, overwrite, paths};
use anyhow::{Context, Result, ensure};
use clap::ColorChoice;
use cuda_lint_preprocess::MAX_FILE_BYTES;
use indicatif::{ProgressBar, ProgressStyle};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// A shorter run shows no progress bar.
const PATIENCE: Duration = Duration::from_secs(1);

pub fn run(args: &CheckArgs) -> Result<Status> {
    lint::thread_pool(args.jobs)?.install(|| check(args))
}

fn check(args: &CheckArgs) -> Result<Status> {
    let started = Instant::now();
    let stdin = read_stdin(args)?;
    ensure!(stdin.is_none() || !args.prune_baseline, "standard input cannot prune a baseline");
    ensure!(args.verdicts.is_none() || args.format == Format::Html, "--verdicts needs --format html");
    let verdicts = args.verdicts.as_deref().map(Verdicts::read).transpose()?.unwrap_or_default();
    let given = match &stdin {
        Some((path, _)) => vec![path.clone()],
        None if args.paths.is_empty() => vec![".".into()],
        None => args.paths.clone(),
    };
    let overlay = Overlay::from_iter(stdin.clone());
    if args.show_settings {
        output::print(project::show_settings(&given, &overlay, &args.options)?.as_bytes())?;
        return Ok(Status::Clean);
    }
    let no_baseline = args.options.no_baseline || args.write_baseline.is_some();
    let workspace = open(args, &given, &overlay, &Options { no_baseline, ..args.options.clone() })?;
    overwrite::refuse_inputs(args, &workspace)?;
    let old_baseline = args.write_baseline.as_deref().map(Baseline::read_for_update).transpose()?;
    ensure!(
        !(args.prune_baseline || args.report_stale_baseline)
            || workspace.projects.iter().any(|project| project.baseline.path.is_some()),
        "no baseline is in use; name one with --baseline, or in cuda-lint.toml"
    );
    let discovery = started.elapsed();

    let is_fixing = args.fix || args.unsafe_fixes || args.diff || args.add_ignores;
    let pass = |overlay: &Overlay| {
        lint_with_progress(&workspace, overlay, Pass { coverage: args.stats, is_only: !is_fixing }, started)
    };
    let (mut changes, mut outcome) = match is_fixing {
        true if args.add_ignores => fix::add_ignores(&workspace, &overlay, &pass)?,
        true => fix(args, &given, &overlay, &pass)?,
        false => (Changes::default(), pass(&overlay)),
    };
    let analysis = started.elapsed() - discovery;
    outcome.verdicts = verdicts;

    let (done, undone) = if args.add_ignores { ("Suppressed", "Would suppress") } else { ("Fixed", "Would fix") };
    let sees_all_given = stdin.is_none() && !args.affected;
    let mut last_word = if let Some((path, mut baseline)) = args.write_baseline.as_deref().zip(old_baseline) {
        outcome.reveal_consequences();
        record(&mut baseline, path, &outcome, &workspace)?
    } else if args.diff {
        match &args.output {
            Some(file) => disk::write(file, &changes.patch())?,
            None => output::print(changes.shown().as_bytes())?,
        }
        summary::summary(&outcome, &changes, undone)
    } else if let Some((path, source)) = stdin.filter(|_| is_fixing) {
        // Standard output carries the fixed source, so the findings go elsewhere.
        output::print(changes.files.get(&path).map_or(&source, |change| &change.after))?;
        let report = report::render(args.format, &outcome, &workspace.base, false)?;
        match &args.output {
            Some(file) => disk::write(file, report.as_bytes())?,
            None => report.lines().for_each(output::say),
        }
        summary::summary(&outcome, &changes, done)
    } else {
        let failures = changes.write();
        if !failures.is_empty() {
            // The report tells of the files as they are, not as they were meant to be.
            outcome = Outcome { verdicts: outcome.verdicts, ..pass(&overlay) };
            outcome.notices.extend(failures);
        }
        deliver(args, &outcome, &workspace)?;
        summary::summary(&outcome, &changes, done)
    };

    let mut is_clean = args.write_baseline.is_some() || !outcome.findings.iter().any(|it| workspace.fails_on(it));
    is_clean &= !args.diff || changes.files.is_empty();
    if sees_all_given && outcome.count(NoticeKind::Error) == 0 {
        let stale = tend_baselines(args, &mut outcome, &workspace)?;
        last_word += &summary::stale(stale, args.prune_baseline);
        is_clean &= stale == 0 || !args.report_stale_baseline;
    }

    summary::say_notices(&outcome, args.stats);
    output::say(&last_word);
    if args.stats {
        output::say(&summary::stats(&outcome, &workspace, discovery, analysis));
    }
    Ok(status(&outcome, is_clean || args.exit_zero))
}

fn open(args: &CheckArgs, given: &[PathBuf], overlay: &Overlay, options: &Options) -> Result<Workspace> {
    let open = if args.affected { Workspace::around } else { Workspace::open };
    let mut workspace = open(given, overlay, options)?;
    if let Some(revision) = &args.since {
        workspace.compare_with(revision)?;
    }
    Ok(workspace)
}

/// A fix must not draw a finding of a rule that only this run's flags turn off.
fn fix(args: &CheckArgs, given: &[PathBuf], overlay: &Overlay, lint: Lint) -> Result<(Changes, Outcome)> {
    let fixer = Fixer { overlay, allows_unsafe: args.unsafe_fixes, lint, audit: None };
    if args.options.select.is_none() && args.options.ignore.is_empty() {
        return fixer.run();
    }
    let mut options = Options { ignore: Vec::new(), ..args.options.clone() };
    options.extend_select.extend(options.select.take().into_iter().flatten());
    let wider = open(args, given, overlay, &options)?;
    Fixer { audit: Some(&|overlay| lint::lint(&wider, overlay, Pass::default(), &|_, _| {})), ..fixer }.run()
}

fn status(outcome: &Outcome, passes: bool) -> Status {
    match (outcome.count(NoticeKind::Error), passes) {
        (0, true) => Status::Clean,
        (0, false) => Status::Findings,
        _ => Status::Error,
    }
}

/// The name and contents of standard input, if it is to be linted.
fn read_stdin(args: &CheckArgs) -> Result<Option<(PathBuf, Vec<u8>)>> {
    let is_dash = |path: &PathBuf| path.as_os_str() == "-";
    if args.stdin_filename.is_none() && !args.paths.iter().any(is_dash) {
        return Ok(None);
    }
    ensure!(args.paths.iter().all(is_dash), "standard input cannot be linted together with other paths");
    let name = args.stdin_filename.as_deref().unwrap_or(Path::new("stdin.cu"));
    let path = paths::resolve(name).with_context(|| format!("invalid --stdin-filename {}", name.display()))?;
    let mut bytes = Vec::new();
    io::stdin().take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes).context("cannot read standard input")?;
    ensure!(
        bytes.len() <= MAX_FILE_BYTES,
        "standard input exceeds the file size limit of {} MiB",
        MAX_FILE_BYTES >> 20
    );
    Ok(Some((path, bytes)))
}

/// The bar draws on standard error, and only if that is a terminal.
fn lint_with_progress(workspace: &Workspace, overlay: &Overlay, pass: Pass, started: Instant) -> Outcome {
    let style = ProgressStyle::with_template("Analysing [{bar:40}] {pos}/{len}").expect("the template is valid");
    let bar = ProgressBar::no_length().with_style(style.progress_chars("=> "));
    let outcome = lint::lint(workspace, overlay, pass, &|done, total| {
        if started.elapsed() > PATIENCE {
            bar.update(|state| {
                state.set_len(total as u64);
                state.set_pos(done as u64);
            });
        }
    });
    bar.finish_and_clear();
    outcome
}

fn deliver(args: &CheckArgs, outcome: &Outcome, workspace: &Workspace) -> Result<()> {
    let render = |color| report::render(args.format, outcome, &workspace.base, color);
    match &args.output {
        Some(file) => disk::write(file, render(args.color == ColorChoice::Always)?.as_bytes()),
        None => output::print(render(output::stdout_has_color())?.as_bytes()),
    }
}

/// Lists or removes the stale entries if asked to, and counts them.
fn tend_baselines(args: &CheckArgs, outcome: &mut Outcome, workspace: &Workspace) -> Result<usize> {
    let stale = Stale::find(outcome, workspace);
    if args.report_stale_baseline {
        outcome.notices.extend(stale.iter().flat_map(Stale::notices));
    }
    if args.prune_baseline {
        stale.iter().try_for_each(Stale::prune)?;
    }
    Ok(stale.iter().map(Stale::count).sum())
}

/// An incomplete run would drop known findings, so it leaves the baseline alone.
fn record(baseline: &mut Baseline, path: &Path, outcome: &Outcome, workspace: &Workspace) -> Result<String> {
    if outcome.count(NoticeKind::Error) > 0 {
        return Ok("The baseline was not written.".into());
    }
    let tally = baseline.update(outcome, workspace);
    baseline.write(path)?;
    Ok(summary::recorded(outcome, path, &tally))
}

#[cfg(test)]
mod tests {
    use super::*;
    use cuda_lint_preprocess::{FileId, Sources, Span};
    use cuda_lint_rules::{Analysis, Crash, Diagnostic, Label, Rule};

    fn leak(file: FileId) -> Diagnostic {
        Diagnostic {
            rule: Rule::Leak,
            message: "lost".into(),
            primary: Label { span: Span { file, start: 0, end: 1, exact: true }, text: String::new() },
            related: Vec::new(),
            symptom: String::new(),
            help: String::new(),
            fix: None,
            consequences: Vec::new(),
            witness: None,
        }
    }

    #[test]
    fn a_panic_is_our_bug_and_loses_no_other_finding() {
        let folder = tempfile::tempdir().unwrap();
        let files = ["one/a.cu", "one/b.cu", "two/c.cu"].map(|name| paths::resolve(&folder.path().join(name)).unwrap());
        let overlay = Overlay::from_iter(files.iter().map(|file| (file.clone(), b"x".into())));
        let workspace = Workspace::open(&files, &overlay, &Options::default()).unwrap();

        let outcome = lint::lint_with(&workspace, &overlay, &|sources: &Sources, targets: &[FileId], _| {
            if sources.path(targets[0]).ends_with("c.cu") {
                panic!("outside any file");
            }
            let crashes = vec![Crash { file: targets[0], message: "in one file".into() }];
            Analysis { diagnostics: vec![leak(targets[1])], crashes, ..Analysis::default() }
        });

        assert_eq!(Vec::from_iter(outcome.findings.iter().map(|finding| finding.place().path())), [&files[1]]);
        assert_eq!(status(&outcome, true), Status::Error);
        let sarif = report::render(Format::Sarif, &outcome, &workspace.base, false).unwrap();
        assert!(sarif.contains(r#""executionSuccessful": false"#));
        assert!(sarif.contains("internal error: in one file. This is a bug in cuda-lint"));
        assert!(sarif.contains("internal error: outside any file. This is a bug in cuda-lint"));
    }
}
