//! Reads from Rust source what it imports and which methods it calls.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The path of a module from the root of its crate.
pub type ModulePath = Vec<String>;

pub struct Module {
    pub file: String,
    pub path: ModulePath,
    /// The paths that start with `crate` or `super`, made absolute, each with its line.
    pub imports: Vec<(Vec<String>, usize)>,
    pub calls: Vec<Call>,
}

pub struct Call {
    pub method: String,
    pub starts_with_literal: bool,
    pub line: usize,
}

impl Module {
    /// `file` is relative to the crate's `src`.
    pub fn parse(file: &str, text: &str) -> Self {
        let names = file.trim_end_matches(".rs").split('/');
        let path = names.filter(|name| !matches!(*name, "mod" | "lib")).map(String::from).collect();
        let mut module = Self { file: file.into(), path, imports: Vec::new(), calls: Vec::new() };
        module.scan(text.parse().expect("the source is Rust"));
        module
    }

    fn scan(&mut self, stream: TokenStream) {
        let tokens = Vec::from_iter(stream);
        for (index, token) in tokens.iter().enumerate() {
            let (previous, line) = (tokens[..index].last(), token.span().start().line);
            match (token, &tokens[index + 1..]) {
                (TokenTree::Group(group), _) => self.scan(group.stream()),
                (TokenTree::Ident(name), [TokenTree::Group(arguments), ..])
                    if is(previous, '.') && arguments.delimiter() == Delimiter::Parenthesis =>
                {
                    let first = arguments.stream().into_iter().next();
                    let starts_with_literal = matches!(first, Some(TokenTree::Literal(_)));
                    self.calls.push(Call { method: name.to_string(), starts_with_literal, line });
                }
                (TokenTree::Ident(name), rest)
                    if (name == "crate" || name == "super")
                        && is(rest.first(), ':')
                        && !(is(previous, ':') && is(tokens[..index - 1].last(), ':')) =>
                {
                    let paths = expand(self.path.clone(), &tokens[index..]);
                    self.imports.extend(paths.into_iter().map(|path| (path, line)));
                }
                _ => {}
            }
        }
    }
}

fn is(token: Option<&TokenTree>, symbol: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == symbol)
}

/// The paths that a use tree at the start of `tokens` spells, continuing from `path`.
fn expand(mut path: Vec<String>, tokens: &[TokenTree]) -> Vec<Vec<String>> {
    match tokens.first() {
        Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Brace => {
            let list = Vec::from_iter(group.stream());
            let trees = list.split(|token| is(Some(token), ',')).filter(|tree| !tree.is_empty());
            return trees.flat_map(|tree| expand(path.clone(), tree)).collect();
        }
        Some(TokenTree::Ident(name)) if name == "crate" => path.clear(),
        Some(TokenTree::Ident(name)) if name == "super" => _ = path.pop(),
        Some(TokenTree::Ident(name)) => path.push(name.to_string()),
        _ => return vec![path],
    }
    if is(tokens.get(1), ':') && is(tokens.get(2), ':') {
        expand(path, &tokens[3..])
    } else {
        vec![path]
    }
}
