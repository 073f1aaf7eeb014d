//! Flags from `compile_commands.json`.

use crate::programs::*;
use crate::sandbox::{NOTHING, Sandbox, as_unicode};
use serde_json::json;

/// `src/a.cu` is built with `command` in `folder`, and `src/b.cu` with `LEVEL` 1.
fn built(folder: &str, command: &str) -> Sandbox {
    let sandbox = Sandbox::repository().with("src/a.cu", faulty_at_level_two());
    sandbox.write("src/b.cu", faulty_at_level_two().replace("run", "other"));
    let directory = sandbox.path(folder);
    let database = json!([
        { "directory": directory, "file": sandbox.path("src/a.cu"), "command": command },
        { "directory": sandbox.path("src"), "file": "../src/b.cu", "arguments": ["nvcc", "-DLEVEL=1"] },
        { "directory": directory, "file": "generated.cu", "command": "nvcc -DLEVEL=2" },
    ]);
    sandbox.with(&format!("{folder}/compile_commands.json"), database.to_string())
}

#[test]
fn each_file_gets_its_own_flags() {
    let sandbox = built("out", "nvcc -DLEVEL=2 -c a.cu");
    assert_eq!([sandbox.places("-p out"), sandbox.places("-p out/compile_commands.json")], [["src/a.cu:5"]; 2]);
    assert_eq!(sandbox.places("-p out -DLEVEL=1"), NOTHING);
    assert_eq!(sandbox.with("cuda-lint.toml", "compile-commands = 'out'").places(""), ["src/a.cu:5"]);
}

#[test]
fn one_at_the_root_or_in_build_is_used_unasked() {
    for folder in [".", "build"] {
        assert_eq!(built(folder, "nvcc -Xcompiler=-Wall,-DLEVEL=2").places("src"), ["src/a.cu:5"]);
    }
}

#[test]
fn includes_come_through_options_files() {
    let sandbox = built("build", "/usr/bin/nvcc --options-file includes.rsp -c a.cu");
    sandbox.write("src/a.cu", format!("#include <level.h>\n{}", faulty_at_level_two()));
    sandbox.write("level one/level.h", "#define LEVEL 1\n");
    sandbox.write("level two/level.h", "#define LEVEL 2\n");
    sandbox.write("build/includes.rsp", r#"-isystem="../level two""#);
    assert_eq!(sandbox.places(""), ["src/a.cu:6"]);
    sandbox.write("build/includes.rsp", r#"-isystem="../level two" -I"../level one""#);
    assert_eq!(sandbox.places(""), NOTHING);
}

#[test]
fn a_broken_database_is_an_error_only_if_it_was_asked_for() {
    let sandbox = Sandbox::repository().with("a.cu", program(TOUCH)).with("build/compile_commands.json", "[{");
    sandbox.run("").exits(1).says("build/compile_commands.json is not a compilation database");
    sandbox.run("-p build").exits(2).says("line 1 column 2");
    sandbox.run("-p .").exits(2).says("cannot read compile_commands.json");
}

#[test]
fn the_database_reads_the_same_however_it_was_saved() {
    let sandbox = Sandbox::repository().with("größe.cu", faulty_at_level_two());
    for database in
        as_unicode("[\n{\"directory\": \".\", \"file\": \"größe.cu\", \"command\": \"nvcc -DLEVEL=2\"}\n]\n")
    {
        sandbox.write("compile_commands.json", database);
        assert_eq!(sandbox.places("-p ."), ["größe.cu:5"]);
    }
}
