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

/// A project whose database has these files and commands.
fn with_commands(sandbox: Sandbox, commands: &[(&str, &str)]) -> Sandbox {
    let entries = commands.iter().map(|(file, command)| json!({ "directory": ".", "file": file, "command": command }));
    sandbox.with("compile_commands.json", serde_json::Value::from_iter(entries).to_string())
}

/// Asserts for each command whether `condition` holds in the host code of `file`.
#[track_caller]
fn assert_holds(file: &str, condition: &str, commands: &[(&str, bool)]) {
    let mut sandbox = Sandbox::repository().with(file, program(&format!("#if {condition}\n{TOUCH}\n#endif")));
    sandbox = sandbox.with("pre.h", "#define LEVEL 2\n").with("inc/other.h", "#undef LEVEL\n#define LEVEL 3\n");
    for &(command, holds) in commands {
        sandbox = with_commands(sandbox, &[(file, command)]);
        assert_eq!(sandbox.places("").len(), usize::from(holds), "{condition} under {command}");
    }
}

#[test]
fn forced_includes_are_read_first_and_in_order() {
    assert_holds(
        "a.cu",
        "LEVEL == 2",
        &[
            ("nvcc -c a.cu", false),
            ("nvcc --pre-include pre.h", true),
            ("nvcc -I inc --pre-include=other.h,pre.h", true),
            ("nvcc -I inc -include pre.h -include other.h", false),
            ("nvcc -Xcompiler -include,pre.h", true),
            ("g++ -includepre.h", true),
            ("g++ --include=pre.h", true),
            ("g++ -Wp,-include,pre.h", true),
            ("g++ -include pre.h -imacros inc/other.h", true),
            ("clang++ -Xclang -include-pch -Xclang pre.h.pch -Xclang -include -Xclang pre.h", true),
            ("clang++ -include-pch pre.h", false),
            ("cl.exe /FIpre.h", true),
            ("clang-cl -FI pre.h", true),
        ],
    );
}

#[test]
fn a_precompiled_header_in_the_build_folder_declares_what_it_includes() {
    let sandbox = Sandbox::repository().with("src/a.cu", "__global__ void k() {}\nvoid run() { k<<<1, block>>>(); }\n");
    sandbox.write("lib/deep/sizes.h", "constexpr int block = 2048;\n");
    sandbox.write("build/CMakeFiles/pch.hxx", format!("#include \"{}\"\n", sandbox.path("lib/deep/sizes.h").display()));
    assert_eq!(sandbox.places(""), NOTHING);
    let sandbox = with_commands(sandbox, &[("src/a.cu", "nvcc -include build/CMakeFiles/pch.hxx")]);
    assert_eq!(sandbox.places(""), ["src/a.cu:2"]);
}

#[test]
fn the_language_is_the_commands() {
    assert_holds(
        "a.cpp",
        "defined __CUDACC__",
        &[
            ("nvcc -c a.cpp", false),
            ("nvcc -x cu -c a.cpp", true),
            ("nvcc -c a.cpp --x=cu", true),
            ("clang++ -xcuda -c a.cpp", true),
            ("clang++ --language cuda a.cpp -x c++ b.cu", true),
            ("clang++ a.cpp -x cuda b.cpp", false),
            ("clang++ -x cuda -x none a.cpp", false),
        ],
    );
    assert_holds("a.cpp", "defined __NVCC__", &[("nvcc -c a.cpp", true), ("g++ -c a.cpp", false)]);
    assert_holds("a.cu", "defined __CUDACC__", &[("nvcc -c a.cu", true), ("g++ -x c++ -c a.cu", false)]);
    assert_holds(
        "a.c",
        "defined __cplusplus",
        &[
            ("gcc -c a.c", false),
            ("ccache x86_64-linux-gnu-g++-13 -c a.c", true),
            ("cl /TP a.c", true),
            ("cl /TP /Tca.c", false),
            ("clang --driver-mode=cl /Tp a.c", true),
        ],
    );
}

