//! `--fix`, `--unsafe-fixes` and `--diff`.

use crate::programs::*;
use crate::sandbox::{Sandbox, as_saved};
use std::fs;

fn with_source(source: impl AsRef<[u8]>) -> Sandbox {
    Sandbox::repository().with("a.cu", source)
}

#[test]
fn safe_fixes_are_made_and_the_rest_is_reported() {
    let source = |copy| function("a", copy) + &function("b", TOUCH) + &function("c", copy);
    let sandbox = with_source(source(BAD_COPY));
    sandbox.run("").says("Fixable: 2 with --fix.");
    sandbox
        .run("--fix")
        .exits(1)
        .prints(HOST_ACCESS)
        .says("Fixed 2 findings in 1 file. Checked 1 file: 1 finding left.");
    assert_eq!(sandbox.read("a.cu"), source(GOOD_COPY));
    assert!(!sandbox.run("--fix").exits(1).stderr.contains("Fixed"));
}

#[test]
fn unsafe_fixes_wait_to_be_asked_for_and_take_the_files_line_ends() {
    let source = UNFLUSHED.replace('\n', "\r\n");
    let sandbox = with_source(&source);
    sandbox.run("--fix").exits(1).says("Fixable: 1 with --unsafe-fixes.");
    assert_eq!(sandbox.read("a.cu"), source);
    sandbox.run("--fix --unsafe-fixes").exits(0);
    let fixed = sandbox.read("a.cu");
    assert!(fixed.contains("cudaDeviceSynchronize();\r\n") && !fixed.replace("\r\n", "").contains('\n'), "{fixed}");
}

#[test]
fn every_other_byte_is_kept() {
    let [faulty, fixed] = [BAD_COPY, GOOD_COPY].map(|copy| as_saved(&program(&format!("/* größe */ {copy}"))));
    for (faulty, fixed) in faulty.into_iter().zip(fixed) {
        let sandbox = with_source(faulty);
        sandbox.run("--fix").exits(0);
        assert_eq!(fs::read(sandbox.path("a.cu")).unwrap(), fixed);
    }
}

#[test]
fn double_byte_comments_keep_their_bytes() {
    // Each ends in a character whose second byte is that of a backslash.
    for (encoding, comment) in [(encoding_rs::GBK, "在设备上分配内存誠"), (encoding_rs::SHIFT_JIS, "メモリの機能")]
    {
        let saved = |copy| encoding.encode(&program(&format!("// {comment}\n/* {comment} */ {copy}"))).0.into_owned();
        let sandbox = with_source(saved(BAD_COPY));
        assert_eq!(sandbox.places(""), ["a.cu:5"]);
        sandbox.run("--fix").exits(0);
        assert_eq!(fs::read(sandbox.path("a.cu")).unwrap(), saved(GOOD_COPY));
    }
}

#[test]
fn a_diff_changes_nothing() {
    let sandbox = with_source(program(BAD_COPY));
    let run =
        sandbox.run("--diff").exits(1).says("Would fix 1 finding").prints("--- a/a.cu\n+++ b/a.cu\n@@ -1,6 +1,6 @@\n");
    let run = run.prints(&format!("\n-    {BAD_COPY}\n+    {GOOD_COPY}\n     cudaFree(d);\n"));
    sandbox.run("--diff --fix -o fix.patch").exits(1);
    assert_eq!(sandbox.read("fix.patch"), run.stdout);
    assert_eq!(sandbox.read("a.cu"), program(BAD_COPY));
    assert_eq!(with_source(program(GOOD_COPY)).run("--diff").exits(0).stdout, "");
}

#[test]
fn a_macros_body_is_never_edited() {
    let source = format!("#define UPLOAD {BAD_COPY}\n{}", program("UPLOAD"));
    let sandbox = with_source(&source);
    sandbox.run("--fix --unsafe-fixes").exits(1).prints(ADDRESS);
    assert_eq!(sandbox.read("a.cu"), source);
}

#[test]
fn silenced_findings_and_other_files_are_left_alone() {
    let files = [
        ("known.cu", function("known", BAD_COPY)),
        ("quiet.cu", function("quiet", &format!("{BAD_COPY} // cuda-lint: ignore[{ADDRESS}]"))),
        ("excluded.cu", function("excluded", BAD_COPY)),
        ("unnamed.cu", function("unnamed", BAD_COPY)),
    ];
    let sandbox = files.iter().fold(with_source(program(BAD_COPY)), |sandbox, (name, text)| sandbox.with(name, text));
    sandbox.run("--write-baseline known.json known.cu").exits(0);
    sandbox.run("--fix --baseline known.json --exclude excluded.cu a.cu known.cu quiet.cu excluded.cu").exits(0);
    assert_eq!(sandbox.read("a.cu"), program(GOOD_COPY));
    for (name, text) in files {
        assert_eq!(sandbox.read(name), text);
    }
}

#[test]
fn standard_input_is_fixed_to_standard_output() {
    let sandbox = with_source("on disk");
    assert_eq!(sandbox.pipe(&program(BAD_COPY), "--fix --stdin-filename a.cu").exits(0).stdout, program(GOOD_COPY));
    assert_eq!(sandbox.pipe(&program(TOUCH), "--fix -").exits(1).says(HOST_ACCESS).stdout, program(TOUCH));
    assert_eq!(sandbox.read("a.cu"), "on disk");
}

/// Dropping its `&` shows that it copies more than `d` holds.
const OVERSIZE_COPY: &str = "cudaMemcpy(&d, h, 99 * sizeof(float), cudaMemcpyHostToDevice);";

#[test]
fn a_fix_that_draws_a_finding_is_not_kept_and_the_others_are() {
    let source = |copy| function("a", copy) + &function("b", OVERSIZE_COPY) + &function("c", copy) + &program(TOUCH);
    for flags in [String::new(), format!("--select {ADDRESS}")] {
        let sandbox = with_source(source(BAD_COPY)).with("b.cu", function("d", BAD_COPY));
        assert!(!sandbox.run(&format!("--diff {flags}")).stdout.contains("+    cudaMemcpy(d, h, 99"));
        let run =
            sandbox.run(&format!("--fix {flags}")).exits(1).prints("a.cu:10:").says("Fixed 3 findings in 2 files");
        let run = run.says("a.cu:10: not fixed, because the fix would draw a finding of `");
        assert!(!run.stderr.contains("Fixable"), "{}", run.stderr);
        assert_eq!([sandbox.read("a.cu"), sandbox.read("b.cu")], [source(GOOD_COPY), function("d", GOOD_COPY)]);
        assert!(!sandbox.run(&format!("--fix {flags}")).exits(1).stderr.contains("Fixed"));
    }
}

#[test]
fn a_finding_that_a_fix_only_moves_is_not_new() {
    let sandbox = with_source(UNFLUSHED.to_string() + &program(TOUCH));
    sandbox.run("--unsafe-fixes").exits(1).prints("a.cu:11:").says("Fixed 1 finding");
}
