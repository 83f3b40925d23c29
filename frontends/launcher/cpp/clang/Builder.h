// Builds statements, expressions and marker calls for one function.

#pragma once

#include "Markers.h"

#include "clang/AST/Expr.h"

namespace clang {
class Sema;
} // namespace clang

namespace pragmata {

using Statements = llvm::SmallVector<clang::Stmt *>;

struct Builder {
  Builder at(clang::SourceLocation other) const {
    return {sema, function, other};
  }
  clang::ASTContext &context() const;
  void error(const llvm::Twine &message) const;

  /// A `long long`, as all numbers that markers take.
  clang::Expr *number(int64_t) const;
  clang::Expr *toNumber(clang::Expr *) const;
  clang::Expr *sizeOf(clang::QualType) const;
  clang::Expr *convert(clang::Expr *, clang::QualType) const;
  clang::Expr *binary(clang::Expr *, clang::BinaryOperatorKind,
                      clang::Expr *) const;
  clang::Expr *builtin(unsigned id, llvm::ArrayRef<clang::Expr *>) const;

  /// The value of an expression, with an array decayed to a pointer.
  clang::Expr *load(clang::Expr *) const;
  clang::Expr *addressOf(clang::Expr *) const;
  /// The object of type `type` at `pointer`.
  clang::Expr *objectAt(clang::Expr *pointer, clang::QualType type) const;
  /// The real or the imaginary part of a complex variable, or else all of it.
  clang::Expr *partOf(clang::Expr *, clang::UnaryOperatorKind) const;
  clang::Expr *refer(clang::VarDecl *) const;

  /// Appends the declaration of a variable, and returns a reference to it. With
  /// no `name` a debugger does not show it.
  clang::Expr *declare(Statements &, clang::QualType, clang::Expr *initial,
                       llvm::StringRef name = "") const;
  /// Evaluates `value` once, and returns what reads it again.
  clang::Expr *save(Statements &, clang::Expr *value) const;
  clang::Stmt *block(llvm::ArrayRef<clang::Stmt *>) const;

  /// A C string.
  clang::Expr *text(llvm::StringRef) const;
  /// Declares a function that never throws, whatever the source declares.
  clang::FunctionDecl *external(llvm::StringRef symbol, clang::QualType result,
                                llvm::ArrayRef<clang::QualType>) const;
  clang::Expr *callExternal(llvm::StringRef symbol,
                            llvm::ArrayRef<clang::Expr *> operands,
                            clang::QualType result) const;

  /// A number that no other marker has.
  static unsigned newId();
  /// A marker with a value.
  clang::Expr *call(MarkerKind, unsigned id, llvm::json::Object fields,
                    llvm::ArrayRef<clang::Expr *> operands,
                    clang::QualType result) const;
  /// A marker that constant evaluation skips.
  clang::Stmt *mark(MarkerKind, unsigned id, llvm::json::Object fields = {},
                    llvm::ArrayRef<clang::Expr *> operands = {}) const;

  clang::Sema &sema;
  clang::FunctionDecl *function;
  clang::SourceLocation location;
};

} // namespace pragmata
