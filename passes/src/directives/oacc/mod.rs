//! OpenACC: its import from upstream's `acc`, its rules, and its sealed form.

pub mod automatic;
pub mod check;
pub mod flow;
pub mod import;
pub mod marks;
pub mod routine;
pub mod seal;
pub mod structure;
pub mod variable;
