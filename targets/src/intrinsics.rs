//! The features that an intrinsic needs.

use crate::formula::Formula;
use crate::llvm::{self, Intrinsic};
use crate::nvptx;
use crate::tables::Architecture;

/// For the intrinsics that stand for none of Clang's builtins.
const RULES: &str = include_str!("intrinsics.txt");

pub fn exists(name: &str) -> bool {
    llvm::intrinsic(name).is_some()
}

/// The architecture that alone has the intrinsic `name`.
pub fn owner(name: &str) -> Option<Architecture> {
    Architecture::ALL.into_iter().find(|each| name.split('.').nth(1) == Some(each.names().1))
}

/// Whether the intrinsic `name` belongs to no one architecture.
pub fn is_common(name: &str) -> bool {
    matches!(llvm::intrinsic(name), Some(Intrinsic::Common))
}

/// When the intrinsic `name` can run on `architecture`.
pub fn needs(name: &str, architecture: Architecture) -> Formula {
    let listed = match llvm::intrinsic(name) {
        Some(Intrinsic::Common) => return Formula::constant(architecture != Architecture::Spirv),
        Some(Intrinsic::Special(listed)) if owner(name) == Some(architecture) => listed,
        _ => return Formula::constant(false),
    };
    let is_ruled = listed.is_none() || architecture == Architecture::Nvptx;
    let rules = RULES
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| line.split_once(": "));
    let stem = name.trim_start_matches("llvm.");
    let applies = |patterns: &str| {
        let (prefix, endings) = patterns.split_once(' ').unwrap_or((patterns, ""));
        stem.strip_prefix(prefix)
            .is_some_and(|rest| endings.split(' ').any(|pattern| starts_like(rest, pattern)))
    };
    let ruled = rules.filter(|(_, patterns)| is_ruled && applies(patterns)).map(|(needs, _)| needs);
    Formula::All(listed.into_iter().chain(ruled).map(|text| parse(text, architecture)).collect())
        .given(&|_| None)
}

/// Whether `text` starts with `pattern`, in which `*` is any text and `$` the end of a word.
fn starts_like(text: &str, pattern: &str) -> bool {
    match pattern.split_once('*') {
        Some((head, tail)) => text
            .strip_prefix(head)
            .is_some_and(|rest| rest.char_indices().any(|(at, _)| starts_like(&rest[at..], tail))),
        None => format!("{text}.").starts_with(&pattern.replace('$', ".")),
    }
}

/// Parses Clang's notation, in which `,` binds tighter than `|`. Unknown features are true, except for `never`.
fn parse(text: &str, architecture: Architecture) -> Formula {
    for (separator, join) in [('|', Formula::Any as fn(_) -> _), (',', Formula::All)] {
        let mut depth = 0;
        let parts = Vec::from_iter(text.split(|letter| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            depth == 0 && letter == separator
        }));
        // Clang lists all later generations and versions too, which have the feature of the first.
        let is_first = |prefix| nvptx::number_in(parts[0], prefix).is_some();
        if separator == '|' && parts.len() > 1 && (is_first("sm_") || is_first("ptx")) {
            return parse(parts[0], architecture);
        } else if parts.len() > 1 {
            return join(parts.into_iter().map(|part| parse(part, architecture)).collect());
        }
    }
    match text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')) {
        Some(inner) => parse(inner, architecture),
        None if architecture.table().features.contains_key(text) => Formula::has(text),
        None => Formula::constant(text != "never"),
    }
}
