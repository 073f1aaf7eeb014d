//! Baseline entries whose findings are gone.

use crate::programs::*;
use crate::sandbox::Sandbox;

fn recorded() -> Sandbox {
    let sandbox = Sandbox::repository().with("a.cu", function("a", TOUCH)).with("b.cu", function("b", BAD_COPY));
    sandbox.write("nested/cuda-lint.toml", "");
    sandbox.write("nested/c.cu", function("c", "d[1] = 2;"));
    sandbox.run("--write-baseline known.json").exits(0);
    sandbox.with("cuda-lint.toml", "baseline = 'known.json'")
}

#[test]
fn stale_entries_are_counted_and_listed() {
    let sandbox = recorded();
    assert!(!sandbox.run("--report-stale-baseline").exits(0).stderr.contains("stale"));
    sandbox.write("b.cu", function("b", GOOD_COPY));
    sandbox.run("").exits(0).says("The baseline has 1 stale entry");
    sandbox.run("--report-stale-baseline").exits(1).says(&format!("b.cu no longer has this `{ADDRESS}`"));
    for narrower in ["a.cu", "nested", &format!("--ignore {ADDRESS}"), "--exclude b.cu"] {
        sandbox.run(&format!("--report-stale-baseline {narrower}")).exits(0);
    }
    assert!(!sandbox.run("--affected a.cu").exits(0).stderr.contains("stale"));
}

#[test]
fn pruning_removes_the_stale_entries_and_adds_none() {
    let sandbox = recorded();
    let before = sandbox.read("known.json");
    sandbox.write("b.cu", function("b", "d[2] = 3;"));
    std::fs::rename(sandbox.path("a.cu"), sandbox.path("moved.cu")).unwrap();
    sandbox.run("--prune-baseline").exits(1).prints("b.cu:4").says("Removed 1 stale entry");
    let kept = Vec::from_iter(before.lines().filter(|line| !line.contains("b.cu")));
    assert_eq!(Vec::from_iter(sandbox.read("known.json").lines()), kept);
    assert_eq!(sandbox.places(""), ["b.cu:4"]);

    std::fs::remove_file(sandbox.path("nested/c.cu")).unwrap();
    sandbox.run("--prune-baseline").says("Removed 1 stale entry");
    assert!(!sandbox.read("known.json").contains("c.cu"));
}

#[test]
fn pruning_keeps_the_entries_of_version_1_and_of_skipped_code() {
    let sandbox = crate::baseline::released();
    sandbox.run("--prune-baseline").exits(0).says("Removed 0 stale entries");
    let deep = format!("{TOUCH} int x = {}1{};", "(".repeat(3000), ")".repeat(3000));
    let sandbox = recorded().with("a.cu", function("a", &deep)).with("b.cu", [0; 100]);
    sandbox.run("--prune-baseline").exits(0).says("Removed 0 stale entries");
}

#[test]
fn pruning_needs_a_baseline() {
    Sandbox::repository().with("a.cu", program(TOUCH)).run("--prune-baseline").exits(2).says("no baseline is in use");
}
