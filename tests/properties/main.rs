//! Changes that must change no finding, tried on samples of the fixtures.
//!
//! `SEED=7 SAMPLE=300 cargo test --test properties` draws other, and larger, samples.

mod random;
mod rewrite;
#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;

use random::Random;
use rewrite::{Piece, pieces};
use sandbox::Sandbox;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

const SUPPORT: &str = include_str!("../../fixtures/support.cuh");
const ARGS: &str = "--format json --select all -U FIXED";

/// One fixture's files, by their path under `fixtures/`.
type Program = BTreeMap<String, Vec<Piece>>;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()));
    paths.sort();
    paths
}

fn fixtures() -> Vec<Program> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures");
    let name = |file: &Path| file.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
    let load = |path: PathBuf| {
        let files = if path.is_dir() { entries(&path) } else { vec![path] };
        files.iter().map(|file| (name(file), pieces(&fs::read_to_string(file).unwrap()))).collect()
    };
    entries(&root).iter().flat_map(|rule| entries(rule)).map(load).collect()
}

/// Each property has a `stream` of its own, so that together they see more fixtures.
fn sample(stream: u64) -> (Vec<Program>, Random) {
    let (mut programs, mut random) = (fixtures(), Random(setting("SEED", 1) << 8 | stream));
    random.shuffle(&mut programs);
    programs.truncate(setting("SAMPLE", 40) as usize);
    (programs, random)
}

fn project(programs: &[Program]) -> Sandbox {
    let sandbox = Sandbox::repository().with("support.cuh", SUPPORT);
    for (path, pieces) in programs.iter().flatten() {
        sandbox.write(path, String::from_iter(pieces.iter().map(|piece| piece.text.as_str())));
    }
    sandbox
}

fn findings(sandbox: &Sandbox, args: &str) -> Vec<Value> {
    let run = sandbox.run(&format!("{ARGS} {args}"));
    assert!(run.code < 2 && !run.stderr.contains("kipped"), "{}", run.stderr);
    run.json().as_array().unwrap().clone()
}

/// Each finding's path, rule and piece of text, which a rewrite keeps though it moves lines and columns.
fn anchored_findings(programs: &[Program]) -> Vec<String> {
    let anchor = |finding: Value| {
        let path = finding["path"].as_str().unwrap();
        let start = ["line", "column"].map(|key| finding["start"][key].as_u64().unwrap() as usize);
        let pieces = programs.iter().find_map(|program| program.get(path));
        format!("{path} {} {:?}", finding["rule"], pieces.map(|pieces| rewrite::index_at(pieces, start)))
    };
    findings(&project(programs), "").into_iter().map(anchor).collect()
}

fn assert_harmless(stream: u64, rewrite: fn(&mut Program, &mut Random)) {
    let (original, mut random) = sample(stream);
    let mut rewritten = original.clone();
    rewritten.iter_mut().for_each(|program| rewrite(program, &mut random));
    assert!(original.iter().zip(&rewritten).filter(|(old, new)| old != new).count() > original.len() / 2);
    let (before, after) = (anchored_findings(&original), anchored_findings(&rewritten));
    assert!(before.len() > original.len() / 4, "too few findings to tell: {before:?}");
    let only_in = |a: &[String], b: &[String]| Vec::from_iter(a.iter().filter(|found| !b.contains(found)).cloned());
    assert!(before == after, "lost: {:#?}\nnew: {:#?}", only_in(&before, &after), only_in(&after, &before));
}

#[test]
fn renaming_changes_no_finding() {
    assert_harmless(0, rewrite::rename);
}

#[test]
fn reformatting_changes_no_finding() {
    assert_harmless(1, rewrite::reformat);
}

#[test]
fn comments_change_no_finding() {
    assert_harmless(2, rewrite::add_comments);
}

#[test]
fn neither_threads_nor_the_order_of_paths_change_a_finding() {
    let (programs, mut random) = sample(3);
    let (sandbox, mut paths) = (project(&programs), Vec::from_iter(programs.iter().flat_map(Program::keys).cloned()));
    let expected = findings(&sandbox, "-j 1");
    assert!(!expected.is_empty());
    for jobs in [2, 7] {
        random.shuffle(&mut paths);
        assert_eq!(findings(&sandbox, &format!("-j {jobs} support.cuh {}", paths.join(" "))), expected);
    }
}

#[test]
fn one_file_gets_its_findings_of_the_full_run() {
    let programs = Vec::from_iter(fixtures().into_iter().filter(|program| program.len() > 1));
    let sandbox = project(&programs);
    let all = findings(&sandbox, "");
    assert!(!all.is_empty());
    for path in programs.iter().flat_map(Program::keys) {
        let own = Vec::from_iter(all.iter().filter(|finding| finding["path"] == **path).cloned());
        assert_eq!(findings(&sandbox, path), own, "{path}");
    }
}
