//! Checks by the tools that we integrate with. With those on the PATH: `cargo test --test cli -- --ignored`.

use crate::programs::*;
use crate::sandbox::{Run, Sandbox};
use std::path::Path;
use std::process::Command;

const ACTION: &str = include_str!("../../action.yml");

fn tool(name: &str, sandbox: &Sandbox) -> Command {
    let ours = Path::new(env!("CARGO_BIN_EXE_cuda-lint")).parent().unwrap().to_owned();
    let path = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths([ours].into_iter().chain(std::env::split_paths(&path))).unwrap();
    let mut command = Command::new(name);
    command.current_dir(sandbox.path("")).env("PATH", path).env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE");
    command
}

fn finish(command: &mut Command) -> Run {
    command.output().unwrap_or_else(|error| panic!("cannot run {:?}: {error}", command.get_program())).into()
}

/// The first code block in `language` that holds `word`.
fn example<'a>(manual: &'a str, language: &str, word: &str) -> &'a str {
    let mut blocks = manual.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language));
    blocks.find(|block| block.contains(word)).unwrap()
}

#[test]
#[ignore = "needs Neovim 0.11 or later"]
fn neovim_shows_and_fixes_a_finding() {
    let sandbox = Sandbox::repository().with("init.lua", example(include_str!("../../docs/editors.md"), "lua", "lsp"));
    sandbox.write("test.lua", include_str!("neovim.lua"));
    let texts = [BAD_COPY, GOOD_COPY].map(|copy| program(&format!("/* é😀 */ {copy}")));
    let mut neovim = tool("nvim", &sandbox);
    neovim.env("XDG_STATE_HOME", sandbox.path("state"));
    finish(
        neovim.args(["--headless", "-n", "-i", "NONE", "-u", "init.lua", "-l", "test.lua", "größe 1.cu"]).args(texts),
    )
    .exits(0);
}

/// actionlint reads only an action's metadata, so its steps are checked as those of a workflow too.
#[test]
#[ignore = "needs actionlint and shellcheck"]
fn actionlint_accepts_the_action_and_the_release_workflow() {
    let usage = example(include_str!("../../docs/integrations.md"), "yaml", "runs-on");
    let sandbox = Sandbox::repository().with("action.yml", ACTION);
    sandbox.write(".github/workflows/usage.yml", usage.replace("OWNER/cuda-lint@COMMIT", "./"));
    let inputs = ACTION.split_once("\ninputs:\n").unwrap().1.split_once("\n\n").unwrap().0.lines();
    let inputs = inputs.filter(|line| !line.starts_with("    ")).map(|name| format!("    {name} {{ type: string }}\n"));
    let steps = ACTION.split_once("  steps:\n").unwrap().1;
    let job = format!("jobs:\n  lint:\n    runs-on: ubuntu-latest\n    steps:\n{steps}");
    let workflow = format!("on:\n  workflow_call:\n    inputs:\n{}{job}", String::from_iter(inputs));
    sandbox.write(".github/workflows/steps.yml", workflow);
    sandbox.write(".github/workflows/release.yml", include_str!("../../.github/workflows/release.yml"));
    finish(tool("shellcheck", &sandbox).arg(concat!(env!("CARGO_MANIFEST_DIR"), "/packaging/check-wheel"))).exits(0);
    finish(&mut tool("actionlint", &sandbox)).exits(0);
}

#[test]
#[ignore = "needs pre-commit and git"]
fn pre_commit_blocks_a_fault_and_honours_the_config() {
    let hooks = include_str!("../../.pre-commit-hooks.yaml").replace("language: rust", "language: system");
    let config = format!("repos:\n- repo: local\n  hooks:\n  {}", hooks.replace('\n', "\n  "));
    let sandbox = Sandbox::bare().with(".pre-commit-config.yaml", config).with("cuda-lint.toml", "exclude = ['old']");
    sandbox.write("old/b.cu", function("b", TOUCH));
    finish(tool("git", &sandbox).arg("init")).exits(0);
    let hook = |body| {
        sandbox.write("a.CU", program(body));
        finish(tool("git", &sandbox).args(["add", "a.CU", "old", ".pre-commit-config.yaml"])).exits(0);
        finish(tool("pre-commit", &sandbox).arg("run").env("PRE_COMMIT_HOME", sandbox.path(".cache")))
    };
    hook(BAD_COPY).exits(1).prints(ADDRESS);
    hook(GOOD_COPY).exits(0).prints("Passed");
}

const STYLES: [&str; 6] = [
    "LLVM",
    "Google",
    "GNU",
    "WebKit",
    "{ColumnLimit: 40, UseTab: Always, IndentWidth: 8}",
    "{BasedOnStyle: Microsoft, ColumnLimit: 60, InsertBraces: true}",
];

#[track_caller]
fn clang_format(sandbox: &Sandbox, style: &str, name: &str) {
    let before = sandbox.read(name);
    finish(tool("clang-format", sandbox).args(["-i", "--style", style, name])).exits(0);
    assert_ne!(sandbox.read(name), before);
}

