//! Each program in `programs/` gives exactly the findings that its `//~ rule` comments mark.
//! Unlike fixtures, they are only linted, so they need not be whole or fail on a GPU.

use cuda_lint_preprocess::Sources;
use cuda_lint_rules::{Rule, Settings, analyze};
use std::path::Path;

#[test]
fn programs_give_their_marked_findings() {
    let settings =
        Settings { rules: Rule::ALL.iter().copied().filter(|rule| rule.is_default()).collect(), ..Settings::default() };
    let (mut checked, mut failures) = (0, Vec::new());
    for entry in std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs")).unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        let marked: Vec<_> =
            (1..).zip(text.lines()).filter_map(|(line, code)| Some((line, code.split_once("//~ ")?.1))).collect();
        let sources = Sources::from_memory(&[("/project/main.cu", &text)]);
        let analysis = analyze(&sources, sources.files(), &settings, &|_, _| {});
        let line_of = |start: u32| text[..start as usize].matches('\n').count() + 1;
        let found: Vec<_> = analysis
            .diagnostics
            .iter()
            .map(|finding| (line_of(finding.primary.span.start), finding.rule.name()))
            .collect();
        if found != marked || !analysis.crashes.is_empty() || !analysis.skipped.is_empty() {
            failures.push(format!(
                "{}: marked {marked:?}, found {found:?}, {:?} {:?}",
                path.display(),
                analysis.crashes,
                analysis.skipped
            ));
        }
        checked += 1;
    }
    assert!(checked > 0 && failures.is_empty(), "{}", failures.join("\n"));
}
