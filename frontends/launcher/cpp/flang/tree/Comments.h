// The directives that flang takes for comments, so that no parse tree has them.

#pragma once

#include "Source.h"

namespace pragmata::fortran {

struct Comment {
  parser::SourcePosition place;
  /// In lower case, with its continuation lines, and starting with `!`.
  std::string text;
  /// The line of the preprocessed source that follows it in its file, if any.
  parser::CharBlock next;
};

/// Those that start with `!GCC$`, `!$pragmata` or `!$omp`, or with `!$acc` in
/// the wrong column, and that the preprocessor has not skipped.
std::vector<Comment> findComments(const Source &);

} // namespace pragmata::fortran
