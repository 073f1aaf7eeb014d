//! What a write keeps, and what a failed or interrupted one leaves.

use crate::programs::*;
use crate::sandbox::{Run, Sandbox};
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

fn faulty() -> Sandbox {
    Sandbox::repository().with("a.cu", program(BAD_COPY))
}

fn entries(sandbox: &Sandbox) -> usize {
    fs::read_dir(sandbox.path("")).unwrap().count()
}

#[test]
fn files_are_replaced_whole_with_their_mode() {
    let sandbox = faulty();
    fs::set_permissions(sandbox.path("a.cu"), fs::Permissions::from_mode(0o750)).unwrap();
    symlink("a.cu", sandbox.path("link.cu")).unwrap();
    let reader = fs::File::open(sandbox.path("a.cu")).unwrap();

    sandbox.run("--fix link.cu").exits(0);

    assert_eq!(sandbox.read("a.cu"), program(GOOD_COPY));
    assert_eq!(std::io::read_to_string(reader).unwrap(), program(BAD_COPY));
    assert_eq!(sandbox.path("a.cu").metadata().unwrap().permissions().mode() & 0o777, 0o750);
    assert!(sandbox.path("link.cu").is_symlink());
    assert_eq!(entries(&sandbox), 3);
}

#[test]
fn a_fix_keeps_hard_links() {
    for (other, args) in [("other.txt", "--fix"), ("other.cu", "--fix a.cu"), ("other.cu", "--fix")] {
        let sandbox = faulty();
        fs::hard_link(sandbox.path("a.cu"), sandbox.path(other)).unwrap();
        sandbox.run(args).exits(0);
        assert_eq!([sandbox.read("a.cu"), sandbox.read(other)], [program(GOOD_COPY), program(GOOD_COPY)]);
        assert_eq!(entries(&sandbox), 3);
    }
}

#[test]
fn a_report_is_not_written_through_a_hard_link() {
    let sandbox = faulty();
    fs::hard_link(sandbox.path("a.cu"), sandbox.path("out.txt")).unwrap();
    sandbox.run("-o out.txt").exits(1);
    assert_eq!(sandbox.read("a.cu"), program(BAD_COPY));
}

#[test]
fn a_fix_keeps_extended_attributes() {
    // Not the temporary folder, since tmpfs may have no attributes.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let file = folder.path().join("a.cu");
    fs::write(folder.path().join("cuda-lint.toml"), "").unwrap();
    fs::write(&file, program(BAD_COPY)).unwrap();
    xattr::set(&file, "user.origin", b"ours").unwrap();
    Run::from(Sandbox::bare().command("--fix").arg(&file).output().unwrap()).exits(0);
    assert_eq!(fs::read_to_string(&file).unwrap(), program(GOOD_COPY));
    assert_eq!(xattr::get(&file, "user.origin").unwrap().unwrap(), b"ours");
}

#[test]
fn a_file_that_cannot_be_written_keeps_its_findings() {
    let sandbox = faulty().with("locked.cu", function("locked", BAD_COPY));
    fs::set_permissions(sandbox.path("locked.cu"), fs::Permissions::from_mode(0o444)).unwrap();
    let run = sandbox.run("--fix").exits(2).says("cannot write locked.cu: it is read-only").prints("locked.cu:4:");
    run.says("Fixed 1 finding in 1 file. Checked 2 files: 1 finding left.");
    assert_eq!([sandbox.read("a.cu"), sandbox.read("locked.cu")], [program(GOOD_COPY), function("locked", BAD_COPY)]);
}

#[test]
fn a_write_that_fails_midway_loses_nothing() {
    let source = program(BAD_COPY) + &"// more than the limit\n".repeat(200);
    for links in 0..2 {
        let sandbox = Sandbox::repository().with("a.cu", &source);
        if links > 0 {
            fs::hard_link(sandbox.path("a.cu"), sandbox.path("other.txt")).unwrap();
        }
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"ulimit -f 1 && exec "$0" --fix"#, env!("CARGO_BIN_EXE_cuda-lint")]);
        let run = Run::from(shell.current_dir(sandbox.path("")).output().unwrap()).exits(2);
        run.says("cannot write a.cu").says("Checked 1 file: 1 finding.");
        assert_eq!((sandbox.read("a.cu"), entries(&sandbox)), (source.clone(), 2 + links));
    }
}

#[test]
fn an_interrupt_waits_for_the_writes_and_leaves_no_temporary_file() {
    const FILES: usize = 200;
    let name = |index| format!("f{index:03}.cu");
    let source = |index, copy| function(&format!("f{index}"), copy);
    // The signal must arrive while the files are written, which a busy machine can miss.
    let is_interrupted = |_| {
        let sandbox = Sandbox::repository();
        (0..FILES).for_each(|index| sandbox.write(&name(index), source(index, BAD_COPY)));
        let mut child = sandbox.command("--fix").spawn().unwrap();
        let process = rustix::process::Pid::from_child(&child);
        while sandbox.read(&name(0)) == source(0, BAD_COPY) {
            assert!(child.try_wait().unwrap().is_none() || sandbox.read(&name(0)) != source(0, BAD_COPY));
        }
        let _ = rustix::process::kill_process(process, rustix::process::Signal::INT);
        let status = child.wait().unwrap();
        assert_eq!(entries(&sandbox), FILES + 1);
        (0..FILES).for_each(|index| assert_eq!(sandbox.read(&name(index)), source(index, GOOD_COPY)));
        status.signal() == Some(signal_hook::consts::SIGINT)
    };
    assert!((0..20).any(is_interrupted));
}
