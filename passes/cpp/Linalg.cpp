// Upstream's queries and rewrites of linalg that have no pass and no C API. See
// src/analysis/structured.rs and src/rewrite/linalg.rs.

#include "mlir/CAPI/IR.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::linalg;

namespace {

template <typename Fill> void applyPatterns(Operation *op, const Fill &fill) {
  RewritePatternSet patterns(op->getContext());
  fill(patterns);
  memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
  tensor::populateFoldTensorEmptyPatterns(patterns);
  // src/lowering/tensors/destinations.rs does the work of this one.
  FrozenRewritePatternSet frozen(
      std::move(patterns), {"(anonymous namespace)::RemoveOutsDependency"});
  (void)applyPatternsGreedily(op, frozen,
                              GreedyRewriteConfig().setUseTopDownTraversal());
}

} // namespace

extern "C" {

/// The loops of a structured operation, or -1 for another.
int64_t pragmataCountLinalgLoops(MlirOperation op) {
  auto structured = dyn_cast<LinalgOp>(unwrap(op));
  return structured ? static_cast<int64_t>(structured.getNumLoops()) : -1;
}

/// Puts a nest of `scf.for` ahead of a structured operation on buffers.
bool pragmataEmitLinalgLoops(MlirOperation raw) {
  auto op = cast<LinalgOp>(unwrap(raw));
  if (!op.hasPureBufferSemantics())
    return false;
  IRRewriter rewriter(op);
  return succeeded(linalgOpToLoops(rewriter, op));
}

/// Replaces an operation on tensors that is not structured by some that are.
bool pragmataDecomposeLinalg(MlirOperation raw) {
  Operation *op = unwrap(raw);
  IRRewriter rewriter(op);
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case([&](SoftmaxOp softmax) {
        auto results = softmax.decomposeOperation(rewriter);
        if (failed(results))
          return false;
        // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
        rewriter.replaceOp(op, *results);
        return true;
      })
      .Case([&](PackOp pack) {
        return succeeded(lowerPack(rewriter, pack, false));
      })
      .Case([&](UnPackOp unpack) {
        return succeeded(lowerUnPack(rewriter, unpack, false));
      })
      .Case([&](WinogradFilterTransformOp it) {
        return succeeded(decomposeWinogradFilterTransformOp(rewriter, it));
      })
      .Case([&](WinogradInputTransformOp it) {
        return succeeded(decomposeWinogradInputTransformOp(rewriter, it));
      })
      .Case([&](WinogradOutputTransformOp it) {
        return succeeded(decomposeWinogradOutputTransformOp(rewriter, it));
      })
      .Default(false);
}

struct PragmataFusionPolicy {
  /// Whether an operation must keep its loops.
  bool (*isPinned)(MlirOperation);
  /// Whether the producer of an operand is to be computed within its consumer.
  bool (*shouldFuse)(MlirOperation consumer, size_t operand);
};

/// Makes each structured operation generic, drops its loops of one trip, and
/// fuses it with its elementwise producers.
void pragmataFuseElementwise(MlirOperation raw, PragmataFusionPolicy policy) {
  Operation *function = unwrap(raw);
  function->walk([&](LinalgOp op) {
    IRRewriter rewriter(op);
    if (op.hasPureTensorSemantics() && !policy.isPinned(wrap(op)))
      (void)generalizeNamedOp(rewriter, op);
  });

  ControlDropUnitDims unitDims;
  unitDims.controlFn = [&, all = unitDims.controlFn](Operation *op) {
    auto generic = dyn_cast<GenericOp>(op);
    bool isFree = generic && generic.hasPureTensorSemantics() &&
                  !policy.isPinned(wrap(op));
    return isFree ? all(op) : SmallVector<unsigned>();
  };
  applyPatterns(function, [&](RewritePatternSet &patterns) {
    populateFoldUnitExtentDimsPatterns(patterns, unitDims);
  });
  applyPatterns(function, [&](RewritePatternSet &patterns) {
    populateFoldUnitExtentDimsCanonicalizationPatterns(patterns, unitDims);
  });
  applyPatterns(function, [&](RewritePatternSet &patterns) {
    populateElementwiseOpsFusionPatterns(patterns, [&](OpOperand *use) {
      return policy.shouldFuse(wrap(use->getOwner()), use->getOperandNumber());
    });
  });
}
}
