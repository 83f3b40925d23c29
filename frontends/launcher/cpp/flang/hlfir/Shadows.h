// Local variables that stand in for scalars, and so become SSA values.

#pragma once

#include "Regions.h"

namespace pragmata::fortran {

/// Marks the declarations that `shadow` makes.
constexpr llvm::StringLiteral shadowAttribute = "pragmata.shadow";

/// The value of a scalar, or zero if it is absent. If it `isMirrored`, that is
/// the value on the construct's device.
Value loadScalar(Builder &, Value variable, bool isMirrored = false);

/// Declares a scalar with the value `initial`, and has `scope` use it in place
/// of `variable`.
Value shadow(Builder &, const Extent &scope, Value variable, Value initial);

/// Gives `variable` the value `last`. One that may be a constant or that other
/// threads may use is only written if that differs from `first`.
void writeBack(Builder &, Value variable, Value first, Value last,
               bool isMirrored = false);

/// The real and the imaginary part of a complex number, or else the number.
SmallVector<Value> partsOf(Builder &, Value number);

} // namespace pragmata::fortran
