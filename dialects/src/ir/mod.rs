//! Handles to IR, for code that rewrites it.
//!
//! Types, attributes and locations are melior's. Its operations, blocks and values borrow from
//! their parents, which forbids moving one while holding another, so these handles are plain
//! copies, as in MLIR's C++. The same rule applies: a handle to erased IR must not be used.
#![allow(unsafe_code)]

mod attribute;
mod block;
pub(crate) mod ffi;
mod handles;
mod op;
mod upstream;
mod value;

pub use self::attribute::{AttributeExt, ContextExt, LocationExt, TypeExt};
pub use self::ffi::{append, bytes_of};
pub use self::handles::{Block, Op, Region, Value};
pub use self::op::{Effect, OpState, Opcode};
pub use self::upstream::{FastMath, UpstreamExt};
pub use self::value::{Use, types_of};
