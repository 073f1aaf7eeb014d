//! `--show-settings`.

use crate::programs::*;
use crate::sandbox::Sandbox;
use serde_json::json;

#[track_caller]
fn setting(sandbox: &Sandbox, args: &str, name: &str) -> String {
    let shown = sandbox.run(&format!("--show-settings {args}")).exits(0).stdout;
    let value = shown.lines().find_map(|line| line.strip_prefix(&format!("{name}  ")));
    value.unwrap_or_else(|| panic!("no {name} in:\n{shown}")).trim().into()
}

#[test]
fn the_root_the_config_and_the_rules_are_those_of_the_path() {
    let config =
        "defines = ['A=1']\nexclude = ['old.cu']\nper-path-ignores.'b.cu' = ['leak']\nseverity.leak = 'warning'";
    let sandbox = Sandbox::repository().with("a.cu", program(TOUCH)).with("sub/cuda-lint.toml", config);
    ["sub/b.cu", "sub/c.cu", "sub/old.cu"].into_iter().for_each(|name| sandbox.write(name, ""));
    assert_eq!(setting(&sandbox, "a.cu", "config"), "none");
    assert!(setting(&sandbox, "", "root").ends_with("(it holds .git)"));
    assert!(setting(&sandbox, "sub/b.cu", "root").ends_with("sub (it holds cuda-lint.toml)"));
    assert_eq!(setting(&sandbox, "sub/b.cu", "config"), "sub/cuda-lint.toml");
    assert_eq!(setting(&sandbox, "sub/b.cu --no-config", "config"), "none");
    assert_eq!(setting(&sandbox, "sub/b.cu -DB", "flags"), "-DA=1 -DB");
    assert_eq!(setting(&sandbox, "sub/old.cu", "reported on"), "no: it is excluded");
    assert!(setting(&sandbox, "sub/b.cu", "off").starts_with("leak "));
    assert_eq!(setting(&sandbox, "sub/c.cu", "warnings"), "leak");
    sandbox.run("--show-settings missing.cu").exits(2).says("cannot read missing.cu");
}

#[test]
fn a_switch_is_assumed_only_where_no_build_or_flag_decides() {
    let sandbox = Sandbox::repository().with("a.cu", format!("#include \"a.h\"\n{}", pinned_if_switched("a")));
    sandbox.write("a.h", "");
    assert_eq!(setting(&sandbox, "a.cu", "assumed switches"), "USE_PINNED=1");
    assert_eq!(setting(&sandbox, ".", "assumed switches"), "USE_PINNED=1");
    assert_eq!(setting(&sandbox, "a.cu -UUSE_PINNED", "assumed switches"), "none");

    let command = "nvcc -Iinclude -DN=4 -arch=sm_80 --default-stream per-thread -c a.cu";
    let database = json!([{ "directory": sandbox.path(""), "file": "a.cu", "command": command }]);
    sandbox.write("build/compile_commands.json", database.to_string());
    assert_eq!(setting(&sandbox, "a.cu", "assumed switches"), "none");
    assert_eq!(setting(&sandbox, "a.cu", "database"), "build/compile_commands.json");
    assert_eq!(setting(&sandbox, "a.h", "database entry"), "a.cu, which includes it");
    assert_eq!(setting(&sandbox, "a.cu", "default stream"), "per-thread");
    let flags = setting(&sandbox, "a.cu", "its flags");
    assert!(["-Iinclude", "-DN=4", "-arch=sm_80"].iter().all(|flag| flags.contains(flag)), "{flags}");
}
