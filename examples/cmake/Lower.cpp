// Lowers a file with directives to the LLVM dialect, through MLIR's C++ API.

#include "pragmata-c/Pragmata.h"

#include "mlir/CAPI/IR.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

int main(int count, char **arguments) {
  if (count != 2) {
    llvm::errs() << "usage: lower FILE\n";
    return 2;
  }
  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  mlir::registerAllPasses();
  pragmataRegisterDialects(wrap(&registry));
  pragmataRegisterPasses();

  mlir::MLIRContext context(registry);
  auto module = mlir::parseSourceFile<mlir::ModuleOp>(arguments[1], &context);
  mlir::PassManager passes(&context);
  if (!module || failed(mlir::parsePassPipeline("pragmata-to-llvm", passes)) ||
      failed(passes.run(*module)))
    return 1;
  module->print(llvm::outs());
}
