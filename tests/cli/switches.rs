//! Switches that are guessed when no build says which are on.

use crate::programs::*;
use crate::sandbox::{NOTHING, Sandbox};

/// What each finding says that it assumes.
fn assumptions(sandbox: &Sandbox, args: &str) -> Vec<String> {
    let findings = sandbox.run(&format!("--format json {args}")).json();
    let messages = findings.as_array().unwrap().iter().map(|finding| finding["message"].as_str().unwrap());
    messages.map(|message| message.split_once(" (assuming ").map_or("", |(_, rest)| rest).into()).collect()
}

/// Makes `name` a guess, and changes nothing else.
fn harmless(name: &str) -> String {
    format!("#ifdef {name}\nvoid uses_{name}() {{ cudaDeviceSynchronize(); }}\n#endif\n")
}

#[test]
fn a_finding_names_the_guesses_that_it_rests_on_and_no_others() {
    let sandbox = Sandbox::repository().with("a.cu", pinned_if_switched("a")).with("b.cu", function("b", TOUCH));
    sandbox
        .write("c.cu", format!("#if MODE == 2\n#ifdef ZONE\n{}#endif\ncudaError_t e;\n#endif\n", function("c", TOUCH)));
    sandbox.write("others.cu", ["A", "N", "V", "ZZ"].map(harmless).concat());
    assert_eq!(assumptions(&sandbox, ""), ["`USE_PINNED` is defined)", "", "`MODE=2` and `ZONE` are defined)"]);
    assert_eq!(assumptions(&sandbox, "-DUSE_PINNED -DZONE"), ["", "", "`MODE=2` is defined)"]);
    sandbox.run("--format concise a.cu").exits(1).prints("(assuming `USE_PINNED` is defined) [mismatched-free]");
}

#[test]
fn a_guess_is_named_where_it_acts_from_afar() {
    let sizes =
        format!("#ifdef WIDE\nconst int block = 2048;\n#else\nconst int block = 64;\n#endif\n{}", harmless("WIDE"));
    let sandbox = Sandbox::repository().with("inc/sizes.h", sizes);
    sandbox.write("a.cu", "#include \"inc/sizes.h\"\n__global__ void k() {}\nvoid run() { k<<<1, block>>>(); }\n");
    assert_eq!(assumptions(&sandbox, "a.cu"), ["`WIDE` is defined)"]);
}

#[test]
fn of_two_guesses_that_each_suffice_one_is_named() {
    let text = format!("#if defined(A) || defined(B)\n{}#endif\n{}{}", program(TOUCH), harmless("A"), harmless("B"));
    assert_eq!(assumptions(&Sandbox::repository().with("a.cu", text), ""), ["`B` is defined)"]);
}

#[test]
fn no_fix_is_offered_that_is_right_only_under_a_guess() {
    let text = "void run(const float* h) {\n#ifdef ON_GPU\n    float* d;\n    cudaMalloc(&d, 40);\n#else\n    \
                float* d = (float*)malloc(40);\n#endif\n    cudaMemcpy(d, h, 40, cudaMemcpyHostToHost);\n    free(d);\n}\n";
    let sandbox = Sandbox::repository().with("a.cu", text);
    let findings = sandbox.run("--format json").exits(1).json();
    assert!(findings.as_array().unwrap().iter().all(|finding| finding["fix"].is_null()), "{findings}");
    sandbox.run("--unsafe-fixes").exits(1);
    assert_eq!(sandbox.read("a.cu"), text);
    sandbox.run("--unsafe-fixes -DON_GPU");
    assert_ne!(sandbox.read("a.cu"), text);
}

#[test]
fn a_fix_stays_if_its_code_is_compiled_only_under_the_guess_or_needs_none() {
    let texts = |copy| format!("#ifdef USE_CUDA\n{}#endif\n{}", function("a", copy), function("b", copy));
    let sandbox = Sandbox::repository().with("a.cu", texts(BAD_COPY));
    sandbox.run("--fix").exits(0);
    assert_eq!(sandbox.read("a.cu"), texts(GOOD_COPY));
}

#[test]
fn a_guess_never_reaches_an_error() {
    let forbidding = [
        "#ifdef USE_PINNED\n#ifdef GPU\n#error no\n#endif\n#endif",
        "#ifdef GPU\n#ifdef USE_PINNED\n#error no\n#endif\n#endif",
        "#ifdef USE_PINNED\n#include \"unsupported.h\"\n#endif",
        "#ifdef USE_PINNED\n#define KIND 2\n#else\n#define KIND 1\n#endif\n#if KIND > 1\n#error no\n#endif",
        "#ifdef USE_PINNED\n#ifndef _WIN32\n#error no\n#endif\n#endif",
        "#if defined(__CUDA_ARCH__)\n#if USE_PINNED\n#error no\n#endif\n#endif",
    ];
    let gpu = format!("#ifdef GPU\n{}#endif\n", function("gpu", TOUCH));
    for check in forbidding {
        let sandbox = Sandbox::repository().with("unsupported.h", "#error no\n").with("check.h", check);
        sandbox.write("a.cu", format!("#include \"check.h\"\n{}", pinned_if_switched("a")));
        sandbox.write("b.cu", &gpu);
        assert_eq!(sandbox.places(""), ["b.cu:5"], "{check}");
        assert_eq!(sandbox.places("a.cu"), NOTHING, "{check}");
    }
}

#[test]
fn an_error_that_the_guess_does_not_cause_leaves_it_alone() {
    for check in [
        "#ifndef PRECISION\n#error say which\n#endif",
        "#ifdef USE_PINNED\n#include <pool/version.h>\n#if POOL_VERSION < 7\n#error too old\n#endif\n#endif",
    ] {
        let sandbox = Sandbox::repository().with("check.h", check);
        sandbox.write("a.cu", format!("#include \"check.h\"\n{}", pinned_if_switched("a")));
        assert_eq!(sandbox.places(""), ["a.cu:9"], "{check}");
    }
}

#[test]
fn a_guess_brings_the_switch_that_an_error_asks_for() {
    let check = "#ifdef USE_PINNED\n#if defined FP8\n#elif defined FP16\n#else\n#error say which\n#endif\n#endif\n";
    let sandbox = Sandbox::repository().with("a.cu", format!("{}{check}", pinned_if_switched("a")));
    sandbox.write("b.cu", program(&format!("#ifdef FP8\n    {TOUCH}\n#endif")));
    assert_eq!(assumptions(&sandbox, ""), ["`USE_PINNED` is defined)", "`FP8` is defined)"]);
}

#[test]
fn the_guard_of_a_toolkit_header_is_no_switch() {
    let text = format!("#ifdef CUSOLVER_COMMON_H_\n{}#endif\n", function("a", TOUCH));
    let sandbox = Sandbox::repository().with("a.cu", &text);
    assert_eq!(assumptions(&sandbox, ""), [""; 0]);
    sandbox.write("a.cu", format!("#include <cusolverDn.h>\n{text}"));
    assert_eq!(assumptions(&sandbox, ""), [""]);
}
