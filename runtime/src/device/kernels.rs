//! The kernels of one module on one device. Each is compiled when it is first launched.

use std::sync::{Arc, OnceLock};

use pragmata_interface::{Kernel, LOOPS_CUT_SHORT, Variant};

use crate::api::Result;
use crate::drivers::{Driver, Handle, Listing};

pub struct Kernels {
    /// Its place among the variants of its image.
    pub number: usize,
    variant: Variant,
    device: Listing,
    module: OnceLock<Result<Handle>>,
    compiled: Vec<OnceLock<Result<Arc<Compiled>>>>,
}

pub struct Compiled {
    pub description: Kernel,
    pub handle: Handle,
    /// Whether its status must be read after each launch.
    pub may_fail: bool,
}

impl Kernels {
    pub fn new(number: usize, variant: Variant, device: Listing) -> Self {
        let compiled = variant.description.kernels.iter().map(|_| OnceLock::new()).collect();
        Self { number, variant, device, module: OnceLock::new(), compiled }
    }

    pub fn get(&self, index: usize, driver: &dyn Driver) -> Result<Arc<Compiled>> {
        let compile = || {
            let description = self.variant.description.kernels[index].clone();
            let module = self.module.get_or_init(|| self.load(driver)).clone()?;
            let is_possible = |it: &String| self.device.limits.is_emulated || it != LOOPS_CUT_SHORT;
            let may_fail = description.failures.iter().any(is_possible);
            Ok(Arc::new(Compiled {
                handle: driver.kernel(module, &description.name)?,
                description,
                may_fail,
            }))
        };
        self.compiled[index].get_or_init(compile).clone()
    }

    fn load(&self, driver: &dyn Driver) -> Result<Handle> {
        tracing::info!("compiling {} kernels for {}", self.compiled.len(), self.device.name);
        let holds = |traits: &[String]| traits.iter().any(|it| self.device.traits.contains(it));
        let set = self.variant.constants.iter().filter(|(_, traits)| holds(traits));
        driver.load(&self.variant.code, &Vec::from_iter(set.map(|(id, _)| *id)))
    }
}
