//! Programs that are as large as asked for, each in one way.

/// A file's name and text.
pub type File = (String, String);

pub struct Shape {
    /// The table's name for it, with `$` for the size.
    pub name: &'static str,
    /// The smaller size: enough that starting the program is a small part of its time.
    pub size: usize,
    pub files: fn(usize) -> Vec<File>,
}

pub const SHAPES: [Shape; 4] = [
    Shape { name: "a function of $ stages", size: 250, files: function },
    Shape { name: "a class of $ members", size: 300, files: class },
    Shape { name: "$ globals", size: 300, files: globals },
    Shape { name: "$ headers behind one", size: 300, files: umbrella },
];

const KERNEL: &str = "__global__ void scale(float* data, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) data[i] *= 2;
}
";
const ALLOCATE: &str =
    "  cudaMalloc(&buffer$, count * sizeof(float));\n  cudaMemset(buffer$, 0, count * sizeof(float));\n";
const STEP: &str = "void step$() { scale<<<(count + 255) / 256, 256>>>(buffer$, count); }\n";

fn series(count: usize, text: &str) -> String {
    (0..count).map(|number| text.replace('$', &number.to_string())).collect()
}

/// Each stage has a buffer of its own, a branch, a loop, a launch and a way out.
fn function(count: usize) -> Vec<File> {
    let stage = "  float* buffer$;
  if (cudaMalloc(&buffer$, count * sizeof(float)) != cudaSuccess) return 1;
  cudaMemcpy(buffer$, host, count * sizeof(float), cudaMemcpyHostToDevice);
  if (options[$]) scale<<<(count + 255) / 256, 256>>>(buffer$, count);
  cudaMemcpy(host, buffer$, count * sizeof(float), cudaMemcpyDeviceToHost);
  for (int i = 0; i < count; i++) total += host[i];
  cudaFree(buffer$);
";
    let start = "float run(float* host, int count, const bool* options) {\n  float total = 0;\n";
    vec![("long.cu".into(), format!("{KERNEL}{start}{}  return total;\n}}\n", series(count, stage)))]
}

/// Each member is allocated by the constructor, used by a method of its own and freed by the destructor.
fn class(count: usize) -> Vec<File> {
    let [members, allocate, steps, free, calls] =
        ["float* buffer$;\n", ALLOCATE, STEP, "  cudaFree(buffer$);\n", "  solver.step$();\n"]
            .map(|it| series(count, it));
    let class = format!(
        "int count;\n{members}Solver(int size) : count(size) {{\n{allocate}}}\n{steps}~Solver() {{\n{free}}}\n"
    );
    let main = format!("int main(int size, char**) {{\n  Solver solver(size);\n{calls}}}\n");
    vec![("class.cu".into(), format!("{KERNEL}struct Solver {{\n{class}}};\n{main}"))]
}

fn globals(count: usize) -> Vec<File> {
    let [globals, allocate, steps, free, calls] =
        ["float* buffer$;\n", ALLOCATE, STEP, "  cudaFree(buffer$);\n", "  step$();\n"].map(|it| series(count, it));
    let functions = format!("void start() {{\n{allocate}}}\n{steps}void stop() {{\n{free}}}\n");
    let main = format!("int main(int size, char**) {{\n  count = size;\n  start();\n{calls}  stop();\n}}\n");
    vec![("globals.cu".into(), format!("{KERNEL}int count;\n{globals}{functions}{main}"))]
}

/// Each header has a macro and a function. One header includes them all, and the program includes only that.
fn umbrella(count: usize) -> Vec<File> {
    let part = "#pragma once
#include \"kernel.cuh\"
#define BLOCK$ 256
inline void step$(float* data, int count) { scale<<<(count + BLOCK$ - 1) / BLOCK$, BLOCK$>>>(data, count); }
";
    let all = format!("#pragma once\n{}", series(count, "#include \"part$.cuh\"\n"));
    let user = format!(
        "#include \"all.cuh\"\nvoid run(float* data, int count) {{\n{}}}\n",
        series(count, "  step$(data, count);\n")
    );
    let parts = (0..count).map(|number| (format!("part{number}.cuh"), part.replace('$', &number.to_string())));
    let kernel = ("kernel.cuh".into(), format!("#pragma once\n{KERNEL}"));
    parts.chain([kernel, ("all.cuh".into(), all), ("user.cu".into(), user)]).collect()
}
