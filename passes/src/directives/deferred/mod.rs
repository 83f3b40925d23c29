//! Holds the directives of a function with tensors until it has been bufferized.
//!
//! Whether iterations conflict, and what a loop carries, is known only of buffers. So each directive waits
//! as a `hint.deferred`, in operations that upstream can bufferize and deallocate.
//!
//! ```text
//! %r = oacc.parallel_loop [gang] -> T {        %r = scf.execute_region -> T no_inline {
//!                                                hint.deferred "oacc.parallel_loop" ...
//!                                       =>       %end = hint.deferred(%n)
//!   %s = scf.for %i = %c0 to %n ...              %s = scf.for %i = %c0 to %end ...
//!   oacc.yield %s : T                            scf.yield %s : T
//! }                                            }
//! ```
//!
//! One with no name hides a value, here so that no pass can fold the loop away.

mod defer;
mod form;
mod resume;

pub use self::defer::{defer, hide, pin_loops};
pub use self::form::{frames_in, is_hinted};
pub use self::resume::resume;
