// Pragmata's dialects and passes, in the style of MLIR's C API.

#ifndef PRAGMATA_C_PRAGMATA_H
#define PRAGMATA_C_PRAGMATA_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Hint, hint);
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Oacc, oacc);
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Cache, cache);
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Feature, feature);

/// Adds all four dialects to `registry`.
MLIR_CAPI_EXPORTED void pragmataRegisterDialects(MlirDialectRegistry registry);

/// Makes the passes and pipelines known by name. The pipelines also need
/// upstream's passes and dialects to be registered. Later calls do nothing.
MLIR_CAPI_EXPORTED void pragmataRegisterPasses(void);

#ifdef __cplusplus
}
#endif

#endif // PRAGMATA_C_PRAGMATA_H
