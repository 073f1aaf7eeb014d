//! Any text of an `asm` statement gives instructions that have an opcode, and no more of them than it has statements.

#![no_main]

use cuda_lint_ir::assembly::parse;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let instructions = parse(&text);
    assert!(instructions.len() <= text.split(';').count());
    for instruction in &instructions {
        let (first, modifiers) = instruction.opcode.split_first().unwrap();
        assert!(instruction.is(first) && modifiers.iter().all(|modifier| instruction.has_modifier(modifier)));
    }
});
