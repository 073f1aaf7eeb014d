//! Comments that silence findings.

use crate::programs::*;
use crate::sandbox::{NOTHING, Sandbox, as_saved};

fn with_body(body: &str) -> Sandbox {
    Sandbox::repository().with("a.cu", program(&body.replace("RULE", HOST_ACCESS)))
}

#[test]
fn every_form_silences_a_finding() {
    for body in [
        "d[0] = 1; // cuda-lint: ignore[RULE] it is mapped",
        "// cuda-lint: ignore[leak, RULE]\nd[0] = 1;",
        "d[0] = 1;\n// cuda-lint: ignore-file[memory-spaces]",
        "d[0] = 1; // NOLINT(cuda-lint-RULE)",
        "// NOLINTNEXTLINE(misc-other,cuda-lint-RULE)\nd[0] = 1;",
        "// NOLINTBEGIN(cuda-lint-*)\n\nd[0] = 1;\n// NOLINTEND(cuda-lint-*)",
    ] {
        let run = with_body(body).run("--format sarif").exits(0).says("no findings (1 suppressed)");
        assert_eq!(run.json()["runs"][0]["results"], serde_json::json!([]));
    }
}

#[test]
fn a_comment_after_a_call_of_several_lines_covers_it() {
    for comment in [format!("cuda-lint: ignore[{ADDRESS}]"), format!("NOLINT(cuda-lint-{ADDRESS})")] {
        let call = BAD_COPY.replace(", ", ",\n");
        let sandbox = Sandbox::repository().with("a.cu", program(&format!("{call} // {comment}")));
        sandbox.run("--report-unused-suppressions").exits(0).says("1 suppressed");
        sandbox.write("a.cu", program(&format!("{call}\nint next; // {comment}")));
        assert_eq!(sandbox.rules(""), [ADDRESS]);
    }
}

#[test]
fn a_comment_reaches_no_other_rule_or_line() {
    for body in
        ["d[0] = 1; // NOLINT", "d[0] = 1; // cuda-lint: ignore[leak]", "; // cuda-lint: ignore[RULE]\nd[0] = 1;"]
    {
        assert_eq!(with_body(body).rules(""), [HOST_ACCESS], "{body}");
    }
}

#[test]
fn a_misspelt_rule_gets_a_warning() {
    let run = with_body("d[0] = 1; // cuda-lint: ignore[host-access]").run("").exits(1);
    run.says("a.cu:4: this suppression has no effect").says(&format!("the nearest is `{HOST_ACCESS}`"));
}

#[test]
fn unused_suppressions_are_reported_on_request() {
    let sandbox = with_body("d[0] = 1; // cuda-lint: ignore[RULE]\n// NOLINT(cuda-lint-double-free)");
    assert_eq!(sandbox.places(""), NOTHING);
    assert_eq!(sandbox.places("--report-unused-suppressions"), ["a.cu:5"]);
    sandbox.write("cuda-lint.toml", "report-unused-suppressions = true");
    assert_eq!(sandbox.rules(""), ["unused-suppression"]);
    assert_eq!(sandbox.rules("--select leak"), NOTHING);
}

#[test]
fn comments_work_however_the_file_was_saved() {
    for source in as_saved(&program(&format!("// cuda-lint: ignore[{HOST_ACCESS}] größe\n{TOUCH}"))) {
        Sandbox::repository().with("a.cu", source).run("").exits(0).says("1 suppressed");
    }
}
