// Data clauses and queues, as calls of the runtime. `pragmata_interface::calls`
// describes those.

#pragma once

#include "Copies.h"

#include "clang/AST/StmtOpenACC.h"

namespace pragmata {

class DataDirective {
public:
  /// What it builds is appended to `statements`.
  DataDirective(const Builder &b,
                llvm::ArrayRef<const clang::OpenACCClause *> clauses,
                Statements &statements)
      : b(b), clauses(clauses), statements(statements) {}

  /// Opens it with its clauses. Returns its depth.
  clang::Expr *open(std::string words);
  /// The same for a `wait` directive.
  clang::Expr *openWait(clang::OpenACCWaitConstruct &);
  /// Tells the runtime the names and the sizes of what a construct uses.
  void introduce(clang::Stmt *body, const Uses &, bool isDefaultPresent);
  void begin();
  clang::Stmt *close(clang::Expr *depth) const;
  /// Declares a variable that closes it at the end of its scope.
  clang::Stmt *closeOnExit(clang::Expr *depth) const;

  /// Gives the body of `host_data` the device's addresses.
  void useDevice(Frame &);
  /// Does what `init`, `shutdown` or `set` asks for.
  void control(clang::OpenACCDirectiveKind);

private:
  template <typename Clause> const Clause *find() const;
  clang::Expr *condition();
  void await(clang::Expr *device, llvm::ArrayRef<clang::Expr *> queues);
  void add(const llvm::Twine &words, clang::Expr *listed);
  void addSection(const llvm::Twine &words, clang::Expr *listed);
  void variable(const llvm::Twine &words, llvm::StringRef name,
                clang::Expr *base, clang::Expr *bytes,
                clang::Expr *pointer = nullptr);
  void call(llvm::StringRef name, llvm::ArrayRef<clang::Expr *> operands);

  Builder b;
  llvm::ArrayRef<const clang::OpenACCClause *> clauses;
  Statements &statements;
};

/// `file:line:column`.
std::string siteOf(const clang::SourceManager &, clang::SourceLocation);

/// The name of a data clause, without any old prefix.
llvm::StringRef dataClauseName(const clang::OpenACCClause &);

} // namespace pragmata
