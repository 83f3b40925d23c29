// The variables of `private`, `firstprivate` and `reduction`.
//
// A private scalar becomes a local variable, and so an SSA value. Arrays and
// reductions get a `Copy` marker, and the compiler allocates, initializes and
// combines their copies. What has a descriptor or needs finalizing is assigned
// to an allocatable in each iteration or gang.

#pragma once

#include "Effects.h"
#include "Regions.h"

namespace pragmata::fortran {

/// Mark the declarations that `shadow` and `packArrays` make.
constexpr llvm::StringLiteral shadowAttribute = "pragmata.shadow";
constexpr llvm::StringLiteral packedAttribute = "pragmata.packed";

/// Makes contiguous, while `region` runs, the arrays of which it or a directive
/// within it makes copies.
void packArrays(Region &region, Effects &);

/// Gives the scope of `region` its copies.
void copyVariables(Region &region, Effects &);

/// Has `scope` find the data of `variable` at the address that `translate`
/// gives.
void readdress(Builder &, const Extent &scope, Value variable,
               llvm::function_ref<Value(Value)> translate);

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
