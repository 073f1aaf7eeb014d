//! A file gives the same tokens and places however it was saved.

use cuda_lint_preprocess::{MemoryProvider, ProjectFlags, SourceText, Sources};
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
        for text in [format!("\u{feff}{text}"), text] {
            assert_reads(text.as_bytes());
            assert_reads(&text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
            assert_reads(&text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
        }
    }
}

#[test]
fn legacy_comments_are_decoded() {
    let comments = [
        (WINDOWS_1252, "Größe für später"),
        (GBK, "在设备上分配内存并复制数据"),
        (SHIFT_JIS, "デバイスのメモリを確保する機能"),
    ];
    for (encoding, comment) in comments {
        let bytes = encoding.encode(&program(comment)).0.into_owned();
        assert_reads(&bytes);
        assert_eq!(SourceText::decode(bytes).unwrap().as_str(), program(comment));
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
fn a_stray_byte_leaves_utf8_as_it_is() {
    let bytes: Vec<_> = program("größe für ~").bytes().map(|byte| if byte == b'~' { 0xe9 } else { byte }).collect();
    assert_reads(&bytes);
    assert_eq!(SourceText::decode(bytes).unwrap().as_str(), program("größe für ?"));
}

#[test]
fn columns_count_characters() {
    let text = SourceText::decode("a\r\n\té😀x".into()).unwrap();
    assert_eq!(text.line_column(text.as_str().find('x').unwrap() as u32), (2, 4));
    assert!(text.line_range(3).is_empty());
}
