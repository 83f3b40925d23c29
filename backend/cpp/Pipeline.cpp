#include "Pipeline.h"

#include "Forks.h"
#include "Hints.h"
#include "Unrolling.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PassInstrumentation.h"

using namespace llvm;

namespace {

/// Whether `value` ends a chain of at least `length` scalar minima or maxima
/// of floats, all of the kind `id`.
bool endsChain(const Value *value, Intrinsic::ID id, unsigned length) {
  const auto *call = dyn_cast<IntrinsicInst>(value);
  return length == 0 || (call && call->getIntrinsicID() == id &&
                         any_of(call->args(), [&](const Value *operand) {
                           return endsChain(operand, id, length - 1);
                         }));
}

/// LLVM 22's SLP vectorizer can crash on the horizontal reduction of such a
/// chain, so a function that has one goes without that pass.
bool avoidsSlpCrash(StringRef pass, Any unit) {
  const auto *function = any_cast<const Function *>(&unit);
  if (pass != "SLPVectorizerPass" || !function)
    return true;
  return none_of(instructions(**function), [](const Instruction &instruction) {
    const auto *call = dyn_cast<IntrinsicInst>(&instruction);
    return call && call->getType()->isFloatingPointTy() &&
           is_contained({Intrinsic::minimum, Intrinsic::maximum,
                         Intrinsic::minnum, Intrinsic::maxnum},
                        call->getIntrinsicID()) &&
           endsChain(call, call->getIntrinsicID(), 3);
  });
}

} // namespace

void pragmata::extendPipeline(PassBuilder &builder, const unsigned &maxTrips) {
  protectHints(builder);
  limitUnrolling(builder, maxTrips);
  forkByValue(builder);
}

void pragmata::skipHarmfulPasses(PassInstrumentationCallbacks &callbacks) {
  callbacks.registerShouldRunOptionalPassCallback(preservesHints);
  callbacks.registerShouldRunOptionalPassCallback(avoidsSlpCrash);
}
