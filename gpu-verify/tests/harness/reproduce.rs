//! `reproduce`, on reports whose kernels are scripts that print what the real tools print.

use serde_json::{Value, json};

use crate::project::{Project, Ran, in_crate};

const RAN: &str = "//$ echo 'launch: cudaSuccess'; echo 'kernel: cudaSuccess'\n";

fn place(line: u32) -> Value {
    json!({ "path": "src/a.cu", "start": { "line": line }, "end": { "line": line } })
}

/// A race between lines 3 and 4.
fn finding(code: &str) -> Value {
    let pointer = |name, buffer| json!({ "name": name, "type": "int*", "kind": "pointer", "buffer": buffer, "offset": 0, "size": 4036, "contents": [] });
    let mut finding = place(4);
    finding["witness"] = json!({
        "kernel": "k", "definition": place(1), "template_arguments": [], "grid": [2, 1, 1], "block": [64, 1, 1],
        "shared_bytes": 0, "block_index": [0, 0, 0], "variables": [], "accesses": [place(3), place(4)], "may_hang": false,
        "arguments": [pointer("in", 0), pointer("out", 1), { "name": "n", "type": "int", "kind": "integer", "value": 2048, "chosen": true }],
    });
    finding["extract"] = json!({ "code": code, "needs_pytorch": false, "other_headers": ["lib/a.h"], "access_files": ["src/a.cu", "src/a.cu"] });
    with(
        finding,
        &[("/rule", json!("shared-memory-race")), ("/message", json!("a race")), ("/fingerprint", json!("f:1"))],
    )
}

fn with(mut finding: Value, changes: &[(&str, Value)]) -> Value {
    for (path, value) in changes {
        *path.split('/').skip(1).fold(&mut finding, |outer, key| &mut outer[key]) = value.clone();
    }
    finding
}

/// Of `out`, on line 3.
fn overrun(code: &str, storage: &str) -> Value {
    let overrun = json!({ "storage": storage, "name": "out", "size": 4036, "offset": 4036 });
    let changes = [
        ("/rule", json!("kernel-out-of-bounds")),
        ("/witness/accesses", json!([place(3)])),
        ("/witness/overrun", overrun),
    ];
    with(finding(code), &changes)
}

fn prints(lines: &[&str]) -> String {
    format!(
        "//$ printf '========= %s\\n' {} ''\n",
        Vec::from_iter(lines.iter().map(|line| format!("'{line}'"))).join(" ")
    )
}

fn race(first: &str, second: &str) -> String {
    let first = format!("Error: Race reported between Write access at k(int *)+0x160 in {first}");
    prints(&[&first, &format!("    and Read access at k(int *)+0x1a0 in {second} [128 hazards]")])
}

fn invalid_write(line: u32, size: &str) -> String {
    let nearest = format!("    and is 1 bytes after the nearest allocation at 0x7f75b4800000 of size {size} bytes");
    let frame = format!("        Device Frame: k(int *)+0x70 in /tmp/x/src/a.cu:{line}");
    prints(&[
        "Invalid __global__ write of size 4 bytes",
        "    at set(int *)+0xf0 in /tmp/x/src/b.h:9",
        &nearest,
        &frame,
    ])
}

fn reproduce(project: &Project, findings: &[Value], arguments: &[&str], environment: &[(&str, &str)]) -> Ran {
    project.write("report.json", &json!(findings).to_string());
    let nvcc = in_crate("tests/mocks/scripted/nvcc");
    let common = ["reproduce", "--report", "report.json", "--nvcc", nvcc.to_str().unwrap()];
    project.gpu_verify_with(environment, &[&common, arguments].concat())
}

/// The exit code and the one record.
fn outcome(finding: Value, arguments: &[&str]) -> (i32, Value) {
    let project = Project::new();
    let ran = reproduce(&project, &[finding], &[&["--verdicts", "v.json"], arguments].concat(), &[]);
    (ran.code, serde_json::from_str::<Value>(&project.read("v.json")).unwrap()["findings"][0].clone())
}

