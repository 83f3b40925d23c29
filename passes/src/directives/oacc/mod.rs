//! OpenACC: its rules, its sealed form and its lowering.

pub mod check;
pub mod flow;
pub mod import;
pub mod marks;
pub mod routine;
pub mod seal;
pub mod structure;
pub mod variable;
