//! The commands. Only this module opens files or writes to the terminal.

mod abort;
mod arguments;
mod clang;
mod deferred;
mod driver;
mod files;
mod flang;
mod job;
mod listing;
mod lsp;
mod messages;
mod opt;
mod render;
mod reproducer;
mod serve;
mod start;

pub use driver::main as pragmata;
pub use lsp::main as pragmata_lsp;
pub use opt::main as pragmata_opt;
