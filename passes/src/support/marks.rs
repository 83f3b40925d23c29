//! The attributes and location marks by which one layer tells another what it knows.

/// Marks a loop's location with its rank among the loops that have come from there.
pub const DIMENSION: &str = "dimension";

/// Marks a `hint.scratch` whose storage is its own, and holds nothing from an earlier run of it.
pub const FRESH: &str = "fresh";

/// The attribute of a `memref.alloca` in a kernel that puts it in the workgroup's memory. It holds
/// how many consecutive invocations share one copy.
pub const IN_WORKGROUP: &str = "oacc.in_workgroup";

/// Marks storage to which no reference outlives its block, wherever one is handed.
pub const SCOPED: &str = "scoped";

/// The attribute of a hint that stands for an OpenACC clause. It holds the name of that clause.
pub const IMPLIED_BY: &str = "implied_by";

/// The mark, on the location of an access, that holds a group to which it belongs.
pub const ACCESS_GROUP: &str = "access_group";

/// Marks a module that has been through a whole pipeline, and still holds its report. Its value is
/// the triple.
pub const LOWERED: &str = "pragmata.lowered";
