//! Any text goes through parsing, lowering, the analysis and every rule, and gives findings that lie in a file.

#![no_main]

use cuda_lint_preprocess::Sources;
use cuda_lint_rules::{Rule, Settings, analyze};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::LazyLock;

const SUPPORT: &str = include_str!("../../fixtures/support.cuh");

static POOL: LazyLock<ThreadPool> =
    LazyLock::new(|| ThreadPoolBuilder::new().num_threads(1).stack_size(256 << 20).build().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let sources = Sources::from_memory(&[("/project/rule/main.cu", &text), ("/project/support.cuh", SUPPORT)]);
    let settings = Settings { rules: Rule::ALL.to_vec(), coverage: true, ..Settings::default() };
    let analysis = POOL.install(|| analyze(&sources, sources.files(), &settings, &|_, _| {}));
    assert!(analysis.crashes.is_empty(), "{:?}", analysis.crashes);
    for finding in &analysis.diagnostics {
        let labels = finding.related.iter().chain([&finding.primary]).map(|label| label.span);
        let edits = finding.fix.iter().flat_map(|fix| &fix.edits).map(|edit| edit.span);
        for span in labels.chain(edits) {
            let text = sources.text(span.file).unwrap().as_str();
            assert!(text.get(span.start as usize..span.end as usize).is_some(), "{span:?} in {finding:?}");
        }
    }
});