#[test]
fn a_launch_does_not_make_cuda_of_a_file_that_a_host_compiler_builds() {
    let text = format!("#ifdef __CUDACC__\n__global__ void k() {{}}\n{}#endif\n", program(TOUCH));
    let sandbox = Sandbox::repository().with("a.cpp", "#include \"a.h\"\n").with("a.h", &text).with("b.cpp", &text);
    assert_eq!(sandbox.places(""), ["a.h:6", "b.cpp:6"]);
    let sandbox = with_commands(sandbox, &[("a.cpp", "g++ -c a.cpp"), ("b.cpp", "g++ -c b.cpp")]);
    assert_eq!(sandbox.places(""), NOTHING);
    assert_eq!(sandbox.with("unlisted.cu", "#include \"a.h\"\n").places(""), ["a.h:6"]);
}

#[test]
fn the_standard_is_the_commands() {
    assert_holds(
        "a.cu",
        "__cplusplus >= 202002L && __cpp_concepts",
        &[
            ("nvcc", false),
            ("nvcc -std=c++20", true),
            ("nvcc --std c++20", true),
            ("clang++ -std=gnu++2b", true),
            ("clang++ -std=c++20 -std=c++17", false),
            ("cl /std:c++latest", true),
        ],
    );
    assert_holds("a.cu", "defined __cpp_if_constexpr", &[("nvcc", true), ("nvcc -std=c++14", false)]);
    assert_holds("a.c", "__STDC_VERSION__ == 199901L", &[("gcc -std=gnu99", true), ("gcc -std=c99 -ansi", false)]);
}

#[test]
fn device_code_is_read_for_the_newest_architecture_that_is_built() {
    let text = "__global__ void k(float* p) {\n#if CONDITION\n    p[threadIdx.x + 64] = 1;\n#endif\n}\n\
                void run() { float* p; cudaMalloc(&p, 64 * sizeof(float)); k<<<1, 64>>>(p); cudaFree(p); }\n";
    let holds = |condition: &str, command: &str| {
        let sandbox = Sandbox::repository().with("a.cu", text.replace("CONDITION", condition));
        !with_commands(sandbox, &[("a.cu", command)]).places("").is_empty()
    };
    for (command, architecture) in [
        ("nvcc", 750),
        ("nvcc -arch=sm_90 -arch sm_86", 860),
        ("nvcc --gpu-architecture=compute_80 --gpu-code=sm_86", 800),
        ("nvcc -gencode arch=compute_89,code=sm_89 -gencode=arch=compute_70,code=sm_90", 890),
        ("nvcc -arch=sm_75 '--generate-code=arch=compute_100f,code=[compute_100f,sm_100f]'", 1000),
        ("nvcc -arch=all-major", 1200),
        ("nvcc -arch=native", 900),
        ("clang++ --cuda-gpu-arch=sm_70", 700),
        ("clang++ --offload-arch=sm_80,sm_89 --no-offload-arch=sm_89", 800),
    ] {
        assert!(holds(&format!("__CUDA_ARCH__ == {architecture}"), command), "{command}");
    }
    assert!(holds("defined __CUDA_ARCH_FEAT_SM90_ALL", "nvcc -arch=sm_90a"));
    assert!(!holds("defined __CUDA_ARCH_FEAT_SM90_ALL", "nvcc -arch=sm_90"));
    assert_holds("a.cu", "defined __CUDA_ARCH_SPECIFIC__", &[("nvcc -arch=sm_90a", false)]);
    assert_holds("a.cu", "defined __CUDACC_RDC__", &[("nvcc -dc", true), ("nvcc -rdc=true -rdc false", false)]);
}

#[test]
fn no_switch_is_guessed_for_a_listed_file_or_its_headers() {
    let sandbox = Sandbox::repository().with("a.cu", format!("#include \"inc/a.h\"\n{}", pinned_if_switched("a")));
    sandbox.write("inc/a.h", pinned_if_switched("header"));
    sandbox.write("inc/nearer.cu", "#include \"a.h\"\n");
    sandbox.write("unlisted.cu", pinned_if_switched("unlisted"));
    assert_eq!(sandbox.places(""), ["a.cu:9", "inc/a.h:8", "unlisted.cu:8"]);
    let sandbox = with_commands(sandbox, &[("a.cu", "nvcc")]);
    assert_eq!(sandbox.places(""), ["unlisted.cu:8"]);
    assert_eq!(sandbox.places("inc/a.h"), NOTHING);
    let run = with_commands(sandbox, &[("a.cu", "nvcc -DUSE_PINNED")]).run("--format concise a.cu inc").exits(1);
    assert_eq!((run.stdout.lines().count(), run.stdout.contains("assuming")), (2, false));
}

