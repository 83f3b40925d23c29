#include "Shadows.h"

#include "Relocation.h"
#include "Runtime.h"

#include "flang/Optimizer/Builder/Complex.h"

using namespace pragmata;
using namespace pragmata::fortran;
namespace arith = mlir::arith;

Value fortran::loadScalar(Builder &b, Value variable, bool isMirrored) {
  return b.when(presenceOf(b, variable), [&]() -> SmallVector<Value> {
    Value address = recompute(b, variable);
    return {isMirrored ? readMirror(b, address) : b.load(address)};
  })[0];
}

Value fortran::shadow(Builder &b, const Extent &scope, Value variable,
                      Value initial) {
  Value memory = b.createTemporary(b.loc, initial.getType());
  b.store(initial, memory);
  Value own = moveTo(b, scope, variable, memory);
  own.getDefiningOp()->setDiscardableAttr(shadowAttribute, b.getUnitAttr());
  return own;
}

SmallVector<Value> fortran::partsOf(Builder &b, Value number) {
  if (!isa<mlir::ComplexType>(number.getType()))
    return {number};
  auto [real, imaginary] = fir::factory::Complex(b, b.loc).extractParts(number);
  return {real, imaginary};
}

void fortran::writeBack(Builder &b, Value variable, Value first, Value last,
                        bool isMirrored) {
  auto bitsOf = [&](Value part) -> Value {
    if (auto logical = dyn_cast<fir::LogicalType>(part.getType()))
      return b.convert(b.getI1Type(), part);
    Type bits = b.getIntegerType(part.getType().getIntOrFloatBitWidth());
    return isa<mlir::FloatType>(part.getType())
               ? b.make<arith::BitcastOp>(bits, part)
               : b.convert(bits, part);
  };
  auto declaration = variable.getDefiningOp<hlfir::DeclareOp>();
  Value differs;
  if (!declaration || !isLocal(declaration))
    for (auto [one, other] : llvm::zip(partsOf(b, first), partsOf(b, last))) {
      Value own = b.make<arith::CmpIOp>(arith::CmpIPredicate::ne, bitsOf(one),
                                        bitsOf(other));
      differs = differs ? b.make<arith::OrIOp>(differs, own) : own;
    }
  if (Value isPresent = differs ? presenceOf(b, variable) : Value())
    differs = b.make<arith::AndIOp>(differs, isPresent);
  b.when(differs, [&] {
    Value address = recompute(b, variable);
    isMirrored ? writeMirror(b, last, address) : b.store(last, address);
    return SmallVector<Value>();
  });
}
