// Queries and edits of IR that MLIR's C API lacks. See src/ir/ffi.rs.

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;

extern "C" {

struct PragmataNote {
  MlirLocation location;
  MlirStringRef message;
};

void pragmataEmit(bool isError, PragmataNote head, const PragmataNote *notes,
                  size_t count) {
  Location location = unwrap(head.location);
  InFlightDiagnostic diagnostic =
      isError ? emitError(location) : emitWarning(location);
  diagnostic << unwrap(head.message).str();
  for (const PragmataNote &note : ArrayRef(notes, count))
    diagnostic.attachNote(unwrap(note.location)) << unwrap(note.message).str();
}

bool pragmataIsMemoryEffectFree(MlirOperation op) {
  return isMemoryEffectFree(unwrap(op));
}

bool pragmataIsSpeculatable(MlirOperation op) {
  return isSpeculatable(unwrap(op));
}

/// Reports each effect of `op` itself as 'r', 'w', 'a' (allocate) or 'f'
/// (free). Returns false if they are unknown.
bool pragmataGetEffects(MlirOperation raw,
                        void (*report)(char, MlirValue, void *), void *data) {
  Operation *op = unwrap(raw);
  auto interface = dyn_cast<MemoryEffectOpInterface>(op);
  if (!interface)
    return op->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
  SmallVector<MemoryEffects::EffectInstance> effects;
  interface.getEffects(effects);
  for (const auto &effect : effects) {
    const auto *kind = effect.getEffect();
    report(isa<MemoryEffects::Read>(kind)       ? 'r'
           : isa<MemoryEffects::Write>(kind)    ? 'w'
           : isa<MemoryEffects::Allocate>(kind) ? 'a'
                                                : 'f',
           wrap(effect.getValue()), data);
  }
  return true;
}

MlirValue pragmataGetViewSource(MlirValue value) {
  auto view = unwrap(value).getDefiningOp<ViewLikeOpInterface>();
  bool isView = view && view.getViewDest() == unwrap(value);
  return wrap(isView ? view.getViewSource() : Value());
}

bool pragmataHasNoSignedWrap(MlirOperation op) {
  if (auto flags = dyn_cast<LLVM::IntegerOverflowFlagsInterface>(unwrap(op)))
    return flags.hasNoSignedWrap();
  auto flags = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(unwrap(op));
  return flags && flags.hasNoSignedWrap();
}

void pragmataAllowWrap(MlirOperation raw) {
  Operation *op = unwrap(raw);
  if (auto sum = dyn_cast<LLVM::IntegerOverflowFlagsInterface>(op))
    sum.setOverflowFlags(LLVM::IntegerOverflowFlags::none);
  else if (auto sum = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op))
    op->setAttr(sum.getIntegerOverflowAttrName(),
                arith::IntegerOverflowFlagsAttr::get(
                    op->getContext(), arith::IntegerOverflowFlags::none));
}

void pragmataAllowUnsignedWrap(MlirOperation raw) {
  Operation *op = unwrap(raw);
  if (auto address = dyn_cast<LLVM::GEPOp>(op))
    address.setNoWrapFlags(address.getNoWrapFlags() &
                           ~LLVM::GEPNoWrapFlags::nuw);
  else if (auto sum = dyn_cast<LLVM::IntegerOverflowFlagsInterface>(op))
    sum.setOverflowFlags(sum.getOverflowFlags() &
                         ~LLVM::IntegerOverflowFlags::nuw);
}

bool pragmataIsConstant(MlirOperation op) {
  return unwrap(op)->hasTrait<OpTrait::ConstantLike>();
}

bool pragmataGetConstantInteger(MlirValue value, int64_t *result) {
  APInt integer;
  if (!unwrap(value).getType().isIntOrIndex() ||
      !matchPattern(unwrap(value), m_ConstantInt(&integer)) ||
      !integer.isSignedIntN(64))
    return false;
  *result = integer.getSExtValue();
  return true;
}

MlirOperation pragmataLookupSymbol(MlirOperation from, MlirStringRef name) {
  Operation *op = unwrap(from);
  auto symbol = StringAttr::get(op->getContext(), unwrap(name));
  return wrap(SymbolTable::lookupNearestSymbolFrom(op, symbol));
}

MlirOperation pragmataGetLastOperation(MlirBlock block) {
  return wrap(unwrap(block)->empty() ? nullptr : &unwrap(block)->back());
}

/// The operation that is written after the start of `from`, within `root`.
MlirOperation pragmataGetNextWithin(MlirOperation from, MlirOperation root) {
  Operation *op = unwrap(from);
  for (Region &region : op->getRegions())
    if (!region.getOps().empty())
      return wrap(&*region.op_begin());
  for (; op != unwrap(root); op = op->getParentOp()) {
    if (Operation *next = op->getNextNode())
      return wrap(next);
    for (Block *block = op->getBlock(); (block = block->getNextNode());)
      if (!block->empty())
        return wrap(&block->front());
    unsigned done = op->getParentRegion()->getRegionNumber() + 1;
    for (Region &region : op->getParentOp()->getRegions().drop_front(done))
      if (!region.getOps().empty())
        return wrap(&*region.op_begin());
  }
  return {};
}

void pragmataMoveToEnd(MlirOperation op, MlirBlock block) {
  unwrap(op)->moveBefore(unwrap(block), unwrap(block)->end());
}

bool pragmataIsStrided(MlirType type) {
  auto memref = dyn_cast<MemRefType>(unwrap(type));
  return memref && memref.isStrided();
}

/// The length of an `!llvm.array`, or -1 for another type.
int64_t pragmataGetArrayLength(MlirType type) {
  auto array = dyn_cast<LLVM::LLVMArrayType>(unwrap(type));
  return array ? static_cast<int64_t>(array.getNumElements()) : -1;
}
}
