// Calls of the runtime for devices. `pragmata_interface::calls` describes them.

#pragma once

#include "Regions.h"

namespace pragmata::fortran {

/// Opens the directive ahead of `region`, and closes it wherever that ends.
void openDirective(Region &region);

/// Has each allocation of a variable in `declare` act on the device too, and
/// replaces the calls of those routines that a library cannot serve.
void lowerActions(mlir::func::FuncOp);

/// Hides that variables share the storage of a COMMON block or an EQUIVALENCE.
/// On a device, each may be in another place.
void separateMembers(mlir::func::FuncOp);

/// The value that the scalar at `address` has on the construct's device.
Value readMirror(Builder &, Value address);
void writeMirror(Builder &, Value value, Value address);

} // namespace pragmata::fortran
