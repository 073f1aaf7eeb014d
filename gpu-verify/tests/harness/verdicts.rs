use std::time::{Duration, Instant};

use serde_json::json;

use crate::project::{CONTROL, Project, in_crate};

const WRONG: &str = "// symptom: wrong-result";

#[test]
fn each_self_check_program_gets_its_verdict() {
    let (project, start) = (Project::new(), Instant::now());
    let folder = in_crate("self-check");
    let folder = folder.to_str().unwrap();
    let ran =
        project.gpu_verify(&["run", "--fixtures", folder, "--evidence", "fixtures/evidence.json", "--timeout", "5"]);
    assert_eq!(ran.code, 1);
    assert!(start.elapsed() < Duration::from_secs(60), "the sleep was waited out");
    for (name, verdict, observed) in [
        ("confirmed", "confirmed", Some("wrong result")),
        ("faulty-is-correct", "not-reproduced", Some("no failure")),
        ("fix-does-not-fix", "fixed-build-fails", Some("wrong result")),
        ("wrong-symptom", "not-reproduced", Some("wrong result")),
        ("overruns", "timed-out", None),
    ] {
        let entry = project.entry(&format!("memset-value/{name}"));
        assert_eq!((entry["verdict"].as_str(), entry["faulty"]["observed"].as_str()), (Some(verdict), observed));
    }
}

#[test]
fn each_kind_of_symptom_is_recognised() {
    let project = Project::new();
    let allocate = "void* p; cudaMalloc(&p, 16);";
    let free = format!("{allocate} cudaFree(p);");
    let invalid = "// symptom: cuda-error cudaErrorInvalidValue";
    project.firing("memset-value/error", invalid, "CHECK(cudaErrorInvalidValue);", "");
    project.firing("memset-value/leak", "// symptom: sanitizer leakcheck", allocate, &free);
    project.firing("memset-value/lost", "// symptom: lost-output", "return 0;", "");
    project.firing("memset-value/signal", "// symptom: signal SIGABRT", "abort();", "");
    assert_eq!(project.gpu_verify(&["run"]).code, 0);
    assert_eq!(project.verdicts(), ["confirmed"; 4]);
    assert_eq!(project.entry("memset-value/leak")["faulty"]["observed"], "leakcheck: Leaked 16 bytes");
    assert_eq!(project.entry("memset-value/leak")["clean_under"], json!(["memcheck", "leakcheck"]));
}

#[test]
fn builds_that_should_be_correct_are_held_to_it() {
    let project = Project::new();
    let leak = "void* p; cudaMalloc(&p, 16);";
    project.firing("memset-value/broken", WRONG, "return verdict(false);", "not C;");
    project.program("memset-value/quiet-wrong", "", "return verdict(false);");
    project.firing("memset-value/still-leaks", "// symptom: sanitizer leakcheck", leak, leak);
    assert_eq!(project.gpu_verify(&["run"]).code, 1);
    assert_eq!(project.verdicts(), ["does-not-compile", "fixed-build-fails", "fixed-build-fails"]);
}

#[test]
fn a_race_that_did_not_show_is_tried_again_and_every_run_counts() {
    let project = Project::new();
    // Appends a byte in each run, and fails in the fourth alone.
    let counter = project.path("runs");
    let fault = format!("FILE* f = fopen({counter:?}, \"a\"); fputc(0, f); if (ftell(f) == 4) return verdict(false);");
    project.firing("memset-value/race", &format!("{WRONG}\n// race: true"), &fault, "");
    assert_eq!(project.gpu_verify(&["run", "--repeats", "3"]).code, 0);
    assert_eq!(
        project.entry("memset-value/race")["faulty"],
        json!({"observed": "wrong result", "showed": 1, "runs": 6})
    );
}

#[test]
fn a_symptom_without_its_finding_is_recorded_but_not_confirmed() {
    let project = Project::new();
    project.write("fixtures/memset-value/a.cu", CONTROL);
    for (mode, flags, problem) in [
        ("blind", &["run"][..], "-U FIXED: missing memset-value"),
        ("stubborn", &["run"], "-D FIXED: unexpected memset-value"),
        ("", &["run", "--no-lint"], "skipped"),
    ] {
        let ran = project.gpu_verify_with(&[("MOCK_LINT", mode)], flags);
        assert!(ran.code == 1 && ran.stdout.contains(problem));
        assert_eq!(project.verdicts(), ["lint-mismatch"]);
        assert_eq!(project.entry("memset-value/a")["faulty"]["observed"], "wrong result");
    }
}

