//! One mistake gives one finding, distinct mistakes give one each, and an accepted finding hides no other.

use crate::programs::*;
use crate::sandbox::{NOTHING, Sandbox};

const LEADER: &str = "double-free";
const CONSEQUENCE: &str = "use-after-free";

/// Line 4 frees too early, which makes faults of lines 5 and 6. The arguments end those two lines.
fn freed_early(leader: &str, consequence: &str) -> String {
    format!(
        "void run(const float* h) {{
    float* d;
    cudaMalloc(&d, 10 * sizeof(float));
    cudaFree(d);
    cudaFree(d); {leader}
    {GOOD_COPY} {consequence}
}}\n"
    )
}

fn ignore(rule: &str) -> String {
    format!("// cuda-lint: ignore[{rule}]")
}

fn with_source(source: impl AsRef<[u8]>) -> Sandbox {
    Sandbox::repository().with("a.cu", source)
}

#[test]
fn a_consequence_waits_while_its_leader_is_reported() {
    let sandbox = with_source(freed_early("", ""));
    assert_eq!(sandbox.rules(""), [LEADER]);
    sandbox.run("").says("1 finding.");
}

#[test]
fn a_suppressed_leader_makes_way() {
    let sandbox = with_source(freed_early(&ignore(LEADER), ""));
    assert_eq!(sandbox.rules(""), [CONSEQUENCE]);
    sandbox.write("a.cu", freed_early(&ignore(LEADER), &ignore(CONSEQUENCE)));
    sandbox.run("--report-unused-suppressions").exits(0).says("2 suppressed");
}

#[test]
fn a_leader_that_is_off_makes_way() {
    let sandbox = with_source(freed_early("", "")).with("lax/b.cu", freed_early("", "").replace("run", "lax"));
    assert_eq!(sandbox.places(&format!("--ignore {LEADER}")), ["a.cu:6", "lax/b.cu:6"]);
    assert_eq!(sandbox.places(&format!("--select {CONSEQUENCE}")), ["a.cu:6", "lax/b.cu:6"]);
    sandbox.write("cuda-lint.toml", format!("[per-path-ignores]\n'lax/**' = ['{LEADER}']"));
    assert_eq!(sandbox.places(""), ["a.cu:5", "lax/b.cu:6"]);
    sandbox.write("cuda-lint.toml", format!("[per-path-ignores]\n'lax/**' = ['{LEADER}', '{CONSEQUENCE}']"));
    assert_eq!(sandbox.places(""), ["a.cu:5"]);
}

#[test]
fn a_baselined_leader_makes_way() {
    let sandbox = with_source(freed_early("", "").replace(GOOD_COPY, ""));
    sandbox.run("--write-baseline known.json").exits(0).says("Recorded 1 finding");
    sandbox.write("a.cu", freed_early("", ""));
    assert_eq!(sandbox.rules("--baseline known.json"), [CONSEQUENCE]);
    sandbox.write("a.cu", freed_early("", &ignore(CONSEQUENCE)));
    assert_eq!(sandbox.rules("--baseline known.json --report-unused-suppressions"), NOTHING);
}

#[test]
fn a_new_baseline_records_the_consequences_too() {
    let sandbox = with_source(freed_early("", ""));
    sandbox.run("--write-baseline known.json").exits(0).says("Recorded 2 findings");
    sandbox.run("--baseline known.json").exits(0).says("2 in the baseline");
    sandbox.run("--write-baseline known.json").exits(0).says("0 added, 0 removed");
}

#[test]
fn a_comment_on_a_waiting_consequence_is_in_use() {
    let sandbox = with_source(freed_early("", &ignore(CONSEQUENCE)));
    assert_eq!(sandbox.rules("--report-unused-suppressions"), [LEADER]);
    sandbox.write("a.cu", freed_early("", &ignore("leak")));
    assert_eq!(sandbox.rules("--report-unused-suppressions"), [LEADER, "unused-suppression"]);
}

#[test]
fn a_fault_that_several_runs_meet_is_reported_once() {
    let shared = |leader: &str| {
        format!(
            "template <bool AGAIN> {}",
            freed_early(leader, "").replace("(d);\n    cudaFree", "(d);\n    if (AGAIN) cudaFree")
        )
    };
    let caller =
        |name: &str, again: bool| format!("#include \"end.cuh\"\nvoid {name}(const float* h) {{ run<{again}>(h); }}\n");
    let sandbox = with_source(caller("a", true)).with("b.cu", caller("b", true)).with("end.cuh", shared(""));
    assert_eq!(sandbox.rules(""), [LEADER]);
    sandbox.write("end.cuh", shared(&ignore(LEADER)));
    assert_eq!(sandbox.places(""), ["end.cuh:6"]);
    // This caller meets the later fault alone, so it is a mistake of its own.
    sandbox.write("b.cu", caller("b", false));
    assert_eq!(sandbox.places(""), ["end.cuh:6"]);
    sandbox.write("end.cuh", shared(""));
    assert_eq!(sandbox.places(""), ["end.cuh:5", "end.cuh:6"]);
}

#[test]
fn a_consequence_that_needs_no_guess_names_none() {
    let guessed = "#ifdef USE_PINNED\nvoid pin(float** h) { cudaMallocHost(h, 40); }\n#endif\n";
    let sandbox = with_source(freed_early(&ignore(LEADER), "") + guessed);
    let run = sandbox.run("").exits(1).prints(CONSEQUENCE);
    assert!(!run.stdout.contains("assuming"), "{}", run.stdout);
}

#[test]
fn distinct_mistakes_on_one_buffer_give_a_finding_each() {
    let source = |comment: &str| {
        program(&format!("cudaMemcpy(d, h, 10, cudaMemcpyHostToDevice); {comment}\n    {TOUCH}\n    cudaFree(d);"))
    };
    assert_eq!(with_source(source("")).rules(""), ["size-in-elements", HOST_ACCESS, "double-free"]);
    assert_eq!(with_source(source(&ignore("size-in-elements"))).rules(""), [HOST_ACCESS, "double-free"]);
}

#[test]
fn one_mistake_on_each_of_two_buffers_gives_two_findings() {
    let other = "float* e;\n    cudaMalloc(&e, 10 * sizeof(float));\n    e[0] = 1;\n    e[1] = 1;\n    cudaFree(e);";
    assert_eq!(with_source(program(&format!("{TOUCH}\n    d[1] = 1;\n    {other}"))).places(""), ["a.cu:4", "a.cu:8"]);
}

#[test]
fn a_fault_that_waited_is_not_held_against_the_fix_of_its_leader() {
    let lost = "float* e;\n    cudaMalloc(&e, 10 * sizeof(float));\n    cudaMemset(e, 0, 10 * sizeof(float));";
    let source = |copy| program(&format!("{copy}\n    {lost}")) + "int main() { float h[10] = {}; run(h); run(h); }\n";
    let sandbox = with_source(source(BAD_COPY));
    assert_eq!(sandbox.rules(""), [ADDRESS]);
    sandbox.run("--fix").exits(1).says("Fixed 1 finding").prints("leak");
    assert_eq!(sandbox.read("a.cu"), source(GOOD_COPY));
}
