//! Lowers kernels in `memref` and `vector` to the code of one kind of GPU.
//!
//! Upstream's conversions support neither dynamic strides nor atomics on floats, and drop cache
//! controls. So the [`Flattener`] breaks every value into scalars, and asks a [`Machine`] for the
//! few things that differ between targets. Upstream converts the arithmetic that is left.

pub mod arithmetic;
pub mod atomics;
pub mod flattener;
pub mod llvm;
pub mod machine;
pub mod memrefs;
pub mod operations;
pub mod pointers;
pub mod spirv;
pub mod vectors;

use pragmata_dialects::prelude::*;
use pragmata_targets::Family;

use self::flattener::Flattener;
use self::machine::Machine;
use super::kernels::partition::{describe, description};

/// `--pragmata-flatten-kernels`.
pub fn flatten_kernels(root: Op<'_>, family: Family) -> Result<(), Reported> {
    let sources = root.body().ops();
    let mut machine: Box<dyn Machine> = match family {
        Family::OpenCl => Box::new(spirv::opencl::OpenCl::new(root)),
        Family::Vulkan => Box::new(spirv::vulkan::Vulkan::new(root)),
        _ => Box::new(llvm::Llvm::new(root, family)),
    };
    let mut description = description(root);
    for kernel in &description.kernels {
        let source = sources.iter().find(|op| op.symbol_name() == Some(&kernel.name));
        let Some(source) = source else { continue };
        description.predicates.extend(Flattener::new(&mut *machine, kernel).kernel(*source)?);
    }
    description.predicates.sort_by(|one, other| one.name.cmp(&other.name));
    description.predicates.dedup();
    describe(root, &description);
    sources.into_iter().for_each(Op::erase);
    Ok(())
}
