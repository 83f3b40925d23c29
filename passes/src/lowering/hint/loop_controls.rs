//! `--hint-to-loop-controls`: translates the hints of each loop to SPIR-V's loop controls.

use pragmata_dialects::hint::{Factor, Hint, Written};
use pragmata_dialects::prelude::*;

use super::access_groups::{mark_accesses, with_escaping_scratch};
use super::lower::replace_hints;
use crate::lowering::gpu::spirv::control::Controls;
use crate::support::report::Status::{Adjusted, Applied, Refused};

/// Unless it is `for_own_backend`, the result must be safe with MLIR's own serializer.
pub fn to_loop_controls(root: Op<'_>, for_own_backend: bool) -> Result<(), Reported> {
    let escaping = with_escaping_scratch(root);
    replace_hints(root, |the_loop, clauses, report| {
        let mut controls = Controls::default();
        for Written { op, clause, hint } in clauses {
            let control = match hint {
                Hint::Unroll(Factor::Off) => Ok("DontUnroll"),
                Hint::Unroll(Factor::Any | Factor::Full) => Ok("Unroll"),
                Hint::Unroll(Factor::Count(count)) => {
                    controls.count = for_own_backend.then_some(count.into());
                    Ok("PartialCount")
                }
                Hint::Ivdep
                    if mark_accesses(the_loop, root.context().access_group(), &escaping) =>
                {
                    Ok("DependencyInfinite")
                }
                Hint::Ivdep => Err((
                    Refused,
                    "SPIR-V's promise would cover the variables that its iterations reuse",
                )),
                Hint::Reassociate => Err((Applied, "it only allows, and nothing is reordered")),
                Hint::Jam(Factor::Off) | Hint::DistributeOff => {
                    Err((Applied, "it is not done unasked"))
                }
                _ => Err((Refused, "SPIR-V has no loop control for it")),
            };
            let control = match control {
                Ok(_) if !for_own_backend && !controls.names.is_empty() => {
                    Err((Adjusted, "left out, since MLIR's parser reads only one loop control"))
                }
                Ok("PartialCount") if !for_own_backend => {
                    controls.names.push("Unroll");
                    let detail = "the loop control Unroll, since MLIR's serializer writes no count";
                    Err((Adjusted, detail))
                }
                other => other,
            };
            controls.names.extend(control.ok());
            let (status, detail) = match control {
                Ok(name) => (Applied, format!("left to the driver as the loop control {name}")),
                Err((status, detail)) => (status, detail.to_owned()),
            };
            report.record(op, clause, status, detail);
        }
        controls.attach(the_loop.op);
    });
    Ok(())
}
