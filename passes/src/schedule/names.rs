//! The names by which the report's hints refer to loops and arrays.

use std::collections::HashMap;

use pragmata_dialects::prelude::*;

use crate::analysis::for_loop::For;
use crate::support::loop_attrs::LoopId;
use crate::support::marks::DIMENSION;

/// A name for the value at `location`. The driver, which has the source, substitutes the real one.
pub fn placeholder(kind: &str, location: Location<'_>) -> String {
    let (_, line, column) = location.position().unwrap_or_default();
    let dimension = location.marks(DIMENSION).first().and_then(|mark| mark.as_integer());
    format!("%{kind}_{line}_{column}{}", dimension.map_or(String::new(), |rank| format!("_{rank}")))
}

/// How hints name the loops of a region.
#[derive(Default)]
pub struct Names<'c>(HashMap<LoopId, (String, Type<'c>)>);

impl<'c> Names<'c> {
    pub fn add(&mut self, id: LoopId, the_loop: For<'c>) {
        // The loops of one `linalg` operation have one location.
        let stem = placeholder("loop", the_loop.location());
        let mut names =
            std::iter::once(stem.clone()).chain((1..).map(|rank| format!("{stem}_{rank}")));
        let name = names.find(|name| self.0.values().all(|(other, _)| other != name));
        self.0.insert(id, (name.unwrap_or_default(), the_loop.iv().ty()));
    }

    /// Gives a piece of a distributed loop the name of the `whole`.
    pub fn share(&mut self, whole: LoopId, piece: LoopId) {
        self.0.insert(piece, self.0[&whole].clone());
    }

    /// That of a loop, or of the part of it that the `path` of splits leads to.
    pub fn spell(&self, id: LoopId, path: &str) -> String {
        match &self.0[&id] {
            (name, ty) if path.is_empty() && !ty.is_index() => format!("{name} : {ty}"),
            (name, _) if path.is_empty() => name.clone(),
            (name, _) => format!("{name}.{path}"),
        }
    }
}
