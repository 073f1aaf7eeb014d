//! Extracts the kernel `k` from small projects. A word that starts with `yes_` must come along, on the line where it
//! was written, and none that starts with `no_` may.

use cuda_lint_extract::{Error, Extract, Request, extract};
use cuda_lint_preprocess::{FileId, Sources};
use std::collections::BTreeSet;

/// The kernel is in the first file, and is launched from `main.cu` if there is one.
fn try_extract(files: &[(&str, &str)], also: &str) -> Result<Extract, Error> {
    let sources = Sources::from_memory(files);
    let id = |path: &str| sources.id(path.as_ref()).unwrap();
    let launcher = files.iter().rfind(|(path, _)| path.ends_with("main.cu")).unwrap_or(&files[0]).0;
    let line = files[0].1.lines().position(|line| line.contains("the kernel")).map_or(1, |index| index as u32 + 1);
    let request = Request { name: "k", file: id(files[0].0), line, launcher: id(launcher), also };
    let locate = |file: FileId, at| (sources.path(file).display().to_string(), sources.text(file).unwrap().line(at));
    extract(&sources, &request, &locate)
}

fn marked<'a>(line: &'a str, prefix: &'a str) -> impl Iterator<Item = &'a str> {
    line.split(|c: char| !c.is_alphanumeric() && c != '_').filter(move |word| word.starts_with(prefix))
}

#[track_caller]
fn check(files: &[(&str, &str)]) -> String {
    let code = try_extract(files, "").unwrap().code;
    let (mut found, mut file, mut number) = (BTreeSet::new(), "", 0);
    for line in code.lines() {
        assert_eq!(marked(line, "no_").next(), None, "in\n{code}");
        if let Some((next, name)) = line.strip_prefix("#line ").and_then(|rest| rest.split_once(' ')) {
            (file, number) = (name.trim_matches('"'), next.parse().unwrap());
            continue;
        }
        found.extend(
            marked(line, "yes_").map(|word| (word, if line.starts_with("#define") { ("", 0) } else { (file, number) })),
        );
        number += 1;
    }
    for (path, text) in files {
        for (line, number) in text.split("\r\n").flat_map(|it| it.split(['\n', '\r'])).zip(1..) {
            for word in marked(line, "yes_") {
                let place = if line.starts_with("#define") { ("", 0) } else { (*path, number) };
                assert!(found.contains(&(word, place)), "{word} is not at {place:?} in\n{code}");
            }
        }
    }
    code
}

#[test]
fn a_kernel_takes_what_it_uses_and_no_host_code() {
    let header = "#pragma once
typedef float yes_real;
enum { yes_first, yes_second };
struct no_config { int a; };
constexpr int yes_width = 4;
__constant__ int yes_table[yes_width];
int no_counter;
__device__ yes_real yes_scale(yes_real x) { return x * yes_table[yes_second]; }
__device__ int no_other() { return 0; }
float scale(no_config);
";
    let kernel = "#include \"a.h\"
#include <opencv2/no_core.hpp>
using namespace no_cv;
__global__ void k(double* no_overload) {}
__global__ void k(yes_real* out) {  // the kernel
  int scale = 2;
  *out = yes_scale(scale);
}
int main() { no_counter++; }
";
    check(&[("/p/k.cu", kernel), ("/p/a.h", header)]);
}

#[test]
fn macros_stay_macros_and_each_use_has_its_own_definition() {
    let code = check(&[(
        "/p/k.cu",
        "#define no_unused 1
#define SIZE_4 4
#define yes_paste(n) SIZE_##n
#define N 1
__device__ int yes_early() { return N; }
#undef N
__device__ int yes_plain(int N) { return N; }
#define N 2
__global__ void k(int* out) {
#define yes_local 3
  *out = yes_early() + yes_plain(N) + yes_paste(4) + yes_local;
}
",
    )]);
    let order = ["#define N 1", "yes_early()", "#undef N", "int N", "#define SIZE_4", "#define N 2", "k(int"];
    let at = |text: &&str| code.find(text).unwrap_or_else(|| panic!("no {text} in\n{code}"));
    assert!(order.iter().map(at).is_sorted(), "{code}");
    assert!(code.ends_with("#undef N\n#undef SIZE_4\n#undef yes_local\n#undef yes_paste\n"), "{code}");
}

