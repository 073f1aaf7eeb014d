//! A finding's witness as data, its kernel's code, and the verdicts on it.

use crate::sandbox::Sandbox;
use serde_json::{Value, json};

const OVERRUN: &str = "namespace app {
template <class T, bool Twice> __global__ void fill(T* out, int n, float scale, int* unused) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = n;
}
}
int main() {
  float* out;
  cudaMalloc(&out, 1000 * sizeof(float));
  app::fill<float, true><<<4, 256, 16>>>(out + 1, 1000, 2.f, nullptr);
  cudaFree(out);
}
";

/// The race needs a value in a member, one behind a member's pointer, and one in constant memory.
const RACE: &str = "__constant__ int modes[4];
struct Job { float* data; struct { int rows; const short* flags; } shape; };
__global__ void turn(Job job) {
  __shared__ float tile[64];
  if (modes[2] != 7 || job.shape.rows != 3 || job.shape.flags[5] != 9) return;
  tile[threadIdx.x] = job.data[threadIdx.x];
  job.data[threadIdx.x] = tile[63 - threadIdx.x];
}
void run(Job job) { turn<<<1, 64>>>(job); }
";

#[track_caller]
fn witness(sandbox: &Sandbox, flags: &str) -> Value {
    let findings = sandbox.run(&format!("--format json {flags}")).exits(1).json();
    assert_eq!(findings.as_array().unwrap().len(), 1, "{findings:#}");
    findings[0]["witness"].clone()
}

fn extracted(sandbox: &Sandbox, flags: &str) -> Value {
    sandbox.run(&format!("--format json -o report.json {flags}")).exits(1);
    sandbox.run(&format!("extract report.json {flags}")).exits(0).json()
}

#[test]
fn a_witness_is_the_whole_launch_in_json_and_sarif() {
    let sandbox = Sandbox::repository().with("src/a.cu", OVERRUN);
    let found = witness(&sandbox, "");
    assert_eq!(found["kernel"], "app::fill");
    let template =
        json!([{ "name": "T", "type": null, "value": "float" }, { "name": "Twice", "type": "bool", "value": "true" }]);
    assert_eq!(found["template_arguments"], template);
    let sizes = ["grid", "block", "shared_bytes", "block_index"].map(|key| &found[key]);
    assert_eq!(json!(sizes), json!([[4, 1, 1], [256, 1, 1], 16, [3, 0, 0]]));
    let arguments = json!([
        { "name": "out", "type": "float*", "kind": "pointer", "buffer": 0, "offset": 4, "size": 4000, "contents": [] },
        { "name": "n", "type": "int", "kind": "integer", "value": 1000, "chosen": false },
        { "name": "scale", "type": "float", "kind": "any" },
        { "name": "unused", "type": "int*", "kind": "null" },
    ]);
    assert_eq!(found["arguments"], arguments);
    assert_eq!(found["overrun"], json!({ "storage": "buffer", "name": "out", "size": 4000, "offset": 4000 }));
    assert_eq!((&found["definition"]["start"]["line"], &found["accesses"][0]["start"]["line"]), (&json!(2), &json!(3)));
    let sarif = sandbox.run_in("src", "--format sarif").json();
    assert_eq!(sarif["runs"][0]["results"][0]["properties"]["witness"], found);
}

#[test]
fn a_witness_has_the_contents_that_its_path_needs() {
    let found = witness(&Sandbox::repository().with("a.cu", RACE), "");
    let value = |parts: &Value, member: &str| {
        parts
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["member"] == member)
            .unwrap_or_else(|| panic!("{found:#}"))
            .clone()
    };
    let job = &found["arguments"][0]["contents"];
    assert_eq!(value(job, ".data")["kind"], "pointer");
    assert_eq!(value(job, ".shape.rows")["value"], 3);
    assert_eq!(value(&value(job, ".shape.flags")["contents"], "[5]")["value"], 9);
    assert_eq!(found["variables"][0]["name"], "modes");
    assert_eq!(value(&found["variables"][0]["contents"], "[2]")["value"], 7);
}

#[test]
fn only_a_kernel_or_a_launch_has_a_witness() {
    let host = "void f() { float* p; cudaMalloc(&p, 4); cudaFree(p); cudaFree(p); }";
    assert_eq!(witness(&Sandbox::repository().with("a.cu", host), ""), Value::Null);
    let blind = witness(&Sandbox::repository().with("a.cu", "void f() { elsewhere<<<1, 2048>>>(); }"), "");
    assert_eq!(
        json!([&blind["definition"], &blind["block"], &blind["block_index"]]),
        json!([null, [2048, 1, 1], null])
    );
}

#[test]
fn a_kernel_that_may_wait_for_ever_says_so() {
    let may_hang = |code: &str| {
        let helper = format!("__device__ void helper(int* p, volatile int* flag) {{ {code} }}\n");
        let source = helper + "__global__ void k(int* p) { helper(p, p); }\nvoid f(int* p) { k<<<1, 2048>>>(p); }";
        witness(&Sandbox::repository().with("a.cu", source), "")["may_hang"] == true
    };
    for code in [
        "while (*flag == 0) {}",
        "while (*p == 0) {}",
        "while (atomicCAS(p, 0, 1) != 0) __nanosleep(8);",
        "int seen; do { seen = atomicAdd(p, 0); } while (seen < 4);",
        "bool done = false; while (!done) { if (atomicExch(p, 1) == 0) { p[1]++; done = true; } }",
        "for (;;) { p[1]++; if (*flag) break; }",
        "asm volatile(\"bar.sync 1, 64;\");",
    ] {
        assert!(may_hang(code), "{code}");
    }
    for code in [
        "for (int i = 16; i > 0; i /= 2) { flag[0] += flag[i]; __syncthreads(); }",
        "int old = *p, assumed; do { assumed = old; old = atomicCAS(p, assumed, assumed + 2); } while (assumed != old);",
        "for (int i = 0; i < 8; ++i) atomicAdd(p + i, 1);",
        "do { } while (0);",
        "cooperative_groups::thread_group g = cooperative_groups::this_thread_block(); g.sync();",
    ] {
        assert!(!may_hang(code), "{code}");
    }
}

