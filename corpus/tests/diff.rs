//! `corpus diff` between two mock linters. Each prints what was laid down for it, by the folder and flags of its run.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

const FIXTURE: &str = "// symptom: wrong-result\n#ifdef FIXED\n#endif\nlose(); //~ leak\n";

struct Project(TempDir);

impl Project {
    /// One fixture and two checkouts, on which neither linter finds anything.
    fn new() -> Self {
        let project = Self(TempDir::new().unwrap());
        project.write("corpus/projects.tsv", "name\trepo\tcommit\tkeep\none\to/one\tabc\ntwo\to/two\tdef\t-cuda/\n");
        project.write(
            "corpus/verdicts.tsv",
            "project\tpath\tline\trule\tverdict\treason\none\ta.cu\t3\tleak\ttrue\twhy\n",
        );
        project.write("fixtures/leak/lost.cu", FIXTURE);
        for file in ["rules/src/lifetimes/leak.md", "fixtures/support.cuh", "checkouts/one/a.cu", "checkouts/two/b.cu"]
        {
            project.write(file, "");
        }
        for linter in ["old", "new"] {
            symlink(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mock-build"), project.0.path().join(linter)).unwrap();
            for run in ["one", "two", "faulty", "fixed"] {
                project.reports(linter, run, &[]);
            }
        }
        project
    }

    fn write(&self, file: &str, text: &str) {
        let file = self.0.path().join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    fn reports(&self, linter: &str, run: &str, findings: &[Value]) {
        self.write(&format!("{linter}.{run}.json"), &json!(findings).to_string());
    }

    /// Checks the exit status, and returns standard output, or standard error for status 2.
    #[track_caller]
    fn diff(&self, arguments: &[&str], status: i32) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_corpus"));
        let run = command.args(["diff", "old", "new"]).args(arguments).current_dir(&self.0).output().unwrap();
        assert_eq!(run.status.code(), Some(status), "{run:?}");
        String::from_utf8(if status == 2 { run.stderr } else { run.stdout }).unwrap()
    }
}

fn leak(path: &str, line: u32) -> Value {
    json!({"path": path, "start": {"line": line, "column": 1}, "rule": "leak", "message": "lost", "fix": null})
}

fn with(mut finding: Value, key: &str, value: Value) -> Value {
    finding[key] = value;
    finding
}

#[test]
fn equal_findings_pass_whatever_their_fingerprints() {
    let project = Project::new();
    project.reports("old", "one", &[with(leak("a.cu", 3), "fingerprint", json!("1"))]);
    project.reports("new", "one", &[with(leak("a.cu", 3), "fingerprint", json!("2"))]);
    assert_eq!(project.diff(&["checkouts"], 0), "0 gone, 0 new, 0 changed, 1 the same (fixtures: 1, projects: 2)\n");
}

#[test]
fn gone_and_new_findings_are_listed_with_their_verdicts() {
    let project = Project::new();
    project.reports("old", "one", &[leak("a.cu", 3)]);
    project.reports("new", "one", &[leak("a\u{1b}.cu", 3)]);
    project.reports("new", "two", &[leak("x-cuda/b.cu", 5), leak("x-hip/b.cu", 5)]);
    let expected = "+ one a\u{fffd}.cu:3 leak: lost\n- one a.cu:3 leak: lost [judged true]\n+ two x-cuda/b.cu:5 leak: lost\n\
        1 gone, 2 new, 0 changed, 0 the same (fixtures: 1, projects: 2)\n";
    assert_eq!(project.diff(&["checkouts"], 1), expected);
}

#[test]
fn a_change_to_any_part_is_shown() {
    for (key, value, note) in [
        ("message", json!("dropped"), "was: lost"),
        ("fix", json!({"safe": true}), "fix: null -> {\"safe\":true}"),
        ("start", json!({"line": 4, "column": 9}), "column: 1 -> 9"),
    ] {
        let project = Project::new();
        project.reports("old", "one", &[leak("a.cu", 4)]);
        project.reports("new", "one", &[with(leak("a.cu", 4), key, value)]);
        let text = project.diff(&["checkouts"], 1);
        assert!(text.starts_with("~ one a.cu:4 leak: "), "{text}");
        assert!(text.contains(&format!("\n    {note}\n0 gone, 0 new, 1 changed")), "{text}");
    }
}

#[test]
fn findings_on_one_line_count_apart() {
    let project = Project::new();
    project.reports("old", "one", &[with(leak("a.cu", 4), "message", json!("first")), leak("a.cu", 4)]);
    project.reports("new", "one", &[leak("a.cu", 4)]);
    let text = project.diff(&["checkouts"], 1);
    assert!(text.starts_with("- one a.cu:4 leak: first\n1 gone, 0 new, 0 changed, 1 the same"), "{text}");
}

#[test]
fn both_builds_of_a_fixture_are_compared_unless_a_project_is_named() {
    let project = Project::new();
    project.reports("old", "faulty", &[leak("leak/lost.cu", 4)]);
    project.reports("new", "fixed", &[leak("leak/lost.cu", 4)]);
    let expected = "- fixtures leak/lost.cu:4 leak: lost\n+ fixtures(FIXED) leak/lost.cu:4 leak: lost\n\
        1 gone, 1 new, 0 changed, 0 the same (fixtures: 1, projects: 0)\n";
    assert_eq!(project.diff(&[], 1), expected);
    assert!(project.diff(&["checkouts", "--project", "two"], 0).ends_with("(fixtures: 0, projects: 1)\n"));
}

#[test]
fn what_cannot_be_compared_is_an_error() {
    let project = Project::new();
    fs::remove_file(project.0.path().join("new.two.json")).unwrap();
    assert!(project.diff(&["checkouts"], 2).contains("new failed on two"));
    assert!(project.diff(&["elsewhere"], 2).contains("is missing: check out o/one at abc"));
    project.write("fixtures/leak/bare.cu", "");
    assert!(project.diff(&[], 2).contains("the fixture leak/bare is malformed"));
}
