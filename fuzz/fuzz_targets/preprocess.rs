//! Any bytes are decoded and preprocessed, into tokens that lie in a file. A form feed starts `other.h`.

#![no_main]

use cuda_lint_preprocess::{ProjectFlags, SourceProvider, Sources, View};
use std::io;
use std::path::Path;

const PATHS: [&str; 2] = ["/project/main.cu", "/project/other.h"];

struct Parts(Vec<u8>);

impl SourceProvider for Parts {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let mut parts = PATHS.iter().zip(self.0.splitn(2, |byte| *byte == b'\x0c'));
        let part = parts.find(|(name, _)| path == Path::new(name));
        part.map(|(_, bytes)| bytes.to_vec()).ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn is_file(&self, path: &Path) -> bool {
        self.read(path).is_ok()
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let sources = Sources::new(Box::new(Parts(bytes.to_vec())), PATHS.map(Into::into).into(), ProjectFlags::default());
    for &file in sources.files() {
        for expansion in [View::Host, View::Device].into_iter().flat_map(|view| sources.preprocess(file, view)) {
            for span in expansion.tokens.iter().map(|token| token.span) {
                let text = sources.text(span.file).unwrap().as_str();
                assert!(text.get(span.start as usize..span.end as usize).is_some(), "{span:?}");
            }
        }
    }
});
