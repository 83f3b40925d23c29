//! `--hint-to-loop-controls`: spells the hints of each loop as SPIR-V's loop controls.

use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::hint::{Factor, Hint, Written};
use pragmata_dialects::ir::{Op, UpstreamExt};

use super::access_groups::{leaky_functions, mark_accesses};
use super::lower::replace_hints;
use crate::lowering::gpu::spirv::control::Controls;
use crate::support::report::Status::{Adjusted, Applied, Refused};

/// What is not `for_own_backend` must be safe with MLIR's own serializer.
pub fn to_loop_controls(root: Op<'_>, for_own_backend: bool) -> Result<(), Reported> {
    let leaky = leaky_functions(root);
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
                Hint::Ivdep if mark_accesses(the_loop, root.context().access_group(), &leaky) => {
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
                    Err((
                        Adjusted,
                        "the loop control Unroll, since MLIR's serializer writes no count",
                    ))
                }
                other => other,
            };
            controls.names.extend(control.ok());
            match control {
                Ok(name) => report.record(
                    op,
                    clause,
                    Applied,
                    format!("left to the driver as the loop control {name}"),
                ),
                Err((status, detail)) => report.record(op, clause, status, detail),
            }
        }
        controls.attach(the_loop.op);
    });
    Ok(())
}
