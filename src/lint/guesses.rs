//! Learns which guessed switches a finding rests on, by analysing its file again without them.

use crate::finding::{Check, Finding};
use crate::place::Place;
use cuda_lint_preprocess::{FileId, Guess, LeftOut, Sources, Span, View};
use cuda_lint_rules::{Diagnostic, Rule, Settings, analyze};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

/// Names the guesses in each finding that rests on some, and takes away a fix that is right only under them.
pub fn weigh(findings: Vec<Finding>, sources: &Sources, settings: &Settings) -> Vec<Finding> {
    let mut by_guesses: BTreeMap<BTreeSet<Guess>, Vec<usize>> = BTreeMap::new();
    for (index, finding) in findings.iter().enumerate().filter(|(_, finding)| matches!(finding.check, Check::Rule(_))) {
        let guesses = files(finding, sources).flat_map(|file| sources.guesses(file));
        by_guesses.entry(guesses.collect()).or_default().push(index);
    }
    let needs = vec![Vec::new(); findings.len()];
    let mut search =
        Search { sources, settings, needs, findings, dead_lines: DeadLines::default(), is_local: BTreeMap::new() };
    for (guesses, suspects) in by_guesses {
        let mut by_enclosing: BTreeMap<Vec<Guess>, Vec<usize>> = BTreeMap::new();
        for index in suspects {
            by_enclosing.entry(search.enclosing(&guesses, index)).or_default().push(index);
        }
        for (enclosing, suspects) in by_enclosing {
            enclosing.iter().for_each(|guess| search.record(*guess, &[*guess], &suspects));
            let others = Vec::from_iter(guesses.iter().copied().filter(|guess| !enclosing.contains(guess)));
            if !others.is_empty() {
                let (_, lost) = search.divide(&others, &suspects);
                search.narrow(&[], &others, &lost);
            }
        }
    }
    let weighed = search.findings.into_iter().zip(search.needs);
    weighed.filter_map(|(finding, needs)| with_guesses(finding, &needs, sources)).collect()
}

struct Search<'a> {
    sources: &'a Sources,
    settings: &'a Settings,
    findings: Vec<Finding>,
    /// For each finding, the guesses that it rests on.
    needs: Vec<Vec<Guess>>,
    dead_lines: DeadLines,
    /// Whether a finding is made by the functions that it points into, once that has been tried.
    is_local: BTreeMap<usize, bool>,
}

/// For a file and the guesses that are off, the lines that the host's view and the device's leave out.
#[derive(Default)]
struct DeadLines(BTreeMap<(FileId, Vec<Guess>), [Lines; 2]>);
type Lines = Vec<RangeInclusive<u32>>;

impl Search<'_> {
    /// The guesses without any one of which the finding's own lines are not compiled. That takes no analysis to tell.
    fn enclosing(&mut self, guesses: &BTreeSet<Guess>, index: usize) -> Vec<Guess> {
        let (sources, place) = (self.sources, self.findings[index].place());
        let Some(file) = sources.id(place.path()) else { return Vec::new() };
        let mut is_dead = |off: &[Guess]| self.dead_lines.hold(place, off, sources);
        let tested = guesses.iter().copied().filter(|guess| sources.mentions(file, guess.name));
        tested.filter(|guess| is_dead(&[*guess]) && !is_dead(&[])).collect()
    }

    /// Bisects `guesses` for the findings that hold without `off`, but not without these too.
    fn narrow(&mut self, off: &[Guess], guesses: &[Guess], lost: &[usize]) {
        if lost.is_empty() {
            return;
        }
        if let [guess] = *guesses {
            return self.record(guess, &[off, guesses].concat(), lost);
        }
        let (first, second) = guesses.split_at(guesses.len() / 2);
        let without_first = [off, first].concat();
        let (need_second, need_first) = self.divide(&without_first, lost);
        self.narrow(&without_first, second, &need_second);
        self.narrow(off, first, &need_first);
        let (_, need_both) = self.divide(&[off, second].concat(), &need_first);
        self.narrow(off, second, &need_both);
    }

    /// The findings that are made without `off` too, and the others.
    /// Where the functions that a finding points into are enough to make it, only those are run.
    fn divide(&mut self, off: &[Guess], suspects: &[usize]) -> (Vec<usize>, Vec<usize>) {
        let (mut kept, lost) = self.remake(off, suspects, true);
        let untried = Vec::from_iter(lost.iter().copied().filter(|index| !self.is_local.contains_key(index)));
        let local = self.remake(&[], &untried, true).0;
        self.is_local.extend(untried.iter().map(|index| (*index, local.contains(index))));
        let (mut lost, others): (Vec<_>, Vec<_>) = lost.into_iter().partition(|index| self.is_local[index]);
        let (more_kept, more_lost) = self.remake(off, &others, false);
        kept.extend(more_kept);
        lost.extend(more_lost);
        (kept, lost)
    }

    fn remake(&self, off: &[Guess], suspects: &[usize], is_focused: bool) -> (Vec<usize>, Vec<usize>) {
        let home = |index: &usize| self.sources.id(self.findings[*index].place().path());
        let homes = Vec::from_iter(BTreeSet::from_iter(suspects.iter().filter_map(home)));
        if homes.is_empty() {
            return Default::default();
        }
        let places = suspects.iter().flat_map(|index| spans(&self.findings[*index], self.sources));
        let is_suspect = |rule: &Rule| suspects.iter().any(|index| self.findings[*index].check == Check::Rule(*rule));
        let rules = self.settings.rules.iter().copied().filter(is_suspect).collect();
        let settings = Settings { rules, focus: is_focused.then(|| places.collect()), ..self.settings.clone() };
        let again = analyze(&without(self.sources, off), &homes, &settings, &|_, _| {}).diagnostics;
        let again = Vec::from_iter(again.iter().flat_map(|leader| [leader].into_iter().chain(&leader.consequences)));
        suspects.iter().partition(|index| {
            again
                .iter()
                .any(|other| Some(other.primary.span.file) == home(index) && is_same(&self.findings[**index], other))
        })
    }

    /// An edit may stay only where it is not compiled once the finding is gone.
    fn record(&mut self, guess: Guess, off: &[Guess], lost: &[usize]) {
        let mut is_dead = |place: &Place| self.dead_lines.hold(place, off, self.sources);
        for &index in lost {
            self.needs[index].push(guess);
            self.findings[index].fix.take_if(|fix| !fix.edits.iter().all(|edit| is_dead(&edit.place)));
        }
    }
}

