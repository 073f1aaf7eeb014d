//! What a run prints, and how it exits.

use crate::programs::*;
use crate::sandbox::{Run, Sandbox};
use serde_json::{Value, json};

const FORMATS: [&str; 6] = ["full", "concise", "json", "sarif", "github", "gitlab"];

fn faulty() -> Sandbox {
    Sandbox::repository().with("src/a.cu", program(BAD_COPY))
}

#[test]
fn every_format_exits_alike() {
    let sandbox = faulty().with("clean.cu", program(GOOD_COPY));
    for format in FORMATS {
        let run = |args: &str| sandbox.run(&format!("--format {format} {args}"));
        run("clean.cu").exits(0).says("Checked 1 file: no findings.");
        run("").exits(1).prints(ADDRESS).says("Checked 2 files: 1 finding.");
        run("--exit-zero").exits(0).prints(ADDRESS);
        assert_eq!(run("--exit-zero missing.cu").exits(2).stdout, "");
    }
}

#[test]
fn full_shows_the_source_the_origin_and_the_way_out() {
    let run = faulty().run("").prints(&format!("error[{ADDRESS}]: ")).prints("--> src/a.cu:4:");
    run.prints(BAD_COPY).prints("cudaMalloc(&d").prints("= symptom: ").prints("= help: ").prints("= fix (--fix): ");
}

#[test]
fn concise_is_one_line_a_finding() {
    let stdout = faulty().run("--format concise").stdout;
    assert!(stdout.starts_with("src/a.cu:4:") && stdout.ends_with(&format!(" [{ADDRESS}]\n")), "{stdout}");
    assert_eq!(stdout.lines().count(), 1);
}

#[test]
fn json_has_the_related_places_and_the_fix() {
    let finding = &faulty().run("--format json").json()[0];
    assert_eq!([&finding["rule"], &finding["severity"], &finding["path"]], [ADDRESS, "error", "src/a.cu"]);
    assert_eq!(finding["related"][0]["start"]["line"], 3);
    assert_eq!(finding["fix"]["safe"], true);
    assert_eq!(finding["fix"]["edits"][0]["start"]["line"], 4);
}

