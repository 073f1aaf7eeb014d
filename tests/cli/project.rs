//! Which files are read, and which are reported on.

use crate::programs::*;
use crate::sandbox::{NOTHING, Run, Sandbox};

fn uri(run: Run) -> serde_json::Value {
    run.json()["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].clone()
}

#[test]
fn a_hook_and_a_full_run_agree() {
    let sandbox = Sandbox::repository().with("app/use.cu", CALLER).with("lib/make.cu", ALLOCATOR);
    sandbox.write("lib/other.cu", program(TOUCH));
    let full = sandbox.run("--format json").json();
    assert_eq!(sandbox.places(""), ["app/use.cu:4", "lib/other.cu:4"]);
    assert_eq!(sandbox.run("--format json app/use.cu").json().as_array().unwrap()[..], [full[0].clone()]);
    assert_eq!(sandbox.places("app"), ["app/use.cu:4"]);
    assert_eq!(sandbox.places("lib/make.cu"), NOTHING);
}

#[test]
fn without_a_marker_the_given_folder_is_the_root() {
    let sandbox = Sandbox::bare().with("app/use.cu", CALLER).with("lib/make.cu", ALLOCATOR);
    assert_eq!(sandbox.places(""), ["app/use.cu:4"]);
    assert_eq!(sandbox.places("app/use.cu"), NOTHING);
    sandbox.write("cuda-lint.toml", "");
    assert_eq!(sandbox.places("app/use.cu"), ["app/use.cu:4"]);
}

#[test]
fn sarif_paths_start_at_the_git_root_or_else_the_project_root() {
    let sandbox = Sandbox::bare().with("gpu/src/a.cu", program(TOUCH));
    assert_eq!(uri(sandbox.run("--format sarif gpu/src/a.cu")), "a.cu");
    sandbox.write("gpu/cuda-lint.toml", "");
    assert_eq!(uri(sandbox.run("--format sarif gpu/src/a.cu")), "src/a.cu");
    sandbox.write(".git", "gitdir: elsewhere");
    assert_eq!(uri(sandbox.run("--format sarif gpu/src/a.cu")), "gpu/src/a.cu");
}

#[test]
fn a_nested_config_rules_its_folder_in_every_run() {
    let sandbox = Sandbox::repository().with("a.cu", function("a", TOUCH)).with("sub/b.cu", function("b", TOUCH));
    sandbox.write("sub/cuda-lint.toml", "ignore = ['memory-spaces']");
    assert_eq!([sandbox.places(""), sandbox.places("a.cu sub/b.cu")], [["a.cu:4"]; 2]);
    sandbox.write("sub/cuda-lint.toml", "");
    assert_eq!(sandbox.places(""), ["a.cu:4", "sub/b.cu:4"]);
    sandbox.write("cuda-lint.toml", "exclude = ['sub']");
    assert_eq!([sandbox.places(""), sandbox.places("a.cu sub/b.cu")], [["a.cu:4"]; 2]);
}

#[test]
fn a_submodule_follows_the_config_around_it() {
    let sandbox = Sandbox::repository().with("vendor/.git", "").with("vendor/a.cu", program(TOUCH));
    assert_eq!(sandbox.places(""), ["vendor/a.cu:4"]);
    sandbox.write("cuda-lint.toml", "exclude = ['vendor']");
    assert_eq!(sandbox.places(""), NOTHING);
}

#[test]
fn gitignore_hides_what_is_not_named() {
    for sandbox in [Sandbox::repository(), Sandbox::bare()] {
        let sandbox = sandbox.with(".gitignore", "out/\n").with("out/a.cu", function("a", TOUCH));
        sandbox.write(".tools/b.cu", function("b", TOUCH));
        assert_eq!(sandbox.places(""), [".tools/b.cu:4"]);
        assert_eq!([sandbox.places("out"), sandbox.places("out/a.cu")], [["out/a.cu:4"]; 2]);
    }
}

#[test]
fn a_huge_folder_around_a_file_is_not_read() {
    let sandbox = Sandbox::bare().with("use.cu", CALLER).with("make.cu", ALLOCATOR).with("downloads/0", "");
    for index in 1..=20_000 {
        std::fs::File::create(sandbox.path("downloads").join(index.to_string())).unwrap();
    }
    sandbox.run("use.cu").exits(1).says("exceeds the limit of 20000 files and folders");
}

#[test]
fn standard_input_stands_in_for_a_file() {
    let sandbox = Sandbox::repository().with("app/use.cu", "").with("lib/make.cu", ALLOCATOR);
    sandbox.pipe(CALLER, "--format concise --stdin-filename app/use.cu").exits(1).prints("app/use.cu:4:");
    sandbox.pipe(CALLER, "--format concise --stdin-filename new/file.cu -").exits(1).prints("new/file.cu:4:");
    sandbox.pipe(&program(TOUCH), "--format concise -").exits(1).prints("stdin.cu:4:");
}
