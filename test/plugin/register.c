// Has a context load a dialect through the C API, and prints the dialect's
// name.

#include "pragmata-c/Pragmata.h"

#include <stdio.h>

int main(void) {
  MlirContext context = mlirContextCreate();
  MlirDialect dialect =
      mlirDialectHandleLoadDialect(mlirGetDialectHandle__oacc__(), context);
  MlirStringRef name = mlirDialectGetNamespace(dialect);
  printf("%.*s\n", (int)name.length, name.data);
  mlirContextDestroy(context);
}
