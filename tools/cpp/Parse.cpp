// The C API cannot name a module's source and take it from memory at once.

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

extern "C" MlirModule pragmataParse(MlirContext context, MlirStringRef name,
                                    MlirStringRef bytes, bool verifies) {
  // A diagnostic shows the source line, which says more than the operation
  // would.
  unwrap(context)->printOpOnDiagnostic(false);
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(unwrap(bytes), unwrap(name)), {});
  mlir::ParserConfig config(unwrap(context), verifies);
  return wrap(mlir::parseSourceFile<mlir::ModuleOp>(sources, config).release());
}
