// The plugin for flang's front end. Flang has no hook between its checks and
// its lowering, so this action takes the place of flang's own, and repeats
// their steps with ours between them. It leaves markers for the plugin in
// ../llvm.

#include "Compiler.h"
#include "Library.h"
#include "Markers.h"
#include "Steps.h"
#include "Translation.h"
#include "tree/Preprocessed.h"

#include "flang/Frontend/CompilerInstance.h"
#include "flang/Frontend/FrontendActions.h"
#include "flang/Frontend/FrontendPluginRegistry.h"
#include "flang/Lower/Bridge.h"
#include "flang/Optimizer/OpenACC/Support/RegisterOpenACCExtensions.h"
#include "flang/Optimizer/OpenMP/Support/RegisterOpenMPExtensions.h"
#include "flang/Optimizer/Passes/Pipelines.h"
#include "flang/Optimizer/Support/InitFIR.h"
#include "flang/Optimizer/Support/Utils.h"
#include "flang/Tools/CrossToolHelpers.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringSwitch.h"

using namespace Fortran::frontend;
using namespace pragmata;
using namespace pragmata::fortran;
using Fortran::common::LanguageFeature;
namespace json = llvm::json;

namespace {

/// `-plugin` overwrites the action that the driver has asked for.
llvm::ArrayRef<const char *> commandLine;

__attribute__((constructor)) void keepCommandLine(int count,
                                                  const char **arguments) {
  commandLine = {arguments, static_cast<size_t>(count)};
}

bool isGiven(llvm::StringRef flag) {
  return llvm::is_contained(commandLine, flag);
}

/// Shows a message as flang does.
void show(CompilerInstance &flang, const Diagnostic &message) {
  constexpr const char *labels[] = {"error", "warning", "warning", "note"};
  bool isWarning = llvm::StringRef(labels[message.severity]) == "warning";
  if (isWarning && flang.getInvocation().getDisableWarnings())
    return;
  bool isError = message.severity == Diagnostic::Error ||
                 (isWarning && flang.getInvocation().getWarnAsErr());
  if (message.line)
    llvm::errs() << message.file << ':' << message.line << ':' << message.column
                 << ": ";
  llvm::errs() << labels[isError ? Diagnostic::Error : message.severity] << ": "
               << message.message << '\n';
  clang::DiagnosticsEngine &engine = flang.getDiagnostics();
  if (isError && !engine.hasErrorOccurred())
    engine.Report(engine.getCustomDiagID(clang::DiagnosticsEngine::Error,
                                         "Could not compile %0"))
        << flang.getFrontendOpts().inputs[0].getFile();
}

void enableOpenACC(CompilerInstance &flang, bool isOn) {
  flang.getFrontendOpts().features.Enable(LanguageFeature::OpenACC, isOn);
  flang.getInvocation().getFortranOpts().features.Enable(
      LanguageFeature::OpenACC, isOn);
}

class Compilation final : public CodeGenAction {
public:
  /// Without `output`, it only checks the source.
  explicit Compilation(std::optional<BackendActionTy> output)
      : CodeGenAction(output.value_or(BackendActionTy::Backend_EmitHLFIR)),
        isWanted(output) {}

  bool run() {
    CompilerInstance &flang = getInstance();
    std::unique_ptr<TreeEditor> editor = TreeEditor::create(flang, directives);
    if (!runPrescan() || !runParse(/*emitMessages=*/false))
      return false;
    editor->prepare();
    if (hasFailed() || !runSemanticChecks() || !generateRtTypeTables())
      return false;
    editor->mark();
    if (hasFailed() || !isWanted)
      return !hasFailed();
    enableOpenACC(flang, false);
    lower();
    if (!directives.all.empty() || !directives.rows.empty() ||
        Compiler::hasDevices())
      applyDirectives(*mlirModule, directives);
    if (hasFailed() || !runPasses())
      return false;
    listRows();
    if (action != BackendActionTy::Backend_EmitHLFIR &&
        action != BackendActionTy::Backend_EmitFIR)
      translate();
    if (!hasFailed())
      llvm::cantFail(execute());
    return !hasFailed();
  }

private:
  bool beginSourceFileAction() override { return true; }
  bool hasFailed() const {
    return getInstance().getDiagnostics().hasErrorOccurred();
  }
  bool hasOpenMP() const {
    return getInstance().getFrontendOpts().features.IsEnabled(
        LanguageFeature::OpenMP);
  }

