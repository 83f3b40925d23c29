//! The reductions that a subgroup of a GPU can do without memory.

use pragmata_dialects::prelude::*;
use pragmata_targets::Family;

/// The invocations in one of NVIDIA's subgroups. Those of other GPUs may be fewer or more.
pub const WARP_SIZE: i64 = 32;

#[derive(Clone, Copy)]
pub struct Reduction {
    pub combiner: Opcode<'static>,
    /// As `gpu.subgroup_reduce` names it.
    pub name: &'static str,
    /// SPIR-V's extrema of floats may take either zero.
    pub instruction: Option<Opcode<'static>>,
}

const ALL: [(Opcode, &str, Option<Opcode>); 15] = [
    (arith::AddFOp, "add", Some(spirv::GroupNonUniformFAddOp)),
    (arith::MulFOp, "mul", Some(spirv::GroupNonUniformFMulOp)),
    (arith::MaxNumFOp, "maxnumf", None),
    (arith::MinNumFOp, "minnumf", None),
    (arith::MaximumFOp, "maximumf", None),
    (arith::MinimumFOp, "minimumf", None),
    (arith::AddIOp, "add", Some(spirv::GroupNonUniformIAddOp)),
    (arith::MulIOp, "mul", Some(spirv::GroupNonUniformIMulOp)),
    (arith::MaxSIOp, "maxsi", Some(spirv::GroupNonUniformSMaxOp)),
    (arith::MinSIOp, "minsi", Some(spirv::GroupNonUniformSMinOp)),
    (arith::MaxUIOp, "maxui", Some(spirv::GroupNonUniformUMaxOp)),
    (arith::MinUIOp, "minui", Some(spirv::GroupNonUniformUMinOp)),
    (arith::AndIOp, "and", Some(spirv::GroupNonUniformBitwiseAndOp)),
    (arith::OrIOp, "or", Some(spirv::GroupNonUniformBitwiseOrOp)),
    (arith::XOrIOp, "xor", Some(spirv::GroupNonUniformBitwiseXorOp)),
];

impl Reduction {
    fn all() -> impl Iterator<Item = Self> {
        ALL.into_iter().map(|(combiner, name, instruction)| Self { combiner, name, instruction })
    }

    /// The one that applies `combiner` to values of type `ty`, if `family` has it.
    pub fn on(family: Family, combiner: Opcode<'_>, ty: Type<'_>) -> Option<Self> {
        let is_number = ty.is_f32() || ty.is_f64() || ty.integer_width() == Some(32);
        Self::all().find(|it| it.combiner == combiner).filter(|it| match family {
            Family::Nvptx => is_number || ty.integer_width() == Some(64) && !ty.is_index(),
            // Wider integers are a feature of their own.
            Family::Vulkan => is_number && it.instruction.is_some(),
            _ => false,
        })
    }

    pub fn attribute(self) -> String {
        format!("#gpu<all_reduce_op {}>", self.name)
    }

    /// That of a `gpu.subgroup_reduce`.
    pub fn of(op: Op<'_>) -> Option<Self> {
        let (written, is_float) = (op.attribute("op")?.to_string(), op.result(0).ty().is_float());
        let mut named = Self::all().filter(|it| it.attribute() == written);
        if is_float { named.next() } else { named.last() }
    }
}