#[test]
#[ignore = "needs clang-format and git"]
fn clang_format_and_git_mv_bring_no_known_finding_back() {
    for style in STYLES {
        let sandbox = crate::baseline::released();
        sandbox.run("--write-baseline new.json").exits(0);
        clang_format(&sandbox, style, "src/layout.cu");
        sandbox.run("").exits(0).says("8 in the baseline");
        for args in [&["init"][..], &["add", "."], &["mv", "src", "lib"], &["mv", "lib/layout.cu", "other.cu"]] {
            finish(tool("git", &sandbox).args(args)).exits(0);
        }
        sandbox.run("--baseline new.json").exits(0).says("8 in the baseline");
    }
}

#[test]
#[ignore = "needs clang-format"]
fn clang_format_parts_no_comment_from_its_finding() {
    const REASON: &str = "and a reason that is so long that every formatter must wrap it onto some more lines";
    let bodies = [
        format!("{BAD_COPY} // cuda-lint: ignore[leak, {ADDRESS}] {REASON}"),
        format!("{BAD_COPY} // {REASON}; cuda-lint: ignore[{ADDRESS}]"),
        format!("{BAD_COPY} /* {REASON}; cuda-lint: ignore[leak, {ADDRESS}] */"),
        format!("{BAD_COPY} // NOLINT(bugprone-sizeof-expression, cuda-lint-{ADDRESS})"),
        format!("/* cuda-lint: ignore[{ADDRESS}] */ {BAD_COPY}"),
        format!("// NOLINTNEXTLINE(cuda-lint-{ADDRESS}) {REASON}\n{BAD_COPY}"),
        format!("// cuda-lint: ignore[{HOST_ACCESS}] {REASON}\nfor (int i = 0; i < 10; i++) {{ d[i] = h[i]; }}"),
        format!("for (int i = 0; i < 10; i++) {{ d[i] = h[i]; h++; }} // cuda-lint: ignore[{HOST_ACCESS}]"),
        format!("if (h) {TOUCH} // cuda-lint: ignore[{HOST_ACCESS}]"),
    ];
    let source = String::from_iter(bodies.iter().enumerate().map(|(index, body)| function(&format!("f{index}"), body)));
    for style in STYLES {
        let sandbox = Sandbox::repository().with("a.cu", &source);
        clang_format(&sandbox, style, "a.cu");
        let run = sandbox.run("").exits(0).says(&format!("({} suppressed)", bodies.len()));
        assert!(!run.stderr.contains("warning"), "{style}: {}", run.stderr);
    }
}

#[test]
#[ignore = "needs pre-commit and git"]
fn pre_commit_blocks_an_edit_whose_finding_lies_elsewhere() {
    let shipped = include_str!("../../.pre-commit-hooks.yaml").replace("language: rust", "language: system");
    let shipped = format!("repos:\n- repo: local\n  hooks:\n  {}", shipped.replace('\n', "\n  "));
    for config in [&shipped, example(include_str!("../../README.md"), "yaml", "repos:")] {
        for (file, edited, place) in crate::hook::BREAKING_EDITS {
            let sandbox = crate::hook::sources(Sandbox::bare()).with(".pre-commit-config.yaml", config);
            let git = |args: &str| finish(tool("git", &sandbox).args(args.split(' '))).exits(0);
            let hook = |text: &str| {
                sandbox.write(file, text);
                git("add .");
                finish(tool("pre-commit", &sandbox).arg("run").env("PRE_COMMIT_HOME", sandbox.path(".git/cache")))
            };
            git("init");
            git("add .");
            git("-c user.name=a -c user.email=a@example.com -c commit.gpgsign=false commit -m start");
            hook(&format!("{}// harmless\n", sandbox.read(file))).exits(0).prints("Passed");
            hook(edited).exits(1).prints(place);
        }
    }
}

#[test]
#[ignore = "needs pre-commit and git"]
fn pre_commit_checks_scripts_and_notebooks() {
    let script = format!("SourceModule('''{}''')", program(TOUCH));
    let notebook = crate::notebooks::notebook(&[&format!("%%cuda\n{}", program(TOUCH))]);
    for (name, text, place) in [("a.py", script, "a.py:4:5"), ("a.ipynb", notebook, "a.ipynb:cell 2:5:5")] {
        let config = example(include_str!("../../README.md"), "yaml", "repos:");
        let sandbox = Sandbox::bare().with(".pre-commit-config.yaml", config).committed().with(name, text);
        sandbox.git("add .");
        let mut hook = tool("pre-commit", &sandbox);
        finish(hook.arg("run").env("PRE_COMMIT_HOME", sandbox.path(".git/cache"))).exits(1).prints(place);
    }
}

