//! Views that several kinds of operation share, and groups of opcodes.

use super::generated::{
    affine, arith, cache, feature, func, index, llvm, memref, oacc, scf, vector,
};
use super::view::{View, wrapper};
use crate::ir::{Op, Value};

wrapper!(
    /// Any operation on one value, such as a cast.
    UnaryOp,
    |op| (op.operand_count() == 1)
);

impl<'c> UnaryOp<'c> {
    pub fn input(self) -> Value<'c> {
        self.operand(0)
    }
}

wrapper!(
    /// Any operation on two values, such as a sum or a comparison.
    BinaryOp,
    |op| (op.operand_count() == 2)
);

impl<'c> BinaryOp<'c> {
    pub fn lhs(self) -> Value<'c> {
        self.operand(0)
    }

    pub fn rhs(self) -> Value<'c> {
        self.operand(1)
    }

    pub fn pair(self) -> [Value<'c>; 2] {
        [self.lhs(), self.rhs()]
    }
}

wrapper!(
    /// A load or a store of one element, or of a vector that starts at it, with or without a mask.
    LoadOrStoreOp,
    |op| (op.is_load() || op.is_store() || op.is_masked())
);

impl<'c> LoadOrStoreOp<'c> {
    pub fn unmasked(op: Op<'c>) -> Option<Self> {
        Self::of(op).filter(|_| !op.is_masked())
    }

    pub fn writes(self) -> bool {
        self.results().is_empty()
    }

    /// The memref or the pointer.
    pub fn memory(self) -> Value<'c> {
        self.address()[0]
    }

    pub fn indices(self) -> Vec<Value<'c>> {
        self.address().split_off(1)
    }

    /// The memory, and then the indices.
    pub fn address(self) -> Vec<Value<'c>> {
        let end = self.operand_count() - 2 * usize::from(self.is_masked());
        self.operands()[usize::from(self.is_store())..end].to_vec()
    }

    /// For an access without a mask.
    pub fn set_address(self, memory: Value<'c>, indices: &[Value<'c>]) {
        let stored = self.writes().then(|| self.value());
        self.set_operands(&[stored.as_slice(), &[memory], indices].concat());
    }

    pub fn mask(self) -> Option<Value<'c>> {
        self.is_masked().then(|| self.operand(self.operand_count() - 2))
    }

    /// What is loaded or stored.
    pub fn value(self) -> Value<'c> {
        match (self.writes(), self.is_masked()) {
            (false, _) => self.result(0),
            (true, false) => self.operand(0),
            (true, true) => self.operand(self.operand_count() - 1),
        }
    }
}

impl Op<'_> {
    /// Without a mask, as is [`Self::is_store`].
    pub fn is_load(self) -> bool {
        let all =
            [memref::LoadOp, affine::AffineLoadOp, vector::LoadOp, llvm::LoadOp, cache::LoadOp];
        all.contains(&self.opcode())
    }

    pub fn is_store(self) -> bool {
        let all = [
            memref::StoreOp,
            affine::AffineStoreOp,
            vector::StoreOp,
            llvm::StoreOp,
            cache::StoreOp,
        ];
        all.contains(&self.opcode())
    }

    pub fn is_masked(self) -> bool {
        matches!(self.opcode(), vector::MaskedLoadOp | vector::MaskedStoreOp)
    }

    pub fn is_prefetch(self) -> bool {
        let all = [memref::PrefetchOp, affine::AffinePrefetchOp, cache::PrefetchOp, llvm::Prefetch];
        all.contains(&self.opcode())
    }

    pub fn is_alloca(self) -> bool {
        matches!(self.opcode(), memref::AllocaOp | llvm::AllocaOp)
    }

    /// Whether it allocates a memref, on the stack or on the heap.
    pub fn is_allocation(self) -> bool {
        matches!(self.opcode(), memref::AllocOp | memref::AllocaOp)
    }

    pub fn is_return(self) -> bool {
        matches!(self.opcode(), func::ReturnOp | llvm::ReturnOp)
    }

    /// Whether it ends a region and passes its operands to the operation around it.
    pub fn is_yield(self) -> bool {
        matches!(
            self.opcode(),
            scf::YieldOp | affine::AffineYieldOp | oacc::YieldOp | feature::YieldOp
        )
    }

    /// Whether it is free of effects and cannot trap either, so that it may run anywhere.
    pub fn is_pure(self) -> bool {
        self.is_effect_free()
            && self.is_speculatable()
            && !self.visit().any(Self::may_divide_by_zero)
    }

    /// For the operations that upstream calls speculatable whatever their divisor.
    fn may_divide_by_zero(self) -> bool {
        match self.opcode() {
            arith::FloorDivSIOp | arith::RemSIOp | arith::RemUIOp | index::FloorDivSOp => {
                self.operand(1).constant().is_none_or(|divisor| matches!(divisor, 0 | -1))
            }
            affine::AffineDelinearizeIndexOp => self.operand_count() > 1,
            _ if self.dialect() == "affine" => self.attributes().iter().any(|(_, map)| {
                let text = map.to_string();
                let mut divisors = text.split("div ").skip(1).chain(text.split("mod ").skip(1));
                divisors.any(|divisor| !divisor.starts_with(|first: char| first.is_ascii_digit()))
            }),
            _ => false,
        }
    }

    /// Whether it computes a quotient or a remainder in `arith` or `index`.
    pub fn is_division(self) -> bool {
        use {arith as a, index as i};
        let quotients = [a::DivFOp, a::DivSIOp, a::DivUIOp, i::DivSOp, i::DivUOp];
        let rounded = [a::CeilDivSIOp, a::CeilDivUIOp, a::FloorDivSIOp];
        let of_indices = [i::CeilDivSOp, i::CeilDivUOp, i::FloorDivSOp];
        let remainders = [a::RemFOp, a::RemSIOp, a::RemUIOp, i::RemSOp, i::RemUOp];
        [&quotients[..], &rounded, &of_indices, &remainders]
            .iter()
            .any(|all| all.contains(&self.opcode()))
    }
}
