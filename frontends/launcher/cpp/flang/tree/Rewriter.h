// Replaces the directives of a checked parse tree by marks around plain code.

#pragma once

#include "../Steps.h"
#include "Clauses.h"
#include "Detached.h"
#include "Hints.h"

#include "llvm/ADT/DenseSet.h"

namespace pragmata::fortran {

class Rewriter final : public TreeEditor {
public:
  explicit Rewriter(const Source &source) : source(source) {}

  void prepare() override;
  void mark() override;

private:
  /// What holds at the statement that is being rewritten.
  struct Context {
    const Directive *compute = nullptr;
    /// The variables in the data clauses of the enclosing directives.
    llvm::DenseSet<const semantics::Symbol *> mapped;
    bool isInLoopDirective = false, isInConcurrent = false, isInOpenMP = false;
    std::optional<llvm::acc::DefaultValue> byDefault;
    /// Whether a DO CONCURRENT with no directive is shared out.
    bool sharesConcurrent = false;
    /// Whether a hint around here can refer to loops by their counters.
    bool namesLoops = false;
  };

  // Rewriter.cpp
  void rewriteWithin(Node);
  void rewriteAll(parser::Block &);
  void declare(parser::OpenACCDeclarativeConstruct &);
  void findDeclaredData();
  parser::Block encloseData(parser::CharBlock place, Row &,
                            llvm::StringRef kind, parser::AccClauseList &,
                            parser::Block &&body);
  void addMapped(const parser::AccClauseList &);
  std::optional<parser::Block> rewrite(parser::ExecutionPartConstruct &);
  parser::Block rewrite(parser::OpenACCBlockConstruct &);
  parser::Block rewrite(parser::OpenACCCombinedConstruct &);
  parser::Block rewrite(parser::OpenACCLoopConstruct &);
  parser::Block rewrite(parser::OpenACCAtomicConstruct &);
  parser::Block rewrite(parser::OpenACCStandaloneConstruct &);
  parser::Block rewrite(parser::OpenACCCacheConstruct &);
  parser::Block rewrite(parser::OpenACCWaitConstruct &);
  parser::Block rewrite(parser::OpenACCEndConstruct &) { return {}; }
  void enterCompute(Marks &, parser::AccClauseList &, Share,
                    const parser::Block &);
  bool isMapped(const semantics::Symbol &) const;
  void checkDefaultNone(const parser::AccClauseList &,
                        const parser::Block &) const;

  // Loops.cpp
  parser::Block rewriteLoop(parser::Block &&loop, Row *,
                            parser::AccClauseList *, Share);
  std::optional<parser::Block>
  rewritePlainLoop(parser::ExecutionPartConstruct &);
  std::optional<parser::Block>
  rewriteAutomatically(parser::ExecutionPartConstruct &);
  void addHints(Marks &, std::vector<Hint>, parser::CharBlock place,
                const Names &);
  bool startsOwnConstruct(parser::CharBlock concurrent) const;

  Source source;
  Hints hints;
  Detached detached;
  Context context;
  llvm::DenseSet<const semantics::Symbol *> declared, innerProcedures;
  /// The variables that any directive so far may have put on a device.
  llvm::DenseSet<const semantics::Symbol *> everMapped;
  llvm::DenseMap<const parser::OpenACCStandaloneDeclarativeConstruct *, Row *>
      rowsOfDeclares;
  /// A `declare` directive that holds while a procedure runs.
  struct Declared {
    parser::CharBlock place;
    Row *row;
    parser::AccClauseList clauses;
  };
  /// By the procedure's statements.
  std::map<parser::Block *, std::vector<Declared>> declaredFor;
  /// Whether a DO CONCURRENT outside all constructs gets one of its own.
  bool sharesAllConcurrent = false;
};

/// The variables of the DO loops in `block`.
Names countersIn(const parser::Block &block);

} // namespace pragmata::fortran
