// Runs LLVM's optimizer and forwards its remarks. In the C API a remark is a
// bare string, with no pass, name or loop. See src/remarks.rs.

#include "Decorations.h"
#include "Forks.h"
#include "Hints.h"
#include "Unrolling.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

extern "C" {
struct PragmataRemark {
  /// -1 unless it is about the header of a numbered loop.
  int64_t loop;
  bool isAnalysis;
  const char *pass, *name, *message;
  /// Keys and values in turn.
  const char *const *arguments;
  size_t argumentCount;
};

struct PragmataListener {
  void (*remark)(const PragmataRemark *, void *data);
  void (*error)(const char *, void *data);
  void *data;
  bool wantsRemarks;
};
}

namespace {

int64_t loopNumber(const BasicBlock *header) {
  if (!header)
    return -1;
  for (const BasicBlock *block : predecessors(header))
    if (MDNode *id = block->getTerminator()->getMetadata(LLVMContext::MD_loop))
      if (MDNode *number = findOptionMDForLoopID(id, "pragmata.loop"))
        return mdconst::extract<ConstantInt>(number->getOperand(1))
            ->getSExtValue();
  return -1;
}

struct Handler : DiagnosticHandler {
  explicit Handler(PragmataListener listener) : listener(listener) {}

  bool wants(StringRef pass) const {
    return listener.wantsRemarks && pass.starts_with("loop-");
  }
  bool isAnalysisRemarkEnabled(StringRef p) const override { return wants(p); }
  bool isMissedOptRemarkEnabled(StringRef p) const override { return wants(p); }
  bool isPassedOptRemarkEnabled(StringRef p) const override { return wants(p); }
  bool isAnyRemarkEnabled() const override { return listener.wantsRemarks; }

  bool handleDiagnostics(const DiagnosticInfo &info) override {
    if (info.getSeverity() == DS_Error) {
      std::string text;
      raw_string_ostream stream(text);
      DiagnosticPrinterRawOStream printer(stream);
      info.print(printer);
      listener.error(text.c_str(), listener.data);
    } else if (info.getSeverity() == DS_Remark) {
      if (const auto *remark = dyn_cast<DiagnosticInfoIROptimization>(&info))
        pass(*remark);
    }
    return true;
  }

  void pass(const DiagnosticInfoIROptimization &remark) {
    // The vectorizer's remarks on a hinted loop have no pass name.
    std::string pass = remark.getPassName().str();
    if (pass.empty())
      pass = "loop-vectorize";
    if (!wants(pass))
      return;
    std::string name = remark.getRemarkName().str(), message = remark.getMsg();
    SmallVector<const char *> arguments;
    for (const auto &argument : remark.getArgs())
      arguments.append({argument.Key.c_str(), argument.Val.c_str()});
    // A memset or a memcpy is reported in the preheader.
    const BasicBlock *header = remark.getCodeRegion();
    if (header && pass == "loop-idiom")
      header = header->getSingleSuccessor();
    PragmataRemark raw = {
        loopNumber(header), !remark.isPassed() && !remark.isMissed(),
        pass.c_str(),       name.c_str(),
        message.c_str(),    arguments.data(),
        arguments.size()};
    listener.remark(&raw, listener.data);
  }

  PragmataListener listener;
};

/// SPIR-V has no integers over 64 bits. Two passes create them: for the closed
/// form of a sum, and for the upper half of a product.
bool avoidsWideIntegers(StringRef pass, const Any &) {
  return pass != "IndVarSimplifyPass" && pass != "AggressiveInstCombinePass";
}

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

extern "C" void pragmataListen(LLVMContextRef context,
                               PragmataListener listener) {
  unwrap(context)->setDiagnosticHandler(std::make_unique<Handler>(listener));
}

/// Runs the pipeline of `clang -O<level>`.
extern "C" void pragmataOptimize(LLVMModuleRef raw, TargetMachine *machine,
                                 unsigned level, unsigned maxTrips) {
  Module &module = *unwrap(raw);
  pragmata::DecorationShield shield(module);
  PipelineTuningOptions tuning;
  tuning.LoopVectorization = tuning.SLPVectorization = level > 1;

  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassInstrumentationCallbacks callbacks;
  OptNoneInstrumentation optNone(/*DebugLogging=*/false);
  optNone.registerCallbacks(callbacks);
  if (module.getTargetTriple().isSPIRV())
    callbacks.registerShouldRunOptionalPassCallback(avoidsWideIntegers);

  callbacks.registerShouldRunOptionalPassCallback(avoidsSlpCrash);

  PassBuilder builder(machine, tuning, std::nullopt, &callbacks);
  pragmata::protectHints(builder, callbacks);
  pragmata::limitUnrolling(builder, maxTrips);
  pragmata::forkByValue(builder);
  builder.registerLoopAnalyses(loops);
  builder.registerFunctionAnalyses(functions);
  builder.registerCGSCCAnalyses(components);
  builder.registerModuleAnalyses(modules);
  builder.crossRegisterProxies(loops, functions, components, modules);
  const OptimizationLevel levels[] = {
      OptimizationLevel::O0, OptimizationLevel::O1, OptimizationLevel::O2,
      OptimizationLevel::O3};
  builder.buildPerModuleDefaultPipeline(levels[std::min(level, 3u)])
      .run(module, modules);
}
