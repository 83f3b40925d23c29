//! Limits on a source's size and nesting. MLIR and LLVM recurse on nested structure, so the limits
//! are checked first.

use melior::Context;
use pragmata_dialects::ir::Op;

use crate::diagnostic::{Collector, Diagnostic, Position};
use crate::error::Error;
use crate::source::Source;

pub const MAX_BYTES: usize = 256 << 20;

/// Of brackets in text, and of regions in bytecode.
const MAX_DEPTH: usize = 256;

/// In one affine expression, where each puts the terms before it one level deeper.
const MAX_OPERATORS: usize = 4096;

/// Of the number in `%value#12`. The parser makes room for that many values before it checks it.
const MAX_RESULT_DIGITS: usize = 6;

/// Chains of values and of calls have no limit, and are followed by recursion too.
const STACK_BYTES: usize = 256 << 20;

pub fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, work)
}

fn refusal(position: Position, message: String) -> Error {
    Error::Input(vec![Diagnostic::error(position, message)])
}

pub fn check(source: &Source) -> Result<(), Error> {
    let (bytes, file) = (source.bytes(), source.name().to_owned());
    let whole = Position { file, ..Position::default() };
    // Without a byte order mark, UTF-16 still has a zero beside each ASCII character.
    if let [0xff, 0xfe, ..]
    | [0xfe, 0xff, ..]
    | [1..=127, 0, 1..=127, 0, ..]
    | [0, 1..=127, 0, 1..=127, ..] = bytes
    {
        Err(refusal(whole, "it is UTF-16; save it as UTF-8 [encoding]".to_owned()))
    } else if bytes.len() > MAX_BYTES {
        Err(refusal(whole, format!("it is larger than {} MiB [limit]", MAX_BYTES >> 20)))
    } else if source.is_fortran() {
        // To flang that is one line, and so nothing at all if it starts with a comment.
        if bytes.contains(&b'\r') && !bytes.contains(&b'\n') {
            let advice = "its lines end in CR alone; save it with LF or CRLF [encoding]";
            return Err(refusal(whole, advice.to_owned()));
        }
        Ok(())
    } else if source.is_bytecode() {
        check_bytecode(source)
    } else {
        check_text(bytes).map_err(|(offset, message)| {
            let mut lines = bytes[..offset].split(|byte| *byte == b'\n');
            let (line, column) =
                (lines.clone().count(), lines.next_back().map_or(0, <[u8]>::len) + 1);
            refusal(Position { line, column, ..whole }, message)
        })
    }
}

/// A bracket that has yet to be closed.
struct Open {
    bracket: u8,
    /// Those since it, or since the last comma within it.
    operators: usize,
}

/// On failure, the offset of the first byte too many, and the message.
fn check_text(text: &[u8]) -> Result<(), (usize, String)> {
    let (mut open, mut offset) = (Vec::<Open>::new(), 0);
    while let rest @ [first, ..] = &text[offset..] {
        let length = token_length(rest);
        match &rest[..length] {
            b"(" | b"[" | b"{" | b"<" => open.push(Open { bracket: *first, operators: 0 }),
            b">" => _ = open.pop_if(|last| last.bracket == b'<'),
            b")" | b"]" | b"}" => while open.pop().is_some_and(|last| last.bracket == b'<') {},
            b"," => open.iter_mut().rev().take(1).for_each(|last| last.operators = 0),
            b"+" | b"-" | b"*" | b"mod" | b"floordiv" | b"ceildiv" => {
                let last = open.last_mut().filter(|last| matches!(last.bracket, b'(' | b'['));
                last.into_iter().for_each(|last| last.operators += 1);
            }
            [b'#', digits @ ..] if digits.len() > MAX_RESULT_DIGITS => {
                return Err((offset, "no operation has so many results [limit]".to_owned()));
            }
            _ => {}
        }
        if open.len() > MAX_DEPTH {
            return Err((offset, format!("brackets are nested over {MAX_DEPTH} deep [limit]")));
        } else if open.last().is_some_and(|last| last.operators > MAX_OPERATORS) {
            let message = format!("an expression has over {MAX_OPERATORS} operators [limit]");
            return Err((offset, message));
        }
        offset += length;
    }
    Ok(())
}

/// It knows just enough of MLIR's tokens to tell which characters are brackets and operators.
fn token_length(text: &[u8]) -> usize {
    let until = |ends: &mut dyn FnMut(u8) -> bool| {
        text[1..].iter().position(|byte| ends(*byte)).map_or(text.len(), |at| at + 1)
    };
    match text {
        [b'/', b'/', ..] => until(&mut |byte| matches!(byte, b'\n' | b'\r')),
        [b'-', b'>', ..] | [b'<' | b'>', b'=', ..] => 2,
        [b'"', ..] => {
            let mut is_escaped = false;
            let end = until(&mut |byte| {
                let ends = byte == b'\n' || byte == b'"' && !is_escaped;
                is_escaped = byte == b'\\' && !is_escaped;
                ends
            });
            text.len().min(end + 1)
        }
        [b'#', ..] => until(&mut |byte| !byte.is_ascii_digit()),
        [first, ..] if first.is_ascii_alphabetic() => {
            until(&mut |byte| !byte.is_ascii_alphanumeric())
        }
        _ => 1,
    }
}

/// Bytecode is read without recursion, so it can be read first and measured afterwards.
fn check_bytecode(source: &Source) -> Result<(), Error> {
    let context = Context::new_with_registry(&pragmata_dialects::registry(), false);
    context.set_allow_unregistered_dialects(true);
    let _silence = Collector::attach(&context, "");
    let Some(module) = source.parse_unchecked(&context) else { return Ok(()) };
    let verdict = check_regions(Op::from_module(&context, &module), source.name());
    if verdict.is_err() {
        // Freeing it would take time in the square of its depth.
        std::mem::forget(module);
    }
    verdict
}

pub fn check_regions(root: Op<'_>, file: &str) -> Result<(), Error> {
    too_deep(root).map_or(Ok(()), |(op, message)| {
        Err(refusal(Position::of(op.location(), file), message + " [limit]"))
    })
}

/// An operation that is nested too deep in `root`, and the message.
pub fn too_deep(root: Op<'_>) -> Option<(Op<'_>, String)> {
    let mut level = vec![root];
    // The outermost module need not be written.
    for _ in 0..MAX_DEPTH + 2 {
        level = level.into_iter().flat_map(Op::blocks).flat_map(|block| block.ops()).collect();
    }
    Some((*level.first()?, format!("regions are nested over {MAX_DEPTH} deep")))
}
