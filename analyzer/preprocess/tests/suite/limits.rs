//! Hostile input gives a problem or a result, never a crash or a stall.

use cuda_lint_preprocess::{MAX_FILE_BYTES, MemoryProvider, Problem, ProjectFlags, SourceText, Sources, View};

use crate::support::*;

fn problem(text: &str) -> Problem {
    let sources = Sources::from_memory(&[("/a.cu", text)]);
    assert_eq!(sources.included(sources.files()[0]), []);
    sources.preprocess(sources.files()[0], View::Host).map(|expansion| expansion.tokens.len()).unwrap_err()
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

fn nested(open: &str, depth: usize) -> String {
    format!("{}1{}", open.repeat(depth), ")".repeat(depth))
}

#[test]
fn refuses_what_is_not_source() {
    assert_eq!(SourceText::decode(vec![b' '; MAX_FILE_BYTES + 1]).unwrap_err(), Problem::TooLarge);
    assert_eq!(SourceText::decode((0..=255).collect()).unwrap_err(), Problem::Binary);
    assert_eq!(SourceText::decode(vec![0; 100]).unwrap_err(), Problem::Binary);
    let sources = Sources::new(Box::new(MemoryProvider::default()), vec!["/a.cu".into()], ProjectFlags::default());
    assert!(matches!(sources.preprocess(sources.files()[0], View::Host), Err(Problem::Unreadable(_))));
    assert_eq!(first(&[("/a.cu", "#include \"b.h\"\na"), ("/b.h", "\0\0\0\0")]), "a");
}

#[test]
fn a_macro_that_doubles() {
    let defines = lines(50, |n| format!("#define M{} M{n} M{n}", n + 1));
    let found = problem(&format!("{defines}M50"));
    assert_eq!(found.to_string(), "exceeds the macro expansion limit of 5 million tokens");
}

#[test]
fn a_spelling_that_doubles() {
    let text = format!("#define J(a) a##a\n#define D(a) J(a)\n{}", nested("D(", 50));
    assert_eq!(problem(&text), Problem::ExpansionTooLarge);
}

#[test]
fn a_file_that_includes_itself() {
    assert_eq!(problem("#include \"a.cu\"\n#include \"a.cu\""), Problem::IncludesTooDeep);
    assert_eq!(alone("#ifndef A\n#define A\n#include \"main.cu\"\na\n#endif"), "a");
}

#[test]
fn includes_that_double() {
    let files: Vec<_> = (0..50).map(|n| (format!("/{n}.h"), format!("#include \"{}.h\"\n", n + 1).repeat(2))).collect();
    let sources = Sources::from_memory(&files.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>());
    assert_eq!(sources.preprocess(id(&sources, "/0.h"), View::Host), Err(Problem::TooManyDirectives));
}

#[test]
fn deep_nesting() {
    assert_eq!(alone(&format!("#define F(a) a\nF{}", nested("(", 100_000))).len(), 4 * 99_999 + 1);
    assert_eq!(problem(&format!("#define F(a) a\n{}", nested("F(", 300))), Problem::NestedTooDeep);
    assert_eq!(problem(&format!("#define F(a) a\n{}", nested("F(", 100_000))), Problem::ExpansionTooLarge);
    assert_eq!(problem(&format!("#if {}\n#endif", nested("(", 100_000))), Problem::NestedTooDeep);
    assert_eq!(problem(&format!("#if {}1\n#endif", "!".repeat(100_000))), Problem::NestedTooDeep);
}

#[test]
fn long_chains() {
    assert_eq!(alone(&(lines(20_000, |n| format!("#define M{n} M{}", n + 1)) + "M0")), "M20000");
    assert_eq!(alone(&("#ifndef A\n".repeat(20_000) + "a\n" + &"#endif\n".repeat(20_000))), "a");
    let arms = lines(20_000, |n| format!("#elif defined(A{n})\ncudaFree"));
    assert_eq!(alone(&format!("#if 0\n{arms}#else\ncudaFree\n#endif")), "cudaFree");
}

#[test]
fn random_fragments_give_spans_within_the_text() {
    const PIECES: &str = "\n|\n|\n| |#|##|(|)|,|...|A|B|x|1|é|\u{a0}|\\|\\\n|\r|\"|'|R\"(|/*|*/|//|<|>|!|?|:|{|}|defined|\
        __VA_ARGS__|__VA_OPT__|__has_include|__LINE__|cudaFree|__CUDA_ARCH__|\n#define A|\n#define B(x,...)|\n#if |\
        \n#ifdef |\n#elif |\n#else|\n#endif|\n#include |\n#include \"b.h\"|\n#undef |\n#error|\n#pragma push_macro";
    let pieces: Vec<_> = PIECES.split('|').collect();
    let mut state = 1u64;
    let mut text = || -> String {
        let piece = |_| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            pieces[(state >> 33) as usize % pieces.len()]
        };
        (0..40).map(piece).collect()
    };
    for _ in 0..3000 {
        let files = [("/a.cu", &*text()), ("/b.h", &*text())];
        let sources = Sources::from_memory(&files);
        let expansions = sources.files().iter().flat_map(|&file| sources.preprocess(file, View::Host));
        for span in expansions.flat_map(|expansion| expansion.tokens).map(|token| token.span) {
            let written = sources.text(span.file).unwrap().as_str().get(span.start as usize..span.end as usize);
            assert!(written.is_some_and(|written| !written.is_empty()), "{files:?}");
        }
    }
}
