//! What nearly every pass needs: the IR handles, their extension traits, and the typed views.

pub use melior::ir::{Attribute, Location, Type, TypeLike};

pub use crate::diagnostic::{Diagnostic, Reported};
pub use crate::ir::{
    AttributeExt, Block, ContextExt, FastMath, LocationExt, Op, Opcode, Region, TypeExt,
    UpstreamExt, Use, Value, types_of,
};
pub use crate::ops::arith::{CmpFPredicate as CmpF, CmpIPredicate as CmpI};
pub use crate::ops::interfaces::{BinaryOp, LoadOrStoreOp, UnaryOp};
pub use crate::ops::{
    acc, affine, arith, bufferization, builtin, cf, complex, func, gpu, index, linalg, llvm, math,
    memref, ml_program, omp, scf, spirv, tensor, ub, vector,
};
pub use crate::{cache, feature, hint, oacc};
