// Flang's checks of an OpenACC construct are not to see its code. They resolve
// its names anew, sometimes to other variables, crash on some nests, and reject
// much that other compilers take.
//
// So while flang checks the program, each directive is set aside. Statements
// that mean nothing stand in for it, and get its names and expressions
// resolved:
//
//   !$acc loop gang(n) private(w)   =>   !dir$ prefetch w
//                                        !$acc wait(n)

#pragma once

#include "Source.h"

namespace pragmata::fortran {

class Detached {
public:
  /// Returns whether the source has any executable directive.
  bool detach(const Source &);
  void reattach(const Source &);

private:
  struct Entry {
    parser::OpenACCConstruct construct;
    parser::CharBlock place;
    /// Where that goes back which has been lent to the statements.
    std::vector<parser::Designator *> designators = {};
    std::vector<parser::Expr *> numbers = {};
    parser::Expr *condition = nullptr;
    /// The condition of `self`, and the statement of its own that has it.
    parser::Expr *onHost = nullptr;
    const parser::OpenACCConstruct *second = nullptr;
    /// The statement that follows its block, if it has one.
    const parser::OpenACCConstruct *end = nullptr;
  };

  parser::Block standInsFor(const Source &, parser::OpenACCConstruct &&);
  void restore(const Source &, parser::Block &, parser::Block::iterator,
               Entry &);

  /// By their `wait` statements.
  std::map<const parser::OpenACCConstruct *, std::unique_ptr<Entry>> entries;
};

} // namespace pragmata::fortran
