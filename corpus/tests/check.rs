//! `corpus check` against a mock linter, which prints the `findings.json` of the folder that it runs in.
#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

const VERDICTS: &str = "# model-labelled\nproject\tpath\tline\trule\tverdict\treason\n\
    one\ta.cu\t3\tleak\ttrue\tnever freed\n\
    one\ta.cu\t9\tleak\tfalse\tfreed by its owner\n\
    two\tx-cuda/b.cu\t5\tdouble-free\ttrue\tfreed twice\n";
const ONE: [(&str, u32, &str); 2] = [("a.cu", 3, "leak"), ("a.cu", 9, "leak")];
const TWO: (&str, u32, &str) = ("x-cuda/b.cu", 5, "double-free");

struct Corpus(TempDir);

impl Corpus {
    /// Two projects whose findings match their verdicts.
    fn new() -> Self {
        let corpus = Self(TempDir::new().unwrap());
        corpus.write("corpus/projects.tsv", "name\trepo\tcommit\tkeep\none\to/one\tabc\ntwo\to/two\tdef\t-cuda/\n");
        corpus.write("corpus/verdicts.tsv", VERDICTS);
        corpus.reports("one", &ONE);
        corpus.reports("two", &[TWO]);
        corpus
    }

    fn write(&self, file: &str, text: &str) {
        let file = self.0.path().join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    fn reports(&self, project: &str, findings: &[(&str, u32, &str)]) {
        let findings = findings
            .iter()
            .map(|(path, line, rule)| json!({"path": path, "start": {"line": line}, "rule": rule, "message": "text"}));
        self.write(&format!("checkouts/{project}/findings.json"), &serde_json::Value::from_iter(findings).to_string());
    }

    /// Checks the exit status, and returns all that was printed.
    #[track_caller]
    fn check(&self, arguments: &[&str], status: i32) -> String {
        let run = Command::new(env!("CARGO_BIN_EXE_corpus"))
            .args(["check", "checkouts", "--cuda-lint", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mock-cuda-lint")])
            .args(arguments)
            .current_dir(&self.0)
            .output()
            .unwrap();
        let text = String::from_utf8([run.stdout, run.stderr].concat()).unwrap();
        assert_eq!(run.status.code(), Some(status), "{text}");
        text
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

#[test]
fn matching_findings_pass_and_give_precision() {
    let text = Corpus::new().check(&[], 0);
    assert_has(&text, "## False findings still reported\n\n- one a.cu:9 leak: freed by its owner\n");
    assert_has(&text, "| leak | 1 | 1 | 0 | 50.0% |\n| all | 2 | 1 | 0 | 66.7% |");
    assert_has(&text, "| one | 1 | 1 | 0 | 50.0% |\n| two | 1 | 0 | 0 | 100.0% |");
}

#[test]
fn a_finding_without_a_verdict_fails() {
    let corpus = Corpus::new();
    corpus.reports("one", &[ONE[0], ONE[1], ("a\u{1b}.cu", 3, "stream-race")]);
    let text = corpus.check(&[], 1);
    assert_has(&text, "## Findings with no verdict\n\n- one a\u{fffd}.cu:3 stream-race: text\n");
    assert_has(&text, "| stream-race | 0 | 0 | 1 | - |");
}

#[test]
fn a_lost_true_finding_fails() {
    let corpus = Corpus::new();
    corpus.reports("two", &[]);
    let text = corpus.check(&[], 1);
    assert_has(&text, "## True findings that are lost\n\n- two x-cuda/b.cu:5 double-free: freed twice\n");
    assert_has(&text, "| two | 0 | 0 | 0 | - |");
}

#[test]
fn a_known_miss_is_listed_and_counts_once_it_is_found() {
    let corpus = Corpus::new();
    corpus.write("corpus/verdicts.tsv", &VERDICTS.replace("true\tfreed twice", "missed\tfreed twice"));
    let text = corpus.check(&[], 0);
    assert_has(&text, "## Misses that are now found\n\n- two x-cuda/b.cu:5 double-free");
    assert_has(&text, "| two | 1 | 0 | 0 | 100.0% |");
    corpus.reports("two", &[]);
    assert_has(&corpus.check(&[], 0), "## Known misses\n\n- two x-cuda/b.cu:5 double-free");
}

#[test]
fn a_mended_false_finding_passes_and_stops_counting() {
    let corpus = Corpus::new();
    corpus.reports("one", &ONE[..1]);
    let text = corpus.check(&[], 0);
    assert_has(&text, "## False findings that are gone\n\n- one a.cu:9 leak");
    assert_has(&text, "| all | 2 | 0 | 0 | 100.0% |");
}

#[test]
fn a_line_counts_once_and_paths_outside_the_filter_not_at_all() {
    let corpus = Corpus::new();
    corpus.reports("two", &[TWO, TWO, ("x-hip/b.cu", 5, "double-free")]);
    assert_has(&corpus.check(&[], 0), "| two | 1 | 0 | 0 | 100.0% |");
}

#[test]
fn a_missing_checkout_is_an_error_unless_it_is_left_out() {
    let corpus = Corpus::new();
    fs::remove_dir_all(corpus.0.path().join("checkouts/two")).unwrap();
    assert_has(&corpus.check(&[], 2), "is missing: check out o/two at def");
    assert_has(&corpus.check(&["--project", "one"], 0), "| all | 1 | 1 | 0 | 50.0% |");
    assert_has(&corpus.check(&["--project", "three"], 2), "no project `three`");
}

#[test]
fn a_git_checkout_must_be_at_the_pinned_commit() {
    if Command::new("git").arg("--version").output().is_err() {
        return eprintln!("skipped: no git");
    }
    let corpus = Corpus::new();
    let commit = "1".repeat(40);
    corpus.write("checkouts/one/.git/HEAD", &commit);
    corpus.write("checkouts/one/.git/objects/.keep", "");
    corpus.write("checkouts/one/.git/refs/.keep", "");
    assert_has(&corpus.check(&[], 2), "is at another commit");
    corpus.write("corpus/projects.tsv", &format!("name\trepo\tcommit\tkeep\none\to/one\t{commit}\ntwo\to/two\tdef\n"));
    corpus.check(&[], 0);
}

#[test]
fn a_failing_linter_is_an_error() {
    let corpus = Corpus::new();
    corpus.write("checkouts/two/findings.json", "[{");
    assert_has(&corpus.check(&[], 2), "cuda-lint's output for two");
    fs::remove_file(corpus.0.path().join("checkouts/two/findings.json")).unwrap();
    assert_has(&corpus.check(&[], 2), "cuda-lint failed on two");
}

#[test]
fn a_bad_verdict_is_refused_with_its_line() {
    let corpus = Corpus::new();
    for (row, error) in [
        ("one\ta.cu\t3\tleak\tfalse\twhy", "one a.cu:3 leak has a verdict already"),
        ("one\ta.cu\t4\tleak\tmaybe\twhy", "`maybe` is no verdict"),
        ("one\ta.cu\tfour\tleak\ttrue\twhy", "`four` is no line number"),
        ("one\ta.cu\t4\tleak\ttrue", "a verdict needs a reason"),
        ("one\ta.cu\t4\tleak\ttrue\twhy\tmore", "more than 6 columns"),
        ("six\ta.cu\t4\tleak\ttrue\twhy", "projects.tsv has no project `six`"),
    ] {
        corpus.write("corpus/verdicts.tsv", &format!("{VERDICTS}{row}\n"));
        assert_has(&corpus.check(&[], 2), &format!("verdicts.tsv:6: {error}"));
    }
    corpus.write("corpus/verdicts.tsv", "one\ta.cu\t3\tleak\ttrue\twhy\n");
    assert_has(&corpus.check(&[], 2), "must start with the tab-separated header");
}

#[test]
fn tables_may_have_a_bom_and_crlf() {
    let corpus = Corpus::new();
    let clean = corpus.check(&[], 0);
    corpus.write("corpus/verdicts.tsv", &format!("\u{feff}{}", VERDICTS.replace('\n', "\r\n")));
    assert_eq!(corpus.check(&[], 0), clean);
}

#[test]
fn the_recorded_tables_are_well_formed() {
    let corpus = Corpus::new();
    corpus.reports("llm.c", &[]);
    let tables = Path::new(env!("CARGO_MANIFEST_DIR")).to_str().unwrap();
    assert_has(&corpus.check(&["--tables", tables, "--project", "llm.c"], 1), "## True findings that are lost");
}
