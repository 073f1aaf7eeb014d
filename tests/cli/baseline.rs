//! Known findings.

use crate::programs::*;
use crate::sandbox::{NOTHING, Sandbox, as_saved};

fn recorded(source: &str) -> Sandbox {
    let sandbox = Sandbox::repository().with("src/a.cu", source);
    assert_eq!(sandbox.run("--write-baseline known.json").exits(0).says("Recorded").stdout, "");
    sandbox
}

#[test]
fn only_new_findings_are_reported() {
    let sandbox = recorded(&program(TOUCH));
    sandbox.run("--baseline known.json").exits(0).says("1 in the baseline");
    sandbox.run_in("src", "--baseline ../known.json a.cu").exits(0);
    sandbox.write("src/a.cu", program(TOUCH) + &function("added", "d[1] = 2;"));
    sandbox.write("src/b.cu", function("copied", TOUCH));
    assert_eq!(sandbox.places("--baseline known.json"), ["src/a.cu:10", "src/b.cu:4"]);
}

#[test]
fn known_findings_outlive_moves_comments_and_encodings() {
    let sandbox = recorded(&program(TOUCH));
    for source in as_saved(&format!("// größe\n\n{}", function("renamed", "int i;\n\td[ 0 ]=1; // why"))) {
        sandbox.write("src/a.cu", source);
        sandbox.run("--baseline known.json").exits(0).says("1 in the baseline");
    }
}

#[test]
fn of_equal_findings_the_added_one_is_new() {
    let (old, added) = (program(TOUCH), function("added", &format!("{TOUCH}\nint other;")));
    let sandbox = recorded(&old);
    sandbox.write("src/a.cu", format!("{added}{old}"));
    assert_eq!(sandbox.places("--baseline known.json"), ["src/a.cu:4"]);
    sandbox.write("src/a.cu", format!("{old}{added}"));
    assert_eq!(sandbox.places("--baseline known.json"), ["src/a.cu:10"]);
}

#[test]
fn the_file_has_a_version_and_a_line_for_each_finding() {
    // printf 'd[0]=1;' | sha256sum, and the same of 'float*d;cudaMalloc(&d,10*sizeof(float));cudaFree(d);}'
    let hashes = r#""code":"cac76f07cda39431","context":"75a482ba3c890d03""#;
    let entry = format!(r#"{{"path":"src/a.cu","rule":"{HOST_ACCESS}",{hashes}}}"#);
    let expected = format!("{{\n  \"version\": 1,\n  \"findings\": [\n    {entry}\n  ]\n}}\n");
    assert_eq!(recorded(&program(TOUCH)).read("known.json"), expected);
}

#[test]
fn the_config_can_name_the_baseline() {
    let sandbox = Sandbox::repository().with("a.cu", program(TOUCH)).with("cuda-lint.toml", "baseline = 'known.json'");
    sandbox.run("").exits(2).says("cannot read known.json");
    for _ in 0..2 {
        sandbox.run("--write-baseline known.json").exits(0).says("Recorded 1 finding");
    }
    assert_eq!(sandbox.places(""), NOTHING);
    assert_eq!(sandbox.places("--no-baseline"), ["a.cu:4"]);
}

#[test]
fn writing_for_some_files_keeps_the_entries_of_the_others() {
    let sandbox = recorded(&program(TOUCH)).with("b.cu", function("b", TOUCH));
    sandbox.run("--write-baseline known.json b.cu").exits(0);
    sandbox.run("--baseline known.json").exits(0).says("2 in the baseline");
    std::fs::remove_file(sandbox.path("b.cu")).unwrap();
    sandbox.write("src/a.cu", program(GOOD_COPY));
    sandbox.run("--write-baseline known.json").exits(0);
    assert!(!sandbox.read("known.json").contains(".cu"));
}

#[test]
fn a_project_without_a_root_marker_can_use_one() {
    let sandbox = Sandbox::bare().with("src/a.cu", program(TOUCH));
    sandbox.run("--write-baseline known.json").exits(0);
    sandbox.run("--baseline known.json src/a.cu").exits(0).says("1 in the baseline");
}

#[test]
fn other_files_are_refused_and_left_alone() {
    let sandbox = Sandbox::repository().with("a.cu", program(TOUCH)).with("next.json", r#"{"version": 2}"#);
    sandbox.run("--baseline next.json").exits(2).says("has baseline format 2");
    sandbox.run("--baseline a.cu").exits(2).says("a.cu is not a cuda-lint baseline");
    sandbox.run("--write-baseline a.cu").exits(2).says("refusing to overwrite");
    assert_eq!(sandbox.read("a.cu"), program(TOUCH));
}
