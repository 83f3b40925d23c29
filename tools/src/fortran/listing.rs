//! A source as flang's preprocessor leaves it, with macros expanded and files included.
//!
//! Only directives and the outline of DO loops are understood.

use std::iter::successors;
use std::ops::RangeInclusive;

/// One statement or directive, with its continuation lines joined.
#[derive(Clone)]
pub struct Statement {
    pub file: String,
    pub line: usize,
    /// One character for each byte, so that a literal keeps its encoding.
    pub text: String,
    /// Whether it comes after a semicolon.
    shares_line: bool,
    label: Option<u32>,
    pub kind: Kind,
    /// What follows the sentinel of a directive, squeezed. Like its kind, it outlasts changes to `text`.
    words: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Do {
        control: Control,
        last_label: Option<u32>,
    },
    EndDo,
    Continue,
    /// `!$acc`
    Directive,
    /// `!dir$`
    Hint,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    Counted,
    Concurrent,
    /// DO WHILE, or DO alone.
    Uncounted,
}

const COMPUTE_CONSTRUCTS: [&str; 3] = ["parallel", "serial", "kernels"];

#[derive(Clone, Default)]
pub struct Listing {
    pub statements: Vec<Statement>,
}

/// The characters of `text` outside literals and brackets, and the outermost brackets themselves.
pub fn outermost(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut depth, mut quote) = (0, None);
    text.char_indices().filter(move |(_, each)| {
        let before = depth;
        match (quote, each) {
            (Some(open), _) => quote = (*each != open).then_some(open),
            (_, '\'' | '"') => quote = Some(*each),
            (_, '(' | '[') => depth += 1,
            (_, ')' | ']') => depth -= 1,
            _ => {}
        }
        quote.is_none() && before.min(depth) == 0
    })
}

/// The pieces of `text` between its outermost `separator`s.
pub fn split(text: &str, separator: char) -> Vec<&str> {
    let ends = outermost(text).filter(|(_, each)| *each == separator).map(|(at, _)| at);
    let mut start = 0;
    let piece = |end| &text[std::mem::replace(&mut start, end + 1)..end];
    ends.chain([text.len()]).map(piece).collect()
}

/// Fixed form ignores blanks, and both forms ignore case.
fn squeeze(text: &str) -> String {
    text.to_ascii_lowercase().replace([' ', '\t'], "")
}

fn is_name(text: &str) -> bool {
    text.chars().all(|each| each.is_ascii_alphanumeric() || matches!(each, '_' | '$'))
}

fn split_label(text: &str) -> (Option<u32>, &str) {
    let rest = text.trim_start_matches(|each: char| each.is_ascii_digit());
    (text[..text.len() - rest.len()].parse().ok(), rest)
}

impl Kind {
    /// `text` is squeezed, and has no label.
    fn of(text: &str) -> Self {
        let unnamed = text.split_once(':').filter(|(name, _)| is_name(name));
        match unnamed.map_or(text, |(_, rest)| rest) {
            _ if text.starts_with("!$acc") => Self::Directive,
            _ if text.starts_with("!dir$") => Self::Hint,
            "continue" => Self::Continue,
            text if text.strip_prefix("enddo").is_some_and(is_name) => Self::EndDo,
            text => text.strip_prefix("do").and_then(Self::of_loop).unwrap_or(Self::Other),
        }
    }

    fn of_loop(rest: &str) -> Option<Self> {
        let (last_label, rest) = split_label(rest);
        let control = match split(rest.trim_start_matches(','), '=')[..] {
            [counter, bounds] if is_name(counter) && split(bounds, ',').len() > 1 => {
                Control::Counted
            }
            [header] if header.starts_with("concurrent(") => Control::Concurrent,
            [header] if header.starts_with("while(") || header.is_empty() => Control::Uncounted,
            _ => return None,
        };
        Some(Self::Do { control, last_label })
    }
}

impl Statement {
    /// What follows the sentinel of a directive.
    pub fn directive(&self) -> Option<&str> {
        (self.kind == Kind::Directive).then(|| self.text.trim_start()["!$acc".len()..].trim())
    }

    /// Whether it is a directive that begins with `name`, which is squeezed.
    pub fn is(&self, name: &str) -> bool {
        self.words.starts_with(name)
    }

    /// The compute construct that it opens.
    pub fn opens(&self) -> Option<&'static str> {
        COMPUTE_CONSTRUCTS.into_iter().find(|name| self.is(name))
    }

    pub fn governs_loop(&self) -> bool {
        self.is(&format!("{}loop", self.opens().unwrap_or("")))
    }
}

