//! A project gives the same findings, at the same lines and columns, however it was saved.

use crate::sandbox::{Sandbox, as_saved, utf16};
use encoding_rs::{GBK, SHIFT_JIS};

const HEADER: &str = "#define ALLOCATE(p) \\\n    cudaMalloc(&p, \\\n        40)\n";

/// Faulty at 6:5 and, after a comment of two characters, at 8:14.
fn program(include: &str, comment: &str) -> String {
    let short = String::from_iter(comment.chars().take(2));
    format!(
        "#include \"{include}\"\nvoid run() {{\n    float *d, *e;\n    ALLOCATE(d);\n    // {comment}\n    d[0] = 1;\n    \
         ALLOCATE(e);\n    /* {short} */ e[0] = 1;\n    cudaFree(d); cudaFree(e);\n}}\n"
    )
}

fn plain() -> String {
    program("lib/memory.h", "größe")
}

#[track_caller]
fn assert_reported(name: &str, source: impl AsRef<[u8]>, header: impl AsRef<[u8]>) {
    let run = Sandbox::repository().with(name, source).with("lib/memory.h", header).run("--format concise").exits(1);
    let places = Vec::from_iter(run.stdout.lines().map(|line| line.split_once(": ").unwrap().0));
    assert_eq!(places, [format!("{name}:6:5"), format!("{name}:8:14")]);
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
}

#[test]
fn a_header_need_not_be_saved_like_its_includer() {
    for (source, header) in as_saved(&plain()).into_iter().zip(as_saved(HEADER).into_iter().rev()) {
        assert_reported("a.cu", source, header);
    }
}

#[test]
fn utf16_is_read_in_either_byte_order_if_it_has_a_mark() {
    let little = utf16(&plain());
    assert_reported("a.cu", Vec::from_iter(little.chunks(2).flat_map(|pair| [pair[1], pair[0]])), HEADER);
    let unmarked = Sandbox::repository().with("a.cu", &little[2..]);
    unmarked.run("").says("a.cu: skipped this file: holds binary data, or UTF-16 without a byte order mark");
}

#[test]
fn a_double_byte_comment_hides_no_line() {
    // Each ends in a character whose second byte is that of a backslash.
    for (encoding, comment) in
        [(GBK, "在设备上分配内存并复制数据的運算誠"), (SHIFT_JIS, "デバイスのメモリを確保する機能")]
    {
        assert_eq!(encoding.encode(comment).0.last(), Some(&b'\\'));
        let source = plain().replace("// größe", &format!("// {comment}"));
        assert_reported("a.cu", encoding.encode(&source).0, HEADER);
    }
}

#[test]
fn a_tab_is_one_column() {
    assert_reported("a.cu", plain().replace(' ', "\t"), HEADER.replace(' ', "\t"));
}

#[test]
fn blanks_may_follow_a_continuing_backslash() {
    for end in ["\\ \n", "\\\t \r\n"] {
        assert_reported("a.cu", plain(), HEADER.replace("\\\n", end));
    }
}

#[test]
fn includes_may_be_spelled_as_on_windows() {
    for include in [r"lib\memory.h", r"lib\\memory.h", "LIB/Memory.H", r".\Lib\MEMORY.h"] {
        assert_reported("a.cu", program(include, "size"), HEADER);
    }
}

#[test]
fn paths_may_hold_capitals_spaces_and_accents() {
    for name in ["A.CU", "my kernels/a b.cu", "données/größe.cu"] {
        assert_reported(name, plain(), HEADER);
    }
}
