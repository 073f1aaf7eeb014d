//! The commit hook, and `--affected`, which it runs.

use crate::programs::*;
use crate::sandbox::{NOTHING, Sandbox};

/// Correct, but for an old finding in `old/old.cu` that nothing else bears on.
const SOURCES: &[(&str, &str)] = &[
    ("include/sizes.h", "#define BLOCK 256\n"),
    ("include/all.h", "#include \"sizes.h\"\n#include \"tile.tcc\"\n"),
    ("include/tile.tcc", "constexpr int tile = 8;\n"),
    ("app/block.cu", "#include \"all.h\"\n__global__ void a() {}\nvoid block() { a<<<1, BLOCK>>>(); }\n"),
    ("app/tile.cu", "#include \"all.h\"\n__global__ void b() {}\nvoid tiles() { b<<<1, dim3(tile, tile)>>>(); }\n"),
    ("include/fill.h", "void fill(int threads);\nfloat* buffer();\n"),
    (
        "lib/fill/fill.cu",
        "#include \"fill.h\"\n__global__ void c() {}\nvoid fill(int threads) { c<<<1, 2 * threads>>>(); }\n",
    ),
    ("app/call.hip", "#include \"fill.h\"\nvoid call() { fill(64); }\n"),
    (
        "lib/memory/buffer.cu",
        "#include \"fill.h\"\nfloat* buffer() { float* p; cudaMallocManaged(&p, 4); return p; }\n",
    ),
    ("lib/memory/wrap.cu", "#include \"fill.h\"\n#include \"wrap.h\"\nfloat* wrapped() { return buffer(); }\n"),
    ("include/wrap.h", "float* wrapped();\n"),
    (
        "app/read.cu",
        "#include \"wrap.h\"\nvoid read() {\n    float* p = wrapped();\n    p[0] = 1;\n    cudaFree(p);\n}\n",
    ),
    ("include/state.h", "struct State { float* cells; };\n"),
    ("lib/state/init.cu", "#include \"state.h\"\nvoid init(State* s) { cudaMallocManaged(&s->cells, 4); }\n"),
    (
        "lib/state/peek.cu",
        "#include \"state.h\"\nfloat peek(State* s) { cudaDeviceSynchronize(); return s->cells[0]; }\n",
    ),
    ("include/launch.cuh", "__global__ void d() {}\ninline void launch() { d<<<1, WIDTH>>>(); }\n"),
    ("app/width.cu", "#define WIDTH 32\n#include \"launch.cuh\"\n"),
];

/// A file, its new text, and the finding that this draws in another file.
pub const BREAKING_EDITS: [(&str, &str, &str); 6] = [
    ("include/sizes.h", "#define BLOCK 2048\n", "app/block.cu:3"),
    ("include/tile.tcc", "constexpr int tile = 64;\n", "app/tile.cu:3"),
    ("app/call.hip", "#include \"fill.h\"\nvoid call() { fill(1024); }\n", "lib/fill/fill.cu:3"),
    (
        "lib/memory/buffer.cu",
        "#include \"fill.h\"\nfloat* buffer() { float* p; cudaMalloc(&p, 4); return p; }\n",
        "app/read.cu:4",
    ),
    (
        "lib/state/init.cu",
        "#include \"state.h\"\nvoid init(State* s) { cudaMalloc(&s->cells, 4); }\n",
        "lib/state/peek.cu:2",
    ),
    ("app/width.cu", "#define WIDTH 2048\n#include \"launch.cuh\"\n", "include/launch.cuh:2"),
];

pub fn sources(sandbox: Sandbox) -> Sandbox {
    SOURCES.iter().for_each(|(file, text)| sandbox.write(file, text));
    sandbox.with("old/old.cu", function("old", TOUCH))
}

/// The shipped hook, and the recipes for an installed cuda-lint.
const HOOKS: [&str; 3] = [
    include_str!("../../.pre-commit-hooks.yaml"),
    include_str!("../../README.md"),
    include_str!("../../docs/integrations.md"),
];

fn value<'a>(hook: &'a str, key: &str) -> &'a str {
    hook.lines().find_map(|line| line.trim_start().strip_prefix(key)).unwrap()
}

#[test]
fn every_hook_blocks_an_edit_whose_finding_lies_elsewhere() {
    for (file, edited, place) in BREAKING_EDITS {
        let sandbox = sources(Sandbox::repository());
        let runs = HOOKS.map(|hook| format!("{} {file}", value(hook, "entry: cuda-lint")));
        runs.iter().for_each(|args| assert_eq!(sandbox.places(args), NOTHING, "{args}"));
        sandbox.write(file, edited);
        assert_eq!(sandbox.places("--exclude old"), [place]);
        assert_eq!(sandbox.places(file), NOTHING, "{file}");
        runs.iter().for_each(|args| assert_eq!(sandbox.places(args), [place], "{args}"));
    }
}

#[test]
fn every_hook_takes_the_extensions_that_a_folder_run_reads() {
    let extensions = "cu|cuh|h|hh|hpp|hxx|inl|ipp|tcc|tpp|c|cc|cpp|cxx|hip";
    for hook in HOOKS {
        assert_eq!(value(hook, "files: "), format!(r"'(?i)\.({extensions}|py|ipynb)$'"));
        assert!(!hook.contains("types_or"));
    }
    let sandbox = Sandbox::repository();
    for (index, extension) in extensions.split('|').chain(["CU", "txt"]).enumerate() {
        sandbox.write(&format!("f{index}.{extension}"), function(&format!("f{index}"), TOUCH));
    }
    assert_eq!(sandbox.places("").len(), extensions.split('|').count() + 1);
}

#[test]
fn affected_files_keep_their_config_and_baseline() {
    let sandbox = sources(Sandbox::repository()).with("include/sizes.h", "#define BLOCK 2048\n");
    assert_eq!(sandbox.places("--affected include"), ["app/block.cu:3"]);
    assert_eq!(sandbox.places("--affected include/sizes.h --exclude app"), NOTHING);
    assert_eq!(sandbox.places("--affected include/sizes.h --exclude include"), ["app/block.cu:3"]);
    sandbox.run("--write-baseline known.json").exits(0);
    assert_eq!(sandbox.places("--affected include/sizes.h --baseline known.json"), NOTHING);
    sandbox.run("--affected --write-baseline known.json").exits(2);

    sandbox.write("app/cuda-lint.toml", "includes = ['../include']");
    assert_eq!(sandbox.places("--affected include/sizes.h"), ["app/block.cu:3"]);
    sandbox.write("app/cuda-lint.toml", "includes = ['../include']\nselect = ['leak']");
    assert_eq!(sandbox.places("--affected include/sizes.h"), NOTHING);
}

#[test]
fn a_forced_include_affects_the_files_that_are_built_with_it() {
    let sandbox = Sandbox::repository().with("pre/pre.h", "#define LEVEL 2\n").with("a.cu", faulty_at_level_two());
    sandbox.write("compile_commands.json", r#"[{"file": "a.cu", "command": "nvcc -include pre/pre.h"}]"#);
    assert_eq!(sandbox.places("--affected pre/pre.h"), ["a.cu:5"]);
}

#[test]
fn only_the_given_files_are_fixed() {
    let includer = format!("#include \"a.h\"\n{}", function("b", BAD_COPY));
    let sandbox = Sandbox::repository().with("a.h", function("a", BAD_COPY)).with("b.cu", &includer);
    sandbox.run("--affected --fix --format concise a.h").exits(1).prints("b.cu:5");
    assert_eq!([sandbox.read("a.h"), sandbox.read("b.cu")], [function("a", GOOD_COPY), includer]);
}
