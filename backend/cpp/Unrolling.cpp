#include "Unrolling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace pragmata {
namespace {

/// The most instructions that a hint may unroll a loop to.
constexpr uint64_t maxInstructions = 100'000;

/// The count in `node`, or in what it asks for after vectorizing.
uint64_t countIn(const MDNode &node) {
  if (node.getNumOperands() == 2 &&
      node.getOperand(0).equalsStr("llvm.loop.unroll.count"))
    return mdconst::extract<ConstantInt>(node.getOperand(1))->getZExtValue();
  uint64_t count = 1;
  // A loop ID begins with itself, and a location has no count.
  for (const MDOperand &operand : node.operands())
    if (auto *part = dyn_cast_or_null<MDTuple>(operand); part && part != &node)
      count = std::max(count, countIn(*part));
  return count;
}

void dropRequest(Loop &loop, const std::string &reason) {
  OptimizationRemarkEmitter(loop.getHeader()->getParent())
      .emit(OptimizationRemarkMissed("loop-unroll", "PastLimit",
                                     loop.getStartLoc(), loop.getHeader())
            << reason);
  loop.setLoopID(makePostTransformationMetadata(
      loop.getHeader()->getContext(), loop.getLoopID(),
      {"llvm.loop.unroll.", "llvm.loop.vectorize.followup"}, {}));
  loop.setLoopAlreadyUnrolled();
}

/// Returns the size of `loop` after unrolling. Inner loops have priority.
uint64_t limit(Loop &loop, LoopInfo &loops, ScalarEvolution &scev,
               uint64_t maxTrips) {
  uint64_t size = 0;
  for (Loop *inner : loop)
    size += limit(*inner, loops, scev, maxTrips);
  for (BasicBlock *block : loop.blocks())
    size += loops.getLoopFor(block) == &loop ? block->size() : 0;
  if (!loop.getLoopID())
    return size;

  uint64_t copies = countIn(*loop.getLoopID());
  if (getBooleanLoopAttribute(&loop, "llvm.loop.unroll.full")) {
    copies = std::max(scev.getSmallConstantTripCount(&loop), 1u);
    if (copies > maxTrips) {
      dropRequest(loop, "its " + utostr(copies) +
                            " trips are above the limit of " +
                            utostr(maxTrips));
      return size;
    }
  }
  if (copies == 1 || size * copies <= maxInstructions)
    return size * copies;
  dropRequest(loop, "it would grow to more than " + utostr(maxInstructions) +
                        " instructions");
  return size;
}

/// LLVM judges a loop by its current size. After unrolling it, LLVM vectorizes
/// and unrolls each copy of an inner loop, up to about this size.
constexpr uint64_t grownInnerLoop = 512;

/// The limit on a loop's inner loops after unrolling without a hint.
/// Instruction scheduling is quadratic in a block's length.
constexpr uint64_t maxUnhintedSize = 4 * grownInnerLoop;

/// Whether unrolling `loop` fully could set off such growth.
bool multipliesInnerLoops(Loop &loop, ScalarEvolution &scev) {
  uint64_t size = 0;
  for (Loop *inner : loop.getLoopsInPreorder()) {
    uint64_t body = 0;
    for (BasicBlock *block : inner->blocks())
      body += block->size();
    if (inner->isInnermost() && inner != &loop)
      size += std::min(body * scev.getSmallConstantTripCount(inner),
                       grownInnerLoop);
  }
  return size * scev.getSmallConstantTripCount(&loop) > maxUnhintedSize;
}

struct LimitBeforeFullUnrolling : PassInfoMixin<LimitBeforeFullUnrolling> {
  const unsigned *maxTrips;
  PreservedAnalyses run(Loop &loop, LoopAnalysisManager &,
                        LoopStandardAnalysisResults &results, LPMUpdater &) {
    if (hasUnrollTransformation(&loop) == TM_ForcedByUser)
      limit(loop, results.LI, results.SE, *maxTrips);
    else if (multipliesInnerLoops(loop, results.SE))
      loop.setLoopAlreadyUnrolled();
    return PreservedAnalyses::all();
  }
};

struct LimitBeforeLateUnrolling : PassInfoMixin<LimitBeforeLateUnrolling> {
  const unsigned *maxTrips;
  PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
    LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
    for (Loop *loop : loops)
      limit(*loop, loops, analyses.getResult<ScalarEvolutionAnalysis>(function),
            *maxTrips);
    return PreservedAnalyses::all();
  }
};

} // namespace
} // namespace pragmata

void pragmata::limitUnrolling(PassBuilder &builder, const unsigned &maxTrips) {
  builder.registerLateLoopOptimizationsEPCallback(
      [&maxTrips](LoopPassManager &passes, OptimizationLevel level) {
        if (level != OptimizationLevel::O0)
          passes.addPass(LimitBeforeFullUnrolling{{}, &maxTrips});
      });
  builder.registerVectorizerStartEPCallback(
      [&maxTrips](FunctionPassManager &passes, OptimizationLevel level) {
        if (level != OptimizationLevel::O0)
          passes.addPass(LimitBeforeLateUnrolling{{}, &maxTrips});
      });
}
