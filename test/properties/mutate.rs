//! Changes valid text a little, mostly by whole tokens, so that much of it still gets past the parser.

use fastrand::Rng;

/// Tokens that have a way of breaking things.
const TRICKY: [&str; 30] = [
    "0",
    "1",
    "-1",
    "2",
    "3",
    "65",
    "1025",
    "2147483647",
    "2147483648",
    "4294967296",
    "9223372036854775807",
    "-9223372036854775808",
    "18446744073709551616",
    "0x",
    "1.5",
    "*",
    "?",
    ":",
    ",",
    "(",
    ")",
    "[",
    "]",
    "<",
    ">",
    "\"",
    "\0",
    "é",
    " ",
    "\n",
];

pub struct Mutator<'a> {
    /// The distinct tokens of the samples.
    tokens: Vec<&'a str>,
    samples: &'a [String],
}

fn tokens(text: &str) -> Vec<&str> {
    let is_word = |character: char| character.is_alphanumeric() || "_%@.-".contains(character);
    let (mut all, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let word = rest.find(|character| !is_word(character)).unwrap_or(rest.len());
        let token;
        (token, rest) = rest.split_at(word.max(first.len_utf8()));
        all.push(token);
    }
    all
}

/// Tokens of one kind can often stand for each other.
fn kind(token: &str) -> (Option<char>, Option<&str>) {
    let first = token.chars().next().map(|first| match first {
        '0'..='9' | '-' => '0',
        'i' | 'f' if token == "index" || token[1..].parse::<u8>().is_ok() => 'i',
        _ if first.is_alphabetic() => 'a',
        _ => first,
    });
    (first, token.split_once('.').map(|(dialect, _)| dialect))
}

impl<'a> Mutator<'a> {
    pub fn new(samples: &'a [String]) -> Self {
        let mut tokens =
            Vec::from_iter(samples.iter().flat_map(|sample| tokens(sample)).chain(TRICKY));
        tokens.sort_unstable();
        tokens.dedup();
        Self { tokens, samples }
    }

    pub fn sample(&self, random: &mut Rng) -> &'a str {
        &self.samples[random.usize(..self.samples.len())]
    }

    /// Changes `text` in a place or a few. Names of values come from `context`.
    pub fn mutate(&self, random: &mut Rng, text: &str, context: &str) -> String {
        let mut parts = tokens(text);
        for _ in 0..random.choice([1, 1, 1, 2, 3, 6]).unwrap_or(1) {
            let solid = Vec::from_iter((0..parts.len()).filter(|at| parts[*at] != " "));
            let at = random.choice(solid).unwrap_or(0);
            let stretch = at..parts.len().min(at + random.usize(1..8));
            let old = parts.get(at).copied().unwrap_or_default();
            let like = |all: &[&'a str], random: &mut Rng| {
                random
                    .choice(Vec::from_iter(all.iter().copied().filter(|it| kind(it) == kind(old))))
            };
            let (range, new) = match random.u8(..10) {
                0 => (stretch, Vec::new()),
                1 => (at..at, parts[stretch].to_vec()),
                2 => (at..at, Vec::from_iter(random.choice(TRICKY))),
                3 => {
                    let other = tokens(self.sample(random));
                    let start = random.usize(..=other.len());
                    (at..at, other[start..other.len().min(start + random.usize(1..12))].to_vec())
                }
                4..=6 => {
                    let near = Vec::from_iter(
                        tokens(context).into_iter().filter(|it| kind(it) == kind(old)),
                    );
                    (at..stretch.end.min(at + 1), Vec::from_iter(random.choice(near)))
                }
                _ => (at..stretch.end.min(at + 1), Vec::from_iter(like(&self.tokens, random))),
            };
            parts.splice(range, new);
        }
        parts.concat()
    }

    /// Changes one of the lines of `text` for which `is_fair`, or moves, repeats or drops it.
    pub fn mutate_lines(
        &self,
        random: &mut Rng,
        text: &str,
        is_fair: impl Fn(&str) -> bool,
    ) -> String {
        let mut lines = Vec::from_iter(text.split_inclusive('\n').map(str::to_owned));
        let fair = Vec::from_iter((0..lines.len()).filter(|at| is_fair(&lines[*at])));
        let Some(at) = random.choice(fair) else { return text.to_owned() };
        let near = random.usize(at.saturating_sub(6)..lines.len().min(at + 6));
        match random.u8(..8) {
            0 => _ = lines.remove(at),
            1 => lines.insert(near, lines[at].clone()),
            2 => lines.swap(at, near),
            _ => lines[at] = self.mutate(random, &lines[at], text),
        }
        lines.concat()
    }
}
