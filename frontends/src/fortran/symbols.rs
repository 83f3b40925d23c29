//! Facts about procedures and variables of other files, by their names in Fortran.

use std::collections::HashMap;

use melior::ir::{Attribute, Location};
use pragmata_dialects::ir::{AttributeExt, ContextExt, Op};
use pragmata_passes::rewrite::builder::Builder;

/// Says that the external procedure `name` has gang loops, unless it has a `routine` already.
pub fn declare_gang_routine<'c>(root: Op<'c>, name: &str, location: Location<'c>) {
    let (context, symbol) = (root.context(), format!("_QP{name}"));
    let is_its =
        |op: &Op| op.attribute("func_name").and_then(|name| name.as_symbol()) == Some(&symbol);
    if root.lookup(&symbol).is_some() && !root.body().ops().iter().any(is_its) {
        (Builder::at_end(root.body(), location).op("acc.routine"))
            .attribute("sym_name", context.string(&format!("routine.{name}")))
            .attribute("func_name", context.symbol(&symbol))
            .parsed("gang", "[#acc.device_type<none>]")
            .build();
    }
}

/// `declared` gives the variables of a module that its `declare` directives name.
pub fn declare_module_variables(root: Op<'_>, declared: impl Fn(&str) -> Vec<String>) {
    let mut modules = HashMap::new();
    for global in
        root.body().ops().into_iter().filter(|op| op.is("fir.global") && op.blocks().is_empty())
    {
        let names = global.symbol_name().and_then(|name| name.strip_prefix("_QM")?.split_once('E'));
        if let Some((module, variable)) = names
            && modules
                .entry(module)
                .or_insert_with(|| declared(module))
                .iter()
                .any(|each| each == variable)
        {
            global.set_attribute("acc.declare", Attribute::unit(root.context()));
        }
    }
}