#[test]
fn extract_reads_the_files_as_they_are_now() {
    let sandbox = Sandbox::repository()
        .with("odd \"name\".cu".replace('"', if cfg!(windows) { "'" } else { "\"" }).as_str(), RACE);
    let code = extracted(&sandbox, "-DUNUSED")[0]["extract"].clone();
    assert!(code["code"].as_str().unwrap().contains("#line 1 \"odd__name_.cu\"\n__constant__ int modes[4];"), "{code}");
    assert_eq!(code["access_files"], json!(["odd__name_.cu", "odd__name_.cu"]));

    let sandbox = Sandbox::repository().with("a.cu", RACE);
    extracted(&sandbox, "");
    sandbox.write("a.cu", RACE.replace("  job.data[threadIdx.x] = tile", "  WAIT;\n  job.data[threadIdx.x] = tile"));
    let mended = sandbox.run("extract report.json '-DWAIT=__syncthreads()'").exits(0).json();
    assert!(mended[0]["extract"]["code"].as_str().unwrap().contains("#define WAIT __syncthreads()\n"), "{mended}");
    sandbox.write("a.cu", "");
    assert!(
        sandbox.run("extract report.json").exits(1).json()[0]["extract"]["error"]
            .as_str()
            .unwrap()
            .contains("no such kernel")
    );
    std::fs::remove_file(sandbox.path("a.cu")).unwrap();
    assert_eq!(sandbox.run("extract report.json").exits(1).json()[0]["extract"]["error"], "cannot read a.cu");
    sandbox.write("report.json", "{");
    assert!(sandbox.run("extract report.json").exits(2).stderr.contains("cannot read the report report.json"));
}

#[test]
fn a_kernel_in_a_python_string_keeps_the_lines_of_that_file() {
    let script = format!("import cupy\n\ncupy.RawModule(code=r'''\n{RACE}''')\n");
    let code = extracted(&Sandbox::repository().with("a.py", script), "")[0]["extract"]["code"].clone();
    assert!(code.as_str().unwrap().contains("#line 4 \"a.py\"\n__constant__ int modes[4];"), "{code}");
}

#[test]
fn the_page_shows_verdicts_as_text() {
    let sandbox = Sandbox::repository().with("a.cu", RACE).with("b.cu", OVERRUN);
    let fingerprint = sandbox.run("--format json").json()[0]["fingerprint"].clone();
    let verdict = json!({ "fingerprint": fingerprint, "verdict": "not-reproduced", "detail": "<script>" });
    sandbox.write("v.json", json!({ "version": 1, "findings": [verdict] }).to_string());
    let page = sandbox.run("--format html --verdicts v.json").exits(1).stdout;
    assert_eq!(page.matches("On a GPU").count(), 1);
    assert!(page.contains("On a GPU: <b>not reproduced</b>. &lt;script&gt;</p>"), "{page}");

    assert!(sandbox.run("--verdicts v.json").exits(2).stderr.contains("needs --format html"));
    assert!(sandbox.run("--format html --verdicts v.json -o v.json").exits(2).stderr.contains("refusing to overwrite"));
    sandbox.write("v.json", r#"{ "version": 2, "findings": [] }"#);
    assert!(sandbox.run("--format html --verdicts v.json").exits(2).stderr.contains("their version is 2"));
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs nvcc, in NVCC"]
fn nvcc_compiles_the_programs() {
    let groups = "#include <cooperative_groups.h>
namespace cg = cooperative_groups;
class Rows {
  float** rows_;
 public:
  Rows(std::string name);
  __device__ float& at(int i) const { return rows_[blockIdx.x][i]; }
};
template <class T, int N> __global__ void swap(Rows rows, T* __restrict__ out, void* raw) {
  __shared__ float tile[1024];
  tile[threadIdx.x] = rows.at(threadIdx.x);
  cg::this_thread_block().sync();
  tile[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x];
}
";
    let sandbox = Sandbox::repository().with("a/a.cu", OVERRUN).with("b/b.cu", RACE).with("c/c.cu", groups);
    let report = gpu_verify::Report::lint(env!("CARGO_BIN_EXE_cuda-lint").as_ref(), &[sandbox.path("")], &[]).unwrap();
    let programs = gpu_verify::Program::all(report, gpu_verify::Limits::default());
    assert_eq!(programs.len(), 3);
    for (program, flag) in programs.into_iter().zip(["-lineinfo", "-DONE_BLOCK", "-DONE_BLOCK"]) {
        sandbox.write("program.cu", program.text.unwrap());
        let mut nvcc = std::process::Command::new(std::env::var_os("NVCC").expect("NVCC is not set"));
        let output =
            nvcc.current_dir(sandbox.path("")).args(["-std=c++17", flag, "-c", "program.cu"]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}
