// The C API cannot name a module's source and take it from memory at once.

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace {

/// Some of upstream's verifiers fail without a word.
LogicalResult verifyAloud(ModuleOp module) {
  bool hasSpoken = false;
  ScopedDiagnosticHandler listener(module.getContext(), [&](Diagnostic &it) {
    hasSpoken |= it.getSeverity() == DiagnosticSeverity::Error;
    return failure();
  });
  if (succeeded(verify(module)))
    return success();
  if (!hasSpoken)
    module.walk([](Operation *op) {
      if (succeeded(verify(op, /*verifyRecursively=*/false)))
        return WalkResult::advance();
      op->emitOpError("is rejected by MLIR's verifier, which gives no reason");
      return WalkResult::interrupt();
    });
  return failure();
}

} // namespace

extern "C" MlirModule pragmataParse(MlirContext context, MlirStringRef name,
                                    MlirStringRef bytes, bool verifies) {
  // A diagnostic shows the source line, which says more than the operation
  // would.
  unwrap(context)->printOpOnDiagnostic(false);
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(unwrap(bytes), unwrap(name)), {});
  ParserConfig config(unwrap(context), /*verifyAfterParse=*/false);
  auto module = parseSourceFile<ModuleOp>(sources, config);
  if (module && verifies && failed(verifyAloud(*module)))
    return {};
  return wrap(module.release());
}
