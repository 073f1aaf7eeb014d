//! The programs on the disk, with a script that builds and runs them.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::attempts::FLAGS;
use super::program::{Program, SIGNATURE, comment};
use crate::sources::write_atomically;

pub const SCRIPT: &str = "run.sh";

/// Writes nothing if a file that is not ours is in the way.
pub fn write(programs: &[Program], folder: &Path) -> Result<()> {
    let sources = programs.iter().filter_map(|it| Some((format!("{}.cu", it.name), it.text.clone().ok()?)));
    let files = Vec::from_iter(sources.chain([(SCRIPT.into(), script(programs))]));
    files.iter().try_for_each(|(name, _)| refuse_other_file(&folder.join(name)))?;
    std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    files.iter().try_for_each(|(name, text)| write_atomically(&folder.join(name), text))?;
    Ok(std::fs::set_permissions(folder.join(SCRIPT), std::fs::Permissions::from_mode(0o755))?)
}

pub fn write_log(program: &Program, log: &str, folder: &Path) -> Result<()> {
    let path = folder.join(format!("{}.log", program.name));
    refuse_other_file(&path)?;
    write_atomically(&path, &format!("# {SIGNATURE}\n{log}"))
}

fn refuse_other_file(path: &Path) -> Result<()> {
    let is_ours =
        || std::fs::read_to_string(path).is_ok_and(|text| text.lines().take(2).any(|it| it.ends_with(SIGNATURE)));
    ensure!(
        path.symlink_metadata().is_err() || is_ours(),
        "refusing to overwrite {}: gpu-verify did not write it",
        path.display()
    );
    Ok(())
}

/// The project's names and paths are only ever in its comments.
fn script(programs: &[Program]) -> String {
    let mut text = format!(
        r#"#!/bin/sh
# {SIGNATURE}
# Builds each program and runs it under the tool that can see its fault. Name programs to take only those.
# NVCC, SANITIZER, ARCH and TIMEOUT (in seconds) change the defaults, and TORCH is the folder of the `torch` package.
cd "$(dirname "$0")" || exit 2
wanted=" $* "

# A name, nvcc's flags, and compute-sanitizer's arguments if the program runs under it.
try() {{
  name=$1 flags=$2
  shift 2
  case $wanted in "  " | *" $name "* | *" $name.cu "*) ;; *) return ;; esac
  echo "== $name"
  # shellcheck disable=SC2086
  "${{NVCC:-nvcc}}" -arch="${{ARCH:-native}}" {} $flags ${{TORCH:+"-I$TORCH/include"}} "$name.cu" -o "$name" || return
  [ $# -eq 0 ] || set -- "${{SANITIZER:-compute-sanitizer}}" "$@"
  timeout -k 5 "${{TIMEOUT:-30}}" "$@" "./$name"
}}
"#,
        FLAGS.join(" ")
    );
    for program in programs.iter().filter(|program| program.text.is_ok()) {
        let (name, flags) = (&program.name, program.first_build().flags().join(" "));
        text += &format!("\n# {}\n", comment(&program.finding.title()));
        text += &match &program.obstacle {
            Some((_, reason)) => format!("# {name}.cu is not run: {reason}.\n"),
            None => format!("try {name} '{flags}' {}", program.runner().join(" ")).trim_end().to_owned() + "\n",
        };
    }
    text
}
