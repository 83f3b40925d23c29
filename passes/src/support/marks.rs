//! The names of the attributes and location marks by which one layer informs another.

/// On a loop's location: its position among the loops that one operation has become.
pub const DIMENSION: &str = "dimension";

/// On the location of an access: an LLVM access group to which it belongs.
pub const ACCESS_GROUP: &str = "access_group";

/// On a `hint.scratch` that has its storage to itself, and keeps nothing from an earlier run.
pub const FRESH: &str = "fresh";

/// On an allocation that stands for private storage or for a carried value. Iterations that the
/// program calls independent may share it, as those of a reduction share its accumulator.
pub const SCRATCH: &str = "scratch";

/// On a kernel's `memref.alloca` in workgroup memory: how many consecutive invocations share a copy.
pub const IN_WORKGROUP: &str = "oacc.in_workgroup";

/// On an allocation to which no reference outlives its block, even if one is passed on.
pub const SCOPED: &str = "scoped";

/// On integer arithmetic that may well overflow, as C's unsigned arithmetic may.
pub const WRAPS: &str = "wraps";

/// On a hint that stands for an OpenACC clause: the name of that clause.
pub const IMPLIED_BY: &str = "implied_by";

/// On a module that has been through a whole pipeline and still holds its report: the triple.
pub const LOWERED: &str = "pragmata.lowered";

/// Marks a loop in a compute construct that has come from `scf.parallel` or `scf.forall`.
pub const PARALLEL: &str = "pragmata.parallel";

/// On an `omp.parallel` that has nothing but a worksharing loop around the call of a gang.
pub const GANGS: &str = "oacc.gangs";

/// On the loop through one of a gang's chunks, the trips that it usually has. Only costs go by it.
pub const CHUNK: &str = "oacc.chunk";
