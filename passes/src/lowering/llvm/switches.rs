//! `--pragmata-narrow-switches`: upstream's lowering of `scf.index_switch` sees only the low 32 bits
//! of the selector and of each case.

use melior::ir::attribute::DenseI64ArrayAttribute;
use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::{AttributeExt, Op};

use crate::rewrite::builder::arithmetic::Compare;
use crate::rewrite::builder::insertion::Builder;

pub fn narrow_switches(root: Op<'_>) -> Result<(), Reported> {
    root.find_all("scf.index_switch").into_iter().for_each(narrow);
    Ok(())
}

/// Gives each wide case a small number that no case has, and one more to every other wide selector.
fn narrow(op: Op<'_>) {
    let (place, selector) = (Builder::before(op), op.operand(0));
    let written = op.attribute("cases").and_then(|cases| cases.as_integers()).unwrap_or_default();
    let mut unused = (0..).filter(|number| !written.contains(number));
    let mut fresh = || unused.next().expect("there is no end of numbers");

    let shifted = place.add(selector, place.index(1 << 31));
    let fits = place.compare(shifted, Compare::UnsignedLess, place.index(1 << 32));
    let (mut narrow, mut cases) =
        (place.select(fits, selector, place.index(fresh())), written.clone());
    for case in cases.iter_mut().filter(|case| i32::try_from(**case).is_err()) {
        let is_it = place.compare(selector, Compare::Equal, place.index(*case));
        *case = fresh();
        narrow = place.select(is_it, place.index(*case), narrow);
    }
    op.set_operand(0, narrow);
    op.set_attribute("cases", DenseI64ArrayAttribute::new(op.context(), &cases).into());
}
