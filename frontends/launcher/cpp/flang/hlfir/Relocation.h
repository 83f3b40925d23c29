// Has a scope find a variable in other memory.

#pragma once

#include "Regions.h"

namespace pragmata::fortran {

/// Where the elements of a variable lie. All is zero if there are none.
struct Layout {
  static Layout of(Builder &b, Value variable, hlfir::DesignateOp section = {});

  Value address, length;
  SmallVector<Value> lowers, extents;
  /// The elements from the first to the last of the section.
  Value first, count;
};

/// Has `scope` use the variable that has `memory`, and returns that.
Value moveTo(Builder &, const Extent &scope, Value variable, Value memory);

/// The same for elements that lie side by side at `address`. Those of `mold`
/// have the dynamic type.
Value relocate(Builder &, const Extent &scope, Value variable, const Layout &,
               Value address, Value mold = {});

/// Has `scope` find the data of `variable` at the address that `translate`
/// gives.
void readdress(Builder &, const Extent &scope, Value variable,
               llvm::function_ref<Value(Value)> translate);

} // namespace pragmata::fortran