#[track_caller]
fn expect(finding: Value, code: i32, verdict: &str, detail: &str) -> Value {
    let (exit, record) = outcome(finding, &[]);
    assert_eq!((exit, record["verdict"].as_str().unwrap()), (code, verdict), "{record}");
    assert!(record["detail"].as_str().unwrap().contains(detail), "{record}");
    record
}

#[test]
fn a_race_is_confirmed_only_at_both_its_lines() {
    let run = |first, second| finding(&(race(first, second) + RAN));
    expect(
        run("/tmp/x/src/a.cu:4", "/tmp/x/src/a.cu:3"),
        0,
        "confirmed",
        "a write at a.cu:4 races with a read at a.cu:3",
    );
    expect(run("/tmp/x/src/a.cu:3", "/tmp/x/src/a.cu:5"), 1, "not-reproduced", "only other faults");
    expect(run("/tmp/x/src/a.cu:3", "/tmp/x/othersrc/a.cu:4"), 1, "not-reproduced", "only other faults");
    expect(finding(RAN), 1, "not-reproduced", "racecheck reports nothing");
    expect(finding("//$ echo 'kernel: cudaErrorIllegalAddress'\n"), 1, "not-reproduced", "cudaErrorIllegalAddress");
}

#[test]
fn a_line_of_a_library_counts_where_it_was_inlined() {
    let run = |line: u32| {
        let ptx = format!(
            "//% .loc 2 60 3, function_name $L__info_string0, inlined_at 2 70 1\n\
             //% .loc 2 70 1, function_name $L__info_string1, inlined_at 1 {line} 5\n\
             //% .file 1 \"/tmp/y/src/a.cu\"\n//% .file 2 \"/cuda/bin/../include/reduce.cuh\"\n"
        );
        finding(&(race("/cuda/include/reduce.cuh:60", "/tmp/x/src/a.cu:4") + RAN + &ptx))
    };
    expect(run(3), 0, "confirmed", "reduce.cuh:60");
    expect(run(2), 1, "not-reproduced", "only other faults");
}

#[test]
fn an_overrun_is_confirmed_only_for_its_own_buffer() {
    expect(overrun(&invalid_write(3, "4,036"), "buffer"), 0, "confirmed", "beside an allocation of 4036 bytes");
    expect(overrun(&invalid_write(3, "1,073,741,824"), "buffer"), 1, "not-reproduced", "only other faults");
    expect(overrun(&invalid_write(2, "4,036"), "buffer"), 1, "not-reproduced", "only other faults");
    expect(overrun(RAN, "buffer"), 1, "not-reproduced", "memcheck reports nothing");
    expect(overrun(RAN, "array"), 0, "no-oracle", "only where");
}

#[test]
fn an_overflow_is_confirmed_only_by_an_access_before_the_buffers() {
    let overflow = |code: &str, accesses| {
        let code = format!("//$ echo 'room: 0x7f0000000000'\n{code}");
        with(finding(&code), &[("/rule", json!("index-overflow")), ("/witness/accesses", accesses)])
    };
    let access = |address: &str| {
        let at = format!("    Access to {address} is out of bounds");
        prints(&["Invalid __global__ write of size 1 bytes", "    at k()+0x10 in src/a.cu:3", &at])
    };
    expect(overflow(&access("0x7eff84000000"), json!([place(3)])), 0, "confirmed", "far before its buffer");
    expect(overflow(&access("0x7f0084000000"), json!([place(3)])), 1, "not-reproduced", "only other faults");
    expect(overflow(RAN, json!([place(3)])), 0, "no-oracle", "turns negative");
    expect(overflow(RAN, json!([])), 0, "no-oracle", "does not fix");
}

#[test]
fn a_launch_is_confirmed_by_its_error() {
    let launch = |status: &str| {
        let changes = [("/rule", json!("launch-config")), ("/witness/block_index", Value::Null)];
        with(finding(&format!("//$ echo 'launch: {status}'\n")), &changes)
    };
    expect(launch("cudaErrorInvalidValue"), 0, "confirmed", "cudaErrorInvalidValue");
    expect(launch("cudaSuccess"), 1, "not-reproduced", "the launch succeeds");
    expect(launch("cudaErrorNoKernelImageForDevice"), 1, "not-reproduced", "NoKernelImage");
}

