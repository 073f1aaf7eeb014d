//! Files as people save them, and trees that are not what they seem.

use crate::programs::*;
use crate::sandbox::{Run, Sandbox, as_saved};
use std::fs;

fn faulty() -> Sandbox {
    Sandbox::repository().with("a.cu", program(TOUCH))
}

#[test]
fn a_file_gives_the_same_report_however_it_was_saved() {
    let report = |source| {
        let sandbox = Sandbox::repository().with("a b.CU", source);
        // The full format shows the comment, whose Latin-1 letters are replaced.
        let run = |format| sandbox.run(&format!("--format {format}")).exits(1).stdout.replace("\u{fffd}\u{fffd}", "öß");
        ["json", "full"].map(run)
    };
    let reports = Vec::from_iter(as_saved(&program(&format!("/* größe */\t{TOUCH}"))).into_iter().map(report));
    assert!(reports[0][1].contains("a b.CU:4:17"), "{}", reports[0][1]);
    reports.iter().for_each(|report| assert_eq!(*report, reports[0]));
}

#[test]
fn a_config_may_have_comments_in_any_encoding_but_no_such_values() {
    faulty().with("cuda-lint.toml", b"exclude = ['a.cu'] # gr\xf6\xdfe").run("").exits(0);
    let run = faulty().with("cuda-lint.toml", b"\nexclude = ['gr\xf6\xdfe']").run("").exits(2);
    run.says("cuda-lint.toml:2: this line is not UTF-8");
}

#[test]
fn oversize_and_binary_files_are_skipped_and_counted() {
    let sandbox = faulty().with("binary.cu", Vec::from_iter((0..4000u32).map(|n| (n * n / 7) as u8)));
    fs::File::create(sandbox.path("huge.cu")).unwrap().set_len(100 << 20).unwrap();
    let run = sandbox.run("--format sarif").exits(1).says("binary data").says("Skipped 2 files.");
    assert!(run.says("huge.cu: skipped this file").notifications().contains("file size limit of 16 MiB"));
    sandbox.run("huge.cu").exits(0).says("Skipped 1 file.");
}

#[test]
fn a_closed_standard_output_keeps_the_exit_code() {
    for (args, code) in [("", 1), ("--format sarif", 1), ("rules", 0), ("completions bash", 0)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::from(faulty().command(args).stdout(writer).output().unwrap()).exits(code);
        assert!(!run.stderr.contains("error"), "{}", run.stderr);
    }
}

#[test]
fn a_very_long_line_is_not_printed() {
    let sandbox = Sandbox::repository().with("a.cu", program(&format!("{TOUCH} // {}", "x".repeat(100_000))));
    assert!(sandbox.run("").exits(1).prints("a.cu:4:5").stdout.len() < 5000);
}

#[test]
fn a_run_writes_nothing_unasked() {
    let sandbox = Sandbox::repository().with("a.cu", program(BAD_COPY));
    sandbox.run("--stats").exits(1);
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 2);
    assert_eq!(sandbox.read("a.cu"), program(BAD_COPY));
}

#[cfg(unix)]
mod unix {
    use super::*;
    use std::os::unix::fs::symlink;
    use std::process::Command;

    fn make_pipe(sandbox: &Sandbox, name: &str) {
        assert!(Command::new("mkfifo").arg(sandbox.path(name)).status().unwrap().success());
    }

    #[test]
    fn links_are_not_followed() {
        let elsewhere = Sandbox::bare().with("b.cu", function("b", TOUCH));
        let sandbox = faulty();
        for (target, name) in [(".".into(), "loop"), ("self.cu".into(), "self.cu"), (elsewhere.path(""), "out")] {
            symlink(target, sandbox.path(name)).unwrap();
        }
        assert_eq!(sandbox.places(""), ["a.cu:4"]);
        sandbox.run("self.cu").exits(2).says("cannot read self.cu");
    }

