//! From kernels in `memref` and `vector` to the code of one kind of GPU.
//!
//! Upstream's conversions know neither dynamic strides nor atomics on floats, and drop what is said
//! of an access. So `flatten` breaks every value into plain numbers, and asks a [`Machine`] for the
//! few things that differ between targets. The arithmetic that is left is upstream's to convert.

pub mod arithmetic;
pub mod atomics;
pub mod flatten;
pub mod llvm;
pub mod machine;
pub mod memrefs;
pub mod spirv;
pub mod vectors;

use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::Op;
use pragmata_targets::Family;

use self::flatten::Flattener;
use self::machine::Machine;
use super::kernels::parts::{describe, description};

/// `--pragmata-flatten-kernels`.
pub fn flatten(root: Op<'_>, family: Family) -> Result<(), Reported> {
    let sources = root.body().ops();
    let mut machine: Box<dyn Machine> = match family {
        Family::OpenCl => Box::new(spirv::opencl::OpenCl::new(root)),
        Family::Vulkan => Box::new(spirv::vulkan::Vulkan::new(root)),
        _ => Box::new(llvm::Llvm::new(root, family)),
    };
    let mut description = description(root);
    for kernel in &description.kernels {
        let source = sources.iter().find(|op| op.symbol_name() == Some(&kernel.name));
        let open = source
            .map(|source| Flattener::new(&mut *machine, kernel).kernel(*source))
            .transpose()?;
        description.predicates.extend(open.into_iter().flatten());
    }
    description.predicates.sort_by(|one, other| one.name.cmp(&other.name));
    description.predicates.dedup();
    describe(root, &description);
    sources.into_iter().for_each(Op::erase);
    Ok(())
}
