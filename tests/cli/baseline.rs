//! Known findings.

use crate::programs::*;
use crate::sandbox::{NOTHING, Sandbox, as_saved};
use std::fs;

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
    // printf 'd[0]=1;' | sha256sum, and the same of 'float*d;cudaMalloc(&d,10*sizeof(float));cudaFree(d);'
    let hashes = r#""statement":"cac76f07cda39431","context":"90236d88a327d102""#;
    let entry = format!(r#"{{"path":"src/a.cu","rule":"{HOST_ACCESS}",{hashes}}}"#);
    let expected = format!("{{\n  \"version\": 2,\n  \"findings\": [\n    {entry}\n  ]\n}}\n");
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
    fs::remove_file(sandbox.path("b.cu")).unwrap();
    sandbox.write("src/a.cu", program(GOOD_COPY));
    sandbox.run("--write-baseline known.json").exits(0);
    assert!(!sandbox.read("known.json").contains(".cu"));
}

#[test]
fn known_findings_outlive_line_breaks_braces_and_split_strings() {
    let source = |loops, prints| function("a", loops) + &function("b", prints);
    let sandbox = recorded(&source("for (int i = 0; i < 9; i++) d[i] = h[i];", r#"printf("a b %f", d[0]);"#));
    let before = sandbox.read("known.json");
    let loops = "for (int i = 0;\ni < 9; i++) {\nd[i] =\nh[i];\n}";
    sandbox.write("src/a.cu", source(loops, "printf(\"a \"\n\"b %f\",\nd[0]);"));
    sandbox.run("--baseline known.json").exits(0).says("2 in the baseline");
    sandbox.run("--write-baseline known.json").exits(0).says("0 added, 0 removed");
    assert_eq!(sandbox.read("known.json"), before);
    sandbox.write("src/a.cu", source(loops, "printf(\"a b %f\", d[1]);"));
    assert_eq!(sandbox.places("--baseline known.json"), ["src/a.cu:14"]);
}

fn rename(sandbox: &Sandbox, from: &str, to: &str) {
    sandbox.write(to, fs::read(sandbox.path(from)).unwrap());
    fs::remove_file(sandbox.path(from)).unwrap();
}

#[test]
fn known_findings_move_with_their_file() {
    let sandbox = recorded(&program(TOUCH));
    rename(&sandbox, "src/a.cu", "lib/b.cu");
    sandbox.run("--baseline known.json").exits(0).says("1 in the baseline");
    sandbox.run("--baseline known.json lib/b.cu").exits(0).says("1 in the baseline");
    sandbox.write("lib/copy.cu", function("copy", TOUCH));
    assert_eq!(sandbox.places("--baseline known.json"), ["lib/copy.cu:4"]);
    sandbox.run("--write-baseline known.json lib/b.cu").exits(0).says("0 added, 0 removed.\n");
    assert!(!sandbox.read("known.json").contains("src/a.cu"));
}

#[test]
fn a_file_that_is_gone_excuses_only_its_successor() {
    let edited = program(&format!("int other;\n{TOUCH}"));
    let sandbox = recorded(&program(TOUCH)).with("lib/b.cu", &edited);
    fs::remove_file(sandbox.path("src/a.cu")).unwrap();
    assert_eq!(sandbox.places("--baseline known.json"), ["lib/b.cu:5"]);
    rename(&sandbox, "lib/b.cu", "lib/a.cu");
    assert_eq!(sandbox.places("--baseline known.json"), NOTHING);

    let sandbox = recorded(&program(TOUCH)).with("src/a.cu", program(GOOD_COPY)).with("b.cu", function("b", TOUCH));
    assert_eq!(sandbox.places("--baseline known.json"), ["b.cu:4"]);
}

#[test]
fn writing_for_some_rules_keeps_the_entries_of_the_others() {
    let sandbox = recorded(&(program(TOUCH) + &function("copy", BAD_COPY)));
    sandbox.write("src/a.cu", program("d[1] = 2;") + &function("copy", BAD_COPY) + &function("more", "d[2] = 3;"));
    rename(&sandbox, "src/a.cu", "lib/a.cu");
    let run = sandbox.run(&format!("--select {HOST_ACCESS} --write-baseline known.json")).exits(0);
    run.says("Recorded 2 findings in known.json: 2 added, 1 removed. Kept 1 that this run did not look for.");
    sandbox.run("--baseline known.json").exits(0).says("3 in the baseline");
    sandbox.run("--write-baseline known.json --ignore all").exits(0).says("0 added, 0 removed. Kept 3");
}

#[test]
fn a_skipped_file_keeps_its_entries() {
    let sandbox = recorded(&program(TOUCH)).with("src/a.cu", [0; 100]);
    sandbox.run("--write-baseline known.json").exits(0).says("0 removed. Kept 1");
}

#[test]
fn nested_projects_and_submodules_honour_the_roots_baseline() {
    for sandbox in [Sandbox::repository(), Sandbox::bare()] {
        let sandbox = sandbox.with("cuda-lint.toml", "baseline = 'known.json'").with("a.cu", function("a", TOUCH));
        let folders = ["nested", "module", "both"];
        for name in ["nested/cuda-lint.toml", "module/.git", "both/cuda-lint.toml", "both/.git"] {
            sandbox.write(name, "");
        }
        folders.iter().for_each(|name| sandbox.write(&format!("{name}/a.cu"), function(name, TOUCH)));
        sandbox.run("--write-baseline known.json").exits(0).says("4 added");
        sandbox.run("").exits(0).says("4 in the baseline");
        for name in folders {
            assert!(sandbox.read("known.json").contains(&format!("{name}/a.cu")));
            sandbox.run(&format!("{name}/a.cu")).exits(0).says("1 in the baseline");
        }
        sandbox.run_in("nested", "").exits(0).says("1 in the baseline");
        sandbox.run_in("module", "").exits(1);
        sandbox.run("--no-baseline nested").exits(1);
        sandbox.write("nested/own.json", r#"{"version": 2, "findings": []}"#);
        sandbox.write("nested/cuda-lint.toml", "baseline = 'own.json'");
        assert_eq!(sandbox.places(""), ["nested/a.cu:4"]);
    }
}

/// A project with eight findings, and the baseline that cuda-lint 0.1.0 wrote for it.
pub fn released() -> Sandbox {
    let sandbox = Sandbox::bare().with("cuda-lint.toml", "baseline = 'baseline-v1.json'");
    for name in ["baseline-v1.json", "src/layout.cu", "src/latin1.cu", "src/gbk.cu", "nested/inner.cu"] {
        sandbox.write(name, fs::read(format!("tests/cli/released/{name}")).unwrap());
    }
    sandbox.with("nested/cuda-lint.toml", "")
}

#[test]
fn version_1_opens_whole_and_excuses_nothing_new() {
    let sandbox = released();
    sandbox.run("").exits(0).says("8 in the baseline");
    sandbox.write("src/layout.cu", sandbox.read("src/layout.cu").replace("d[i] = h[i]", "d[i] = 0"));
    assert_eq!(sandbox.places(""), ["src/layout.cu:4"]);
}

#[test]
fn version_1_outlives_line_breaks_and_moves() {
    let sandbox = released();
    sandbox.write("src/layout.cu", sandbox.read("src/layout.cu").replace(",\n", ",").replace("= ", "=\n"));
    rename(&sandbox, "src/layout.cu", "lib/layout.cu");
    rename(&sandbox, "src/gbk.cu", "lib/chinese.cu");
    sandbox.run("").exits(0).says("8 in the baseline");
}

#[test]
fn version_1_migrates_in_parts_or_at_once() {
    let sandbox = released();
    for paths in ["src/layout.cu", "src/gbk.cu", "."] {
        sandbox.run(&format!("--write-baseline baseline-v1.json {paths}")).exits(0).says("0 added, 0 removed");
        sandbox.run("").exits(0).says("8 in the baseline");
    }
    assert_eq!(sandbox.read("baseline-v1.json").matches(r#""statement""#).count(), 8);
    let gbk = fs::read(sandbox.path("src/gbk.cu")).unwrap();
    sandbox.write("src/gbk.cu", encoding_rs::GBK.decode(&gbk).0.as_ref());
    sandbox.run("").exits(0).says("8 in the baseline");
}

#[test]
fn a_project_without_a_root_marker_can_use_one() {
    let sandbox = Sandbox::bare().with("src/a.cu", program(TOUCH));
    sandbox.run("--write-baseline known.json").exits(0);
    sandbox.run("--baseline known.json src/a.cu").exits(0).says("1 in the baseline");
}

#[test]
fn other_files_are_refused_and_left_alone() {
    let sandbox = Sandbox::repository().with("a.cu", program(TOUCH)).with("next.json", r#"{"version": 3}"#);
    sandbox.run("--baseline next.json").exits(2).says("has baseline format 3");
    sandbox.run("--baseline a.cu").exits(2).says("a.cu is not a cuda-lint baseline");
    sandbox.run("--write-baseline a.cu").exits(2).says("refusing to overwrite");
    assert_eq!(sandbox.read("a.cu"), program(TOUCH));
}
