#include "Automatic.h"

#include "Compiler.h"
#include "Uses.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/StmtCXX.h"
#include "clang/AST/StmtOpenACC.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;
using namespace pragmata;

namespace {

/// How deep in calls the body of a loop is followed.
constexpr unsigned maxCallDepth = 8;

class NestFinder {
public:
  NestFinder(ASTContext &context, Directives &directives)
      : context(context), directives(directives) {}

  void visit(Stmt *statement) {
    if (!statement || hasOwnSchedule(statement) || isa<LambdaExpr>(statement))
      return;
    if (!isa<ForStmt, CXXForRangeStmt>(statement) ||
        !onlyComputes(statement, 0))
      return (void)llvm::for_each(statement->children(),
                                  [&](Stmt *child) { visit(child); });
    Directive &own = directives.at(statement->getBeginLoc(), autoFlag);
    own.name = autoFlag;
    chosen.emplace_back(statement->getBeginLoc(), &own);
  }

  SmallVector<std::pair<SourceLocation, Directive *>> chosen;

private:
  bool hasOwnSchedule(Stmt *statement) const {
    if (isa<OpenACCComputeConstruct, OpenACCCombinedConstruct,
            OpenACCLoopConstruct, OMPExecutableDirective>(statement))
      return true;
    return bodyOf(statement) &&
           any_of(directives.hints.lookup(statement->getBeginLoc()),
                  [](Directive *hint) { return hint->name != autoFlag; });
  }

  /// A loop that prints, or that calls other loops, stays as it is. The nests
  /// within it count instead.
  bool onlyComputes(Stmt *statement, unsigned depth) const {
    if (hasOwnSchedule(statement) || (depth > 0 && bodyOf(statement)) ||
        isa<OpenACCConstructStmt, AsmStmt, CXXTryStmt, CXXThrowExpr, CXXNewExpr,
            CXXDeleteExpr, LabelStmt, SwitchCase, GotoStmt, IndirectGotoStmt,
            CoroutineSuspendExpr>(statement))
      return false;
    if (auto *call = dyn_cast<CallExpr>(statement);
        call && !onlyComputes(call->getDirectCallee(), depth))
      return false;
    return llvm::all_of(statement->children(), [&](Stmt *child) {
      return !child || onlyComputes(child, depth);
    });
  }

  bool onlyComputes(FunctionDecl *callee, unsigned depth) const {
    if (!callee || depth == maxCallDepth)
      return false;
    if (unsigned builtin = callee->getBuiltinID())
      return context.BuiltinInfo.isConst(builtin) ||
             context.BuiltinInfo.isConstWithoutErrnoAndExceptions(builtin) ||
             context.BuiltinInfo.isConstWithoutExceptions(builtin);
    // Clang instantiates a template only when the file ends.
    if (!callee->hasBody() && callee->isImplicitlyInstantiable())
      return callee->isInlined() || callee->isOverloadedOperator();
    return callee->hasBody() && onlyComputes(callee->getBody(), depth + 1);
  }

  ASTContext &context;
  Directives &directives;
};

} // namespace

void pragmata::addAutomaticHints(FunctionDecl &function,
                                 Directives &directives) {
  ASTContext &context = function.getASTContext();
  if (function.isConstexpr() || function.hasAttr<OpenACCRoutineDeclAttr>() ||
      function.hasAttr<OpenACCRoutineAnnotAttr>() ||
      context.getSourceManager().isInSystemHeader(function.getLocation()))
    return;
  NestFinder finder(context, directives);
  finder.visit(function.getBody());
  for (auto [location, hint] : finder.chosen)
    directives.hints[location] = {hint};
}
