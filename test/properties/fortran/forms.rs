//! Lays out lines of any length in free form or in fixed form.

/// `text` in pieces of at most `width` characters, which end at blanks.
fn pieces(mut text: &str, width: usize) -> Vec<&str> {
    let mut all = Vec::new();
    while text.len() > width {
        let (first, rest) = text.split_at(text[..width].rfind(' ').unwrap_or(width));
        all.push(first);
        text = rest;
    }
    all.push(text);
    all
}

fn sentinel_of(line: &str) -> Option<(&str, &str)> {
    line.strip_prefix('!').and_then(|rest| rest.split_once(' '))
}

pub fn free(text: &str) -> String {
    let lay_out = |line| {
        let sentinel = sentinel_of(line).map_or(String::new(), |(it, _)| format!("!{it}"));
        pieces(line, 100).join(&format!(" &\n{sentinel}& ")) + "\n"
    };
    text.lines().map(lay_out).collect()
}

pub fn fixed(text: &str) -> String {
    let lay_out = |line: &str| {
        let label = line.split_once(' ').filter(|(first, _)| first.parse::<u32>().is_ok());
        let (start, next, rest) = match (sentinel_of(line), label) {
            (Some((sentinel, rest)), _) => (format!("c{sentinel} "), format!("c{sentinel}&"), rest),
            (_, Some((label, rest))) => (format!("{label:<6}"), "     &".to_owned(), rest),
            _ => (" ".repeat(6), "     &".to_owned(), line),
        };
        format!("{start}{}\n", pieces(rest, 60).join(&format!("\n{next}")))
    };
    text.lines().map(lay_out).collect()
}
