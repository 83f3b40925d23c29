#include "Unrolling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace {

/// Pragmata's own unrolling has the same two limits.
constexpr uint64_t maxTrips = 4096, maxInstructions = 100'000;

/// The count in `node`, or in what it asks for after vectorizing.
uint64_t countIn(const MDNode &node) {
  if (node.getNumOperands() == 2 &&
      node.getOperand(0).equalsStr("llvm.loop.unroll.count"))
    return mdconst::extract<ConstantInt>(node.getOperand(1))->getZExtValue();
  uint64_t count = 1;
  // A node that names a loop begins with itself, and a place is no request.
  for (const MDOperand &operand : node.operands())
    if (auto *part = dyn_cast_or_null<MDTuple>(operand); part && part != &node)
      count = std::max(count, countIn(*part));
  return count;
}

void withdraw(Loop &loop, const std::string &reason) {
  OptimizationRemarkEmitter(loop.getHeader()->getParent())
      .emit(OptimizationRemarkMissed("loop-unroll", "PastLimit",
                                     loop.getStartLoc(), loop.getHeader())
            << reason);
  loop.setLoopID(makePostTransformationMetadata(
      loop.getHeader()->getContext(), loop.getLoopID(),
      {"llvm.loop.unroll.", "llvm.loop.vectorize.followup"}, {}));
  loop.setLoopAlreadyUnrolled();
}

/// Returns the instructions that `loop` will have. Inner loops are served
/// first.
uint64_t limit(Loop &loop, LoopInfo &loops, ScalarEvolution &evolution) {
  uint64_t size = 0;
  for (Loop *inner : loop)
    size += limit(*inner, loops, evolution);
  for (BasicBlock *block : loop.blocks())
    size += loops.getLoopFor(block) == &loop ? block->size() : 0;
  if (!loop.getLoopID())
    return size;

  uint64_t copies = countIn(*loop.getLoopID());
  if (getBooleanLoopAttribute(&loop, "llvm.loop.unroll.full")) {
    copies = std::max(evolution.getSmallConstantTripCount(&loop), 1u);
    if (copies > maxTrips) {
      withdraw(loop, "its " + utostr(copies) +
                         " trips are above the limit of " + utostr(maxTrips));
      return size;
    }
  }
  if (copies == 1 || size * copies <= maxInstructions)
    return size * copies;
  withdraw(loop, "it would grow to more than " + utostr(maxInstructions) +
                     " instructions");
  return size;
}

/// LLVM weighs a loop by the size that it has now. Once that is unrolled, it
/// vectorizes and unrolls each copy of an inner loop, up to about this size.
constexpr uint64_t grownInnerLoop = 512;

/// The most that unrolling unasked may make of the inner loops of a loop. The
/// time of instruction scheduling grows with the square of a block's length.
constexpr uint64_t maxUnasked = 4 * grownInnerLoop;

/// Whether unrolling `loop` fully could set off such growth.
bool multipliesInnerLoops(Loop &loop, ScalarEvolution &evolution) {
  uint64_t size = 0;
  for (Loop *inner : loop.getLoopsInPreorder()) {
    uint64_t body = 0;
    for (BasicBlock *block : inner->blocks())
      body += block->size();
    if (inner->isInnermost() && inner != &loop)
      size += std::min(body * evolution.getSmallConstantTripCount(inner),
                       grownInnerLoop);
  }
  return size * evolution.getSmallConstantTripCount(&loop) > maxUnasked;
}

struct LimitBeforeFullUnrolling : PassInfoMixin<LimitBeforeFullUnrolling> {
  PreservedAnalyses run(Loop &loop, LoopAnalysisManager &,
                        LoopStandardAnalysisResults &results, LPMUpdater &) {
    if (hasUnrollTransformation(&loop) == TM_ForcedByUser)
      limit(loop, results.LI, results.SE);
    else if (multipliesInnerLoops(loop, results.SE))
      loop.setLoopAlreadyUnrolled();
    return PreservedAnalyses::all();
  }
};

struct LimitBeforeLateUnrolling : PassInfoMixin<LimitBeforeLateUnrolling> {
  PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
    LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
    for (Loop *loop : loops)
      limit(*loop, loops,
            analyses.getResult<ScalarEvolutionAnalysis>(function));
    return PreservedAnalyses::all();
  }
};

} // namespace

void pragmata::limitUnrolling(PassBuilder &builder) {
  builder.registerLateLoopOptimizationsEPCallback(
      [](LoopPassManager &passes, OptimizationLevel level) {
        if (level != OptimizationLevel::O0)
          passes.addPass(LimitBeforeFullUnrolling());
      });
  builder.registerVectorizerStartEPCallback(
      [](FunctionPassManager &passes, OptimizationLevel level) {
        if (level != OptimizationLevel::O0)
          passes.addPass(LimitBeforeLateUnrolling());
      });
}
