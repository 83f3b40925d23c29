//! The rules. Each takes the modules of one crate, and returns a line for each violation.

use std::collections::BTreeMap;

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;

use crate::source::Module;

/// The layers of `passes`. Each may import only from those before it.
const LAYERS: [&str; 9] = [
    "support",
    "analysis",
    "rewrite",
    "math",
    "transforms",
    "schedule",
    "directives",
    "lowering",
    "pipeline",
];

/// The methods of the IR handles that change IR, apart from those that start with `set_`.
const MUTATORS: [&str; 11] = [
    "add_argument",
    "allow",
    "copy_to",
    "erase",
    "erase_argument",
    "move_before",
    "move_to_end",
    "remove_attribute",
    "replace_arguments",
    "replace_with",
    "replace_within",
];

/// The methods that would take the name of an operation or the position of an operand as a literal.
const UNTYPED: [&str; 8] =
    ["defined_by", "find_all", "is", "op", "binary", "operand", "segment", "set_operand"];

/// A directory counts as one module for those outside it, and depends on all that is within it.
pub fn cycles(modules: &[Module]) -> Vec<String> {
    let (mut faults, mut edges) = (Vec::new(), BTreeMap::new());
    for module in modules {
        for (path, line) in &module.imports {
            let owners = modules.iter().filter(|other| path.starts_with(&other.path));
            let Some(owner) = owners.max_by_key(|other| other.path.len()) else { continue };
            let shared = module.path.iter().zip(&owner.path).take_while(|(a, b)| a == b).count();
            let place = format!("{}:{line} imports {}", module.file, path.join("::"));
            match (module.path.get(..=shared), owner.path.get(..=shared)) {
                (Some(from), Some(to)) => _ = edges.entry((from, to)).or_insert(place),
                (Some(_), None) => faults.push(format!("{place} from a module that contains it")),
                (None, _) => {}
            }
        }
    }
    let graph = DiGraphMap::<_, ()>::from_edges(edges.keys().copied());
    for cycle in tarjan_scc(&graph) {
        let within =
            edges.iter().filter(|((from, to), _)| cycle.contains(from) && cycle.contains(to));
        faults.extend(within.map(|(_, place)| format!("{place}, which is part of a cycle")));
    }
    faults
}

pub fn layers(modules: &[Module]) -> Vec<String> {
    let rank = |path: &[String]| LAYERS.iter().position(|layer| *layer == path[0]);
    let mut faults = Vec::new();
    for Module { file, path, imports, .. } in modules.iter().filter(|it| !it.path.is_empty()) {
        if rank(path).is_none() {
            faults.push(format!("{file} is in none of the layers {}", LAYERS.join(", ")));
        }
        for (import, line) in imports.iter().filter(|(import, _)| rank(import) > rank(path)) {
            faults.push(format!("{file}:{line} imports from the later layer {}", import[0]));
        }
    }
    faults
}

pub fn pure_analyses(modules: &[Module]) -> Vec<String> {
    let analyses = modules.iter().filter(|module| module.file.starts_with("analysis/"));
    let calls = analyses.flat_map(|module| module.calls.iter().map(|call| (&module.file, call)));
    calls
        .filter(|(_, call)| call.method.starts_with("set_") || MUTATORS.contains(&&*call.method))
        .map(|(file, call)| format!("{file}:{} changes IR with {}", call.line, call.method))
        .collect()
}

pub fn typed_operations(modules: &[Module]) -> Vec<String> {
    let calls =
        modules.iter().flat_map(|module| module.calls.iter().map(|call| (&module.file, call)));
    calls
        .filter(|(_, call)| call.starts_with_literal && UNTYPED.contains(&&*call.method))
        .map(|(file, call)| {
            format!("{file}:{} passes a literal to {}; use a typed view", call.line, call.method)
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(rule: fn(&[Module]) -> Vec<String>, files: &[(&str, &str)]) -> usize {
        rule(&Vec::from_iter(files.iter().map(|(file, text)| Module::parse(file, text)))).len()
    }

    #[test]
    fn a_cycle_is_found_between_files_and_between_directories() {
        let (a, b) = (("a.rs", "use super::{b::B, c};"), ("b.rs", "pub(crate) struct B;"));
        assert_eq!(count(cycles, &[a, b, ("c.rs", "use crate::b::*;")]), 0);
        assert_eq!(count(cycles, &[a, b, ("c.rs", "fn f() { m!(crate::a::f()) }")]), 2);
        let (x, y) = (("d/x.rs", "use crate::e::X;"), ("d/y.rs", "use super::x;"));
        assert_eq!(count(cycles, &[x, y, ("e.rs", "")]), 0);
        assert_eq!(count(cycles, &[x, y, ("e.rs", "use crate::d::y::Y;")]), 2);
    }

    #[test]
    fn a_module_may_not_import_from_its_parent() {
        let parent = ("a/mod.rs", "mod b; use crate::a::b::B;");
        assert_eq!(count(cycles, &[parent, ("a/b.rs", "")]), 0);
        assert_eq!(count(cycles, &[parent, ("a/b.rs", "use super::A;")]), 1);
    }

    #[test]
    fn layers_import_only_from_earlier_ones() {
        assert_eq!(count(layers, &[("math/a.rs", "use crate::analysis::b;")]), 0);
        assert_eq!(count(layers, &[("analysis/b.rs", "use crate::math::a;")]), 1);
        assert_eq!(count(layers, &[("stray.rs", "")]), 1);
    }

    #[test]
    fn only_analyses_may_not_change_ir() {
        let text = "fn f() { op.set_operands(&[]); op.erase(); op.operands(); }";
        assert_eq!(count(pure_analyses, &[("analysis/a.rs", text)]), 2);
        assert_eq!(count(pure_analyses, &[("rewrite/a.rs", text)]), 0);
    }

    #[test]
    fn names_and_positions_are_not_literals() {
        let typed = "fn f() { op.is(scf::IfOp) && user.operand(index) }";
        assert_eq!(count(typed_operations, &[("a.rs", typed)]), 0);
        let untyped = r#"fn f() { op.is("scf.if") && user.operand(0) }"#;
        assert_eq!(count(typed_operations, &[("a.rs", untyped)]), 2);
    }
}
