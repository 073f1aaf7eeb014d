//! `--since`, in real repositories.

use crate::programs::*;
use crate::sandbox::{NOTHING, Sandbox};
use std::fs;

fn with_an_old_finding() -> Sandbox {
    Sandbox::bare().with("old.cu", function("old", TOUCH)).committed()
}

#[test]
fn only_new_findings_are_reported_and_nothing_is_touched() {
    let sandbox = with_an_old_finding();
    sandbox.run("--since HEAD").exits(0).says("no findings (1 there before)");
    sandbox.write("old.cu", function("above", BAD_COPY) + &function("old", TOUCH) + &function("copy", TOUCH));
    sandbox.write("untracked.cu", function("untracked", TOUCH));
    let state =
        || (fs::read(sandbox.path(".git/index")).unwrap(), sandbox.read("old.cu"), sandbox.git("count-objects"));
    let before = state();
    assert_eq!(sandbox.places("--since HEAD"), ["old.cu:4", "old.cu:16", "untracked.cu:4"]);
    assert_eq!(sandbox.places("--since HEAD untracked.cu"), ["untracked.cu:4"]);
    assert_eq!(state(), before);

    let sandbox = sandbox.committed();
    sandbox.git("tag -a -m first v1 HEAD~");
    assert_eq!(sandbox.places("--since HEAD"), NOTHING);
    assert_eq!(sandbox.places("--since v1").len(), 3);
}

#[test]
fn a_new_finding_may_lie_in_a_file_that_did_not_change() {
    for (file, edited, place) in crate::hook::BREAKING_EDITS {
        let sandbox = crate::hook::sources(Sandbox::bare()).committed().with(file, edited);
        sandbox.run("--since HEAD").exits(1).prints(place);
        sandbox.run(&format!("--since HEAD --affected {file}")).exits(1).prints(place);
        sandbox.committed().run("--since HEAD").exits(0);
    }
}

#[test]
fn a_deleted_file_is_there_at_the_commit() {
    let managed = ALLOCATOR.replace("cudaMalloc", "cudaMallocManaged");
    let sandbox = Sandbox::bare().with("a/use.cu", CALLER).with("a/make.cu", managed).committed();
    fs::remove_file(sandbox.path("a/make.cu")).unwrap();
    sandbox.write("a/other.cu", ALLOCATOR);
    assert_eq!(sandbox.places("--since HEAD"), ["a/use.cu:4"]);

    let sandbox = sandbox.committed();
    sandbox.git("mv a/other.cu a/third.cu");
    assert_eq!(sandbox.places("--since HEAD"), NOTHING);
}

#[test]
fn reformatting_and_renaming_make_no_finding_new() {
    let filler = String::from_iter((0..9).map(|index| format!("int value{index};\n")));
    let sandbox = Sandbox::bare().with("größe 1.cu", function("old", TOUCH) + &filler).committed();
    sandbox.write("größe 1.cu", (function("old", "d[0]\n=\n1;") + &filler).replace('\n', "\r\n"));
    assert_eq!(sandbox.places("--since HEAD"), NOTHING);

    fs::remove_file(sandbox.path("größe 1.cu")).unwrap();
    sandbox.write("lib/cuda-lint.toml", "");
    sandbox.write("lib/new.cu", function("old", &format!("h++;\n{TOUCH}\nh--;")) + &filler);
    assert_eq!(sandbox.places("--since HEAD"), NOTHING);
    sandbox.write("lib/new.cu", function("unrelated", &format!("h++;\n{TOUCH}")));
    assert_eq!(sandbox.places("--since HEAD"), ["lib/new.cu:5"]);
}

#[test]
fn an_old_finding_hides_no_new_one() {
    let twice = "cudaFree(d);\n    cudaFree(d);";
    let sandbox = Sandbox::bare().with("a.cu", program(twice)).committed();
    sandbox.write("a.cu", program(&format!("{twice}\n    cudaMemset(d, 0, 4);")));
    assert_eq!(sandbox.rules("--since HEAD"), ["use-after-free"]);

    let sandbox = with_an_old_finding();
    sandbox.run("--write-baseline known.json").exits(0);
    sandbox.write("old.cu", function("old", TOUCH) + &function("copy", TOUCH));
    assert_eq!(sandbox.rules("--since HEAD --baseline known.json"), [HOST_ACCESS]);
}

#[test]
fn removing_a_comment_makes_its_finding_new_and_turning_a_rule_on_does_not() {
    let sandbox = Sandbox::bare().with("a.cu", program(&format!("{TOUCH} // cuda-lint: ignore[all]"))).committed();
    sandbox.write("cuda-lint.toml", "extend-select = ['unchecked-error']");
    assert!(!sandbox.places("").is_empty());
    assert_eq!(sandbox.places("--since HEAD"), NOTHING);
    assert_eq!(sandbox.with("a.cu", program(TOUCH)).rules("--since HEAD"), [HOST_ACCESS]);
}

#[test]
fn only_new_findings_are_fixed() {
    let sandbox = Sandbox::bare().with("a.cu", function("old", BAD_COPY)).committed();
    sandbox.write("a.cu", function("old", BAD_COPY) + &function("copy", BAD_COPY));
    sandbox.run("--since HEAD --fix").exits(0);
    assert_eq!(sandbox.read("a.cu"), function("old", BAD_COPY) + &function("copy", GOOD_COPY));
}

#[test]
fn a_submodule_is_read_at_the_commit_that_was_recorded() {
    let (library, sandbox) = (with_an_old_finding(), Sandbox::bare().committed());
    sandbox.git(&format!("submodule add {} lib", shlex::try_quote(library.path("").to_str().unwrap()).unwrap()));
    let sandbox = sandbox.committed().with("lib/old.cu", function("old", TOUCH) + &function("more", BAD_COPY));
    sandbox.git_in("lib", "commit -am more");
    for paths in ["", "lib"] {
        assert_eq!(sandbox.places(&format!("--since HEAD {paths}")), ["lib/old.cu:10"]);
    }
    sandbox.run_in("lib", "--since HEAD").exits(0);
}

#[test]
fn what_git_cannot_give_is_an_error() {
    Sandbox::bare().with("a.cu", "").run("--since HEAD").exits(2).says("is in no git repository");
    let sandbox = with_an_old_finding().committed();
    for unknown in ["nowhere", "HEAD~5", "HEAD:old.cu", "HEAD~..HEAD", "--output=x", &"1".repeat(40)] {
        sandbox.run(&format!("--since={unknown}")).exits(2).says(&format!("has no commit `{unknown}`"));
    }
    sandbox.git("clone --depth 1 --no-local . shallow");
    sandbox.run_in("shallow", "--since HEAD~").exits(2).says("this clone is shallow");

    let id = sandbox.git("rev-parse HEAD:old.cu");
    fs::remove_file(sandbox.path(&format!(".git/objects/{}/{}", &id[..2], id[2..].trim()))).unwrap();
    sandbox.with("old.cu", function("renamed", TOUCH)).run("--since HEAD old.cu").exits(2).says("git lacks some files");
}
