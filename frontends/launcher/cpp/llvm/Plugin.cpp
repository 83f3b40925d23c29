// The plugin for LLVM's pipeline. At its start, marked code goes to Pragmata
// and comes back lowered. At its end, the remarks follow, for the report.
// Nothing here knows the source language, and a module without markers is left
// alone.

#include "Canonicalize.h"
#include "Compiler.h"
#include "Cores.h"
#include "Devices.h"
#include "Exchange.h"
#include "Pipeline.h"
#include "Remarks.h"
#include "Separate.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;
using namespace pragmata;

namespace {

/// What the passes at the two ends of one pipeline share.
struct State {
  PassInstrumentationCallbacks *callbacks = nullptr;
  bool isLowered = false;
  /// Whether the linker optimizes again, without this plugin.
  bool isBeforeLto = false;
  unsigned maxTrips = 0;
  json::Array remarks;
} state;

/// Records the remarks of loop passes, and hands the rest to the front end.
struct Recorder final : DiagnosticHandler {
  explicit Recorder(std::unique_ptr<DiagnosticHandler> next)
      : next(std::move(next)) {}

  bool isAnalysisRemarkEnabled(StringRef pass) const override {
    return isLoopPass(pass) || next->isAnalysisRemarkEnabled(pass);
  }
  bool isMissedOptRemarkEnabled(StringRef pass) const override {
    return isLoopPass(pass) || next->isMissedOptRemarkEnabled(pass);
  }
  bool isPassedOptRemarkEnabled(StringRef pass) const override {
    return isLoopPass(pass) || next->isPassedOptRemarkEnabled(pass);
  }
  bool isAnyRemarkEnabled() const override { return true; }

  bool handleDiagnostics(const DiagnosticInfo &info) override {
    std::optional<LoopRemark> remark = LoopRemark::of(info);
    if (remark) {
      json::Array arguments;
      for (const auto &[key, value] : remark->arguments)
        arguments.push_back(json::Array{key, json::fixUTF8(value)});
      state.remarks.push_back(
          json::Object{{"loop_number", remark->loop},
                       {"is_analysis", remark->isAnalysis},
                       {"pass", remark->pass},
                       {"name", remark->name},
                       {"message", json::fixUTF8(remark->message)},
                       {"arguments", std::move(arguments)}});
    }
    // The report speaks for a hinted loop, unless the user asks for remarks.
    bool isOurs = remark ? !next->isAnyRemarkEnabled() : loopNumber(info) >= 0;
    return isOurs || next->handleDiagnostics(info);
  }

  std::unique_ptr<DiagnosticHandler> next;
};

template <typename T> void setOption(StringRef name, T value) {
  static_cast<cl::opt<T> *>(cl::getRegisteredOptions()[name])->setValue(value);
}

SmallVector<int64_t> loopNumbers(const Function &function) {
  SmallVector<int64_t> numbers;
  for (const BasicBlock &block : function)
    if (int64_t number = loopNumber(*block.getTerminator()); number >= 0)
      numbers.push_back(number);
  return numbers;
}

/// LLVM takes a hint for permission to reorder floating point, and OpenMP's
/// loops rely on that. Ours must not get it.
void permitReordering(StringRef pass, Any unit) {
  if (const auto *function = any_cast<const Function *>(&unit);
      function && pass == "LoopVectorizePass")
    setOption("hints-allow-reordering", loopNumbers(**function).empty());
}

bool isSupported(const Module &module) {
  const Triple &triple = module.getTargetTriple();
  return module.getDataLayout().getPointerSizeInBits() == 64 &&
         is_contained({Triple::x86_64, Triple::aarch64, Triple::riscv64},
                      triple.getArch());
}

/// Without a front end, as under -save-temps, messages go through LLVM.
void diagnoseThrough(LLVMContext &context, const Diagnostic &diagnostic) {
  constexpr DiagnosticSeverity severities[] = {DS_Error, DS_Warning, DS_Warning,
                                               DS_Note};
  std::string text =
      formatv("{0}:{1}:{2}: {3}", diagnostic.file, diagnostic.line,
              diagnostic.column, diagnostic.message);
  context.diagnose(
      DiagnosticInfoGeneric(text, severities[diagnostic.severity]));
}

void eraseMarkers(Module &module) {
  for (Function &function : make_early_inc_range(module)) {
    if (!isMarker(function))
      continue;
    for (User *user : to_vector(function.users()))
      if (auto marker = Marker::of(*user))
        marker->dissolve();
    function.eraseFromParent();
  }
}

/// Returns the functions to send.
SmallVector<Function *> prepare(ArrayRef<Unit> units, Inliner &inliner,
                                FunctionAnalysisManager &analyses) {
  SmallVector<Function *> functions = inliner.run();
  for (Function *routine : functions)
    simplify(*routine, /*isOpenACC=*/true, analyses);
  for (const Unit &unit : units) {
    simplify(*unit.function, unit.kind != MarkerKind::Plain, analyses);
    functions.push_back(unit.function);
  }
  for (const Unit &unit : units)
    describeArguments(*unit.function);
  for (Function *function : functions) {
    canonicalize(*function, analyses);
    analyses.clear(*function, function->getName());
  }
  return functions;
}

struct LowerDirectives : PassInfoMixin<LowerDirectives> {
  static bool isRequired() { return true; }
  unsigned level;

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &analyses) const {
    Compiler &compiler = Compiler::get();
    LLVMContext &context = module.getContext();
    if (!compiler.diagnose)
      compiler.diagnose = [&](auto &it) { diagnoseThrough(context, it); };
    bool isPrepared = Compiler::hasDevices() && !Compiler::isLinking();
    if (isPrepared) {
      prepareForDevices(module);
      exportRoutines(module);
    }
    SmallVector<Function *> hosts = declareMarkers(module);
    if (!hosts.empty()) {
      bool discardsNames = context.shouldDiscardValueNames();
      context.setDiscardValueNames(false);
      lower(module, hosts,
            analyses.getResult<FunctionAnalysisManagerModuleProxy>(module)
                .getManager());
      context.setDiscardValueNames(discardsNames);
    }
    if (compiler.addedLocations && !state.isLowered)
      removeLocations(module);
    return hosts.empty() && !compiler.addedLocations && !isPrepared
               ? PreservedAnalyses::all()
               : PreservedAnalyses::none();
  }

