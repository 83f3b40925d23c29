// Replaces the directives in one function by markers around their plain code.

#pragma once

#include "Clauses.h"
#include "Copies.h"
#include "Guards.h"

#include "clang/AST/DeclOpenACC.h"
#include "clang/AST/StmtOpenACC.h"

namespace pragmata {

class Rewriter {
public:
  /// `declared` holds the variables that `declare` directives have listed.
  Rewriter(clang::Sema &sema, clang::FunctionDecl *function,
           Directives &directives,
           const llvm::DenseSet<clang::VarDecl *> &declared)
      : builder{sema, function, function->getLocation()},
        directives(directives), guards(builder, directives),
        declared(declared) {}

  /// Returns whether the function has a loop with an OpenACC directive.
  bool run();

private:
  /// What a loop has of its OpenACC directive.
  struct LoopDirective {
    llvm::json::Object fields;
    llvm::ArrayRef<clang::Expr *> operands;
    unsigned id;
  };

  /// What holds at the statement that is being rewritten.
  struct Context {
    clang::OpenACCConstructStmt *compute = nullptr;
    /// The variables that the compute construct takes from outside.
    llvm::DenseSet<clang::VarDecl *> outer;
    /// The variables in the data clauses of the enclosing directives.
    llvm::DenseSet<clang::VarDecl *> mapped;
    /// Why all loops of the compute construct must run in order, if they must.
    std::string *inOrder = nullptr;
    std::optional<clang::OpenACCDefaultClauseKind> byDefault;
    bool isInRegion = false;
    /// Whether a pragma around here can refer to loops by their counters.
    bool namesLoops = false;
  };

  // Rewriter.cpp
  void rewrite(clang::Stmt *&);
  void rewriteChildren(clang::Stmt *);
  void rewriteBranches(clang::IfStmt &);
  void rewriteCacheAccess(clang::Stmt *&block, clang::CallExpr &);
  void unshare(clang::Stmt *&);
  clang::Stmt *enclose(clang::Stmt *, MarkerKind, unsigned id,
                       llvm::json::Object fields = {},
                       llvm::ArrayRef<clang::Expr *> operands = {});
  /// Whether only the function's own statements can access `variable`.
  bool isUnaliased(clang::VarDecl *variable) const;

  // Loops.cpp
  void rewriteLoop(clang::Stmt *&, std::optional<LoopDirective>);
  void readConstants(clang::AttributedStmt &);
  llvm::json::Object describe(const Directive &, clang::Stmt *loop,
                              llvm::SmallVector<clang::Expr *> &operands);

  // Constructs.cpp
  void rewriteDirective(clang::Stmt *&, clang::OpenACCConstructStmt &);
  void rewriteCompute(clang::Stmt *&, clang::OpenACCConstructStmt &);
  void rewriteData(clang::Stmt *&, clang::OpenACCConstructStmt &);
  void rewriteDeclare(clang::Stmt *&, clang::OpenACCDeclareDecl &);
  void rewriteLoopDirective(clang::Stmt *&loop, clang::OpenACCConstructStmt &,
                            const Clauses &);
  void copyScalars(Frame &, clang::OpenACCConstructStmt &, const Uses &);
  llvm::json::Array exposedScalars(clang::Stmt *loop) const;
  llvm::json::Object describe(clang::OpenACCConstructStmt &,
                              llvm::StringRef name, const Clauses &,
                              const Frame &);
  Directive &directiveOf(clang::OpenACCConstructStmt &);

  Builder builder;
  Directives &directives;
  Guards guards;
  const llvm::DenseSet<clang::VarDecl *> &declared;
  Context context;
  /// The statements of the template that the function is an instance of.
  llvm::DenseSet<clang::Stmt *> pattern;
  llvm::DenseSet<clang::VarDecl *> addressed;
  llvm::DenseMap<int64_t, llvm::json::Value> constants;
  bool hasLoopDirective = false;
};

/// The `declare` directive that `statement` is, if it has an effect.
clang::OpenACCDeclareDecl *declareIn(clang::Stmt *statement);

} // namespace pragmata
