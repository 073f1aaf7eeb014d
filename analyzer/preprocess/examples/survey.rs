//! Preprocesses every source file under each given folder, and prints the time that it takes and the share of
//! CUDA calls and launches that lie in left-out branches. `-v` lists those branches.

mod disk;

use std::path::PathBuf;
use std::time::Instant;

use cuda_lint_preprocess::{ProjectFlags, Sources, Symbol, Token, TokenKind, View};

fn is_api(name: Symbol) -> bool {
    let is_function = |rest: &str| rest.starts_with(char::is_uppercase) && !rest.ends_with("_t");
    name.strip_prefix("cuda").is_some_and(is_function)
}

/// Counts by position, so that a macro that repeats its argument counts once.
fn live_sites(tokens: &[Token]) -> usize {
    let is_site = |pair: &&[Token]| match (pair[0].kind, pair[1].text.as_str()) {
        (TokenKind::Identifier, "(") => is_api(pair[0].text),
        (_, next) => pair[0].text == "<<" && next == "<",
    };
    let exact = tokens.windows(2).filter(is_site).map(|pair| pair[0].span).filter(|span| span.exact);
    exact.collect::<std::collections::HashSet<_>>().len()
}

fn left_out_calls(text: &str, identifiers: &[Symbol]) -> usize {
    let names: std::collections::BTreeSet<_> = identifiers.iter().copied().filter(|&name| is_api(name)).collect();
    let calls = |name: Symbol| {
        let written = text.split(name.as_str()).skip(1).filter(|rest| rest.trim_start().starts_with('(')).count();
        written.min(identifiers.iter().filter(|&&other| other == name).count())
    };
    names.into_iter().map(calls).sum()
}

fn main() -> std::io::Result<()> {
    let (options, folders): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|argument| argument == "-v");
    for folder in folders {
        let files = disk::source_files(&PathBuf::from(&folder).canonicalize()?)?;
        let sources = Sources::new(Box::new(disk::Disk), files, ProjectFlags::default());
        let start = Instant::now();
        sources.build_index();
        let indexing = start.elapsed();
        sources.files().iter().for_each(|&file| _ = sources.included(file));
        let including = start.elapsed() - indexing;
        let (mut expanding, mut tokens, mut live, mut left_out) = (std::time::Duration::ZERO, 0, 0, 0);
        for &file in sources.files() {
            let start = Instant::now();
            let result = sources.preprocess(file, View::Host);
            expanding += start.elapsed();
            let (Ok(expansion), Ok(text)) = (&result, sources.text(file)) else {
                println!("{} {}", sources.path(file).display(), result.unwrap_err());
                continue;
            };
            tokens += expansion.tokens.len();
            live += live_sites(&expansion.tokens);
            for branch in expansion.left_out.iter().filter(|branch| !branch.deliberate) {
                let written = &text.as_str()[branch.span.start as usize..branch.span.end as usize];
                let sites = branch.launches + left_out_calls(written, &branch.identifiers);
                left_out += sites;
                if sites > 0 && !options.is_empty() {
                    println!("{sites} {}:{}", sources.path(file).display(), text.line_column(branch.span.start).0);
                }
            }
        }
        let share = 100.0 * left_out as f64 / (live + left_out).max(1) as f64;
        println!(
            "{folder}: {} files, {tokens} tokens; index {indexing:.2?}, includes {including:.2?}, expansion \
             {expanding:.2?}; {live} sites live, {left_out} left out ({share:.1}%)",
            sources.files().len()
        );
    }
    Ok(())
}
