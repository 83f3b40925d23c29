// MLIR's own opt driver, which its C API does not reach. See src/cli/opt.rs.

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Debug/Counter.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Support/Timing.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;

namespace {

/// Exposes the `unique_ptr`s of a pass manager, so that passes can be
/// reordered.
struct OwningIterator : OpPassManager::pass_iterator {
  explicit OwningIterator(OpPassManager::pass_iterator position)
      : OpPassManager::pass_iterator(position) {}
  using OpPassManager::pass_iterator::wrapped;
};

/// Puts the pass `name` ahead of the others, if there are any and it is not
/// there.
LogicalResult prepend(StringRef name, PassManager &manager) {
  if (manager.empty() || manager.begin()->getArgument() == name ||
      manager.begin()->getArgument() == "oacc-import")
    return success();
  if (failed(parsePassPipeline(name, manager)))
    return failure();
  auto *end = OwningIterator(manager.end()).wrapped();
  std::rotate(OwningIterator(manager.begin()).wrapped(), end - 1, end);
  return success();
}

} // namespace

extern "C" {

struct PragmataOptRequest {
  MlirStringRef input, output;
  /// Dialects or passes are to be listed, and no input is needed.
  bool onlyLists;
};

/// Parses the command line, or says through `onError` why it cannot.
bool pragmataOptParse(int argc, const char *const *argv,
                      MlirDialectRegistry registry, PragmataOptRequest *request,
                      MlirStringCallback onError, void *data) {
  static llvm::cl::opt<std::string> input(llvm::cl::Positional,
                                          llvm::cl::desc("<input file>"),
                                          llvm::cl::init("-"));
  static llvm::cl::opt<std::string> output(
      "o", llvm::cl::desc("Output filename"), llvm::cl::value_desc("filename"),
      llvm::cl::init("-"));
  MlirOptMainConfig::registerCLOptions(*unwrap(registry));
  registerAsmPrinterCLOptions();
  registerMLIRContextCLOptions();
  registerPassManagerCLOptions();
  registerDefaultTimingManagerCLOptions();
  tracing::DebugCounter::registerCLOptions();
  std::string text;
  llvm::raw_string_ostream errors(text);
  bool parsed = llvm::cl::ParseCommandLineOptions(argc, argv, "", &errors);
  onError(wrap(text), data);
  auto config = MlirOptMainConfig::createFromCLOptions();
  *request = {wrap(input), wrap(output),
              config.shouldShowDialects() || config.shouldListPasses()};
  return parsed;
}

/// Runs the passes on `source`, `first` ahead of them, and hands the result to
/// `write`. Returns 0, 1 if the input is refused, or 2 if the passes are.
int pragmataOptRun(MlirDialectRegistry registry, MlirStringRef name,
                   MlirStringRef source, MlirStringRef first,
                   MlirStringCallback write, void *data) {
  const auto asked = MlirOptMainConfig::createFromCLOptions();
  bool isUsageWrong = false;
  auto config = asked;
  config.setPassPipelineSetupFn([&](PassManager &manager) {
    isUsageWrong = failed(asked.setupPassPipeline(manager));
    return isUsageWrong ? failure() : prepend(unwrap(first), manager);
  });
  std::string result;
  llvm::raw_string_ostream output(result);
  auto buffer =
      llvm::MemoryBuffer::getMemBufferCopy(unwrap(source), unwrap(name));
  bool ran = succeeded(
      MlirOptMain(output, std::move(buffer), *unwrap(registry), config));
  write(wrap(result), data);
  return ran ? 0 : isUsageWrong ? 2 : 1;
}
}
