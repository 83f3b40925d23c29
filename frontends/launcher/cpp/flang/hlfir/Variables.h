// Variables and their parts, and Fortran's rules for which of them may overlap.

#pragma once

#include "Ir.h"

namespace pragmata::fortran {

/// The memory that a variable has under all of its names, in any procedure.
struct Storage {
  static Storage of(hlfir::DeclareOp);
  bool overlaps(const Storage &other) const {
    return owner == other.owner && start < other.end && other.start < end;
  }

  /// The name of the variable, or what holds its COMMON or EQUIVALENCE.
  const void *owner;
  uint64_t start = 0, end = UINT64_MAX;
};

/// How a variable or a part of one is reached.
struct Path {
  static Path of(Value);
  bool mayOverlap(const Path &other) const;

  /// Null for a temporary.
  hlfir::DeclareOp root;
  /// From the root on.
  SmallVector<hlfir::DesignateOp> parts;
  /// Whether it leads through a pointer, and whether one may lead to it.
  bool isPointee = false, isTarget = false;
};

/// The value of which `value` is a part, a descriptor or a conversion.
Value viewedBy(Value value);

std::string nameOf(hlfir::DeclareOp);
bool has(hlfir::DeclareOp, fir::FortranVariableFlagsEnum);
/// Whether it is one number or logical, and no pointer or allocatable.
bool isPlainScalar(Value variable);
/// Whether it is in a module or in COMMON.
bool isGlobal(hlfir::DeclareOp);
/// Whether it ends with its procedure, or with the program.
bool isLocal(hlfir::DeclareOp);
/// Whether it is an associate name.
bool isSecondName(hlfir::DeclareOp);

/// The variables from outside `extent` that it uses, in the order of use.
SmallVector<hlfir::DeclareOp> variablesOf(const Extent &extent);

/// Makes two steps of `record%array(i)`, so that the array has a value.
void splitSubscripts(hlfir::DesignateOp);

/// Lets `extent` use `replacement` wherever it uses the variable `old`.
void substitute(const Extent &extent, Value old, Value replacement);

/// Whether the optional argument `variable` is present. Null for all others.
Value presenceOf(Builder &, Value variable);

/// A variable like `model` whose memory or descriptor is `memory`.
Value declareLike(Builder &, Value model, Value memory);

} // namespace pragmata::fortran