  void lower() {
    CompilerInstance &flang = getInstance();
    CompilerInvocation &options = flang.getInvocation();
    llvmCtx = std::make_unique<llvm::LLVMContext>();
    mlirCtx = std::make_unique<mlir::MLIRContext>();
    fir::support::loadDialects(*mlirCtx);
    fir::support::registerLLVMTranslation(*mlirCtx);
    mlir::DialectRegistry extensions;
    fir::acc::registerOpenACCExtensions(extensions);
    fir::omp::registerOpenMPExtensions(extensions);
    mlirCtx->appendDialectRegistry(extensions);

    Fortran::semantics::SemanticsContext &checked = flang.getSemanticsContext();
    fir::KindMapping kinds(mlirCtx.get(),
                           llvm::ArrayRef<fir::KindTy>(
                               fir::fromDefaultKinds(checked.defaultKinds())));
    auto bridge = Fortran::lower::LoweringBridge::create(
        *mlirCtx, checked, checked.defaultKinds(), checked.intrinsics(),
        checked.targetCharacteristics(), getAllCooked(flang),
        options.getTargetOpts().triple, kinds, options.getLoweringOpts(),
        options.getFrontendOpts().envDefaults,
        options.getFrontendOpts().features, flang.getTargetMachine(),
        options.getTargetOpts(), options.getCodeGenOpts());
    if (hasOpenMP()) {
      setOffloadModuleInterfaceAttributes(bridge.getModule(),
                                          options.getLangOpts());
      setOpenMPVersionAttribute(bridge.getModule(),
                                options.getLangOpts().OpenMPVersion);
    }
    if (options.getLangOpts().FastRealMod)
      bridge.getModule()->setAttr("fir.fast_real_mod",
                                  mlir::BoolAttr::get(mlirCtx.get(), true));
    parseAndLowerTree(flang, bridge);
    mlirModule = bridge.getModuleAndRelease();
  }

  bool runPasses() {
    CompilerInstance &flang = getInstance();
    const CodeGenOptions &options = flang.getInvocation().getCodeGenOpts();
    mlir::PassManager passes((*mlirModule)->getName(),
                             mlir::OpPassManager::Nesting::Implicit);
    passes.enableVerifier(false);
    (void)mlir::applyPassManagerCLOptions(passes);
    if (hasOpenMP())
      fir::createOpenMPFIRPassPipeline(
          passes,
          {flang.getInvocation().getLangOpts().OpenMPIsTargetDevice != 0,
           options.getDoConcurrentMapping()});
    bool hasRegions =
        !directives.all.empty() && action != BackendActionTy::Backend_EmitHLFIR;
    if (hasRegions)
      fir::createHLFIRToFIRPassPipeline(
          passes,
          hasOpenMP() ? fir::EnableOpenMP::Full : fir::EnableOpenMP::None,
          // A kernel cannot call flang's runtime for an array statement.
          options.OptimizationLevel || Compiler::hasDevices()
              ? llvm::OptimizationLevel::O2
              : llvm::OptimizationLevel::O0);
    if (failed(mlir::verify(*mlirModule)) || failed(passes.run(*mlirModule))) {
      Compiler::get().fail("the lowering of this file is invalid");
      return false;
    }
    if (hasRegions) {
      describeStrides(*mlirModule);
      reportRuntimeCalls(*mlirModule, directives);
    }
    return true;
  }

  void listRows() {
    for (const Row &row : directives.rows) {
      json::Object fields = row.identify();
      if (!row.status.empty())
        fields["outcome"] = json::Array{row.status, row.detail};
      Compiler::get().directives.push_back(std::move(fields));
    }
  }

