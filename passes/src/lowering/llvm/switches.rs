//! `--pragmata-narrow-switches`: upstream's lowering of `scf.index_switch` sees only the low 32
//! bits of the selector and of each case.

use melior::ir::attribute::DenseI64ArrayAttribute;
use pragmata_dialects::prelude::*;

use crate::rewrite::builder::Builder;

pub fn narrow_switches(root: Op<'_>) -> Result<(), Reported> {
    root.all().into_iter().for_each(narrow);
    Ok(())
}

/// Gives each wide case a small number that no case has, and one more to every other wide selector.
fn narrow(op: scf::IndexSwitchOp<'_>) {
    let (b, selector) = (Builder::before(*op), op.arg());
    let written = op.attribute("cases").and_then(|cases| cases.as_integers()).unwrap_or_default();
    let mut unused = (0..).filter(|number| !written.contains(number));
    let mut fresh = || unused.next().expect("there is no end of numbers");

    let shifted = b.add(selector, b.index(1 << 31));
    let fits = b.compare(shifted, CmpI::Ult, b.index(1 << 32));
    let (mut narrow, mut cases) = (b.select(fits, selector, b.index(fresh())), written.clone());
    for case in cases.iter_mut().filter(|case| i32::try_from(**case).is_err()) {
        let is_it = b.compare(selector, CmpI::Eq, b.index(*case));
        *case = fresh();
        narrow = b.select(is_it, b.index(*case), narrow);
    }
    op.set_arg(narrow);
    op.set_attribute("cases", DenseI64ArrayAttribute::new(op.context(), &cases).into());
}
