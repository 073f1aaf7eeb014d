//! `explain`, `rules`, `completions`, and the pages that must match them.

use crate::sandbox::Sandbox;
use cuda_lint_rules::{Family, Rule};
use std::fs;

#[test]
fn explain_prints_a_rules_page() {
    assert_eq!(Sandbox::bare().run("explain double-free").exits(0).stdout, Rule::DoubleFree.page());
    Sandbox::bare().run("explain dubble-free").exits(2).says("the nearest is `double-free`");
}

#[test]
fn explain_lists_the_rules_for_an_error() {
    let run = Sandbox::bare().run("explain cudaErrorInvalidValue").exits(0).prints("pointer-address-as-buffer");
    assert!(!run.stdout.contains("stream-race"));
    assert_eq!(Sandbox::bare().run("explain 'invalid argument'").stdout, run.stdout);
    Sandbox::bare().run("explain segfault").exits(0).prints("host-access-to-device-memory");
    Sandbox::bare().run("explain cudaErrorNoDevice").exits(2).says("no rule names `cudaErrorNoDevice`");
}

#[test]
fn explain_takes_a_number_or_a_pasted_message() {
    for (said, error) in [
        ("700", "cudaErrorIllegalAddress (700)"),
        ("CUDA error: invalid argument", "cudaErrorInvalidValue"),
        ("'GPUassert: invalid configuration argument solver.cu 700'", "cudaErrorInvalidConfiguration"),
        ("'CUDA error at a.cu:2 code=700(cudaErrorIllegalAddress)'", "cudaErrorIllegalAddress"),
        ("'a.cu:1: failed with error code 9'", "cudaErrorInvalidConfiguration"),
        ("'CUDA error: an illegal memory\naccess was encountered. Enable device-side assertions'", "IllegalAddress"),
        ("CUDA_ERROR_OUT_OF_MEMORY", "cudaErrorMemoryAllocation"),
        ("CUDA_ERROR_ILLEGAL_ADDRESS", "cudaErrorIllegalAddress"),
        ("hipErrorInvalidValue", "cudaErrorInvalidValue"),
        ("'Segmentation fault (core dumped)'", "SIGSEGV"),
    ] {
        Sandbox::bare().run(&format!("explain {said}")).exits(0).prints(error);
    }
    Sandbox::bare().run("explain 35").exits(2).says("no rule names `cudaErrorInsufficientDriver` (35)");
    for unknown in ["12345", "'it broke at a.cu:700'"] {
        Sandbox::bare().run(&format!("explain {unknown}")).exits(2).says("tells of no error");
    }
}

#[test]
fn rules_lists_every_rule() {
    let run = Sandbox::bare().run("rules").exits(0).prints("guidelines (off by default)");
    for rule in Rule::ALL {
        assert!(run.stdout.lines().any(|line| line.contains(rule.name()) && line.ends_with(rule.summary())));
    }
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        Sandbox::bare().run(&format!("completions {shell}")).exits(0).prints("write-baseline");
    }
}

#[test]
fn bad_arguments_are_errors() {
    let sandbox = Sandbox::repository();
    sandbox.run("missing.cu").exits(2).says("cannot read missing.cu");
    sandbox.run("--select leek").exits(2).says("unknown rule `leek`; the nearest is `leak`");
    sandbox.run("--format xml").exits(2).says("sarif");
    sandbox.run("-j 0").exits(2).says("--jobs");
    sandbox.run("- other.cu").exits(2).says("standard input cannot be linted together");
}

#[test]
fn the_manual_names_every_flag() {
    let manual = include_str!("../../docs/cli.md");
    let help = Sandbox::bare().run("--help").exits(0).stdout;
    let flags = Vec::from_iter(help.split([' ', ',', '\n']).filter(|word| word.starts_with("--")));
    assert!(flags.contains(&"--fix"));
    assert_eq!(Vec::from_iter(flags.into_iter().filter(|flag| !manual.contains(flag))), [""; 0]);
}

#[test]
fn the_manual_promises_the_rust_that_ci_checks() {
    let promise = concat!("Rust ", env!("CARGO_PKG_RUST_VERSION"), " or later");
    for page in [include_str!("../../README.md"), include_str!("../../docs/install.md")] {
        assert!(page.contains(promise), "{promise}");
    }
}

#[test]
fn the_rule_index_is_current() {
    const UPDATE: &str = "UPDATE_DOCS=1 cargo test --test cli rule_index";
    let mut index = format!(
        "<!-- Generated from the rules by `{UPDATE}`. -->\n\n# Rules\n\n\
         `cuda-lint explain RULE` prints a rule's page. [`select` and `ignore`](configuration.md#choosing-rules) take \
         a rule's name\nor its family's.\n"
    );
    for &family in Family::ALL {
        let rules = Vec::from_iter(Rule::ALL.iter().filter(|rule| rule.family() == family));
        let note = if rules.iter().any(|rule| rule.is_default()) { "" } else { " (off by default)" };
        index += &format!("\n## {}{note}\n\n| rule | reports | run-time errors |\n|---|---|---|\n", family.name());
        for rule in rules {
            let page = format!("../rules/src/{}/{}.md", family.name(), rule.name()).replace('-', "_");
            let errors = Vec::from_iter(rule.errors().iter().map(|error| format!("`{error}`"))).join(", ");
            index += &format!("| [`{}`]({page}) | {} | {errors} |\n", rule.name(), rule.summary());
            assert_eq!(fs::read_to_string(format!("docs/{page}")).unwrap(), rule.page());
        }
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write("docs/rules.md", &index).unwrap();
    }
    assert!(fs::read_to_string("docs/rules.md").unwrap().lines().eq(index.lines()), "stale; run `{UPDATE}`");
}

#[test]
fn the_readme_shows_what_the_example_prints() {
    let sandbox = Sandbox::repository().with("examples/upload.cu", include_str!("../../examples/upload.cu"));
    let shown = include_str!("../../README.md").split_once("```text").unwrap().1.split_once("```").unwrap().0;
    let printed = sandbox.run("examples").exits(1).stdout;
    assert_eq!(Vec::from_iter(shown.trim().lines()), Vec::from_iter(printed.trim().lines()));
}
