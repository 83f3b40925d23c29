//! A directive that has begun and not yet ended.

use std::rc::Rc;
use std::sync::Arc;

use super::block::Block;
use super::port::Port;
use super::present::Table;
use super::ranges::Ranges;
use super::variable::{Variable, Words};
use crate::api::Error;
use crate::drivers::Address;

pub struct Directive {
    pub site: &'static str,
    pub words: Words,
    /// None if it runs on the host.
    pub port: Option<Rc<Port>>,
    pub variables: Vec<Variable>,
    /// The data that no clause names and that it has brought to the device. No other thread sees that.
    pub(super) implicit: Table,
    pub(super) returns: Vec<Return>,
    pub(super) arguments: Vec<Argument>,
}

/// What comes back from an implicit copy.
pub(super) struct Return {
    pub block: Arc<Block>,
    /// What kernels may have written.
    pub written: Ranges,
    /// For an estimate: its lowest address, and the bytes from there on as they were copied in.
    pub snapshot: Option<(usize, Vec<u8>)>,
}

/// Where a kernel finds a variable.
#[derive(Clone)]
pub(super) struct Argument {
    pub base: usize,
    /// None if its address stays as it is.
    pub block: Option<Arc<Block>>,
}

impl Argument {
    pub fn translate(&self, host: usize) -> Address {
        self.block.as_ref().map_or(host as Address, |block| block.translate(host))
    }
}

impl Directive {
    pub fn new(site: &'static str, words: &'static str, port: Option<Rc<Port>>) -> Self {
        let (variables, implicit, returns, arguments) = Default::default();
        Self { site, words: Words(words), port, variables, implicit, returns, arguments }
    }

    /// Whether it is a compute construct, or the region around some of its kernels.
    pub fn computes(&self) -> bool {
        matches!(self.words.kind(), "parallel" | "kernels" | "launch")
    }

    pub(super) fn error(&self, message: String) -> Error {
        Error::Program { site: self.site.to_owned(), message }
    }

    pub(super) fn absent(&self, variable: &Variable) -> Error {
        self.error(format!(
            "{} must be present, and is not on the device; name it in 'copy', 'copyin' or 'create' \
             first [acc_error_not_present]",
            variable.quoted()
        ))
    }

    pub(super) fn partly_present(&self, variable: &Variable, count: usize) -> Error {
        let (name, all) = (variable.quoted(), variable.view.bytes().bytes());
        let state = match count == all {
            true => "its parts were brought there one by one".to_owned(),
            false => format!("{count} of its {all} bytes are"),
        };
        self.error(format!(
            "{name} is only partly present on the device: {state}; name all of it in the first clause \
             [acc_error_partly_present]"
        ))
    }
}