#[test]
fn what_the_finding_leaves_open_is_tried() {
    let shows_if =
        |test: &str| race("src/a.cu:3", "src/a.cu:4").replacen("printf", &format!("[[ {test} ]] && printf"), 1) + RAN;
    let attempt = |finding| expect(finding, 0, "confirmed", "")["attempt"].as_str().unwrap().to_owned();
    assert!(attempt(finding(&shows_if("$1 == ramp"))).ends_with("-DONE_BLOCK, run with ramp short"));
    assert!(attempt(finding(&shows_if("$FLAGS == *-G*"))).contains("-G"));
    let fails_unless_tiny = "//$ [[ $* == *tiny* ]] || { echo 'kernel: cudaErrorIllegalAddress'; exit; }\n";
    assert!(attempt(finding(&(fails_unless_tiny.to_owned() + &shows_if("1")))).ends_with("random tiny"));
    let fails_unless_light =
        "//$ [[ $* == *small* || $1 == zeros ]] || { echo 'kernel: cudaErrorIllegalAddress'; exit; }\n";
    let at_full_size = finding(&(fails_unless_light.to_owned() + &shows_if("$* != *small*")));
    assert!(attempt(at_full_size).ends_with("run with zeros"));
    let large_block = with(finding(&shows_if("1")), &[("/witness/block", json!([32, 32, 1]))]);
    assert!(attempt(large_block).contains("-maxrregcount=64"));
    assert!(attempt(finding(&("//? #include <lib/a.h>\n".to_owned() + &shows_if("1")))).contains("-DALL_HEADERS"));
    let open = json!([{ "name": "Flag", "type": "bool", "value": null }]);
    let instance = with(finding(&shows_if("$FLAGS == *ANY_FLAG=false*")), &[("/witness/template_arguments", open)]);
    assert!(attempt(instance).contains("-DANY_FLAG=false"));
}

#[test]
fn the_other_verdicts_stay_apart() {
    expect(finding("//! a.cu(2): error: no such name\n"), 1, "does-not-compile", "no such name");
    expect(with(finding(""), &[("/extract", json!({ "error": "it is gone" }))]), 1, "does-not-compile", "it is gone");
    expect(with(finding(RAN), &[("/rule", json!("global-memory-race"))]), 0, "no-oracle", "global memory");
    let (code, record) = outcome(finding("//$ sleep 60\n"), &["--timeout", "1"]);
    assert_eq!((code, &record["verdict"]), (1, &json!("timed-out")));
}

#[test]
fn unwritten_shared_memory_needs_a_newer_sanitizer() {
    let code = prints(&["Uninitialized __shared__ memory read of size 4 bytes", "    at k()+0x10 in src/a.cu:3"]) + RAN;
    let finding =
        with(finding(&code), &[("/rule", json!("divergent-barrier")), ("/witness/accesses", json!([place(3)]))]);
    expect(finding.clone(), 0, "no-oracle", "13.1");
    let ran = reproduce(&Project::new(), &[finding], &[], &[("MOCK_HELP", "--initcheck-address-space")]);
    assert!(ran.stdout.ends_with("1 confirmed\n"));
}

#[test]
fn what_may_hang_or_is_too_large_is_written_but_not_run() {
    let project = Project::new();
    let code = format!("//$ touch '{}'\n{RAN}", project.path("ran").display());
    let findings = [with(finding(&code), &[("/witness/may_hang", json!(true))]), overrun(&code, "buffer")];
    let findings: [Value; 2] = serde_json::from_str(&json!(findings).to_string().replace("4036", "9000000")).unwrap();
    let ran = reproduce(&project, &findings, &["--memory", "16", "--keep", "out"], &[]);
    assert!(ran.code == 0 && ran.stdout.ends_with("2 not-run\n"));
    assert!(project.read("out/001-shared-memory-race-k.cu").contains("may spin or deadlock"));
    assert!(!project.read("out/run.sh").contains("\ntry 0") && !project.path("ran").exists());
    reproduce(&project, &findings[..1], &["--allow-waits"], &[]);
    assert!(project.path("ran").exists());
}

