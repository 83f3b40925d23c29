// MLIR's own language server, which its C API does not reach. See
// src/cli/lsp.rs.

#include "mlir/CAPI/IR.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

extern "C" bool pragmataServe(int argc, char **argv,
                              MlirDialectRegistry registry) {
  return succeeded(mlir::MlirLspServerMain(argc, argv, *unwrap(registry)));
}
