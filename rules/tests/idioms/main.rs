//! Following memory through the idioms of production C++.
//!
//! A line that must be reported ends in `//~ rule-name`, and any other finding fails. So a fault that the analysis is
//! known to miss, marked `// missed: rule-name`, fails once it is found. `//- name` starts another file.

mod classes;
mod control;
mod files;
mod growth;
mod helpers;
mod kernels;
mod launches;
mod macros;
mod messages;
mod no_main;
mod one_file;
mod ordering;
mod ownership;
mod sizes;
mod streams;
mod syntax;
mod tensors;

use cuda_lint_preprocess::Sources;
use cuda_lint_rules::{Analysis, Rule, Settings, analyze};

const PRELUDE: &str = "__global__ void scale(float *p) { p[threadIdx.x] *= 2; }
__global__ void fill(float *p) { p[threadIdx.x] = 1; }";

fn default_rules() -> Vec<Rule> {
    Rule::ALL.iter().copied().filter(|rule| rule.is_default()).collect()
}

fn lint(rules: Vec<Rule>, program: &str) -> (Sources, Analysis) {
    let program = format!("main.cu\n{PRELUDE}\n{program}");
    let parts = program.split("//- ").map(|part| part.split_once('\n').unwrap());
    let mut files = Vec::from_iter(parts.map(|(name, text)| (format!("/project/{name}"), text)));
    files.sort();
    let sources = Sources::from_memory(&Vec::from_iter(files.iter().map(|(path, text)| (path.as_str(), *text))));
    let settings = Settings { rules, ..Settings::default() };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(64 << 20).build().unwrap();
    let analysis = pool.install(|| analyze(&sources, sources.files(), &settings, &|_, _| {}));
    assert!(analysis.crashes.is_empty(), "{analysis:?}");
    (sources, analysis)
}

#[track_caller]
fn check(program: &str) {
    check_rules(default_rules(), program);
}

#[track_caller]
fn check_rules(rules: Vec<Rule>, program: &str) {
    let (sources, analysis) = lint(rules, program);
    assert!(analysis.skipped.is_empty(), "{analysis:?}");
    assert_marked(&sources, &analysis);
}

#[track_caller]
fn assert_marked(sources: &Sources, analysis: &Analysis) {
    let text = |file| sources.text(file).unwrap().as_str();
    let found = analysis.diagnostics.iter().map(|finding| {
        let span = finding.primary.span;
        let text = text(span.file);
        (text.lines().nth(text[..span.start as usize].matches('\n').count()).unwrap().trim(), finding.rule.name())
    });
    let lines = sources.files().iter().flat_map(|file| text(*file).lines());
    let marked = lines.filter_map(|line| Some((line.trim(), line.split_once("//~ ")?.1)));
    assert_eq!(Vec::from_iter(found), Vec::from_iter(marked));
}
