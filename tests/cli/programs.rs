//! Small programs with one known fault each.

pub const HOST_ACCESS: &str = "host-access-to-device-memory";
pub const ADDRESS: &str = "pointer-address-as-buffer";

/// A statement that `HOST_ACCESS` reports, with no fix.
pub const TOUCH: &str = "d[0] = 1;";
/// A statement that `ADDRESS` reports, and what its safe fix makes of it.
pub const BAD_COPY: &str = "cudaMemcpy(&d, h, 10 * sizeof(float), cudaMemcpyHostToDevice);";
pub const GOOD_COPY: &str = "cudaMemcpy(d, h, 10 * sizeof(float), cudaMemcpyHostToDevice);";

/// A function that allocates `d` on line 3, and has `body` from line 4, indented by four spaces.
pub fn function(name: &str, body: &str) -> String {
    let allocate = "cudaMalloc(&d, 10 * sizeof(float));";
    format!("void {name}(const float* h) {{\n    float* d;\n    {allocate}\n    {body}\n    cudaFree(d);\n}}\n")
}

pub fn program(body: &str) -> String {
    function("run", body)
}

/// Faulty on line 5 if `LEVEL` is 2.
pub fn faulty_at_level_two() -> String {
    program(&format!("#if LEVEL == 2\n    {TOUCH}\n    #endif"))
}

/// Loses its output, which has an unsafe fix.
pub const UNFLUSHED: &str = "\
#include <cstdio>
__global__ void greet() { printf(\"hello\\n\"); }
int main() {
    greet<<<1, 1>>>();
    return 0;
}
";

/// Faulty on line 4, but only for a reader of `ALLOCATOR`.
pub const CALLER: &str =
    "float* make_buffer();\nvoid use() {\n    float* d = make_buffer();\n    d[0] = 1;\n    cudaFree(d);\n}\n";
pub const ALLOCATOR: &str =
    "float* make_buffer() {\n    float* d;\n    cudaMalloc(&d, 10 * sizeof(float));\n    return d;\n}\n";

/// Faulty on line 8 if `USE_PINNED` is defined, which is the guess.
pub fn pinned_if_switched(name: &str) -> String {
    let allocate = "#ifdef USE_PINNED\n    cudaMallocHost(&h, 40);\n#else\n    h = (float*)malloc(40);\n#endif";
    format!("void {name}() {{\n    float* h;\n{allocate}\n    free(h);\n}}\n")
}
