//! Handles to IR, for code that rewrites it.
//!
//! Types, attributes and locations are melior's. Its operations, blocks and values borrow from
//! their parents, which forbids moving one while holding another, so these handles are plain
//! copies, as in MLIR's C++. The same rule applies: a handle to erased IR must not be used.
#![allow(unsafe_code)]

mod attribute;
mod block;
mod ffi;
mod op;
mod upstream;
mod value;

use std::panic::{AssertUnwindSafe, catch_unwind};

use melior::ir::Location;
use melior::{ContextRef, StringRef};
use mlir_sys::{MlirOperation, MlirStringRef, mlirOperationGetContext};

pub use self::attribute::{AttributeExt, ContextExt, LocationExt, TypeExt};
pub use self::block::{Block, Region};
pub use self::op::{Effect, Op, OpState};
pub use self::upstream::{FastMath, UpstreamExt};
pub use self::value::{Use, Value, types_of};
use crate::diagnostic::Reported;

/// Defines a copyable handle that compares and hashes by identity.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($raw:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'c> {
            pub(super) raw: $raw,
            pub(super) context: &'c melior::Context,
        }

        impl<'c> $name<'c> {
            /// The handle for `raw`, which is live or null.
            pub(super) fn wrap(context: &'c melior::Context, raw: $raw) -> Option<Self> {
                (!raw.ptr.is_null()).then_some(Self { raw, context })
            }

            pub fn context(self) -> &'c melior::Context {
                self.context
            }
        }

        impl PartialEq for $name<'_> {
            fn eq(&self, other: &Self) -> bool {
                self.raw.ptr == other.raw.ptr
            }
        }

        impl Eq for $name<'_> {}

        impl std::hash::Hash for $name<'_> {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.raw.ptr.hash(state);
            }
        }

        impl std::fmt::Debug for $name<'_> {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(formatter, "{}({:p})", stringify!($name), self.raw.ptr)
            }
        }
    };
}
use handle;

/// Runs `work` for a caller in C++, and says whether it succeeded. A panic becomes an error.
///
/// # Safety
///
/// `raw` is a live operation, and stays so during the call.
pub unsafe fn with_raw_op(
    raw: MlirOperation,
    work: impl FnOnce(Op<'_>) -> Result<(), Reported>,
) -> bool {
    let context = unsafe { ContextRef::from_raw(mlirOperationGetContext(raw)) };
    let op = Op::wrap(unsafe { context.to_ref() }, raw).expect("a live operation");
    match catch_unwind(AssertUnwindSafe(|| work(op))) {
        Ok(verdict) => verdict.is_ok(),
        Err(_) => {
            op.error("internal", "Pragmata failed here; this is a bug in the compiler").emit();
            false
        }
    }
}

/// The bytes of a string from C. melior's own reading fails on an empty one, which may be null.
///
/// # Safety
///
/// `raw` stays valid for `'a`.
pub unsafe fn bytes_of<'a>(raw: MlirStringRef) -> &'a [u8] {
    if raw.length == 0 {
        &[]
    } else {
        unsafe { std::slice::from_raw_parts(raw.data.cast(), raw.length) }
    }
}

unsafe fn text_of<'a>(raw: MlirStringRef) -> Option<&'a str> {
    str::from_utf8(unsafe { bytes_of(raw) }).ok()
}

pub(crate) fn emit(is_error: bool, at: Location, message: &str, notes: &[(Location, String)]) {
    let note = |location: Location, message| ffi::Note {
        location: location.without_marks().to_raw(),
        message: StringRef::new(message).to_raw(),
    };
    let notes: Vec<_> = notes.iter().map(|(at, text)| note(*at, text)).collect();
    // SAFETY: the glue copies the strings before it returns.
    unsafe { ffi::pragmataEmit(is_error, note(at, message), notes.as_ptr(), notes.len()) }
}
