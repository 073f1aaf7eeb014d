//! A file gives the same tokens and places however it was saved.

use cuda_lint_preprocess::{MemoryProvider, Problem, ProjectFlags, SourceText, Sources};
use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1252};

use crate::support::*;

fn program(comment: &str) -> String {
    format!("#define A \\\n  1\n// {comment}\nint target = A;\n")
}

fn assert_reads(bytes: &[u8]) {
    let provider: MemoryProvider = [("/a.cu", bytes)].into_iter().collect();
    let sources = Sources::new(Box::new(provider), vec!["/a.cu".into()], ProjectFlags::default());
    let (expansion, text) = (expansion(&sources, "/a.cu"), sources.text(sources.files()[0]).unwrap());
    assert_eq!(spelled(&expansion), "int target = 1 ;");
    let span = expansion.tokens[1].span;
    assert_eq!(text.line_column(span.start), (4, 5));
    assert_eq!(&text.as_str()[text.line_range(4)], "int target = A;");
    assert_eq!(bytes[text.original_offset(span.start)..text.original_offset(span.end)], text.encode("target"));
}

#[test]
fn line_ends_and_byte_order_marks() {
    let text = program("größe 😀");
    for text in [text.replace('\n', "\r\n"), text.replace('\n', "\r"), text.trim_end().into()] {
        let marked = format!("\u{feff}{text}");
        assert_reads(text.as_bytes());
        assert_reads(marked.as_bytes());
        assert_reads(&marked.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        assert_reads(&marked.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
    }
}

#[test]
fn utf16_without_a_mark_is_refused() {
    let bytes = program("").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(SourceText::decode(bytes).unwrap_err(), Problem::Binary);
}

#[test]
fn legacy_comments_change_nothing() {
    let comments = [
        (WINDOWS_1252, "Größe für später"),
        (GBK, "在设备上分配内存并复制数据"),
        (SHIFT_JIS, "デバイスのメモリを確保する機能"),
    ];
    for (encoding, comment) in comments {
        assert_reads(&encoding.encode(&program(comment)).0);
    }
}

#[test]
fn a_trail_byte_does_not_continue_a_comment() {
    for (encoding, comment) in [(SHIFT_JIS, "表"), (SHIFT_JIS, "GPU 性能"), (SHIFT_JIS, "ソ"), (GBK, "診")] {
        let bytes = encoding.encode(&program(comment)).0.into_owned();
        assert_eq!(bytes.iter().filter(|&&byte| byte == b'\\').count(), 2);
        assert_reads(&bytes);
    }
}

#[test]
fn a_trail_byte_does_not_continue_a_directive() {
    assert_reads(&SHIFT_JIS.encode(&program("").replace("// ", "#pragma region 表")).0);
}

#[test]
fn a_literal_goes_on_after_any_character() {
    let provider: MemoryProvider = [("/a.cu", "f(\"用法\\\n:\");")].into_iter().collect();
    let sources = Sources::new(Box::new(provider), vec!["/a.cu".into()], ProjectFlags::default());
    assert_eq!(spelled(&expansion(&sources, "/a.cu")), "f ( \"用法:\" ) ;");
}

#[test]
fn places_are_found_after_any_malformed_bytes() {
    let edges = [b'a', 0x80, 0x9f, 0xa0, 0xbd, 0xbf, 0xc0, 0xc2, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xff];
    for number in 0..edges.len().pow(4) {
        let odd = [0, 1, 2, 3].map(|digit| edges[number / edges.len().pow(digit) % edges.len()]);
        for mark in ["", "\u{feff}"] {
            let bytes = [mark.as_bytes(), b"/*", &odd, b"x", &odd].concat();
            let text = SourceText::decode(bytes.clone()).unwrap();
            assert_eq!(text.original_offset(text.as_str().find('x').unwrap() as u32), mark.len() + 6, "{odd:x?}");
            assert_eq!(text.original_offset(text.as_str().len() as u32), bytes.len(), "{odd:x?}");
        }
    }
}

#[test]
fn columns_count_characters() {
    let text = SourceText::decode("a\r\n\té😀x".into()).unwrap();
    assert_eq!(text.line_column(text.as_str().find('x').unwrap() as u32), (2, 4));
    assert!(text.line_range(3).is_empty());
}