impl Listing {
    /// `output` is that of `flang -E`. `rename` gives the user's name for a file.
    pub fn parse(output: &[u8], rename: impl Fn(&str) -> String) -> Self {
        let (mut statements, mut file, mut next) = (Vec::new(), String::new(), 1);
        let mut lines = output.split(|byte| *byte == b'\n');
        let characters = |bytes: &[u8]| String::from_iter(bytes.iter().copied().map(char::from));
        while let Some(bytes) = lines.next() {
            if let Some(place) = bytes.strip_prefix(b"#line ").map(String::from_utf8_lossy) {
                let (name, number) = place.rsplit_once(' ').unwrap_or(("", &place));
                if let Some(name) = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) {
                    file = rename(name);
                }
                next = number.parse().unwrap_or(next);
                continue;
            }
            let (mut text, line) = (characters(bytes), next);
            while text.ends_with('&')
                && let Some(more) = lines.next().map(characters)
            {
                text.pop();
                text += more.split_once('&').map_or("", |(_, rest)| rest);
                next += 1;
            }
            next += 1;
            for (index, piece) in split(&text, ';').into_iter().enumerate() {
                let squeezed = squeeze(piece);
                let (label, rest) = split_label(squeezed.trim_start_matches("!@acc"));
                statements.extend((!squeezed.is_empty()).then(|| Statement {
                    file: file.clone(),
                    line,
                    text: piece.to_owned(),
                    shares_line: index > 0,
                    label,
                    kind: Kind::of(rest),
                    words: rest.strip_prefix("!$acc").unwrap_or("").to_owned(),
                }));
            }
        }
        Self { statements }
    }

    /// A source in which each statement has its old place, however many lines its text now has.
    pub fn to_source(&self) -> Vec<u8> {
        let mut source = Vec::new();
        for Statement { file, line, text, shares_line, .. } in &self.statements {
            for (index, part) in text.lines().enumerate() {
                match *shares_line && index == 0 {
                    true => source.push(b';'),
                    false => source.extend(format!("\n#line {line} {file:?}\n").bytes()),
                }
                source.extend(part.chars().map(|each| each as u8));
            }
        }
        source.push(b'\n');
        source
    }

    /// The DO statement that comes next after the statement `index`, hints apart, and its control.
    pub fn loop_after(&self, index: usize) -> Option<(usize, Control)> {
        let mut later = self.statements.iter().map(|each| each.kind).enumerate().skip(index + 1);
        match later.find(|(_, kind)| *kind != Kind::Hint)? {
            (head, Kind::Do { control, .. }) => Some((head, control)),
            _ => None,
        }
    }

    /// The last statement of the loop that begins at `head`.
    pub fn end_of_loop(&self, head: usize) -> Option<usize> {
        let mut open = Vec::new();
        (head..self.statements.len()).find(|index| {
            match &self.statements[*index] {
                Statement { kind: Kind::Do { last_label, .. }, .. } => open.push(*last_label),
                Statement { label: label @ Some(_), .. } if open.last() == Some(label) => {
                    open.retain(|last| last != label)
                }
                Statement { kind: Kind::EndDo, .. } => _ = open.pop(),
                _ => {}
            }
            open.is_empty()
        })
    }

    /// The loops that are tightly nested under the directive `index`, outermost first.
    pub fn tight_nest(&self, index: usize) -> Vec<RangeInclusive<usize>> {
        let loop_after = |index| {
            let (head, _) = self.loop_after(index)?;
            Some(head..=self.end_of_loop(head)?)
        };
        let does_nothing = |index: usize| {
            matches!(self.statements[index].kind, Kind::EndDo | Kind::Continue | Kind::Hint)
        };
        let inner = |outer: &RangeInclusive<usize>| {
            loop_after(*outer.start())
                .filter(|inner| (inner.end() + 1..=*outer.end()).all(does_nothing))
        };
        successors(loop_after(index), inner).collect()
    }

    /// The last statement of the construct that the directive `index` opens, if it opens one.
    pub fn end_of_construct(&self, index: usize) -> Option<usize> {
        let directive = &self.statements[index];
        let closer = format!("end{}", directive.opens().unwrap_or("loop"));
        let closes = |index: &usize| self.statements.get(*index).is_some_and(|it| it.is(&closer));
        if !directive.governs_loop() {
            return directive.opens().and_then(|_| (index..self.statements.len()).find(closes));
        }
        let end = self.end_of_loop(self.loop_after(index)?.0)?;
        Some(end + usize::from(closes(&(end + 1))))
    }

    /// The statements of each compute construct, and of each outermost orphaned loop.
    pub fn constructs(&self) -> Vec<RangeInclusive<usize>> {
        let first_from = |start| {
            (start..self.statements.len())
                .find_map(|index| Some(index..=self.end_of_construct(index)?))
        };
        successors(first_from(0), |last| first_from(last.end() + 1)).collect()
    }
}
