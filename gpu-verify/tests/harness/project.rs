//! A scratch checkout, with the mock toolkit.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const CONTROL: &str = include_str!("../../self-check/memset-value/confirmed.cu");

pub fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub struct Project(TempDir);

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    /// Its one rule is `memset-value`.
    pub fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.write("fixtures/support.cuh", include_str!("../../../fixtures/support.cuh"));
        project.write("rules/src/sizes/memset_value.md", "# memset-value\n");
        project.write("docs/gpu-verify.md", "# gpu-verify\n");
        project
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Adds a fixture whose main function is `body`.
    pub fn program(&self, name: &str, header: &str, body: &str) {
        let text = format!("{header}\n#include \"../support.cuh\"\nint main() {{\n{body}\n}}\n");
        self.write(&format!("fixtures/{name}.cu"), &text);
    }

    /// Adds a fixture that runs `fault` or `fix`, then passes.
    pub fn firing(&self, name: &str, header: &str, fault: &str, fix: &str) {
        let rule = name.split('/').next().unwrap();
        let body = format!("#ifdef FIXED\n{fix}\n#else\n{fault} //~ {rule}\n#endif\nreturn verdict(true);");
        self.program(name, header, &body);
    }

    pub fn gpu_verify(&self, arguments: &[&str]) -> Ran {
        self.gpu_verify_with(&[], arguments)
    }

    pub fn gpu_verify_with(&self, environment: &[(&str, &str)], arguments: &[&str]) -> Ran {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gpu-verify"));
        command.env("NVCC", in_crate("tests/mocks/nvcc")).env("CUDA_LINT", in_crate("tests/mocks/cuda-lint"));
        // The mock python3 goes before one that may have a real PyTorch.
        command.env("PATH", format!("{}:{}", in_crate("tests/mocks").display(), std::env::var("PATH").unwrap()));
        let output = command.envs(environment.iter().copied()).args(arguments).current_dir(&self.0).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let ran = Ran { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) };
        println!("{arguments:?}\n{}{}", ran.stdout, ran.stderr);
        ran
    }

    pub fn entry(&self, fixture: &str) -> Value {
        serde_json::from_str::<Value>(&self.read("fixtures/evidence.json")).unwrap()["fixtures"][fixture].clone()
    }

    /// The verdicts of `status --json`, in order of name.
    pub fn verdicts(&self) -> Vec<String> {
        let rows: Vec<Value> = serde_json::from_str(&self.gpu_verify(&["status", "--json"]).stdout).unwrap();
        rows.iter().map(|row| row["verdict"].as_str().unwrap().to_owned()).collect()
    }
}
