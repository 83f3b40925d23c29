// Keeps upstream's canonicalization from miscompiling a rank-reducing slice.
//
// When MLIR 22 folds a constant into such a slice, it drops the first axes of
// size 1, whichever were dropped before. So `x[:, :, i]` changes its shape in a
// batch of one. These patterns go first, and leave such a slice at full rank
// beside a reshape.

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/PatternMatch.h"

#include "HintDialect.h.inc"

using namespace mlir;

namespace {

/// Whether a kept axis of size 1 comes before a longer one, and that before a
/// dropped one.
bool isAtRisk(ArrayRef<OpFoldResult> sizes,
              const llvm::SmallBitVector &dropped) {
  bool hasKeptUnit = false, hasLonger = false;
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    if (dropped[axis] && hasLonger)
      return true;
    hasKeptUnit |= !dropped[axis] && isOneInteger(size);
    hasLonger |= hasKeptUnit && !isOneInteger(size);
  }
  return false;
}

/// Joins each dropped axis to the kept one before it, or else to the first.
SmallVector<ReassociationIndices> groups(const llvm::SmallBitVector &dropped) {
  SmallVector<ReassociationIndices> all(1);
  for (int axis = 0, count = static_cast<int>(dropped.size()); axis < count;
       ++axis) {
    if (!dropped[axis] && axis != dropped.find_first_unset())
      all.emplace_back();
    all.back().push_back(axis);
  }
  return all;
}

LogicalResult keepRank(tensor::ExtractSliceOp op, PatternRewriter &rewriter) {
  if (!isAtRisk(op.getMixedSizes(), op.getDroppedDims()))
    return failure();
  Value whole = tensor::ExtractSliceOp::create(
      rewriter, op.getLoc(), op.getType().clone(op.getStaticSizes()),
      op.getSource(), op.getMixedOffsets(), op.getMixedSizes(),
      op.getMixedStrides());
  rewriter.replaceOpWithNewOp<tensor::CollapseShapeOp>(
      op, op.getType(), whole, groups(op.getDroppedDims()));
  return success();
}

template <typename Insert>
LogicalResult restoreRank(Insert op, PatternRewriter &rewriter) {
  if (!isAtRisk(op.getMixedSizes(), op.getDroppedDims()))
    return failure();
  // Nothing else may stand among the operations that end an `scf.forall`.
  if (isa<tensor::ParallelInsertSliceOp>(op))
    rewriter.setInsertionPoint(op->getParentOp());
  Value whole = tensor::ExpandShapeOp::create(
      rewriter, op.getLoc(), op.getSourceType().clone(op.getStaticSizes()),
      op.getSource(), groups(op.getDroppedDims()), op.getMixedSizes());
  rewriter.modifyOpInPlace(op, [&] { op.getSourceMutable().assign(whole); });
  return success();
}

} // namespace

void pragmata::hint::HintDialect::getCanonicalizationPatterns(
    RewritePatternSet &patterns) const {
  constexpr unsigned ABOVE_UPSTREAM = 2;
  patterns.add(keepRank, ABOVE_UPSTREAM);
  patterns.add(restoreRank<tensor::InsertSliceOp>, ABOVE_UPSTREAM);
  patterns.add(restoreRank<tensor::ParallelInsertSliceOp>, ABOVE_UPSTREAM);
}
