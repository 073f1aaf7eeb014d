//! `--add-ignores`.

use crate::programs::*;
use crate::sandbox::{Sandbox, as_saved};

fn ignored(source: &str) -> String {
    let sandbox = Sandbox::repository().with("a.cu", source);
    sandbox.run("--add-ignores").exits(0).says("Suppressed ").says("no findings left");
    sandbox.run("--report-unused-suppressions").exits(0);
    let after = sandbox.read("a.cu");
    sandbox.run("--add-ignores").exits(0);
    assert_eq!(sandbox.read("a.cu"), after);
    after
}

#[test]
fn each_line_gets_one_comment_above_it() {
    let commented = |rules: &str, code: &str| program(&format!("// cuda-lint: ignore[{rules}]\n    {code}"));
    assert_eq!(ignored(&program(TOUCH)), commented(HOST_ACCESS, TOUCH));
    let both = format!("{BAD_COPY} {TOUCH}");
    assert_eq!(ignored(&program(&both)), commented(&format!("{HOST_ACCESS}, {ADDRESS}"), &both));
    let for_another_tool = format!("// NOLINTNEXTLINE(misc-a)\n    {TOUCH}");
    assert_eq!(ignored(&program(&for_another_tool)), commented(HOST_ACCESS, &for_another_tool));
}

#[test]
fn a_fault_that_waits_behind_another_is_covered_too() {
    let after = ignored(&program("cudaFree(d);\n    cudaFree(d);\n    cudaMemset(d, 0, 4);"));
    assert!(after.contains("ignore[double-free]") && after.contains("ignore[use-after-free]"), "{after}");
}

#[test]
fn no_line_is_added_within_a_comment_a_string_or_a_splice() {
    for before in ["/* a\n    b */", "puts(R\"(a\n    b)\");", "int a = \\\n    1;"] {
        let expected = program(&format!("{before} /* cuda-lint: ignore[{HOST_ACCESS}] */ {TOUCH}"));
        assert_eq!(ignored(&program(&format!("{before} {TOUCH}"))), expected);
    }
}

#[test]
fn a_file_stays_as_it_was_saved() {
    let [before, after] = ["", &format!("// cuda-lint: ignore[{HOST_ACCESS}]\n    ")]
        .map(|comment| as_saved(&format!("// größe\n{}", program(&format!("{comment}{TOUCH}")))));
    for (before, after) in before.into_iter().zip(after) {
        let sandbox = Sandbox::repository().with("a.cu", before);
        sandbox.run("--add-ignores").exits(0);
        assert_eq!(std::fs::read(sandbox.path("a.cu")).unwrap(), after);
    }
}

#[test]
fn a_diff_changes_nothing_and_known_findings_get_no_comment() {
    let sandbox = Sandbox::repository().with("a.cu", function("a", TOUCH));
    sandbox.run("--add-ignores --diff").exits(1).prints("+    // cuda-lint: ignore[").says("Would suppress 1 finding");
    sandbox.run("--write-baseline known.json").exits(0);
    sandbox.run("--add-ignores --baseline known.json").exits(0);
    assert_eq!(sandbox.read("a.cu"), function("a", TOUCH));
}