  void generateUnverified() {
    auto whole = std::exchange(mlirModule, makeSample(*mlirModule));
    generateLLVMIR();
    mlirModule = std::move(whole);
    if (llvmModule)
      llvmModule = translateLike(*llvmModule, *mlirModule, getInstance(),
                                 getCurrentFile());
    if (!llvmModule)
      Compiler::get().fail("this file cannot be lowered to LLVM IR");
  }

  void translate() {
    CodeGenOptions &options = getInstance().getInvocation().getCodeGenOpts();
    // Reasons name lines. Tracking them takes time, which plain code is spared.
    if (!directives.all.empty() &&
        options.getDebugInfo() == llvm::codegenoptions::NoDebugInfo) {
      options.setDebugInfo(llvm::codegenoptions::DebugLineTablesOnly);
      Compiler::get().addedLocations = true;
    }
    Compiler::get().sentinel = "!$pragmata";
    if (directives.all.empty() || options.SaveTempsDir)
      generateLLVMIR();
    else
      generateUnverified();
    if (!llvmModule)
      return;
    if (!Compiler::hasDevices())
      linkLibrary(*llvmModule);
    // Clang says so itself. It keeps variables where a debugger finds them.
    if (options.OptimizationLevel == 0)
      for (llvm::Function *host : declareMarkers(*llvmModule)) {
        host->removeFnAttr(llvm::Attribute::AlwaysInline);
        host->addFnAttr(llvm::Attribute::OptimizeNone);
        host->addFnAttr(llvm::Attribute::NoInline);
      }
  }

  bool isWanted;
  Directives directives;
};

std::optional<BackendActionTy> requestedOutput() {
  for (auto [flag, output] :
       {std::pair("-emit-hlfir", BackendActionTy::Backend_EmitHLFIR),
        std::pair("-emit-fir", BackendActionTy::Backend_EmitFIR),
        std::pair("-emit-llvm", BackendActionTy::Backend_EmitLL),
        std::pair("-emit-llvm-bc", BackendActionTy::Backend_EmitBC),
        std::pair("-S", BackendActionTy::Backend_EmitAssembly),
        std::pair("-emit-obj", BackendActionTy::Backend_EmitObj)})
    if (isGiven(flag))
      return output;
  return std::nullopt;
}

void preprocess(CompilerInstance &flang, const FrontendInputFile &input) {
  llvm::SmallString<0> text;
  flang.setOutputStream(std::make_unique<llvm::raw_svector_ostream>(text));
  PrintPreprocessedAction plain;
  if (!plain.beginSourceFile(flang, input))
    return;
  llvm::cantFail(plain.execute());
  flang.setOutputStream(nullptr);
  if (auto output = flang.createDefaultOutputFile(true, input.getFile()))
    *output << (flang.getInvocation().getPreprocessorOpts().showMacros
                    ? std::string(text)
                    : restoreHints(text, flang));
}

/// Flang's own action, for IR.
std::unique_ptr<FrontendAction> plainAction(const FrontendInputFile &input) {
  struct Plain final : CodeGenAction {
    explicit Plain(BackendActionTy output) : CodeGenAction(output) {}
  };
  if (input.getKind().getLanguage() != Language::Fortran && requestedOutput())
    return std::make_unique<Plain>(*requestedOutput());
  return nullptr;
}

struct MarkDirectives final : PluginParseTreeAction {
  bool beginSourceFileAction() override { return true; }

  void executeAction() override {
    CompilerInstance &flang = getInstance();
    Compiler::get().diagnose = [&](const Diagnostic &message) {
      show(flang, message);
    };
    Compiler::get().hasImplicitRoutines = true;
    enableOpenACC(flang, true);
    if (isGiven("-E"))
      return preprocess(flang, getCurrentInput());
    if (std::unique_ptr<FrontendAction> plain =
            plainAction(getCurrentInput())) {
      if (plain->beginSourceFile(flang, getCurrentInput()))
        llvm::cantFail(plain->execute());
      return;
    }
    Compilation compilation(requestedOutput());
    compilation.setInstance(&flang);
    compilation.setCurrentInput(getCurrentInput());
    compilation.run();
    Compiler::get().finish();
  }
};

const FrontendPluginRegistry::Add<MarkDirectives>
    registration("pragmata", "leaves directives as markers");

} // namespace
