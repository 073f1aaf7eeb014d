//! `cuda-lint.toml`, and the flags that win over it.

use crate::programs::*;
use crate::sandbox::{NOTHING, Sandbox, as_unicode};

fn configured(config: &str) -> Sandbox {
    Sandbox::repository().with("cuda-lint.toml", config)
}

fn two_faults(config: &str) -> Sandbox {
    configured(config).with("a.cu", function("a", TOUCH) + &function("b", BAD_COPY))
}

#[test]
fn rules_are_chosen_by_name_and_family() {
    assert_eq!(two_faults("").rules(""), [HOST_ACCESS, ADDRESS]);
    assert_eq!(two_faults(&format!("select = ['{ADDRESS}']")).rules(""), [ADDRESS]);
    assert_eq!(two_faults(&format!("select = ['sizes']\nextend-select = ['{ADDRESS}']")).rules(""), [ADDRESS]);
    assert_eq!(two_faults("ignore = ['memory-spaces']").rules(""), NOTHING);
    assert_eq!(two_faults("").rules(&format!("--select all --ignore guidelines,{ADDRESS}")), [HOST_ACCESS]);
}

#[test]
fn flags_win() {
    let sandbox = two_faults("ignore = ['memory-spaces']").with("other.toml", format!("select = ['{HOST_ACCESS}']"));
    assert_eq!(sandbox.rules(&format!("--select {ADDRESS}")), [ADDRESS]);
    assert_eq!(sandbox.rules(&format!("--extend-select {ADDRESS}")), [ADDRESS]);
    assert_eq!(sandbox.rules("--no-config"), [HOST_ACCESS, ADDRESS]);
    assert_eq!(sandbox.rules("--config other.toml"), [HOST_ACCESS]);
    sandbox.run("--config missing.toml").exits(2).says("cannot read missing.toml");
}

#[test]
fn mistakes_are_named_with_their_line() {
    for (config, error) in [
        ("\n\nexlude = []", "cuda-lint.toml:3: unknown key `exlude`; the nearest is `exclude`"),
        (
            "ignore = [\n'leak',\n'use-after-fre',\n]",
            ":3: unknown rule `use-after-fre`; the nearest is `use-after-free`",
        ),
        ("default-stream = 'perthread'", ":1: unknown value `perthread`; the nearest is `per-thread`"),
        ("[[models.free]]\nname = 'f'\npionter = 0", ":3: unknown key `pionter`; the nearest is `pointer`"),
        ("[per-path-ignores]\n'a' = ['leek']", ":2: unknown rule `leek`"),
        ("\nexclude = ['[a']", ":2: error parsing glob"),
        ("\nselect = 'leak'", ":2: invalid type"),
        ("\nselect = [", "cuda-lint.toml:2: "),
    ] {
        configured(config).run("").exits(2).says(error);
    }
}

#[test]
fn excluded_files_give_context_but_no_findings_even_when_named() {
    let sandbox = configured("exclude = ['./vendor/']").with("use.cu", CALLER);
    sandbox.write("vendor/lib/make.cu", format!("{ALLOCATOR}{}", program(TOUCH)));
    assert_eq!([sandbox.places(""), sandbox.places("use.cu vendor/lib/make.cu")], [["use.cu:4"]; 2]);
    sandbox.run("vendor/lib/make.cu").exits(0).says("every file is excluded");
    assert_eq!(sandbox.places("--exclude 'u*.cu'"), NOTHING);
}

#[test]
fn rules_are_ignored_by_path() {
    let sandbox = two_faults(&format!("[per-path-ignores]\n'tests/' = ['memory-spaces']\n'a.cu' = ['{ADDRESS}']"));
    sandbox.write("tests/deep/t.cu", function("t", TOUCH));
    assert_eq!(sandbox.places(""), ["a.cu:4"]);
}

