//! Any bytes, as a script and as a notebook, give programs whose text leads back to places in that file.

#![no_main]

// The command is no library, so its modules are compiled in. It uses more of them than this target does.
#[allow(dead_code)]
#[path = "../../src/embedded/mod.rs"]
mod embedded;
#[allow(dead_code)]
#[path = "../../src/excerpt.rs"]
mod excerpt;
#[allow(dead_code)]
#[path = "../../src/paths.rs"]
mod paths;
#[allow(dead_code)]
#[path = "../../src/place.rs"]
mod place;

use cuda_lint_preprocess::SourceText;
use place::{Place, SourceFile};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::path::Path;
use std::sync::{Arc, LazyLock};

/// How many places of each program are followed back.
const SAMPLES: usize = 16;

static POOL: LazyLock<ThreadPool> =
    LazyLock::new(|| ThreadPoolBuilder::new().num_threads(1).stack_size(256 << 20).build().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    POOL.install(|| ["/project/a.py", "/project/a.ipynb"].map(|name| read(Path::new(name), bytes)));
});

fn read(path: &Path, bytes: &[u8]) {
    let Ok(text) = SourceText::decode(bytes.to_vec()) else { return };
    let host = Arc::new(SourceFile::new(path, text));
    let Ok(found) = embedded::extract(&host) else { return };
    let check = |place: &Place| {
        let outer = place.in_file();
        assert!(Arc::ptr_eq(&outer.file, &host) && host.text().get(outer.range.clone()).is_some(), "{outer:?}");
        assert_eq!(place.visible().path(), path);
    };
    found.passed_over.iter().for_each(|passed| check(&passed.place));
    for (name, text) in found.programs.into_iter().flat_map(|program| program.files) {
        let Ok(file) = text.into_file(&name).map(Arc::new) else { continue };
        let (length, step) = (file.text().len(), file.text().len() / SAMPLES + 1);
        (0..length).step_by(step).for_each(|start| check(&Place::new(&file, start..length.min(start + step))));
    }
}
