//! The builder, through which passes create all operations.

pub mod arithmetic;
pub mod draft;
pub mod insertion;
pub mod loops;
pub mod pointers;
mod statements;

pub use self::arithmetic::shaped_like;
pub use self::draft::Draft;
pub use self::insertion::Builder;
pub use self::loops::LoopNestBuilder;
