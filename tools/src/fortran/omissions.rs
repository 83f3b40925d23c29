//! What directives say, and flang leaves out of FIR.

use std::fs;
use std::path::PathBuf;

use melior::ir::Location;
use pragmata_dialects::ir::Op;
use pragmata_frontends::fortran as passes;

use super::text;
use crate::source::Source;

/// `routine(name) gang`, where `name` is only EXTERNAL.
pub fn restore_gang_routines(root: Op<'_>, source: &Source) {
    for directive in text::directives(&source.lines_of(source.name())) {
        let name = directive.argument("routine").filter(|_| directive.is(&["routine("]));
        if let Some(name) = name.filter(|_| {
            directive.squeezed().split(')').skip(1).any(|clause| clause.starts_with("gang"))
        }) {
            let location =
                Location::new(root.context(), source.name(), directive.line(), directive.column);
            passes::declare_gang_routine(root, &name, location);
        }
    }
}

/// The `declare` directives of modules from other files, whose `.mod` files are in `folders`.
pub fn restore_declarations(root: Op<'_>, folders: &[PathBuf]) {
    passes::declare_module_variables(root, |module| {
        let file = folders
            .iter()
            .find_map(|folder| fs::read_to_string(folder.join(format!("{module}.mod"))).ok());
        let lines = Vec::from_iter(file.unwrap_or_default().lines().map(str::to_owned));
        let declarations =
            text::directives(&lines).into_iter().filter(|each| each.is(&["declare"]));
        declarations.filter_map(|each| each.argument("")).collect()
    });
}