#[test]
fn writing_needs_no_gpu_and_the_script_runs_each_program() {
    let project = Project::new();
    let ran =
        reproduce(&project, &[overrun("//$ echo it ran\n", "buffer")], &["--write", "out"], &[("MOCK_NO_GPU", "1")]);
    assert_eq!(ran.code, 0);
    let program = project.read("out/001-kernel-out-of-bounds-k.cu");
    assert!(program.contains("buffer0 = roomy();") && program.contains("buffer1 = allocate(4036);"), "{program}");
    assert!(program.contains("launch.run(dim3(2, 1, 1), dim3(64, 1, 1), 0)"), "{program}");
    let own = program.lines().position(|line| line.starts_with("#line")).unwrap();
    assert!(program.contains(&format!("#line {} \"001-", own + 2)), "{program}");
    let mut script = std::process::Command::new(project.path("out/run.sh"));
    script
        .env("NVCC", in_crate("tests/mocks/scripted/nvcc"))
        .env("SANITIZER", in_crate("tests/mocks/scripted/compute-sanitizer"));
    assert!(String::from_utf8(script.output().unwrap().stdout).unwrap().contains("it ran"));
}

#[test]
fn a_buffer_with_no_allocation_in_sight_gets_the_size_that_is_overrun() {
    let (project, mut finding) = (Project::new(), overrun("", "buffer"));
    (0..2).for_each(|index| finding["witness"]["arguments"][index]["size"] = Value::Null);
    reproduce(&project, &[finding], &["--write", "out"], &[]);
    let program = project.read("out/001-kernel-out-of-bounds-k.cu");
    assert!(program.contains("buffer0 = roomy();") && program.contains("buffer1 = allocate(4036);"), "{program}");
}

#[test]
fn only_a_kernel_that_calls_an_old_shuffle_is_given_them() {
    let project = Project::new();
    let findings = ["v = __shfl_down (v, 1);\n", "v = __shfl_down_sync(m, v, 1);\n"].map(finding);
    reproduce(&project, &findings, &["--write", "out"], &[]);
    let has_them = |number| project.read(&format!("out/00{number}-shared-memory-race-k.cu")).contains("OLD_SHUFFLE");
    assert_eq!([1, 2].map(has_them), [true, false]);
}

#[test]
fn names_and_paths_stay_text() {
    let (project, text) = (Project::new(), json!("$(touch hit)`touch hit`\ntouch hit\r#error hit\u{1b}[0m \\"));
    let mut odd = with(finding(RAN), &[("/path", text.clone()), ("/message", text.clone())]);
    odd["witness"]["arguments"][0]["name"] = text.clone();
    let ran = reproduce(&project, &[odd, with(finding(RAN), &[("/witness/kernel", text)])], &["--write", "out"], &[]);
    assert!(ran.code == 1 && ran.stdout.contains("cannot be written as C++") && !ran.stdout.contains('\u{1b}'));
    for (file, sign) in [("out/001-shared-memory-race-k.cu", "//"), ("out/run.sh", "#")] {
        let text = project.read(file);
        let lines = Vec::from_iter(text.split(['\n', '\r']).filter(|line| line.contains("hit")));
        let is_comment = |line: &&str| line.split("hit").next().unwrap().contains(sign) && !line.ends_with('\\');
        assert!(!lines.is_empty() && lines.iter().all(is_comment) && !text.contains("\n#error"), "{text}");
    }
}

#[test]
fn bad_input_is_an_error_and_loses_nothing() {
    let (project, findings) = (Project::new(), [finding(RAN)]);
    project.write("out/run.sh", "mine");
    for arguments in [["--write", "out"], ["--verdicts", "out/run.sh"]] {
        let ran = reproduce(&project, &findings, &arguments, &[]);
        assert!(ran.code == 2 && ran.stderr.contains("refusing to overwrite"));
    }
    assert!(project.read("out/run.sh") == "mine" && !project.path("out/001-shared-memory-race-k.cu").exists());
    let ran = reproduce(&project, &[json!({ "rule": "leak" })], &[], &[]);
    assert!(ran.code == 2 && ran.stderr.contains("report.json is no report"));
    let ran = reproduce(&project, &findings, &[], &[("MOCK_NO_GPU", "1")]);
    assert!(ran.code == 2 && ran.stderr.contains("no usable GPU"));
}
