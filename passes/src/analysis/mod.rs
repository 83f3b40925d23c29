//! Analyses. None of them changes the IR.

pub mod access_pattern;
pub mod accesses;
pub mod affine;
pub mod alias;
pub mod calls;
pub mod columns;
pub mod constraints;
pub mod dataflow;
pub mod dependence;
pub mod designator;
pub mod effects;
pub mod for_loop;
pub mod fourier_motzkin;
pub mod hint_binding;
pub mod legality;
pub mod loops;
pub mod presburger;
pub mod race;
pub mod recurrence;
pub mod reduction;
pub mod structured;
pub mod update;