  static void removeLocations(Module &module) {
    StripDebugInfo(module);
    NamedMDNode *flags = module.getModuleFlagsMetadata();
    SmallVector<MDNode *> all = to_vector(flags->operands());
    flags->clearOperands();
    for (MDNode *flag : all)
      if (!flag->getOperand(1).equalsStr("Debug Info Version"))
        flags->addOperand(flag);
  }

  void lower(Module &module, ArrayRef<Function *> hosts,
             FunctionAnalysisManager &analyses) const {
    Compiler &compiler = Compiler::get();
    Outliner outliner{analyses, {}, {}};
    for (Function *host : hosts)
      if (isSupported(module))
        outliner.outline(*host);
      else
        outliner.abandon(*host, "Pragmata compiles only for x86-64, AArch64 "
                                "and RISC-V with 64-bit pointers");
    if (Compiler::hasDevices() && !Compiler::isLinking())
      deferUnits(module, outliner, level);
    Inliner inliner(module, analyses, outliner.units);
    Exchange exchange(module);
    SmallVector<Function *> sent = prepare(outliner.units, inliner, analyses);
    std::string bitcode = exchange.send(sent, inliner);
    analyses.clear();

    std::optional<json::Object> answer =
        compiler.ask(json::Object{{"ask", "lower"},
                                  {"triple", module.getTargetTriple().str()},
                                  {"level", level},
                                  {"units", sent.size()},
                                  {"is_before_lto", state.isBeforeLto},
                                  {"locations", exchange.locations.table()},
                                  {"routines", std::move(exchange.routines)},
                                  {"refusals", std::move(outliner.refusals)}},
                     bitcode);
    // Each batch of units comes back as a module.
    StringRef rest = bitcode;
    if (const json::Array *sizes = answer ? answer->getArray("sizes") : nullptr)
      for (const json::Value &each : *sizes) {
        uint64_t size = each.getAsUINT64().value_or(0);
        exchange.receive(rest.take_front(size));
        rest = rest.drop_front(size);
      }
    eraseMarkers(module);
    // After an error, the units have no bodies.
    for (Function &function : module)
      if (function.isDeclaration() && function.hasLocalLinkage()) {
        function.deleteBody();
        function.setDSOLocal(false);
      }
    if (!answer)
      return compiler.finish();
    if (verifyModule(module, &errs()))
      compiler.fail("Pragmata has made invalid code of this file");

    obeyNumCores(module);
    state.isLowered = true;
    state.maxTrips = answer->getInteger("max_trips").value_or(0);
    setOption("pragma-unroll-full-max-iterations", state.maxTrips);
    skipHarmfulPasses(*state.callbacks);
    state.callbacks->registerBeforeNonSkippedPassCallback(permitReordering);
    LLVMContext &context = module.getContext();
    context.setDiagnosticHandler(
        std::make_unique<Recorder>(context.getDiagnosticHandler()));
  }
};

struct ReportDirectives : PassInfoMixin<ReportDirectives> {
  static bool isRequired() { return true; }
  PreservedAnalyses run(Module &module, ModuleAnalysisManager &) const {
    Compiler &compiler = Compiler::get();
    json::Array survivors;
    if (state.isLowered) {
      LLVMContext &context = module.getContext();
      std::unique_ptr<DiagnosticHandler> own = context.getDiagnosticHandler();
      context.setDiagnosticHandler(
          std::move(static_cast<Recorder &>(*own).next));
      for (const Function &function : module)
        for (int64_t number : loopNumbers(function))
          survivors.push_back(number);
      if (compiler.addedLocations)
        LowerDirectives::removeLocations(module);
      pragmataPrepareForSelection(wrap(&module));
    }
    bool hasChanged = state.isLowered;
    if (state.isLowered || !compiler.directives.empty())
      compiler.ask(json::Object{{"ask", "report"},
                                {"directives", std::move(compiler.directives)},
                                {"sentinel", compiler.sentinel},
                                {"remarks", std::move(state.remarks)},
                                {"survivors", std::move(survivors)}});
    compiler.finish();
    state.isLowered = false;
    return hasChanged ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

void registerPasses(PassBuilder &builder) {
  state = State();
  state.callbacks = builder.getPassInstrumentationCallbacks();
  state.callbacks->registerShouldRunOptionalPassCallback(
      [](StringRef pass, const Any &) {
        return state.isLowered || !pass.starts_with("pragmata::");
      });
  builder.registerPipelineStartEPCallback(
      [](ModulePassManager &passes, OptimizationLevel level) {
        passes.addPass(LowerDirectives{{}, level.getSpeedupLevel()});
      });
  extendPipeline(builder, state.maxTrips);
  builder.registerOptimizerLastEPCallback([](ModulePassManager &passes,
                                             OptimizationLevel,
                                             ThinOrFullLTOPhase phase) {
    state.isBeforeLto = phase != ThinOrFullLTOPhase::None;
    passes.addPass(ReportDirectives());
  });
}

} // namespace

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Pragmata", LLVM_VERSION_STRING,
          registerPasses};
}
