//! Puts the user's own names in the schedules that the report spells out.
//!
//! MLIR drops the names of values, so a pass calls the induction variable of the loop at line 4,
//! column 3 `%loop_4_3`, and the memref of an access there `%array_4_3`. A second loop from that
//! location is `%loop_4_3_1`. If that is of a `linalg` operation, it has no name of its own, and is called `%d1_4`.

use pragmata_passes::Row;

use crate::source::Source;

/// How many lines below an OpenACC directive are searched for its loops.
const REACH: usize = 64;

pub fn restore(rows: Vec<Row>, source: &Source) -> Vec<Row> {
    let Some(text) = source.text() else { return rows };
    let code = Vec::from_iter(text.lines().map(|line| line.split("//").next().unwrap_or(line)));
    rows.into_iter().map(|row| Row { detail: rename(&row.detail, &code), ..row }).collect()
}

fn rename(detail: &str, code: &[&str]) -> String {
    let mut pieces = detail.split('%');
    let head = pieces.next().unwrap_or("").to_owned();
    pieces.fold(head, |text, piece| {
        let (word, rest) = piece.split_at(
            piece.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(piece.len()),
        );
        let name = written_name(word, rest.starts_with('.'), code);
        format!("{text}%{}{rest}", name.as_deref().unwrap_or(word))
    })
}

fn written_name(placeholder: &str, is_split: bool, code: &[&str]) -> Option<String> {
    let (kind, numbers) = placeholder.split_once('_')?;
    let mut numbers = numbers.split('_').map(|number| number.parse::<usize>().ok());
    let (line, column) = (numbers.next()??.checked_sub(1)?, numbers.next()??.checked_sub(1)?);
    let text = code.get(line..code.len().min(line + REACH))?.join(" ");
    let text = text.get(column..)?;
    let name = match kind {
        "loop"
            if ["linalg.", "tosa.", "tensor.", "arith.", "math."]
                .iter()
                .any(|it| text.starts_with(it)) =>
        {
            return Some(format!("d{}_{}", numbers.next().unwrap_or(Some(0))?, line + 1));
        }
        "loop" => induction_variables(text).nth(numbers.next().unwrap_or(Some(0))?)?,
        // Such an operation does not say which of its operands is meant.
        "array" if text.starts_with("linalg.") => return None,
        "array" => text.split_once('[')?.0.rsplit_once('%')?.1.trim(),
        _ => return None,
    };
    Some(if is_split { free_stem(name, function_around(line, code)) } else { name.to_owned() })
}

/// Those of `scf.for %i =`, `scf.parallel (%i, %j) =` and the like, in written order.
fn induction_variables(text: &str) -> impl Iterator<Item = &str> {
    let lists = text.match_indices('.').filter_map(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + 1..]);
        (before.ends_with("scf") || before.ends_with("affine")).then_some(())?;
        match after.split([' ', '(']).next()? {
            "for" => Some(after.split_once('=')?.0),
            "forall" | "parallel" => Some(after.split_once(')')?.0),
            _ => None,
        }
    });
    lists
        .flat_map(|list| list.split('%').skip(1))
        .map(|name| name.trim_end_matches([',', ' ', '\t']))
}

fn function_around<'a>(line: usize, code: &'a [&'a str]) -> &'a [&'a str] {
    let is_head = |line: &&str| line.contains(".func ");
    let length = code[line..].iter().skip(1).position(is_head);
    let start = code[..line].iter().rposition(is_head).unwrap_or(0);
    &code[start..length.map_or(code.len(), |length| line + 1 + length)]
}

/// The stem for the parts of the loop `name`. A number takes no suffix, and a name may be taken.
fn free_stem(name: &str, function: &[&str]) -> String {
    let is_taken = |stem: &str| {
        let parts = [format!("%{stem}.o"), format!("%{stem}.i")];
        function.iter().any(|line| parts.iter().any(|part| line.contains(part)))
    };
    let mut stem = name.to_owned();
    while stem.starts_with(|first: char| first.is_ascii_digit()) || is_taken(&stem) {
        stem.insert(0, '_');
    }
    stem
}
