// Loop hints, in the spellings of flang, gfortran, OpenMP and Pragmata.

#pragma once

#include "Source.h"

namespace pragmata::fortran {

/// It has the name and the clauses of the C pragma that means the same.
struct Hint {
  Row *row;
  std::string name;
  llvm::json::Array clauses;
};

class Hints {
public:
  /// Takes all hints out of the parse tree, and gives each its row.
  void collect(const Source &);
  /// Those ahead of the DO statement in `line`.
  std::vector<Hint> take(parser::CharBlock line);
  bool precede(parser::CharBlock line) const {
    return byLine.count(line.begin());
  }
  /// Refuses those that no loop has taken.
  void refuseRest();

private:
  bool add(Row &, parser::CharBlock next);
  bool add(const Source &, const parser::CompilerDirective &);

  std::map<const char *, std::vector<Hint>> byLine;
};

} // namespace pragmata::fortran
