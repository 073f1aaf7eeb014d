use serde_json::json;

use crate::project::{CONTROL, Project};

fn three_fixtures() -> Project {
    let project = Project::new();
    for name in ["one", "three", "two"] {
        project.write(&format!("fixtures/memset-value/{name}.cu"), CONTROL);
    }
    project
}

#[test]
fn partial_runs_merge_and_edits_go_stale() {
    let project = three_fixtures();
    assert_eq!(project.gpu_verify(&["run", "/one"]).code, 0);
    assert_eq!(project.verdicts(), ["confirmed", "not-run", "not-run"]);
    assert_eq!(project.gpu_verify(&["status"]).code, 1);
    assert!(project.gpu_verify(&["run", "--stale"]).stdout.contains("\n2 confirmed"));
    assert_eq!(project.gpu_verify(&["status"]).code, 0);

    project.write("fixtures/memset-value/one.cu", &CONTROL.replace('\n', "\r\n"));
    project.write("fixtures/memset-value/two.cu", &format!("{CONTROL}// Edited.\n"));
    assert_eq!(project.verdicts(), ["confirmed", "confirmed", "stale"]);
    assert_eq!(project.gpu_verify(&["status", "--json"]).code, 1);
    project.write("fixtures/support.cuh", &(project.read("fixtures/support.cuh") + "// Edited.\n"));
    assert_eq!(project.verdicts(), ["stale"; 3]);
}

#[test]
fn a_deleted_fixture_is_dropped_and_leaves_its_rule_short() {
    let project = three_fixtures();
    project.gpu_verify(&["run"]);
    std::fs::remove_file(project.path("fixtures/memset-value/two.cu")).unwrap();
    project.program("memset-value/quiet-a", "", "return verdict(true);");
    project.gpu_verify(&["run", "quiet"]);
    assert!(project.entry("memset-value/two").is_null());
    assert_eq!(project.verdicts(), ["confirmed"; 3]);
    let ran = project.gpu_verify(&["status"]);
    assert!(ran.code == 1 && ran.stderr.contains("memset-value has 2 of the 3"));
}

#[test]
fn a_guideline_need_not_fail_but_its_fix_must_pass() {
    let project = three_fixtures();
    project.write("rules/src/guidelines/warp_mask.md", "");
    project.firing("warp-mask/hidden", "// symptom: none", "", "");
    project.firing("warp-mask/unseen", "// symptom: wrong-result", "", "");
    assert_eq!(project.gpu_verify(&["run"]).code, 0);
    assert_eq!(project.verdicts()[3..], ["confirmed", "not-reproduced"]);
    assert_eq!(project.gpu_verify(&["status"]).code, 0);
    project.firing("warp-mask/unseen", "// symptom: wrong-result", "", "abort();");
    assert_eq!(project.gpu_verify(&["run", "--stale"]).code, 1);
    assert_eq!(project.gpu_verify(&["status"]).code, 1);
}

#[test]
fn a_malformed_fixture_fails_the_run_without_holding_up_the_rest() {
    let project = three_fixtures();
    project.firing("memset-value/typo", "// symptom: wrong", "", "");
    let ran = project.gpu_verify(&["run"]);
    assert!(ran.code == 1 && ran.stdout.contains("unknown symptom `wrong`"));
    assert_eq!(project.verdicts(), ["confirmed", "confirmed", "confirmed", "malformed"]);
    assert_eq!(project.gpu_verify(&["run", "no-such-name"]).code, 2);
}

#[test]
fn evidence_that_is_not_understood_is_left_alone() {
    let project = three_fixtures();
    for (text, message) in [("<<<<<<<", "not an evidence file"), (r#"{"version": 99}"#, "format version 99")] {
        project.write("fixtures/evidence.json", text);
        let ran = project.gpu_verify(&["run"]);
        assert!(ran.code == 2 && ran.stderr.contains(message));
        assert_eq!(project.read("fixtures/evidence.json"), text);
    }
}

#[test]
fn the_docs_say_only_what_is_confirmed_now() {
    let project = three_fixtures();
    project.gpu_verify(&["run"]);
    project.gpu_verify(&["docs"]);
    project.write("fixtures/memset-value/two.cu", &format!("{CONTROL}// Edited.\n"));
    assert_eq!(project.gpu_verify(&["docs"]).code, 0);
    let page = project.read("rules/src/sizes/memset_value.md");
    assert!(page.starts_with("# memset-value\n\n## Observed on a GPU\n"));
    assert_eq!(page.matches("`fixtures/memset-value/one.cu`: wrong result").count(), 1);
    assert!(page.contains("Mock GPU") && !page.contains("two.cu"));
    assert!(project.read("docs/gpu-verify.md").contains("| `memset-value` | 2 of 3 | 0 of 0 |"));
}

#[test]
fn format_1_as_first_released_opens_whole_and_is_saved_unchanged() {
    let project = three_fixtures();
    let released = json!({
        "source_sha256": "0".repeat(64),
        "verdict": "repair-fails",
        "problems": [{"verdict": "repair-fails", "detail": "after --fix: wrong result"}],
        "faulty": {"observed": "wrong result", "showed": 4, "runs": 5},
        "clean_under": ["memcheck"],
        "repair_passes": false,
        "pinned_for_managed": true,
        "environment": {"gpu": "Old GPU", "arch": "sm_90", "driver": "1", "toolkit": "13.0.88", "addressing": "none"},
    });
    let file = json!({"version": 1, "fixtures": {"memset-value/two": released}});
    project.write("fixtures/evidence.json", &file.to_string());
    assert_eq!(project.gpu_verify(&["run", "/one"]).code, 0);
    assert_eq!(project.entry("memset-value/two"), released);
    assert!(project.read("fixtures/evidence.json").contains("\"version\": 1,"));
}