impl DeadLines {
    fn hold(&mut self, place: &Place, off: &[Guess], sources: &Sources) -> bool {
        let Some(file) = sources.id(place.path()) else { return false };
        let Ok(text) = sources.text(file) else { return false };
        let views = self.0.entry((file, off.to_vec())).or_insert_with(|| {
            let sources = without(sources, off);
            let lines = |branch: LeftOut| text.line_column(branch.span.start).0..=text.line_column(branch.span.end).0;
            let branches = |view| sources.preprocess(file, view).into_iter().flat_map(|expansion| expansion.left_out);
            [View::Host, View::Device].map(|view| branches(view).map(lines).collect())
        });
        views.iter().all(|dead| dead.iter().any(|it| it.contains(&place.start.line) && it.contains(&place.end.line)))
    }
}

fn without(sources: &Sources, guesses: &[Guess]) -> Sources {
    sources.without_guesses(guesses.iter().map(|guess| guess.name).collect())
}

/// Of a diagnostic in the same file. A fix has to be the same too.
fn is_same(finding: &Finding, other: &Diagnostic) -> bool {
    let lines = |text: &str| text.replace("\r\n", "\n").replace('\r', "\n");
    let others = other.fix.iter().flat_map(|fix| &fix.edits);
    finding.check == Check::Rule(other.rule)
        && finding.place().range.start == other.primary.span.start as usize
        && finding.fix.as_ref().is_none_or(|fix| {
            let own = fix.edits.iter().map(|edit| (edit.place.range.clone(), lines(&edit.replacement)));
            own.eq(others.map(|edit| (edit.span.start as usize..edit.span.end as usize, lines(&edit.replacement))))
        })
}

/// None for a finding that joins code under a guess with code that the build compiles without it.
fn with_guesses(mut finding: Finding, needs: &[Guess], sources: &Sources) -> Option<Finding> {
    if needs.iter().any(|guess| files(&finding, sources).any(|file| sources.is_built_without(guess.name, file))) {
        return None;
    }
    let word = |guess: &Guess| match guess.value {
        1 => format!("`{}`", guess.name),
        value => format!("`{}={value}`", guess.name),
    };
    let words = Vec::from_iter(BTreeSet::from_iter(needs.iter().map(word)));
    match &words[..] {
        [] => {}
        [only] => finding.message += &format!(" (assuming {only} is defined)"),
        [others @ .., last] => finding.message += &format!(" (assuming {} and {last} are defined)", others.join(", ")),
    }
    Some(finding)
}

fn files(finding: &Finding, sources: &Sources) -> impl Iterator<Item = FileId> {
    spans(finding, sources).map(|span| span.file)
}

fn spans(finding: &Finding, sources: &Sources) -> impl Iterator<Item = Span> {
    [&finding.primary].into_iter().chain(&finding.related).filter_map(|label| {
        let (start, end) = (label.place.range.start as u32, label.place.range.end as u32);
        Some(Span { file: sources.id(label.place.path())?, start, end, exact: false })
    })
}
