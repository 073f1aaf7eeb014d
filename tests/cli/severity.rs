//! Severities, `fail-on` and `required-version`.

use crate::programs::*;
use crate::sandbox::Sandbox;

fn two_faults(config: &str) -> Sandbox {
    let sandbox = Sandbox::repository().with("cuda-lint.toml", config);
    sandbox.with("a.cu", function("a", TOUCH)).with("b.cu", function("b", BAD_COPY))
}

#[test]
fn the_most_specific_severity_shows_in_every_format() {
    let sandbox = two_faults(&format!("[severity]\n{ADDRESS} = 'error'\nmemory-spaces = 'warning'\nall = 'error'"));
    let levels = sandbox.run("--format json").exits(1).json();
    assert_eq!([&levels[0]["severity"], &levels[1]["severity"]], ["warning", "error"]);
    assert_eq!(sandbox.run("--format sarif a.cu").json()["runs"][0]["results"][0]["level"], "warning");
    assert_eq!(sandbox.run("--format gitlab a.cu").json()[0]["severity"], "minor");
    sandbox.run("a.cu").prints(&format!("warning[{HOST_ACCESS}]"));
    sandbox.run("--format concise a.cu").prints(": warning: ");
    sandbox.run("--format github a.cu").prints("::warning ");
}

#[test]
fn fail_on_error_shows_warnings_and_passes() {
    let severity = format!("[severity]\n{HOST_ACCESS} = 'warning'");
    let sandbox = two_faults(&severity);
    sandbox.run("a.cu").exits(1);
    sandbox.run("--fail-on error a.cu").exits(0).prints(HOST_ACCESS);
    sandbox.run("--fail-on error").exits(1);
    sandbox.write("cuda-lint.toml", format!("fail-on = 'error'\n{severity}"));
    sandbox.run("a.cu").exits(0).says("1 finding");
    sandbox.run("--fail-on warning a.cu").exits(1);
}

#[test]
fn an_unused_comment_can_be_an_error() {
    let config = "fail-on = 'error'\nreport-unused-suppressions = true\n";
    let source = program("// cuda-lint: ignore[leak]");
    let sandbox = Sandbox::repository().with("cuda-lint.toml", config).with("a.cu", source);
    sandbox.run("").exits(0).prints("warning[unused-suppression]");
    sandbox.write("cuda-lint.toml", format!("{config}severity.unused-suppression = 'error'"));
    sandbox.run("").exits(1).prints("error[unused-suppression]");
}

#[test]
fn a_misspelt_severity_is_an_error() {
    two_faults("[severity]\nleek = 'error'")
        .run("")
        .exits(2)
        .says("toml:2: unknown rule `leek`; the nearest is `leak`");
    two_faults("[severity]\nleak = 'warn'")
        .run("")
        .exits(2)
        .says("toml:2: unknown value `warn`; the nearest is `warning`");
}

#[test]
fn a_required_version_is_checked_before_the_other_keys() {
    let own = env!("CARGO_PKG_VERSION");
    for met in [own, &format!("=={own}"), ">=0.1, <999", "*"] {
        two_faults(&format!("required-version = '{met}'")).run("").exits(1);
    }
    for unmet in [">=999", "0.0.1", "<0.1"] {
        let run = two_faults(&format!("a-later-key = 1\nrequired-version = '{unmet}'")).run("").exits(2);
        run.says(&format!("cuda-lint.toml:2: this needs cuda-lint {unmet}, but {own} is running"));
    }
    two_faults("required-version = 'new'").run("").exits(2).says("`new` is no version requirement");
}
