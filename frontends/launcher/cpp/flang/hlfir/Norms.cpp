#include "Norms.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace pragmata;
using namespace pragmata::fortran;
using hlfir::Entity;
namespace arith = mlir::arith;

namespace {

/// The elements are scaled so that their squares do not overflow.
void lowerNorm(fir::CallOp call) {
  Builder b = Builder::before(call);
  Entity array(unconverted(call.getOperand(0)));
  Type type = call.getType(0);
  Value zero = b.createRealZeroConstant(b.loc, type),
        cell = b.createTemporary(b.loc, type);
  auto reduce = [&](auto combine) {
    b.store(zero, cell);
    Builder inner = b;
    hlfir::LoopNest nest = hlfir::genLoopNest(
        b.loc, inner, hlfir::genExtentsVector(b.loc, inner, array),
        /*isUnordered=*/true);
    inner.setInsertionPointToStart(nest.body);
    inner.store(combine(inner, inner.load(cell),
                        hlfir::loadElementAt(b.loc, inner, array,
                                             nest.oneBasedIndices)),
                cell);
    return b.load(cell);
  };
  Value most = reduce([](Builder &at, Value old, Value element) -> Value {
    return at.make<arith::MaxNumFOp>(old, at.make<mlir::math::AbsFOp>(element));
  });
  Value infinity = b.createRealConstant(
      b.loc, type,
      llvm::APFloat::getInf(cast<mlir::FloatType>(type).getFloatSemantics()));
  Value scale = b.make<arith::SelectOp>(
      b.make<arith::AndIOp>(
          b.make<arith::CmpFOp>(arith::CmpFPredicate::OGT, most, zero),
          b.make<arith::CmpFOp>(arith::CmpFPredicate::OLT, most, infinity)),
      most, b.createRealOneConstant(b.loc, type));
  Value sum = reduce([&](Builder &at, Value old, Value element) -> Value {
    Value part = at.make<arith::DivFOp>(element, scale);
    return at.make<arith::AddFOp>(old, at.make<arith::MulFOp>(part, part));
  });
  call.getResult(0).replaceAllUsesWith(
      b.make<arith::MulFOp>(scale, b.make<mlir::math::SqrtOp>(sum)));
  call.erase();
}

} // namespace

void fortran::lowerNorms(Region &region) {
  for (fir::CallOp call : region.extent().all<fir::CallOp>())
    if (llvm::is_contained({"_FortranANorm2_4", "_FortranANorm2_8"},
                           calleeOf(call)))
      lowerNorm(call);
}
