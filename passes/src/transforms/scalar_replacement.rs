//! Scalar replacement: keeps an element in a register throughout a loop in which its address is invariant.
//!
//! ```text
//! for k in 0..n                  t = c[i]
//!   c[i] += a[k]          =>     for k in 0..n { t += a[k] }
//!                                c[i] = t
//! ```
//!
//! LLVM does this only where it can prove that nothing else reaches the element, which is seldom. We can
//! add an alias check. The element moves to a stack slot, which LLVM or the driver makes a register.

use super::utils::nest::Nest;
use super::utils::promotion::InvariantAccess;
use super::utils::temporaries::stack_slot;
use crate::analysis::accesses::element_access;
use crate::analysis::alias::{Origin, origin};
use crate::analysis::for_loop::For;
use crate::rewrite::builder::Builder;

/// Returns the number of elements that it has replaced.
pub fn replace_scalars<'c>(nest: &mut Nest<'c>, the_loop: For<'c>) -> usize {
    let (b, mut count) = (Builder::before(the_loop.op), 0);
    for group in InvariantAccess::all_in(&nest.dependences, the_loop) {
        let is_slot = element_access(group.members[0].op).is_some_and(|it| {
            origin(it.root()) == Origin::Allocation && it.subscripts == Some(Vec::new())
        });
        let Some(guards) = group.guards(the_loop).filter(|_| !is_slot) else { continue };
        let Ok(slot) = stack_slot(b, group.members[0].value()) else { continue };
        let (start, runs) = group.load_ahead(the_loop, &guards);
        b.store(start, slot, &[]);
        group.redirect(slot, Builder::after(the_loop.op), runs, |b| b.load(slot, &[]));
        nest.require_checks(group.checks);
        count += 1;
    }
    count
}
