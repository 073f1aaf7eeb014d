//! Token-for-token agreement with the C compiler's preprocessor.

use std::fs;
use std::path::Path;
use std::process::Command;

use cuda_lint_preprocess::{MemoryProvider, ProjectFlags, Sources, TokenKind, View};

fn words(sources: &Sources, path: &Path) -> Vec<String> {
    let tokens = sources.preprocess(sources.id(path).unwrap(), View::Host).unwrap().tokens;
    tokens.iter().filter(|token| token.kind != TokenKind::LeftOut).map(|token| token.text.to_string()).collect()
}

fn assert_agrees(name: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/agreement");
    let path = folder.join(name);
    let output = Command::new("cc").args(["-E", "-P", "-x", "c", "-std=gnu17"]).arg(&path).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let provider: MemoryProvider = files.map(|file| (file.clone(), fs::read(file).unwrap())).collect();
    let ours = words(&Sources::new(Box::new(provider), vec![path.clone()], ProjectFlags::default()), &path);
    let compiled = Sources::from_memory(&[("/out.c", str::from_utf8(&output.stdout).unwrap())]);
    assert!(ours.len() > 20);
    assert_eq!(ours.join(" "), words(&compiled, Path::new("/out.c")).join(" "));
}

#[test]
fn macros() {
    assert_agrees("macros.c");
}

#[test]
fn operators() {
    assert_agrees("operators.c");
}

#[test]
fn conditionals() {
    assert_agrees("conditionals.c");
}

#[test]
fn lexing() {
    assert_agrees("lexing.c");
}
