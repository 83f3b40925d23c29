//! OpenACC's data model: which of the host's memory is on a device, and when it moves.

mod attach;
mod block;
mod clauses;
mod directive;
mod gather;
mod host_memory;
mod implicit;
mod members;
mod port;
mod present;
mod ranges;
mod scalars;
mod stack;
mod usage;
mod variable;

pub use self::block::Block;
pub use self::directive::Directive;
pub use self::port::{Device, Port};
pub use self::present::{Entry, Presence};
pub use self::ranges::View;
pub use self::stack::Stack;
pub use self::variable::Variable;