#[test]
fn only_the_live_branch_of_the_device_comes_and_pragmas_stay() {
    let code = check(&[(
        "/p/k.cu",
        "constexpr int yes_times = 2;\r
__host__ __device__ int yes_f() {\r
#ifdef __CUDA_ARCH__\r
  return yes_device;\r
#else\r
  return no_host;\r
#endif\r
}\r
__global__ void k(int* out) {\r
#if 0\r
  no_dead();\r
\r
\r
#endif\r
#pragma unroll yes_times\r
  for (int yes_i = 0; ; ) *out = yes_f();\r
}",
    )]);
    assert!(code.contains("#define __host__\n"), "{code}");
}

#[test]
fn a_class_loses_the_methods_of_the_host_and_those_never_called() {
    let code = check(&[(
        "/p/k.cu",
        "struct no_stream {};
template <class T> class array {
  T* yes_data;
 public:
  array(no_stream s);
  void no_upload(no_stream s) { cudaMemcpy(); }
  __device__ T& operator[](int yes_i) { return yes_data[yes_i]; }
  __device__ int no_size() const { return 1; }
  __device__ int yes_outside();
 private:
  int yes_count;
};
template <class T> __device__ int array<T>::yes_outside() { return yes_count; }
template <class T> array<T>::array(no_stream s) {}
__global__ void k(array<int> a) { a[0] = a.yes_outside(); }
",
    )]);
    assert!(code.contains("class array { public:") && !code.contains("private"), "{code}");
}

#[test]
fn names_are_sought_in_the_namespaces_that_can_be_seen() {
    check(&[(
        "/p/k.cu",
        "#define BEGIN namespace lib { namespace detail {
#define END } }
namespace other { constexpr int size = no_other; struct traits { int no_x; }; }
__device__ float max(float no_a);
BEGIN
constexpr int size = yes_own;
template <class T> struct traits;
struct unrelated { int no_y; };
template <> struct traits<int> { int yes_int; };
template <> struct traits<unrelated> { int no_z; };
END
namespace shared { constexpr int yes_opened = 1; }
using namespace shared;
__device__ float2 operator+(float2 yes_a, float2 b) { return b; }
__device__ float4 operator+(float4 no_a, float4 b) { return b; }
namespace lib {
__global__ void k(float2* p, detail::traits<int> t) { p[detail::size] = p[yes_opened] + p[std::max(1, 2)]; }
}
",
    )]);
}

#[test]
fn a_macro_that_makes_several_declarations_gives_only_those_needed() {
    check(&[(
        "/p/k.cu",
        "#define PAIR(a, b) __device__ int a() { return 1; } int b() { return host(); }
PAIR(yes_one, no_two)
__global__ void k(int* out) { *out = yes_one(); }
",
    )]);
}

#[test]
fn a_header_gets_what_its_includer_and_other_files_define() {
    check(&[
        ("/p/k.cuh", "__device__ int yes_far(int);\n__global__ void k(yes_index* p) { *p = yes_far(1); }"),
        (
            "/p/far.cu",
            "static __device__ int yes_near() { return 1; }\n__device__ int yes_far(int) { return yes_near(); }",
        ),
        ("/p/main.cu", "typedef int yes_index;\n#include \"k.cuh\"\nint main() { no_run(); }"),
    ]);
}

#[test]
fn libraries_are_included_by_what_is_used() {
    let head = "#include <torch/extension.h>\n#include <thrust/pair.h>\n#include <Eigen/Core>\n";
    let extract = |body: &str, also| {
        try_extract(&[("/p/k.cu", &format!("{head}template <class T> __global__ void k() {{ {body} }}"))], also)
            .unwrap()
    };
    let plain = extract("", "");
    assert!(
        !plain.needs_pytorch && !["torch", "thrust", "Eigen", "cuda"].iter().any(|it| plain.code.contains(it)),
        "{}",
        plain.code
    );
    assert_eq!(plain.other_headers, ["thrust/pair.h", "Eigen/Core"]);
    let used = extract("__half h; Eigen::Vector3f v; cub::BlockScan<int, 32> s;", "at::Half");
    for header in ["cuda_fp16.h", "Eigen/Core", "cub/cub.cuh", "c10/util/Half.h"] {
        assert!(used.code.contains(&format!("#include <{header}>")), "{}", used.code);
    }
    assert!(used.needs_pytorch && !used.code.contains("extension.h"));
}

#[test]
fn managed_variables_become_the_devices() {
    assert!(
        check(&[("/p/k.cu", "__managed__ int yes_n;\n__global__ void k() { yes_n = 1; }")])
            .contains("#define __managed__ __device__")
    );
}

#[test]
fn a_kernel_that_is_gone_is_an_error() {
    let result = try_extract(&[("/p/k.cu", "#if 0\n__global__ void k() {}\n#endif\nvoid k();")], "");
    assert!(matches!(result, Err(Error::NoSuchKernel)));
}