#[test]
fn sarif_has_what_github_asks_for() {
    let sandbox = Sandbox::repository().with("größe/a b.cu", program(BAD_COPY));
    let run = &sandbox.run_in("größe", "--format sarif").json()["runs"][0];
    assert_eq!(run["columnKind"], "unicodeCodePoints");
    let result = &run["results"][0];
    let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
    assert_eq!([&rule["id"], &result["ruleId"]], [ADDRESS; 2]);
    for key in ["shortDescription", "fullDescription", "help"] {
        assert_ne!(rule[key]["text"].as_str().unwrap(), "");
    }
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"], json!({ "uri": "gr%C3%B6%C3%9Fe/a%20b.cu", "uriBaseId": "%SRCROOT%" }));
    assert_eq!([&place["region"]["startLine"], &place["region"]["endLine"]], [4, 4]);
    assert!(place["region"]["startColumn"].as_u64().unwrap() < place["region"]["endColumn"].as_u64().unwrap());
    assert_eq!(result["relatedLocations"][0]["physicalLocation"]["region"]["startLine"], 3);
    let flow = result["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap();
    assert_eq!(flow.last().unwrap()["location"]["physicalLocation"], *place);
}

#[test]
fn a_sarif_fix_mends_the_line() {
    let line = format!("    /* é😀 */ {BAD_COPY}");
    let sarif = Sandbox::repository().with("a.cu", program(&line[4..])).run("--format sarif").json();
    let edit = &sarif["runs"][0]["results"][0]["fixes"][0]["artifactChanges"][0]["replacements"][0];
    let column = |key: &str| edit["deletedRegion"][key].as_u64().unwrap() as usize - 1;
    let mut line = Vec::from_iter(line.chars());
    line.splice(column("startColumn")..column("endColumn"), edit["insertedContent"]["text"].as_str().unwrap().chars());
    assert_eq!(String::from_iter(line), format!("    /* é😀 */ {GOOD_COPY}"));
}

#[test]
fn fingerprints_are_unique_and_outlive_moved_lines() {
    let source = function("first", TOUCH) + &function("second", TOUCH);
    let sandbox = Sandbox::repository().with("a.cu", &source).with("b.cu", function("third", TOUCH));
    let fingerprints = || {
        let [gitlab, sarif] = ["gitlab", "sarif"].map(|format| sandbox.run(&format!("--format {format}")).json());
        let all = Vec::from_iter(gitlab.as_array().unwrap().iter().map(|entry| entry["fingerprint"].clone()));
        assert_eq!(sarif["runs"][0]["results"][1]["partialFingerprints"]["cudaLint/v1"], all[1]);
        all
    };
    let before = fingerprints();
    assert_eq!(std::collections::HashSet::<&Value>::from_iter(&before).len(), 3);
    sandbox.write("a.cu", format!("\n// moved\n{}", source.replace("    ", "\t")));
    assert_eq!(fingerprints(), before);
}

#[test]
fn review_formats_give_paths_from_the_repository_root() {
    let sandbox = faulty();
    let github = sandbox.run_in("src", "--format github").stdout;
    assert!(github.starts_with(&format!("::error title=cuda-lint ({ADDRESS}),file=src/a.cu,line=4,")), "{github}");
    assert_eq!(github.lines().count(), 1);
    let entry = &sandbox.run_in("src", "--format gitlab").json()[0];
    assert_eq!([&entry["check_name"], &entry["severity"]], [ADDRESS, "major"]);
    assert_eq!(entry["location"], json!({ "path": "src/a.cu", "lines": { "begin": 4, "end": 4 } }));
}

#[test]
fn output_goes_to_a_file_but_never_over_a_source() {
    let sandbox = faulty();
    assert_eq!(sandbox.run("--format sarif -o out.sarif").exits(1).stdout, "");
    assert_eq!(sandbox.read("out.sarif"), sandbox.run("--format sarif").stdout);
    sandbox.run("-o src/a.cu").exits(2).says("refusing");
    assert_eq!(sandbox.read("src/a.cu"), program(BAD_COPY));
    sandbox.run("-o missing/out.txt").exits(2).says("cannot write missing/out.txt");
}

#[test]
fn nothing_that_a_run_reads_is_written_over() {
    let files = [
        ("a.cu", function("a", TOUCH)),
        ("b.cu", function("b", TOUCH)),
        ("excluded.cuh", String::new()),
        ("cuda-lint.toml", "exclude = ['*.cuh']\ncompile-commands = 'db.json'".into()),
        ("sub/cuda-lint.toml", String::new()),
        ("other.toml", String::new()),
        ("db.json", "[]".into()),
        ("build/compile_commands.json", "[]".into()),
    ];
    let sandbox = files.iter().fold(Sandbox::repository(), |sandbox, (name, text)| sandbox.with(name, text));
    for (name, text) in files.iter().filter(|(name, _)| *name != "b.cu") {
        let config = if *name == "other.toml" { "--config other.toml" } else { "" };
        for flag in ["-o", "--diff -o", "--write-baseline"] {
            sandbox
                .run(&format!("{config} {flag} {name} b.cu"))
                .exits(2)
                .says(&format!("refusing to overwrite {name}"));
            assert_eq!(sandbox.read(name), *text);
        }
    }
    sandbox.run("--write-baseline known.json").exits(0);
    sandbox.run("-o known.json").exits(2).says("it is a baseline");
    for _ in 0..2 {
        sandbox.run("--format sarif -o report.json").exits(1);
    }
}

#[test]
fn review_formats_give_a_submodules_paths_from_the_repository_of_the_run() {
    let sandbox = faulty().with("sub/.git", "gitdir: ../.git/modules/sub").with("sub/b.cu", function("b", TOUCH));
    for (folder, given, path) in [("", "sub", "sub/b.cu"), ("src", "../sub/b.cu", "sub/b.cu"), ("sub", ".", "b.cu")] {
        let run = |format| sandbox.run_in(folder, &format!("--format {format} {given}")).exits(1);
        run("github").prints(&format!("file={path},"));
        run("sarif").prints(&format!(r#""uri": "{path}""#));
        assert_eq!(run("gitlab").json()[0]["location"]["path"], path);
    }
}

#[test]
fn colour_follows_the_flag_and_then_the_environment() {
    let sandbox = faulty();
    let has_colour = |args: &str, variables: &[&str]| {
        let output = sandbox.command(args).envs(variables.iter().map(|name| (name, "1"))).output().unwrap();
        Run::from(output).stdout.contains('\x1b')
    };
    assert!(!has_colour("", &[]));
    assert!(has_colour("", &["CLICOLOR_FORCE"]));
    assert!(!has_colour("", &["CLICOLOR_FORCE", "NO_COLOR"]));
    assert!(has_colour("--color always --format concise", &["NO_COLOR"]));
    assert!(!has_colour("--color never", &["CLICOLOR_FORCE"]));
    assert!(!has_colour("--color always --format sarif", &[]));
}

#[test]
fn neither_threads_nor_the_order_of_paths_change_the_report() {
    let sandbox = faulty().with("b.cu", function("b", TOUCH)).with("z/c.cu", function("c", TOUCH));
    assert_eq!(sandbox.places("z src b.cu"), ["b.cu:4", "src/a.cu:4", "z/c.cu:4"]);
    assert_eq!(sandbox.run("-j 1 --format sarif").stdout, sandbox.run("-j 4 --format sarif z/c.cu src . b.cu").stdout);
}

#[test]
fn stats_give_coverage_and_times() {
    let run = faulty().run("--stats").says("time to analyse");
    let lowered = run.stderr.lines().find(|line| line.contains("parsed and lowered")).unwrap();
    assert!(lowered.ends_with(" 3 (100.00%)"), "{lowered}");
}

#[test]
fn a_run_without_cuda_code_says_so_and_passes() {
    for sandbox in [Sandbox::repository(), Sandbox::repository().with("a.c", "int main() { return 0; }")] {
        let run = sandbox.run("--format sarif").exits(0).says("no CUDA code found");
        assert!(run.notifications().contains("no CUDA code found"));
    }
    assert!(!faulty().run("").stderr.contains("no CUDA code"));
}