#[test]
fn a_repair_is_built_and_run() {
    let project = Project::new();
    project.write("fixtures/memset-value/a.cu", CONTROL);
    for (fix, verdict, passes) in [
        ("", "confirmed", None),
        ("s/flags, 1,/flags, 0,/", "confirmed", Some(true)),
        ("s/flags, 1,/flags, 2,/", "repair-fails", Some(false)),
        ("s/flags, 1,/flags,,/", "repair-fails", Some(false)),
    ] {
        project.gpu_verify_with(&[("MOCK_FIX", fix)], &["run"]);
        assert_eq!(project.verdicts(), [verdict]);
        assert_eq!(project.entry("memset-value/a")["repair_passes"].as_bool(), passes);
    }
    assert_eq!(project.read("fixtures/memset-value/a.cu"), CONTROL);
}

#[test]
fn hmm_confirms_nothing_and_undoes_nothing() {
    let project = Project::new();
    project.write("rules/src/memory_spaces/host_pointer_on_device.md", "");
    project.firing("host-pointer-on-device/a", WRONG, "return verdict(false);", "");
    let hmm = [("MOCK_HMM", "1")];
    assert_eq!(project.gpu_verify_with(&hmm, &["run"]).code, 1);
    assert_eq!(project.verdicts(), ["not-applicable"]);
    assert_eq!(project.entry("host-pointer-on-device/a")["environment"]["addressing"], "hmm");
    project.gpu_verify(&["run"]);
    project.gpu_verify_with(&hmm, &["run"]);
    assert_eq!(project.verdicts(), ["confirmed"]);
}

#[test]
fn managed_memory_is_replaced_or_refused_unless_allowed() {
    let project = Project::new();
    let program = |name: &str, call: &str| {
        let body = format!("void* p; CHECK({call}(&p, 4, 1)); CHECK(cudaFree(p)); return verdict(true);");
        project.program(&format!("memset-value/quiet-{name}"), "", &body);
    };
    program("driver", "cuMemAllocManaged");
    program("runtime", "cudaMallocManaged");
    assert!(project.gpu_verify(&["run"]).stdout.contains("needs --allow-managed"));
    assert_eq!(project.verdicts(), ["does-not-compile", "confirmed"]);
    assert_eq!(project.entry("memset-value/quiet-runtime")["pinned_for_managed"], true);

    // The mock's managed memory aborts.
    project.gpu_verify(&["run", "--allow-managed"]);
    assert_eq!(project.verdicts(), ["fixed-build-fails"; 2]);
}

#[test]
fn a_missing_tool_is_named_and_no_evidence_is_written() {
    let project = Project::new();
    project.write("fixtures/memset-value/a.cu", CONTROL);
    for (variable, message) in [
        ("NVCC", "no nvcc"),
        ("MOCK_NO_GPU", "no usable GPU: cudaErrorNoDevice"),
        ("MOCK_SANITIZER_REFUSES", "Device not supported"),
        ("CUDA_LINT", "no cuda-lint"),
    ] {
        let ran = project.gpu_verify_with(&[(variable, "./absent")], &["run"]);
        assert!(ran.code == 2 && ran.stderr.contains(message));
    }
    assert!(!project.path("fixtures/evidence.json").exists());
}

#[test]
fn build_needs_no_gpu_and_compiles_only_what_changed() {
    let project = Project::new();
    let build = || project.gpu_verify_with(&[("MOCK_NO_GPU", "1")], &["build", "--cache", "cache"]);
    let cache = || {
        let files = std::fs::read_dir(project.path("cache")).unwrap();
        files.map(|file| file.unwrap().metadata().unwrap().modified().unwrap()).collect::<Vec<_>>()
    };
    let main = "#include \"../../support.cuh\"\nint other(void);\nint main() { return other(); }";
    project.write("fixtures/memset-value/quiet-two/main.cu", main);
    project.write("fixtures/memset-value/quiet-two/other.cu", "int other(void) { return 0; }");
    assert_eq!(build().code, 0);
    let cold = cache();
    assert_eq!((build().code, cache()), (0, cold));

    project.write("fixtures/memset-value/quiet-two/other.cu", "");
    project.firing("memset-value/a", WRONG, "not C;", "");
    let ran = build();
    assert!(ran.code == 1 && ran.stdout.contains("a (-U FIXED)") && ran.stdout.contains("1 of 3 builds compile"));
}
