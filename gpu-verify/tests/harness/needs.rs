use std::process::Command;

use crate::project::{CONTROL, Project};

const TENSOR: &str = "memset-value/tensor";
const SECOND_GPU: &str = "memset-value/second-gpu";

/// Its fixture `TENSOR` passes only with the header and libraries of `install_pytorch`.
fn with_pytorch_fixture() -> Project {
    let project = Project::new();
    let header = "// symptom: wrong-result\n// needs: pytorch\n#include <ATen/ATen.h>\n#include <string.h>";
    let fix = r#"if (answer() != ANSWER || strcmp(getenv("CUDA_MODULE_LOADING"), "LAZY")) return 3;"#;
    project.firing(TENSOR, header, "return verdict(false);", fix);
    project
}

/// Returns the package's folder.
fn install_pytorch(project: &Project, minor: u32) -> String {
    let version = [("MAJOR", 2), ("MINOR", minor), ("PATCH", 0)];
    let version = version.map(|(part, number)| format!("#define TORCH_VERSION_{part} {number}\n"));
    project.write("torch/include/torch/headeronly/version.h", &version.concat());
    project.write("torch/include/ATen/ATen.h", &format!("#define ANSWER {minor}\nint answer(void);\n"));
    project.write("torch/lib/answer.c", &format!("int answer(void) {{ return {minor}; }}\n"));
    for library in ["libtorch_cuda.so", "libtorch_cpu.so", "libc10_cuda.so", "libc10.so"] {
        let mut cc = Command::new("cc");
        cc.current_dir(project.path("torch/lib")).args(["-shared", "-fPIC", "answer.c", "-o", library]);
        assert!(cc.status().unwrap().success());
    }
    project.path("torch").display().to_string()
}

#[test]
fn pytorch_is_found_by_python_or_named_and_an_upgrade_rebuilds() {
    let project = with_pytorch_fixture();
    project.write("fixtures/memset-value/plain.cu", CONTROL);
    let folder = install_pytorch(&project, 10);
    assert_eq!(project.gpu_verify_with(&[("MOCK_TORCH", &folder)], &["run"]).code, 0);
    assert_eq!(project.verdicts(), ["confirmed"; 2]);
    assert_eq!(project.entry(TENSOR)["environment"]["pytorch"], "2.10.0");
    assert!(project.entry("memset-value/plain")["environment"].get("pytorch").is_none());

    install_pytorch(&project, 11);
    assert_eq!(project.gpu_verify(&["run", "--pytorch", "torch"]).code, 0);
    project.gpu_verify(&["docs"]);
    assert!(project.read("rules/src/sizes/memset_value.md").contains("PyTorch 2.11.0"));
}

#[test]
fn without_pytorch_nothing_fails_and_nothing_is_recorded() {
    let project = with_pytorch_fixture();
    let is_left_out = |command| {
        let ran = project.gpu_verify(&[command]);
        ran.code == 0 && ran.stdout.contains("tensor: not applicable here: it needs PyTorch")
    };
    assert!(is_left_out("build") && is_left_out("run"));
    assert_eq!(project.verdicts(), ["not-run"]);

    project.gpu_verify(&["run", "--pytorch", &install_pytorch(&project, 11)]);
    let evidence = project.read("fixtures/evidence.json");
    assert!(is_left_out("run"));
    assert_eq!(project.verdicts(), ["confirmed"]);
    assert_eq!(project.read("fixtures/evidence.json"), evidence);
}

#[test]
fn a_pytorch_without_cuda_is_an_error_only_if_it_was_named() {
    let project = with_pytorch_fixture();
    let folder = install_pytorch(&project, 11);
    std::fs::remove_file(project.path("torch/lib/libtorch_cuda.so")).unwrap();
    let found = project.gpu_verify_with(&[("MOCK_TORCH", &folder)], &["build"]);
    assert!(found.code == 0 && found.stdout.contains("not applicable here"));
    let named = project.gpu_verify(&["build", "--pytorch", &folder]);
    assert!(named.code == 2 && named.stderr.contains("holds no PyTorch for CUDA"));
}

#[test]
fn one_gpu_confirms_nothing_that_needs_two_and_undoes_nothing() {
    let project = Project::new();
    let write = |fault| project.firing(SECOND_GPU, "// symptom: wrong-result\n// needs: two-gpus", fault, "");
    write("return verdict(false);");
    let ran = project.gpu_verify(&["run"]);
    assert!(ran.code == 0 && ran.stdout.contains("not applicable here: it needs two GPUs"));
    assert_eq!(project.verdicts(), ["not-applicable"]);
    assert!(project.entry(SECOND_GPU)["faulty"].is_null());
    project.gpu_verify(&["docs"]);
    let page = project.read("rules/src/sizes/memset_value.md");
    assert!(page.contains("need two GPUs") && page.contains("second-gpu.cu") && !page.contains("passes"));

    for (fault, verdict) in [("return verdict(false);", "confirmed"), (";", "not-reproduced")] {
        write(fault);
        project.gpu_verify_with(&[("MOCK_TWO_GPUS", "1")], &["run"]);
        assert_eq!(project.gpu_verify(&["run"]).code, 0);
        assert_eq!(project.verdicts(), [verdict]);
    }

    write("not C;");
    assert_eq!(project.gpu_verify(&["run"]).code, 1);
    assert_eq!(project.verdicts(), ["does-not-compile"]);
}

#[test]
fn an_unknown_need_is_malformed() {
    let project = Project::new();
    project.program("memset-value/quiet-a", "// needs: torch", "return verdict(true);");
    let ran = project.gpu_verify(&["build"]);
    assert!(ran.code == 1 && ran.stdout.contains("unknown need `torch`"));
}
