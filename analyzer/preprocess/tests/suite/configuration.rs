//! Flags, the choice of switches, and branches that are left out.

use cuda_lint_preprocess::{ProjectFlags, Sources};

use crate::support::*;

const SWITCHED: &str = "#ifdef USE_CUDA\ncudaFree\n#else\nfree\n#endif";

#[test]
fn flags_for_all_files_win() {
    let files = [("/p/a.cu", "A B C F(1)\n#include \"a.h\""), ("/p/a.h", "B"), ("/p/b.cu", "A B")];
    let per_file = [("/p/a.cu".into(), flags("-DA=own -DB -DC"))].into();
    let sources = with_flags(&files, ProjectFlags { all: flags("-DA=all -UC -DF(x)=x=x"), per_file });
    assert_eq!(spelled(&expansion(&sources, "/p/a.cu")), "all 1 C 1 = 1");
    assert_eq!(spelled(&expansion(&sources, "/p/a.h")), "1");
    assert_eq!(spelled(&expansion(&sources, "/p/b.cu")), "all B");
}

#[test]
fn cuda_code_is_made_live() {
    assert_eq!(alone(SWITCHED), "cudaFree");
    assert_eq!(alone("#ifndef GPU\nfree\n#else\ncudaFree\n#endif"), "cudaFree");
    assert_eq!(alone("#if defined(A) && B && !defined(C)\nk<<<\n#endif"), "k << <");
    assert_eq!(alone("#if MODE == 1\na\n#elif MODE == 2\n__global__\n#endif"), "__global__");
    assert_eq!(alone("#ifdef A\n#ifdef B\ncudaFree\n#endif\n#endif"), "cudaFree");
    assert_eq!(alone("#ifdef A\ncudaFree\n#elif defined B\ncudaMalloc cudaFree\n#endif"), "cudaMalloc cudaFree");
    assert_eq!(alone(&format!("#ifdef HAVE_GPU\n#define USE_CUDA\n#endif\n{SWITCHED}")), "cudaFree");
}

#[test]
fn a_switch_stays_off_without_a_gain() {
    assert_eq!(alone("#ifdef A\ncudaFreeHost\n#else\ncudaFree\n#endif"), "cudaFree");
    assert_eq!(alone("#ifdef A\ncudaFree\n#endif\n#ifdef A\n#error no\n#endif"), "«cudaFree»");
    assert_eq!(alone("#if 0\n#ifdef A\ncudaFree\n#endif\n#endif\n#ifndef A\noff\n#endif"), "off");
    assert_eq!(alone("#ifdef _WIN32\ncudaFree\n#endif"), "");
}

#[test]
fn an_assumed_switch_has_no_value_in_code() {
    assert_eq!(alone("#ifdef SIZE\ncudaMalloc SIZE\n#endif"), "cudaMalloc SIZE");
}

#[test]
fn flags_and_definitions_overrule_the_choice() {
    assert_eq!(spelled(&expansion(&with_flags(&[("/p/a.cu", SWITCHED)], for_all("-UUSE_CUDA")), "/p/a.cu")), "free");
    assert_eq!(alone("#ifndef GPU\n#define GPU 0\n#endif\n#if GPU\ncudaFree\n#endif"), "");
    let own = format!("#include \"config.h\"\n{SWITCHED}");
    let config = "#ifdef _WIN32\n#define USE_CUDA\n#endif";
    assert_eq!(first(&[("/a.cu", &own), ("/config.h", config), ("/b.cu", SWITCHED)]), "free");
}

#[test]
fn cuda_wins_over_other_vendors() {
    let main = "#if defined(USE_HIP)\n#include \"vendors/amd.h\"\ncudaA cudaB\n#else\n#include \"vendors/cuda.h\"\n#endif\nFREE";
    let (amd, cuda) = ("#define FREE hipFree", "#define FREE cudaFree");
    assert_eq!(first(&[("/a.cu", main), ("/vendors/amd.h", amd), ("/vendors/cuda.h", cuda)]), "cudaFree");
    assert_eq!(alone("#ifdef OTHER\nhipFree hipMalloc cudaFree\n#else\nours\n#endif"), "ours");
}

#[test]
fn a_program_shares_one_choice_and_others_keep_theirs() {
    let field = "#ifdef USE_CUDA\ndevice\n#else\nhost\n#endif";
    let user = format!("#include \"layer.h\"\n{SWITCHED}");
    let sources = Sources::from_memory(&[("/a/src/a.c", &user), ("/a/include/layer.h", field), ("/b/b.c", field)]);
    assert_eq!(spelled(&expansion(&sources, "/a/include/layer.h")), "device");
    assert_eq!(spelled(&expansion(&sources, "/b/b.c")), "host");
}

#[test]
fn only_a_guess_with_no_live_branch_leaves_a_marker() {
    assert_eq!(alone("a\n#ifdef TRACE\nlog(p, p);\n#endif\nb"), "a «log p» b");
    assert_eq!(alone("#if A\na\n#elif _MSC_VER\nb\n#elif C > 1\nc\n#endif"), "«a» «c»");
    assert_eq!(alone("#ifdef TRACE\na\n#else\nb\n#endif"), "b");
    assert_eq!(alone("#ifdef TRACE\n#define A 1\n// nothing\n#endif"), "");
    assert_eq!(alone("#if defined(_WIN32) && TRACE\na\n#endif\n#undef B\n#if B\nb\n#endif"), "");
    let files = [("/p/a.cu", "#ifdef FIXED\na\n#endif")];
    assert_eq!(spelled(&expansion(&with_flags(&files, for_all("-UFIXED")), "/p/a.cu")), "");
}

#[test]
fn left_out_branches_are_listed() {
    let text = "#if 0\nk<<<1, 1>>>(k);\n#endif\n#ifdef _WIN32\nwin\n#endif\n#if 1\nlive\n#else\nnever\n#endif";
    let left_out = expansion(&Sources::from_memory(&[("/a.cu", text)]), "/a.cu").left_out;
    let summary = left_out.iter().map(|branch| {
        let written = &text[branch.span.start as usize..branch.span.end as usize];
        (written, branch.identifiers.len(), branch.launches, branch.deliberate)
    });
    let expected = [("k<<<1, 1>>>(k);", 2, 1, true), ("win", 1, 0, false), ("never", 1, 0, true)];
    assert_eq!(summary.collect::<Vec<_>>(), expected);
}
