//! Lints every fixture and every rule page's examples with the real program. Needs no nvcc, GPU or evidence.
//!
//! `FIXTURES=leak,double-free/alias cargo test --test fixtures` takes only the names that contain one of these.

use std::path::Path;

use gpu_verify::{Limits, Linter, Program, Report, Rule, Sources, Suite, Variant};
use rayon::prelude::*;

fn load() -> (Suite, Linter) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let suite = Suite::load(root, &root.join("fixtures")).unwrap();
    let names: Vec<_> = suite.fixtures.iter().map(|fixture| &fixture.name).collect();
    assert!(names.iter().any(|name| is_selected(name)), "FIXTURES matches no fixture");
    let linter = Linter::new(Path::new(env!("CARGO_BIN_EXE_cuda-lint")), &suite.rules);
    (suite, linter)
}

fn is_selected(name: &str) -> bool {
    std::env::var("FIXTURES").map_or(true, |filters| filters.split(',').any(|filter| name.contains(filter)))
}

fn assert_none(failures: &[String]) {
    assert!(failures.is_empty(), "{} failures:\n{}\n", failures.len(), failures.join("\n"));
}

#[test]
fn fixtures_give_exactly_their_marked_findings() {
    let (suite, linter) = load();
    let selected = suite.fixtures.par_iter().filter(|fixture| is_selected(&fixture.name));
    let mut failures: Vec<String> = selected
        .flat_map_iter(|fixture| linter.mismatches(fixture).into_iter().map(|text| format!("{}: {text}", fixture.name)))
        .collect();
    let malformed = suite.malformed.iter().filter(|(name, _)| is_selected(name));
    failures.extend(malformed.map(|(name, problem)| format!("{name}: {problem}")));
    assert_none(&failures);
}

#[test]
fn every_finding_in_a_kernel_fixture_yields_a_program() {
    let is_of_kernels = |name: &str| {
        let mut rules = cuda_lint_rules::Rule::ALL.iter();
        rules.any(|rule| rule.name() == name && rule.family() == cuda_lint_rules::Family::Kernels)
    };
    let (suite, _) = load();
    let firing =
        suite.fixtures.par_iter().filter(|it| !it.is_quiet() && is_of_kernels(&it.rule.name) && is_selected(&it.name));
    let failures = firing.filter_map(|fixture| {
        let scratch = fixture.sources.scratch_copy().unwrap();
        std::fs::write(scratch.path().join("cuda-lint.toml"), "").unwrap();
        let (linter, flags) = (Path::new(env!("CARGO_BIN_EXE_cuda-lint")), ["-UFIXED".into()]);
        let programs = Program::all(Report::lint(linter, &[scratch.path().into()], &flags).unwrap(), Limits::default());
        let texts = Vec::from_iter(programs.into_iter().map(|program| program.text));
        let is_whole = |text: &Result<String, String>| {
            text.as_ref().is_ok_and(|it| it.contains("__global__") && !it.contains("CHECK("))
        };
        (texts.is_empty() || !texts.iter().all(is_whole)).then(|| format!("{}: {texts:?}", fixture.name))
    });
    assert_none(&failures.collect::<Vec<_>>());
}

#[test]
fn every_rule_has_fixtures_and_at_least_half_are_quiet() {
    let (suite, _) = load();
    let shortfall = |rule: &Rule| {
        let fixtures = suite.fixtures.iter().filter(|fixture| fixture.rule.name == rule.name);
        let (quiet, firing): (Vec<_>, Vec<_>) = fixtures.partition(|fixture| fixture.is_quiet());
        let is_short = firing.is_empty() || quiet.len() < firing.len();
        is_short.then(|| format!("{}: {} firing and {} quiet", rule.name, firing.len(), quiet.len()))
    };
    assert_none(&suite.rules.iter().filter(|rule| is_selected(&rule.name)).filter_map(shortfall).collect::<Vec<_>>());
}

#[test]
fn the_pages_name_the_rules_that_the_analyzer_has() {
    let mut from_pages: Vec<_> = load().0.rules.into_iter().map(|rule| (rule.name, rule.is_default)).collect();
    let mut in_catalog: Vec<_> =
        cuda_lint_rules::Rule::ALL.iter().map(|rule| (rule.name().to_owned(), rule.is_default())).collect();
    from_pages.sort();
    in_catalog.sort();
    assert_eq!(from_pages, in_catalog);
}

#[test]
fn each_page_has_a_bad_example_that_fires_and_a_good_one_that_does_not() {
    let (suite, linter) = load();
    let selected = suite.rules.par_iter().filter(|rule| is_selected(&rule.name));
    let failures: Vec<String> = selected
        .flat_map_iter(|rule| {
            ["Bad", "Good"].into_iter().filter_map(|heading| {
                let problem = check_example(&linter, rule, heading).err()?;
                Some(format!("{}, under `## {heading}`: {problem}", rule.name))
            })
        })
        .collect();
    assert_none(&failures);
}

fn check_example(linter: &Linter, rule: &Rule, heading: &str) -> Result<(), String> {
    const FILE: &str = "example.cu";
    let page = std::fs::read_to_string(&rule.page).unwrap();
    let mut sources = Sources::default();
    sources.insert(FILE, &first_example(&page, heading).ok_or("no ```cuda block")?);
    let findings = linter.findings(&sources, FILE, rule, Variant::Faulty).map_err(|error| format!("{error:#}"))?;
    let is_right =
        if heading == "Bad" { findings.iter().any(|finding| finding.rule == rule.name) } else { findings.is_empty() };
    let found: Vec<_> = findings.iter().map(ToString::to_string).collect();
    if is_right { Ok(()) } else { Err(format!("found {found:?}")) }
}

fn first_example(page: &str, heading: &str) -> Option<String> {
    let section = page.lines().skip_while(|line| line.strip_prefix("## ") != Some(heading)).skip(1);
    let block = section.take_while(|line| !line.starts_with("## ")).skip_while(|line| *line != "```cuda").skip(1);
    let code: String = block.take_while(|line| *line != "```").flat_map(|line| [line, "\n"]).collect();
    (!code.is_empty()).then_some(code)
}
