// Runs LLVM's optimizer and forwards its remarks. In the C API a remark is a
// bare string, with no pass, name or loop. See src/remarks.rs.

#include "Cores.h"
#include "Decorations.h"
#include "Pipeline.h"
#include "Remarks.h"

#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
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

struct Handler : DiagnosticHandler {
  explicit Handler(PragmataListener listener) : listener(listener) {}

  bool wants(StringRef pass) const {
    return listener.wantsRemarks && pragmata::isLoopPass(pass);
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
    } else if (auto remark = pragmata::LoopRemark::of(info);
               remark && listener.wantsRemarks) {
      forward(*remark);
    }
    return true;
  }

  void forward(const pragmata::LoopRemark &remark) const {
    SmallVector<const char *> arguments;
    for (const auto &[key, value] : remark.arguments)
      arguments.append({key.c_str(), value.c_str()});
    PragmataRemark raw = {
        remark.loop,         remark.isAnalysis,      remark.pass.c_str(),
        remark.name.c_str(), remark.message.c_str(), arguments.data(),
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

} // namespace

extern "C" void pragmataListen(LLVMContextRef context,
                               PragmataListener listener) {
  unwrap(context)->setDiagnosticHandler(std::make_unique<Handler>(listener));
}

/// Runs the pipeline of `clang -O<level>`.
extern "C" void pragmataOptimize(LLVMModuleRef raw, TargetMachine *machine,
                                 unsigned level, unsigned maxTrips) {
  Module &module = *unwrap(raw);
  pragmata::obeyNumCores(module);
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
  pragmata::skipHarmfulPasses(callbacks);

  PassBuilder builder(machine, tuning, std::nullopt, &callbacks);
  pragmata::extendPipeline(builder, maxTrips);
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
