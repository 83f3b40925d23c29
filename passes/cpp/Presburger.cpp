// MLIR's integer solver, which has no C API. See src/analysis/presburger.rs.

#include "mlir/Analysis/Presburger/IntegerRelation.h"

using namespace mlir::presburger;

/// Each row has a coefficient for each variable, then a constant. The first
/// `equalities` rows are to be zero, and the rest at least zero.
extern "C" bool pragmataHasIntegerSolution(const int64_t *rows, size_t count,
                                           size_t equalities,
                                           unsigned variables) {
  IntegerPolyhedron set(PresburgerSpace::getSetSpace(variables));
  for (size_t index = 0; index < count; ++index) {
    llvm::ArrayRef<int64_t> row(rows + index * (variables + 1), variables + 1);
    if (index < equalities)
      set.addEquality(row);
    else
      set.addInequality(row);
  }
  return !set.isEmptyByGCDTest() && !set.isIntegerEmpty();
}