/// What the action's main step prints.
#[cfg(unix)]
fn run_action(sandbox: &Sandbox, inputs: &[(&str, &str)]) -> Run {
    let step = ACTION.split_once("- id: lint").unwrap().1.split_once("- name:").unwrap().0;
    sandbox.write("temp/cuda-lint/bin/.keep", "");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_cuda-lint"), sandbox.path("temp/cuda-lint/bin/cuda-lint")).unwrap();
    let mut bash = tool("bash", sandbox);
    bash.args(["-eo", "pipefail", "-c", step.split_once("run: |").unwrap().1]).env("UPLOAD", "false");
    bash.envs([("RUNNER_TEMP", sandbox.path("temp")), ("GITHUB_OUTPUT", sandbox.path("outputs"))]);
    finish(bash.env("GITHUB_STEP_SUMMARY", sandbox.path("summary")).envs(inputs.iter().copied())).exits(0)
}

#[cfg(unix)]
#[test]
fn the_actions_script_writes_sarif_annotations_and_a_summary() {
    let sandbox = Sandbox::repository().with("my src/a.cu", program(TOUCH)).with("b.cu", function("b", BAD_COPY));
    let run = run_action(&sandbox, &[("PATHS", "my src\nb.cu\n"), ("ARGS", &format!("--ignore\n{ADDRESS}"))]);
    assert_eq!(run.prints("file=my src/a.cu,line=4").stdout.lines().count(), 1);
    let sarif = sandbox.path("temp/cuda-lint.sarif");
    assert_eq!(sandbox.read("outputs"), format!("sarif-file={}\nstatus=1\n", sarif.display()));
    assert!(sandbox.read("temp/cuda-lint.sarif").contains("my%20src/a.cu"));
    assert!(sandbox.read("summary").contains("### `my src/a.cu:4:5`"));
}

#[cfg(unix)]
#[test]
fn the_action_fails_a_pull_request_only_on_what_it_adds() {
    for (body, status) in [(GOOD_COPY, "status=0"), (BAD_COPY, "status=1")] {
        let origin = Sandbox::bare().with("start", "").committed();
        let stale_base = origin.git("rev-parse HEAD");
        origin.git("branch topic");
        let origin = origin.with("old.cu", function("old", TOUCH)).committed();
        origin.git("checkout topic");
        let origin = origin.with("new.cu", function("added", body)).committed();
        origin.git("checkout -");
        origin.git("merge --no-ff topic -m merge");

        let sandbox = Sandbox::bare();
        sandbox.git(&format!("clone --depth 1 --no-local {} .", origin.path("").display()));
        let merge = sandbox.git("rev-parse HEAD");
        let event = [("BASE", stale_base.trim()), ("GITHUB_SHA", merge.trim()), ("GITHUB_EVENT_NAME", "pull_request")];
        let run = run_action(&sandbox, &[&event[..], &[("PATHS", "."), ("SINCE", stale_base.trim())]].concat());
        assert!(sandbox.read("outputs").contains(status), "{}", run.stderr);
        assert!(!run.stdout.contains("old.cu") && !sandbox.read("summary").contains("old.cu"));
        assert!(sandbox.read("temp/cuda-lint.sarif").contains("old.cu"));
    }
}

#[test]
#[ignore = "needs Chromium"]
fn chromium_filters_the_html_report_and_runs_none_of_the_source() {
    let sandbox = crate::pages::project();
    sandbox.run("--format html -o report.html").exits(1);
    let page = |filters: &str| {
        let mut chromium = tool("chromium", &sandbox);
        chromium.args(["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking"]);
        chromium.args(["--disable-component-update", "--dump-dom"]);
        #[cfg(unix)]
        chromium.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        chromium.arg(format!("--user-data-dir={}", sandbox.path("profile").display()));
        finish(chromium.arg(format!("file://{}#{filters}", sandbox.path("report.html").display()))).exits(0)
    };
    let whole = page("").prints("3 of 3 shown").prints("<title>cuda-lint: ").prints("&lt;img src=x");
    assert!(!whole.stdout.contains("<img"));
    let filtered = page(&format!("rule={HOST_ACCESS}&severity=error&text=MAKE.cu")).prints("1 of 3 shown").stdout;
    assert_eq!(filtered.matches("hidden=\"\"").count(), 2);
    assert!(filtered.contains("data-file=\"use.cu\">"), "{filtered}");
}

#[test]
#[ignore = "needs CMake and a C++ compiler"]
fn cmake_lints_with_the_flags_of_the_build() {
    let recipe = example(include_str!("../../docs/editors.md"), "cmake", "lint");
    let sandbox = Sandbox::repository().with("a.cpp", faulty_at_level_two());
    let lint = |level: u32| {
        let library = format!("add_library(a a.cpp)\ntarget_compile_definitions(a PRIVATE LEVEL={level})");
        sandbox
            .write("CMakeLists.txt", format!("cmake_minimum_required(VERSION 3.18)\nproject(a CXX){recipe}{library}"));
        finish(tool("cmake", &sandbox).args(["-S", ".", "-B", "my build"])).exits(0);
        finish(tool("cmake", &sandbox).args(["--build", "my build", "--target", "lint"]))
    };
    lint(1).exits(0);
    assert_ne!(lint(2).prints("a.cpp:5:5: error").code, 0);
}
