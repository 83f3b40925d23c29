#include "Translation.h"

#include "flang/Optimizer/Passes/Pipelines.h"
#include "flang/Tools/CrossToolHelpers.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Target/LLVMIR/Export.h"

using namespace pragmata;

namespace {

constexpr llvm::StringLiteral sampleName = "_QQsample";

MLIRToLLVMPassPipelineConfig
configure(Fortran::frontend::CompilerInvocation &options,
          const llvm::Function &sample) {
  using Level = llvm::OptimizationLevel;
  const Level levels[] = {Level::O0, Level::O1, Level::O2, Level::O3};
  const auto &code = options.getCodeGenOpts();
  const auto &lowering = options.getLoweringOpts();
  MLIRToLLVMPassPipelineConfig config(levels[code.OptimizationLevel], code,
                                      lowering.getMathOptions());
  fir::registerDefaultInlinerPass(config);
  config.EnableOpenMP = options.getFrontendOpts().features.IsEnabled(
      Fortran::common::LanguageFeature::OpenMP);
  config.EnableOpenMPSimd = options.getLangOpts().OpenMPSimd;
  config.NSWOnLoopVarInc = !lowering.getIntegerWrapAround();
  config.ComplexRange = code.getComplexRange();
  if (auto range = sample.getFnAttribute(llvm::Attribute::VScaleRange);
      range.isValid()) {
    config.VScaleMin = range.getVScaleRangeMin();
    config.VScaleMax = range.getVScaleRangeMax().value_or(0);
  }
  return config;
}

} // namespace

mlir::OwningOpRef<mlir::ModuleOp> fortran::makeSample(mlir::ModuleOp module) {
  mlir::OwningOpRef sample = mlir::ModuleOp::create(module.getLoc());
  (*sample)->setAttrs(module->getAttrDictionary());
  auto builder = mlir::OpBuilder::atBlockEnd(sample->getBody());
  auto function = mlir::func::FuncOp::create(
      builder, module.getLoc(), sampleName, builder.getFunctionType({}, {}));
  builder.setInsertionPointToEnd(function.addEntryBlock());
  mlir::func::ReturnOp::create(builder, module.getLoc());
  return sample;
}

std::unique_ptr<llvm::Module>
fortran::translateLike(const llvm::Module &sample, mlir::ModuleOp module,
                       Fortran::frontend::CompilerInstance &flang,
                       llvm::StringRef file) {
  mlir::PassManager passes(module->getName(),
                           mlir::OpPassManager::Nesting::Implicit);
  passes.enableVerifier(false);
  auto config =
      configure(flang.getInvocation(), *sample.getFunction(sampleName));
  // The whole pipeline begins by lowering HLFIR, and only OpenMP needs more.
  if (config.EnableOpenMP || config.EnableOpenMPSimd) {
    fir::createMLIRToLLVMPassPipeline(passes, config, file);
  } else {
    fir::createDefaultFIROptimizerPassPipeline(passes, config);
    fir::createDefaultFIRCodeGenPassPipeline(passes, config, file);
  }
  (void)mlir::applyPassManagerCLOptions(passes);
  if (failed(passes.run(module)) || failed(mlir::verify(module)))
    return nullptr;
  auto translated = mlir::translateModuleToLLVMIR(module, sample.getContext(),
                                                  sample.getName());
  llvm::SmallVector<llvm::Module::ModuleFlagEntry> flags;
  sample.getModuleFlagsMetadata(flags);
  for (auto [behavior, key, value] : flags)
    if (translated && !translated->getModuleFlag(key->getString()))
      translated->addModuleFlag(behavior, key->getString(), value);
  return translated;
}
