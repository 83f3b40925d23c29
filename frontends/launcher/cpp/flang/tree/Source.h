// Places in the source, and the rows and messages that refer to them.

#pragma once

#include "../Directives.h"
#include "../walk/Walk.h"

#include "flang/Frontend/CompilerInstance.h"
#include "flang/Parser/parsing.h"
#include "flang/Semantics/tools.h"

namespace pragmata::fortran {

namespace evaluate = Fortran::evaluate;
namespace semantics = Fortran::semantics;

struct Source {
  /// The whole line of the preprocessed source in which `part` starts.
  parser::CharBlock lineOf(parser::CharBlock part) const;
  parser::SourcePosition positionOf(parser::CharBlock part) const;
  /// A new row for the directive or the statement in that line.
  Row &addRow(parser::CharBlock part) const;
  Row &addRow(const parser::SourcePosition &, llvm::StringRef text) const;
  void error(parser::CharBlock, const llvm::Twine &message) const;

  semantics::SemanticsContext &context() const {
    return flang.getSemanticsContext();
  }
  parser::Program &tree() const { return *flang.getParsing().parseTree(); }

  Fortran::frontend::CompilerInstance &flang;
  Directives &directives;
};

} // namespace pragmata::fortran