#[test]
fn defines_come_from_the_config_and_the_flags() {
    let sandbox = configured("defines = ['LEVEL=2']").with("a.cu", faulty_at_level_two());
    assert_eq!(sandbox.places(""), ["a.cu:5"]);
    assert_eq!([sandbox.places("-DLEVEL=1"), sandbox.places("-U LEVEL")], [NOTHING; 2]);
    assert_eq!(sandbox.places("--no-config -D LEVEL=2"), ["a.cu:5"]);
}

#[test]
fn includes_come_from_the_config_and_the_flags() {
    let sandbox = configured("includes = ['two']").with("one/level.h", "#define LEVEL 1\n");
    sandbox.write("two/level.h", "#define LEVEL 2\n");
    sandbox.write("src/a.cu", format!("#include <level.h>\n{}", faulty_at_level_two()));
    sandbox.run_in("src", "").exits(1);
    sandbox.run_in("src", "-I ../one").exits(0);
}

#[test]
fn pageable_access_allows_host_pointers_in_kernels() {
    let source = "__global__ void set(float* p) { p[0] = 1; }\n\
                  int main() { float h[4]; set<<<1, 1>>>(h); cudaDeviceSynchronize(); }\n";
    let sandbox = configured("").with("a.cu", source);
    assert_eq!(sandbox.rules(""), ["host-pointer-on-device"]);
    assert_eq!(sandbox.rules("--pageable-access"), NOTHING);
    assert_eq!(sandbox.with("cuda-lint.toml", "pageable-access = true").rules(""), NOTHING);
}

#[test]
fn the_default_stream_mode_decides_what_stream_0_waits_for() {
    let source = "__global__ void set(float* p) { p[0] = 1; }\n\
                  int main() {\n float *d, h; cudaStream_t s;\n cudaStreamCreate(&s); cudaMalloc(&d, sizeof(float));\n\
                  set<<<1, 1, 0, s>>>(d);\n cudaMemcpy(&h, d, sizeof(float), cudaMemcpyDeviceToHost);\n\
                  cudaDeviceSynchronize(); cudaFree(d);\n return h == 1;\n}\n";
    let sandbox = configured("").with("a.cu", source);
    assert_eq!(sandbox.rules(""), NOTHING);
    assert_eq!(sandbox.rules("--default-stream per-thread"), ["stream-race"]);
    sandbox.write("compile_commands.json", r#"[{"file": "a.cu", "command": "nvcc --default-stream per-thread"}]"#);
    assert_eq!(sandbox.rules(""), ["stream-race"]);
    assert_eq!(sandbox.with("cuda-lint.toml", "default-stream = 'legacy'").rules(""), NOTHING);
}

#[test]
fn models_describe_functions_without_source() {
    let source = "void run() {\n float* d = (float*)pool::take(40);\n d[0] = 1;\n}\n\
                  void twice() {\n float* d; cudaMalloc(&d, 40);\n give_back(d);\n cudaFree(d);\n}\n";
    let sandbox = configured("").with("a.cu", source);
    assert_eq!(sandbox.rules("--ignore leak"), NOTHING);
    let models =
        "[[models.allocate]]\nname = 'pool::take'\nspace = 'device'\nsize = 0\n[[models.free]]\nname = 'give_back'";
    assert_eq!(sandbox.with("cuda-lint.toml", models).rules("--ignore leak"), [HOST_ACCESS, "double-free"]);
}

#[test]
fn the_examples_in_the_manual_are_valid() {
    let manual = include_str!("../../docs/configuration.md");
    let examples = Vec::from_iter(manual.split("```toml").skip(1).map(|rest| rest.split("```").next().unwrap()));
    assert!(examples.len() > 1);
    for example in examples {
        configured(example).run("").exits(0);
    }
}

#[test]
fn the_config_reads_the_same_however_it_was_saved() {
    let sandbox = Sandbox::repository().with("a.cu", function("a", TOUCH)).with("größe/b.cu", function("b", TOUCH));
    for config in as_unicode("# café\nexclude = [\n'größe']\n") {
        sandbox.write("cuda-lint.toml", config);
        assert_eq!(sandbox.places(""), ["a.cu:4"]);
    }
}
