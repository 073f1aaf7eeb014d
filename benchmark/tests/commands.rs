//! The benchmark against mock tools, which log how they were called.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use tempfile::TempDir;

const FINDING: &str = r#"echo '[{"path": "a.cu", "rule": "leak"}]'"#;

struct Bench(TempDir);

impl Bench {
    /// One project, whose linter runs `script`.
    fn new(script: &str) -> Self {
        let bench = Self(TempDir::new().unwrap());
        for file in ["cuda-lint.toml", "a.cu", "lib/b.h", "notes.txt"] {
            bench.write(&format!("checkouts/one/{file}"), "int x;\n");
        }
        bench.write("cuda/include/cuda_runtime.h", "");
        bench.write("cuda/include/curand_mtgp32_kernel.h", "");
        for (tool, script) in [("cuda-lint", script), ("cppcheck", ""), ("clang-tidy", "")] {
            let log = bench.0.path().join("log");
            let file = format!("bin/{tool}");
            bench.write(&file, &format!("#!/bin/sh\necho {tool} \"$@\" >> '{}'\n{script}\n", log.display()));
            fs::set_permissions(bench.0.path().join(file), fs::Permissions::from_mode(0o755)).unwrap();
        }
        bench
    }

    fn write(&self, file: &str, text: &str) {
        let file = self.0.path().join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    /// Checks the exit status, and returns all that was printed and logged.
    #[track_caller]
    fn run(&self, arguments: &str, status: i32) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_benchmark"));
        command.args(arguments.split(' ')).current_dir(&self.0);
        if !arguments.starts_with("bare-parse") {
            command.args(["--cuda-lint", "bin/cuda-lint", "--runs", "1"]);
        }
        let path = format!("{}:{}", self.0.path().join("bin").display(), std::env::var("PATH").unwrap());
        let run = command.env("PATH", path).output().unwrap();
        let log = fs::read(self.0.path().join("log")).unwrap_or_default();
        let text = String::from_utf8([run.stdout, run.stderr, log].concat()).unwrap();
        assert_eq!(run.status.code(), Some(status), "{text}");
        text
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

fn figures(text: &str, row: &str) -> Vec<f64> {
    let line = text.lines().find_map(|line| line.strip_prefix(&format!("| {row} |"))).unwrap();
    line.split('|').filter_map(|cell| cell.trim().parse().ok()).collect()
}

// One test, since a script cannot be run while another thread's child still has it open for writing.
#[test]
fn each_command_measures_what_it_says() {
    assert_has(&Bench::new("").run("bare-parse checkouts/one", 0), "2 lines");

    let text = Bench::new("sleep 0.5; exit 1").run("whole checkouts", 0);
    assert_has(&text, "cuda-lint --jobs 2 .\ncuda-lint --jobs 1 .\n");
    let [cpu, wall, ..] = figures(&text, "one")[..] else { panic!("{text}") };
    assert!(wall >= 0.5 && cpu < wall, "{text}");

    assert_has(&Bench::new("echo broken >&2; exit 2").run("whole checkouts", 2), "failed (exit status: 2): broken");
    assert_has(&Bench::new("").run("whole checkouts --project two", 2), "has no project `two`");

    assert_eq!(figures(&Bench::new(FINDING).run("hook checkouts", 0), "one").last(), Some(&1.0));
    let only_in_full_runs = Bench::new(&format!("if [ \"$3\" = . ]; then {FINDING}; else echo []; fi"));
    assert_has(&only_in_full_runs.run("hook checkouts", 2), "a.cu alone has other findings");
    fs::remove_file(only_in_full_runs.0.path().join("checkouts/one/cuda-lint.toml")).unwrap();
    assert_has(&only_in_full_runs.run("hook checkouts", 2), "to mark its root");

    let text = Bench::new("case \"$*\" in *--since*) sleep 0.5;; esac").run("since checkouts --revision v1", 0);
    assert_has(&text, "--select all --since v1\ncuda-lint --jobs 2 --select all\n");
    assert!(figures(&text, "one, all")[1] >= 0.5, "{text}");

    assert_has(&Bench::new("").run("editor checkouts", 2), "the server has stopped");
    let slow_server = r#"send() {
        body="{\"method\":\"m\",\"params\":{\"uri\":\"file://$PWD/lib/b.h\",\"version\":$1}}"
        printf 'Content-Length: %s\r\n\r\n%s' ${#body} "$body"
    }
    for version in 0 1 2 3 4 5 null; do send 99; sleep 0.2; send $version; done; cat > /dev/null"#;
    let text = Bench::new(slow_server).run("editor checkouts --files 1", 0);
    assert!(figures(&text, "one")[1] >= 0.1, "{text}");

    let text = Bench::new("").run("peers checkouts --cuda-path cuda -I lib", 0);
    assert_has(&text, "--max-configs=1 -j 2 -I lib a.cu");
    assert_has(&text, "bugprone-*'} a.cu -- -x cuda");
    assert_eq!(figures(&text, "cuda-lint on one")[3..], [1.0; 3]);
    assert_has(&Bench::new("").run("peers checkouts --cuda-path bin", 2), "is no CUDA toolkit");
    let no_curand = Bench::new("");
    fs::remove_file(no_curand.0.path().join("cuda/include/curand_mtgp32_kernel.h")).unwrap();
    assert_has(&no_curand.run("peers checkouts --cuda-path cuda", 2), "lacks the cuRAND headers");

    let counts_sources = Bench::new("[ $(find . -name b.h | wc -l) -ne 10 ] || { echo ten copies >&2; exit 2; }");
    assert_has(&counts_sources.run("scaling checkouts", 2), "ten copies");
    assert_has(&Bench::new("").run("scaling checkouts", 0), "| a function of 2500 stages |");
}
