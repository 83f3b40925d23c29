//! The LLVM dialect's pointers.

use melior::dialect::llvm::r#type::pointer;
use melior::ir::attribute::{DenseI32ArrayAttribute, TypeAttribute};
use pragmata_dialects::prelude::*;

use super::insertion::Builder;
use crate::support::layout::DYNAMIC_INDEX;

impl<'c> Builder<'c> {
    pub fn pointer_type(self) -> Type<'c> {
        pointer(self.context(), 0)
    }

    pub fn null(self) -> Value<'c> {
        self.op(llvm::ZeroOp).value(self.pointer_type())
    }

    pub fn address_of(self, global: &str) -> Value<'c> {
        let draft =
            self.op(llvm::AddressOfOp).attribute("global_name", self.context().symbol(global));
        draft.value(self.pointer_type())
    }

    /// An `llvm.alloca` of one `ty`.
    pub fn stack_slot(self, ty: Type<'c>) -> Value<'c> {
        let one = self.op(llvm::ConstantOp).attribute("value", self.context().integer(1));
        let draft = self.op(llvm::AllocaOp::with(one.value(self.context().int_type(64))));
        draft.attribute("elem_type", TypeAttribute::new(ty).into()).value(self.pointer_type())
    }

    /// The pointer whose address is an integer or an index.
    pub fn to_pointer(self, address: Value<'c>) -> Value<'c> {
        let address = self.resize(address, self.context().int_type(64), false);
        self.op(llvm::IntToPtrOp::with(address)).value(self.pointer_type())
    }

    /// The address of a pointer, as an index.
    pub fn to_address(self, pointer: Value<'c>) -> Value<'c> {
        let address = self.op(llvm::PtrToIntOp::with(pointer)).value(self.context().int_type(64));
        self.resize(address, self.context().index_type(), false)
    }

    /// `pointer` plus `bytes`.
    pub fn offset_by(self, pointer: Value<'c>, bytes: Value<'c>) -> Value<'c> {
        if bytes.constant() == Some(0) {
            return pointer;
        }
        let context = self.context();
        self.op(llvm::GEPOp::with(pointer, &[self.resize(bytes, context.int_type(64), true)]))
            .attribute("elem_type", TypeAttribute::new(context.int_type(8)).into())
            .attribute(
                "rawConstantIndices",
                DenseI32ArrayAttribute::new(context, &[DYNAMIC_INDEX]).into(),
            )
            .value(pointer.ty())
    }

    /// Calls an `llvm.func`.
    pub fn call_llvm(self, callee: &str, arguments: &[Value<'c>], results: &[Type<'c>]) -> Op<'c> {
        (self.op(llvm::CallOp::with(arguments, &[])))
            .attribute("callee", self.context().symbol(callee))
            .attribute("op_bundle_sizes", DenseI32ArrayAttribute::new(self.context(), &[]).into())
            .results(results)
            .build()
    }
}
