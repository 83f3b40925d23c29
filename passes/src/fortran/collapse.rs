//! `collapse` and `tile`, where flang does not give a directive one counter for each loop.

use pragmata_dialects::ir::{AttributeExt, Op};

use super::{fir, loops};
use crate::builder::Builder;
use crate::report::{Report, Status};

/// Under `collapse(force:)` flang counts the inner loops, and yet leaves them in the body. Then only
/// the outermost counter stays.
pub fn undo_force(op: Op<'_>) {
    let counters = op.body().arguments();
    let stores = Vec::from_iter(counters.iter().skip(1).flat_map(|counter| counter.users()));
    let is_set_again = |first: &Op| {
        let sets = |user: Op| {
            user != *first
                && user.is("fir.store")
                && op.contains(user)
                && user.operand(1) == first.operand(1)
        };
        first.is("fir.store") && first.operand(1).users().any(sets)
    };
    if !stores.iter().any(is_set_again) {
        return;
    }
    let place = Builder::before(op);
    stores.into_iter().for_each(Op::erase);
    op.body().keep_arguments(1);
    (0..3).for_each(|group| fir::set_segment(op, group, &op.segment(group)[..1]));
    op.set_attribute("inclusiveUpperbound", loops::inclusive(place));
}

/// Takes off `op` a clause that claims more loops than it has counters.
pub fn fit<'c>(op: Op<'c>, report: &mut Report<'c>) {
    let counters = op.body().arguments().len().max(1) as i64;
    let greatest = |name| {
        let list = op.attribute(name)?;
        let numbers = list
            .as_integers()
            .or_else(|| list.as_array()?.iter().map(|each| each.as_integer()).collect());
        numbers?.into_iter().max()
    };
    let clauses: [(_, &[&str]); 2] = [
        ("collapse", &["collapse", "collapseDeviceType"]),
        ("tile", &["tileOperandsSegments", "tileOperandsDeviceType"]),
    ];
    for (clause, attributes) in
        clauses.into_iter().filter(|(_, names)| greatest(names[0]) > Some(counters))
    {
        attributes.iter().for_each(|name| op.remove_attribute(name));
        if clause == "tile" {
            fir::set_segment(op, 6, &[]);
        }
        let id = report.enrol(op);
        let why = "only the outermost loop is shared, since code between the loops or a jump within them keeps them apart";
        report.record_for(id, clause, Status::Adjusted, why);
    }
}