    #[test]
    fn pipes_are_never_opened() {
        let sandbox = Sandbox::repository().with("a.cu", format!("#include \"pipe.h\"\n{}", program(TOUCH)));
        sandbox.write("sub/b.cu", "");
        for name in ["pipe.h", "compile_commands.json", "sub/.gitignore", "known.json"] {
            make_pipe(&sandbox, name);
        }
        sandbox.run("").exits(1).prints("a.cu:5:").says("its .gitignore is not a regular file");
        make_pipe(&sandbox, ".gitignore");
        sandbox.run("").exits(1).prints("a.cu:5:");
        sandbox.run("pipe.h").exits(2).says("neither a regular file nor a folder");
        sandbox.run("-p .").exits(2).says("not a regular file");
        sandbox.run("--baseline known.json").exits(2).says("not a regular file");
        make_pipe(&sandbox, "cuda-lint.toml");
        sandbox.run("").exits(2).says("cannot read cuda-lint.toml: it is not a regular file");
    }

    #[test]
    fn a_link_at_the_output_path_is_not_written_through() {
        let sandbox = faulty().with("precious", "kept");
        symlink("precious", sandbox.path("out.sarif")).unwrap();
        sandbox.run("--format sarif -o out.sarif").exits(1);
        assert_eq!(sandbox.read("precious"), "kept");
        assert!(sandbox.read("out.sarif").contains(HOST_ACCESS));
    }

    #[test]
    fn a_named_file_that_cannot_be_read_is_an_error() {
        use std::os::unix::fs::{MetadataExt, PermissionsExt};
        use std::os::unix::process::CommandExt;
        let sandbox = faulty().with("secret.cu", "").with("closed/b.cu", "");
        let set_mode = |name, mode| fs::set_permissions(sandbox.path(name), fs::Permissions::from_mode(mode)).unwrap();
        // Root reads anything, so another user runs a copy that it can reach.
        let is_root = sandbox.path("a.cu").metadata().unwrap().uid() == 0;
        let mut copy = Command::new("cp");
        assert!(copy.arg(env!("CARGO_BIN_EXE_cuda-lint")).arg(sandbox.path("lint")).status().unwrap().success());
        let run = |args: &[&str]| {
            let mut command = Command::new(sandbox.path("lint"));
            if is_root {
                command.uid(65534);
            }
            Run::from(command.args(args).current_dir(sandbox.path("")).output().unwrap())
        };
        for (name, mode) in [("", 0o755), ("lint", 0o755), ("a.cu", 0o644), ("secret.cu", 0), ("closed", 0)] {
            set_mode(name, mode);
        }
        run(&["a.cu", "secret.cu"]).exits(2).says("error: cannot read secret.cu: Permission denied");
        run(&["closed"]).exits(2).says("error: cannot read closed: Permission denied");
        run(&["a.cu", "secret.cu", "--exclude", "secret.cu"]).exits(1);
        run(&[]).exits(1).says("secret.cu: skipped this file");
        set_mode("closed", 0o755);
    }

    #[test]
    fn a_files_name_starts_no_workflow_command() {
        for name in ["::error::a.cu", " ::error::a.cu"] {
            let run = Sandbox::repository().with(name, program(TOUCH)).run("--format concise").exits(1);
            assert!(run.stdout.starts_with(&format!("./{name}:4:5: error")), "{}", run.stdout);
        }
    }

    #[test]
    fn text_from_the_project_stays_text() {
        const ACTIVE: [char; 5] = ['\x1b', '\x07', '\u{9b}', '\u{202e}', '\r'];
        let comment = "/* \x1b[2J \x07 \u{9b} \u{202e} */";
        let source = program(&format!("{comment} {BAD_COPY} // cuda-lint: ignore[\x1b[31m]"));
        let sandbox = Sandbox::repository().with("\x1b[1m,%\r\n::stop-commands::a.cu", source);
        let formats = ["full", "concise", "json", "sarif", "github", "gitlab"].map(|name| format!("--format {name}"));
        for args in formats.iter().map(String::as_str).chain(["--diff"]) {
            let Run { stdout, stderr, .. } = sandbox.run(args).exits(1).says(r"unknown rule `\u{1b}[31m`");
            assert!(!stdout.contains(ACTIVE) && !stderr.contains(ACTIVE), "{args}: {stdout:?} {stderr:?}");
            assert!(!stdout.contains("\n::stop") && !stderr.contains("\n::stop"), "{args}");
        }
        sandbox.run("").prints(r"/* \u{1b}[2J \u{7} \u{9b} \u{202e} */ cudaMemcpy");
        sandbox.run("--format github").prints(r"[1m%2C%25\r\n%3A%3Astop-commands%3A%3Aa.cu,line=4");
    }
}
