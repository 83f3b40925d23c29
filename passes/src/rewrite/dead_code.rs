//! Dead code elimination.

use pragmata_dialects::prelude::*;

/// Erases the operations within `scope` that have no effect and no use.
pub fn remove_dead_code(scope: Op<'_>) {
    for op in scope.walk().into_iter().skip(1).rev() {
        let is_leaf = !op.results().is_empty() && op.regions().is_empty();
        if is_leaf && op.is_unused() && op.is_effect_free() {
            op.erase();
        }
    }
}
