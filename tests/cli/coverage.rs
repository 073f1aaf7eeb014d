//! `cuda-lint coverage`, and the summary's count of what was not checked.

use crate::programs::*;
use crate::sandbox::{NOTHING, Sandbox};

fn source(text: &str) -> Sandbox {
    Sandbox::repository().with("a.cu", text)
}

/// `kind line name within` of each gap.
#[track_caller]
fn gaps(sandbox: &Sandbox, args: &str) -> Vec<String> {
    let report = sandbox.run(&format!("coverage --format json {args}")).exits(0).json();
    let describe = |gap: &serde_json::Value| {
        assert!(["reason", "help"].iter().all(|key| gap[key].as_str().unwrap().len() > 10), "{gap}");
        let [kind, name, within] =
            [&gap["kind"], &gap["name"], &gap["within"]["name"]].map(|it| it.as_str().unwrap_or("-"));
        format!("{kind} {} {name} {within}", gap["start"]["line"])
    };
    report["gaps"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn each_kernel_is_listed_with_how_it_was_checked() {
    let names = ["exact", "sized", "shaped", "unlaunched", "refused"];
    let kernels =
        String::from_iter(names.map(|name| format!("__global__ void {name}(float* x) {{ x[threadIdx.x] = 0; }}\n")));
    let launches =
        "exact<<<1, 32>>>(x);\nsized<<<(n + 31) / 32, 32>>>(x);\nshaped<<<1, n>>>(x);\nrefused<<<1, 4096>>>(x);";
    let sandbox =
        source(&format!("#include \"k.cuh\"\nvoid run(float* x, int n) {{\n{launches}\n}}")).with("k.cuh", kernels);
    for paths in ["", "k.cuh"] {
        let report = sandbox.run(&format!("coverage --format json {paths}")).exits(0).json();
        let kernels = report["kernels"].as_array().unwrap();
        let checked = Vec::from_iter(kernels.iter().map(|kernel| kernel["checked"].as_str().unwrap()));
        assert_eq!(checked[..4], ["as-launched", "picked-sizes", "guessed-block", "alone"]);
        assert_eq!(Vec::from_iter(kernels.iter().map(|kernel| &kernel["complete"])), [true, true, true, true, false]);
        assert_eq!(
            (&kernels[1]["launches"][0]["path"], &kernels[1]["launches"][0]["start"]["line"]),
            (&"a.cu".into(), &4.into())
        );
    }
    let run = sandbox.run("coverage").exits(0).prints("1 kernel simulated as launched:\n  k.cuh:1:17: `exact`\n");
    run.prints("`refused`, not in full").prints("Not checked in full: 1 of 5 kernels.");
    sandbox.run("").exits(1).says("Not checked in full: 1 of 5 kernels; see `cuda-lint coverage`.");
}

#[test]
fn a_run_that_saw_everything_says_nothing_more() {
    let kernel = "__global__ void k(float* x, int n) {\nint i = threadIdx.x;\nif (i >= n) return;\nx[i] = unseen(x[i]) > 0 ? 1 : 0;\n}\n";
    let sandbox = source(&(kernel.to_string() + &program("log_value(1); k<<<1, 32>>>(d, 10);")));
    assert_eq!(sandbox.run("").exits(0).stderr, "Checked 1 file: no findings.\n");
    sandbox.run("coverage").prints("Checked 1 file, 1 kernel, 1 host function. Not checked in full: none.");
}

#[test]
fn what_a_kernel_hides_has_its_place() {
    let launch = "\nvoid run(float* x) { k<<<1, 32>>>(x, 1); }";
    for (above, body, gap) in [
        ("", "vendor_scan(x);", "call 3 vendor_scan k"),
        ("", "__shared__ float s[32]; s[threadIdx.x] = 1; vendor_wait();", "call 3 vendor_wait k"),
        ("__device__ void elsewhere(float* x);", "elsewhere(x);", "call 3 elsewhere k"),
        ("__device__ void again(float* x) { again(x); }", "again(x);", "call 1 again k"),
        ("", "if (mode == 2) x[threadIdx.x] = 0;", "branch 3 - k"),
    ] {
        let sandbox = source(&format!("{above}\n__global__ void k(float* x, int mode) {{\n{body}\n}}{launch}"));
        assert_eq!(gaps(&sandbox, ""), [gap]);
        sandbox.run("").exits(0).says("no findings. Not checked in full: 1 of 1 kernel;");
    }
    let kernel = "__global__ void k(float* x, int mode) { if (mode == 2) x[threadIdx.x] = 0; }";
    assert_eq!(gaps(&source(&format!("{kernel}{launch} void two(float* x) {{ k<<<1, 32>>>(x, 2); }}")), ""), NOTHING);
}

#[test]
fn a_call_that_gets_gpu_memory_is_listed_until_it_has_a_model() {
    let sandbox = source(&program("vendor_upload(d, h);\n    missing<<<1, 1>>>(d);"));
    assert_eq!(gaps(&sandbox, ""), ["call 4 vendor_upload run", "launch 5 missing run"]);
    sandbox.run("coverage").prints("[models]").prints("  a.cu:4:5: `vendor_upload` in `run`\n");
    sandbox.run("").exits(0).says("Not checked in full: 1 function;");
    sandbox.write("cuda-lint.toml", "[[models.copy]]\nname = 'vendor_upload'\ndestination = 0\nsource = 1");
    assert_eq!(gaps(&sandbox, ""), ["launch 5 missing run"]);
}

#[test]
fn a_branch_that_neither_side_compiles_is_listed() {
    let branches = "#ifdef __CUDA_ARCH__\n__syncthreads();\n#endif\n#if 0\ncudaFree(d);\n#endif\n#if LEVEL == 2\ncudaMemset(d, 0, 4);\n#endif";
    let sandbox = source(&program(branches));
    assert_eq!(gaps(&sandbox, "-DLEVEL=1"), ["branch 11 - -"]);
    assert_eq!(gaps(&sandbox, "-DLEVEL=2"), NOTHING);
    let sandbox = source("__global__ void k(float* x) {\n#ifdef WITH_CPU\nx[threadIdx.x] = 0;\n#endif\n}");
    assert_eq!(gaps(&sandbox, ""), ["branch 3 - k"]);
}

#[test]
fn skipped_code_and_unknown_strings_are_listed() {
    let deep = format!("__global__ void deep() {{ int x = {}1{}; }}", "(".repeat(3000), ")".repeat(3000));
    let sandbox = source(&deep).with("b.cu", [0; 100]).with("c.py", "x = 1\nSourceModule(text % x)");
    assert_eq!(gaps(&sandbox, ""), ["function 1 - deep", "file null - -", "string 2 SourceModule -"]);
    let run = sandbox
        .run("coverage")
        .prints("1 kernel not simulated")
        .prints("1 string not checked: it is built at run time");
    run.prints("c.py:2:14: `SourceModule`");
}

#[test]
fn a_kernel_in_a_notebook_is_listed_in_its_cell() {
    let cell = "%%cuda\n__global__ void k(float* x) { vendor_scan(x); }";
    let sandbox = Sandbox::repository().with("a.ipynb", crate::notebooks::notebook(&[cell]));
    sandbox
        .run("coverage")
        .prints("a.ipynb:cell 2:2:17: `k`, not in full")
        .prints("a.ipynb:cell 2:2:31: `vendor_scan`");
}
