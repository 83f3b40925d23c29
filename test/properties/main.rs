//! Tests that are written in Rust: seeded random programs, and the harness itself.

#[path = "../harness/tests.rs"]
mod harness;
#[path = "../harness/script.rs"]
mod script;
#[path = "../harness/shell.rs"]
mod shell;

mod hints;
mod nests;
mod program;
mod rules;
