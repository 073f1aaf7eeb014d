//! A project that was set up for 0.1.0, with every config key and every form of comment.
//!
//! That release wrote its `baseline.json`, and `findings.txt` with `--no-baseline --format concise`.

use crate::sandbox::Sandbox;
use std::fs;
use std::path::Path;

const PROJECT: &str = "tests/cli/released/project";

fn project() -> Sandbox {
    let sandbox = Sandbox::bare();
    for entry in ignore::WalkBuilder::new(PROJECT).standard_filters(false).build().map(Result::unwrap) {
        if entry.path().is_file() {
            let name = entry.path().strip_prefix(Path::new(PROJECT)).unwrap();
            sandbox.write(name.to_str().unwrap(), fs::read(entry.path()).unwrap());
        }
    }
    sandbox
}

/// Each finding's place, severity and rule. A message may be reworded.
fn findings(concise: &str) -> Vec<(Vec<&str>, &str)> {
    concise.lines().map(|line| (line.split(' ').take(2).collect(), line.rsplit(' ').next().unwrap())).collect()
}

#[test]
fn its_config_and_comments_give_the_same_findings() {
    let sandbox = project();
    let run = sandbox.run("--no-baseline --format concise").exits(1).says("8 suppressed");
    assert_eq!(findings(&run.stdout), findings(&sandbox.read("findings.txt")));
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
}

#[test]
fn its_baseline_excuses_those_findings_and_no_other() {
    let sandbox = project();
    let count = sandbox.read("findings.txt").lines().count();
    let run = sandbox.run("--report-stale-baseline").exits(0);
    run.says(&format!("{count} in the baseline"));
    sandbox.write("src/settings.cu", sandbox.read("src/settings.cu").replace("device[0] = 1", "device[1] = 1"));
    assert_eq!(sandbox.places(""), ["src/settings.cu:23"]);
}
