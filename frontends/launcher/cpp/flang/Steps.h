// The steps that the plugin adds to flang's own, in their order.

#pragma once

#include "Directives.h"

#include <memory>

namespace Fortran::frontend {
class CompilerInstance;
} // namespace Fortran::frontend

namespace mlir {
class ModuleOp;
} // namespace mlir

namespace pragmata::fortran {

/// Edits the parse tree on both sides of flang's semantic checks.
class TreeEditor {
public:
  static std::unique_ptr<TreeEditor>
  create(Fortran::frontend::CompilerInstance &, Directives &);
  virtual ~TreeEditor() = default;

  /// Takes out the directives that flang is not to check.
  virtual void prepare() = 0;
  /// Replaces all directives by marks.
  virtual void mark() = 0;
};

/// Gives variables their copies, and replaces the marks by markers.
void applyDirectives(mlir::ModuleOp, Directives &);

/// Declares the function of each marker that has none yet.
void declareCallees(mlir::ModuleOp);

/// Tells the raiser which arrays with a descriptor are likely to be dense.
void describeStrides(mlir::ModuleOp);

/// Names in the report the array statements that have not become loops.
void reportRuntimeCalls(mlir::ModuleOp, Directives &);

} // namespace pragmata::fortran