#[test]
fn a_header_sees_what_the_listed_file_has_read_before_it() {
    let sandbox = Sandbox::repository().with(".gitignore", "out\n").with("out/config.h", "#define USE_PINNED\n");
    sandbox.write("a.cu", "#include <config.h>\n#include \"a.h\"\n");
    let sandbox = with_commands(sandbox.with("a.h", pinned_if_switched("header")), &[("a.cu", "nvcc -I out")]);
    assert_eq!(sandbox.places(""), ["a.h:8"]);
}

#[test]
fn a_unity_build_speaks_for_the_files_that_it_includes() {
    let sandbox = Sandbox::repository().with("a.cu", pinned_if_switched("a"));
    sandbox.write("build/CMakeFiles/unity.cu", "#include \"../../a.cu\"\n");
    let run = with_commands(sandbox, &[("build/CMakeFiles/unity.cu", "nvcc")]).run("").exits(0);
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
}

#[test]
fn a_guess_is_not_mixed_with_code_that_is_built_without_it() {
    let make = "void* make() {\n    void* p;\n#ifdef GPU\n    cudaMalloc(&p, 8);\n#else\n    p = malloc(8);\n#endif\n    return p;\n}\n";
    let user = "void* make();\nvoid use() {\n#ifdef GPU\n    cudaFree(make());\n#else\n    free(make());\n#endif\n}\n";
    let sandbox = Sandbox::repository().with("make.cu", make).with("use.cu", user);
    sandbox.write("block.h", "#ifdef GPU\nconst int block = 256;\n#else\nconst int block = 4096;\n#endif\n");
    sandbox.write("listed.cu", "#include \"block.h\"\n");
    sandbox.write(
        "launch.cu",
        "#include \"block.h\"\n#ifdef GPU\n__global__ void k() {}\nvoid f() { k<<<1, block>>>(); }\n#endif\n",
    );
    let sandbox = with_commands(sandbox, &[("make.cu", "nvcc"), ("listed.cu", "nvcc")]);
    assert_eq!(sandbox.places(""), NOTHING);
    sandbox.write("make.cu", "void* make() { return malloc(8); }\n");
    assert_eq!(sandbox.places(""), ["use.cu:4"]);
}

#[test]
fn a_branch_that_the_build_leaves_out_hides_no_finding() {
    let text =
        "__global__ void k() {}\nvoid run() {\nint n = 2048;\n#ifdef SMALL\nn = 64;\n#endif\nk<<<1, n>>>();\n}\n";
    let sandbox = Sandbox::repository().with("a.cu", format!("#include <cstdio>\n{text}"));
    assert_eq!(sandbox.places(""), NOTHING);
    let sandbox = with_commands(sandbox, &[("a.cu", "nvcc")]);
    assert_eq!(sandbox.places(""), ["a.cu:8"]);
    assert_eq!(sandbox.with("a.cu", format!("#include \"not_yet_generated.h\"\n{text}")).places(""), NOTHING);
}

#[test]
fn a_database_that_matches_nothing_gets_a_warning() {
    let elsewhere = Sandbox::bare().with("a.cu", "");
    let mut sandbox = Sandbox::repository().with("a.cu", program(""));
    for file in [sandbox.path("gone/a.cu"), elsewhere.path("a.cu")].map(|path| path.display().to_string()) {
        sandbox = with_commands(sandbox, &[(&file, "nvcc")]);
        for args in ["", "-p . a.cu"] {
            sandbox.run(args).exits(0).says("compile_commands.json: no command here compiles a file under").says(&file);
        }
    }
    let sandbox = with_commands(sandbox, &[]);
    assert!(sandbox.run("--format sarif").notifications().contains("it is empty"));
    let run = with_commands(sandbox, &[("gone.cu", "nvcc"), ("a.cu", "nvcc")]).run("").exits(0);
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
}
