//! Puts the user's own names in the schedules that the report spells out.
//!
//! MLIR forgets the names of values, so a pass calls the counter of the loop at line 4, column 3
//! `%loop_4_3`, and the memref of an access there `%array_4_3`.

use crate::Source;

pub fn restore(detail: &str, source: &Source) -> String {
    let mut pieces = detail.split('%');
    let head = pieces.next().unwrap_or("").to_owned();
    pieces.fold(head, |text, piece| {
        let (word, rest) = piece.split_at(
            piece.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(piece.len()),
        );
        format!("{text}%{}{rest}", written_name(word, source).as_deref().unwrap_or(word))
    })
}

fn written_name(placeholder: &str, source: &Source) -> Option<String> {
    let [kind, line, column] = Vec::from_iter(placeholder.split('_'))[..] else { return None };
    let (line, column): (usize, usize) = (line.parse().ok()?, column.parse().ok()?);
    // The loop of an OpenACC directive follows it.
    let text = Vec::from_iter((line..line + 16).map_while(|line| source.line(line))).join(" ");
    let text = text.get(column.checked_sub(1)?..)?;
    let name = match kind {
        "loop" => text.split_once(".for ")?.1.split_once('%')?.1,
        "array" => text.split_once('[')?.0.rsplit_once('%')?.1,
        _ => return None,
    };
    name.split([' ', '=']).next().map(str::to_owned)
}
