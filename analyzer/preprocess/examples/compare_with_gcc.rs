//! Compares our tokens with those of `gcc -E` on a seeded random sample of the translation units under a folder:
//! `compare_with_gcc CHECKOUTS COUNT SEED SCRATCH`. Each subfolder of CHECKOUTS is one project.
//!
//! gcc gets our predefined macros, the switches that we assume, and the folders in which we found headers. Headers
//! that it cannot find are stubbed in SCRATCH. Only the tokens of the file itself are compared.

mod disk;

use std::collections::BTreeSet;
use std::error::Error;
use std::fs;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::process::Command;

use cuda_lint_preprocess::{FileId, ProjectFlags, SourceProvider, Sources, TokenKind, View};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The disk, with a probe appended to one file. The probe shows which of the names are taken as defined.
struct Probed(PathBuf, String);

impl SourceProvider for Probed {
    fn read(&self, path: &Path) -> std::io::Result<Vec<u8>> {
        let probe = if path == self.0 { self.1.as_bytes() } else { &[] };
        Ok([&fs::read(path)?, probe].concat())
    }

    fn is_file(&self, path: &Path) -> bool {
        path.is_file()
    }
}

fn words(sources: &Sources, file: FileId) -> Result<Vec<String>> {
    let tokens = sources.preprocess(file, View::Host)?.tokens;
    let own = tokens.iter().filter(|token| token.kind != TokenKind::LeftOut && token.span.file == file);
    Ok(own.map(|token| token.text.to_string()).collect())
}

/// The `-D` options that stand for our predefined macros and assumed switches.
fn defines(sources: &Sources, file: FileId) -> Result<Vec<String>> {
    let read = || sources.included(file).iter().copied().chain([file]);
    let defined: BTreeSet<_> = read().flat_map(|file| sources.macro_names(file)).map(|names| names.name).collect();
    let names: BTreeSet<_> = read().flat_map(|file| sources.identifiers(file)).copied().collect();
    let probe = |name| format!("\n#if defined({name})\n\"-D{name}\"\n#endif\n");
    let probes = names.difference(&defined).map(probe).collect();
    let paths = sources.files().iter().map(|&file| sources.path(file).to_owned()).collect();
    let probed = Sources::new(Box::new(Probed(sources.path(file).into(), probes)), paths, ProjectFlags::default());
    let found = words(&probed, file)?.into_iter().filter(|word| word.starts_with("\"-D"));
    Ok(found.map(|word| word.trim_matches('"').to_owned()).collect())
}

fn gcc_words(sources: &Sources, file: FileId, scratch: &Path) -> Result<Vec<String>> {
    let path = sources.path(file);
    let language = if path.extension() == Some("c".as_ref()) { "c" } else { "c++" };
    let mut predefined = String::from(include_str!("../src/predefined/platform.h"));
    let mut gcc = Command::new("gcc");
    gcc.args(["-E", "-w", "-undef", "-nostdinc", "-x", language]);
    let defines = defines(sources, file)?;
    if language == "c++" {
        predefined += include_str!("../src/predefined/cpp.h");
    }
    if path.extension() == Some("cu".as_ref()) {
        predefined += include_str!("../src/predefined/nvcc.h");
    }
    // A macro without a value is one that we leave as it is, or that gcc has built in.
    let builtin = ["__FILE__", "__LINE__", "__COUNTER__", "__has_include", "_Pragma", "NULL", "__launch_bounds__"];
    let kept = ["__global__", "__device__", "__host__", "__shared__", "__constant__", "__managed__"];
    let is_ours = |line: &&str| !builtin.iter().chain(&kept).any(|name| line.contains(name));
    let mut text: String = predefined.lines().filter(is_ours).flat_map(|line| [line, "\n"]).collect();
    text.extend(kept.iter().chain(&["NULL"]).map(|name| format!("#define {name} {name}\n")));
    fs::write(scratch.join("predefined.h"), text)?;
    gcc.args(defines.iter().filter(|define| is_ours(&define.as_str()) && !define.contains("__has_")));
    gcc.arg("-imacros").arg(scratch.join("predefined.h"));
    for &header in sources.included(file) {
        sources.path(header).ancestors().skip(1).take(4).for_each(|folder| _ = gcc.arg("-I").arg(folder));
    }
    let stubs = scratch.join("stubs/a/b/c");
    fs::create_dir_all(&stubs)?;
    gcc.arg("-idirafter").arg(&stubs).arg(path).env("LC_ALL", "C");
    let output = loop {
        let output = gcc.output()?;
        let errors = String::from_utf8_lossy(&output.stderr);
        let missing = errors.split_once("fatal error: ").and_then(|(_, rest)| rest.split_once(": No such file"));
        let Some((name, _)) = missing else { break output.stdout };
        if Path::new(name).is_absolute() || name.matches("..").count() > 3 || stubs.join(name).exists() {
            return Err(format!("cannot stub {name}").into());
        }
        fs::create_dir_all(stubs.join(name).parent().ok_or("no folder")?)?;
        fs::write(stubs.join(name), "")?;
    };
    let (mut own, mut in_file) = (String::from("#undef NULL\n"), false);
    own.extend(
        predefined.lines().filter_map(|line| line.split([' ', '(']).nth(1)).map(|name| format!("#undef {name}\n")),
    );
    for line in String::from_utf8_lossy(&output).lines() {
        match line.strip_prefix("# ").and_then(|marker| marker.split('"').nth(1)) {
            Some(name) => in_file = Path::new(name) == path,
            None if in_file => own.extend([line, "\n"]),
            None => {}
        }
    }
    words(&Sources::from_memory(&[("/out.c", &own)]), FileId(0))
}

fn main() -> Result<()> {
    let [_, checkouts, count, seed, scratch] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: compare_with_gcc CHECKOUTS COUNT SEED SCRATCH".into());
    };
    let checkouts = Path::new(checkouts).canonicalize()?;
    fs::create_dir_all(scratch)?;
    let projects: BTreeSet<_> = fs::read_dir(&checkouts)?.flatten().map(|entry| entry.path()).collect();
    let per_project = count.parse::<usize>()?.div_ceil(projects.len());
    let (mut compared, mut agreeing, mut tokens) = (0, 0, 0);
    for project in projects {
        let sources = Sources::new(Box::new(disk::Disk), disk::source_files(&project)?, ProjectFlags::default());
        let is_unit = |&file: &FileId| {
            ["cu", "cpp", "c"].iter().any(|&kind| sources.path(file).extension() == Some(kind.as_ref()))
        };
        let included: BTreeSet<_> = sources.files().iter().flat_map(|&file| sources.included(file)).collect();
        let mut units: Vec<_> =
            sources.files().iter().copied().filter(|file| is_unit(file) && !included.contains(file)).collect();
        units.sort_by_key(|&file| {
            rustc_hash::FxBuildHasher.hash_one((seed, sources.path(file).strip_prefix(&checkouts).ok()))
        });
        for &file in units.iter().take(per_project) {
            let (ours, theirs) = (words(&sources, file)?, gcc_words(&sources, file, Path::new(scratch))?);
            (compared, tokens) = (compared + 1, tokens + ours.len());
            if ours == theirs {
                agreeing += 1;
                continue;
            }
            let same = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
            let near = |words: &[String]| words[same.saturating_sub(8)..words.len().min(same + 8)].join(" ");
            println!("{}\n  ours: {}\n  gcc:  {}", sources.path(file).display(), near(&ours), near(&theirs));
        }
    }
    println!("{agreeing} of {compared} files agree ({tokens} tokens)");
    Ok(())
}
