// The entry points that mlir-opt looks for in a plugin.

#include "pragmata-c/Pragmata.h"

#include "mlir/CAPI/IR.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

void pragmataRegisterDialects(MlirDialectRegistry registry) {
  for (MlirDialectHandle handle :
       {mlirGetDialectHandle__hint__(), mlirGetDialectHandle__oacc__(),
        mlirGetDialectHandle__cache__(), mlirGetDialectHandle__feature__()})
    mlirDialectHandleInsertDialect(handle, registry);
}

extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Pragmata", PRAGMATA_VERSION,
          [](mlir::DialectRegistry *registry) {
            pragmataRegisterDialects(wrap(registry));
          }};
}

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Pragmata", PRAGMATA_VERSION,
          pragmataRegisterPasses};
}
