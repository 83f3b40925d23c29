#include "Rewriter.h"

#include "Compiler.h"

#include "clang/AST/StmtCXX.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Sema/EnterExpressionEvaluationContext.h"
#include "clang/Sema/Sema.h"
#include "clang/Sema/Template.h"

using namespace clang;
using namespace pragmata;
namespace json = llvm::json;

namespace {

/// The call by which a macro of pragmata.h starts the block of its access.
CallExpr *cacheCallIn(Stmt *statement) {
  auto *block = dyn_cast<CompoundStmt>(statement);
  auto *call =
      block ? dyn_cast_or_null<CallExpr>(block->body_front()) : nullptr;
  FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  return callee && callee->getIdentifier() &&
                 callee->getName() == "__pragmata_cache"
             ? call
             : nullptr;
}

/// The statement that an OpenMP directive runs.
Stmt **capturedBy(Stmt *statement) {
  auto *captured = dyn_cast<CapturedStmt>(statement);
  return captured ? reinterpret_cast<Stmt **>(captured->capture_init_end())
                  : nullptr;
}

void collectStatements(Stmt *statement, llvm::DenseSet<Stmt *> &all) {
  all.insert(statement);
  forEachChild(statement, [&](Stmt *child) { collectStatements(child, all); });
}

/// Finds the variables that are not only read and assigned.
void collectAddressed(Stmt *statement, llvm::DenseSet<VarDecl *> &all) {
  auto *load = dyn_cast<CastExpr>(statement);
  auto *unary = dyn_cast<UnaryOperator>(statement);
  auto *binary = dyn_cast<BinaryOperator>(statement);
  bool isAccess = (load && load->getCastKind() == CK_LValueToRValue) ||
                  (unary && unary->isIncrementDecrementOp()) ||
                  (binary && binary->isAssignmentOp()) ||
                  isa<OpenACCConstructStmt>(statement);
  forEachChild(statement, [&](Stmt *child) {
    auto *expression = dyn_cast<Expr>(child);
    if (!expression || !isa<DeclRefExpr>(expression->IgnoreParens()))
      collectAddressed(child, all);
    else if (!isAccess)
      all.insert(baseVariable(expression));
  });
  if (Stmt **captured = capturedBy(statement))
    collectAddressed(*captured, all);
}

} // namespace

OpenACCDeclareDecl *pragmata::declareIn(Stmt *statement) {
  auto *list = dyn_cast<DeclStmt>(statement);
  return list && Compiler::hasDevices()
             ? dyn_cast<OpenACCDeclareDecl>(*list->decl_begin())
             : nullptr;
}

bool Rewriter::run() {
  FunctionDecl *function = builder.function;
  Sema &sema = builder.sema;
  Sema::ContextRAII inFunction(sema, function);
  sema.PushFunctionScope();
  Sema::FunctionScopeRAII scope(sema);
  EnterExpressionEvaluationContext evaluated(
      sema, Sema::ExpressionEvaluationContext::PotentiallyEvaluated);

  Stmt *body = function->getBody();
  if (FunctionDecl *origin = function->getTemplateInstantiationPattern();
      origin && origin->getBody()) {
    collectStatements(origin->getBody(), pattern);
    unshare(body);
    function->setBody(body);
  }
  collectAddressed(body, addressed);
  rewriteChildren(body);
  guards.finish();
  return hasLoopDirective;
}

/// An instance of a template shares with it what no parameter changes. Those
/// parts are copied, so that no edit reaches the next instance.
void Rewriter::unshare(Stmt *&statement) {
  if (!pattern.contains(statement) || statement->children().empty())
    return forEachChild(statement, [&](Stmt *&child) { unshare(child); });
  // Within an expansion of a pack, clang rebuilds all that it transforms.
  Sema::ArgPackSubstIndexRAII rebuilds(builder.sema, 0U);
  bool wasSuppressed = builder.sema.Diags.getSuppressAllDiagnostics();
  builder.sema.Diags.setSuppressAllDiagnostics(true);
  Stmt *copy = nullptr;
  if (auto *expression = dyn_cast<Expr>(statement)) {
    // Clang would drop an implicit conversion, and expect its user to redo it.
    if (auto *cast = dyn_cast<ImplicitCastExpr>(expression)) {
      CXXCastPath path(cast->path_begin(), cast->path_end());
      copy = ImplicitCastExpr::Create(builder.context(), cast->getType(),
                                      cast->getCastKind(), cast->getSubExpr(),
                                      &path, cast->getValueKind(),
                                      cast->getStoredFPFeaturesOrDefault());
      unshare(*copy->child_begin());
    } else if (isa<BinaryOperator, UnaryOperator, ArraySubscriptExpr, ParenExpr,
                   CallExpr, MemberExpr, AbstractConditionalOperator,
                   ExplicitCastExpr, ArraySectionExpr>(expression)) {
      copy = builder.sema.SubstExpr(expression, {}).get();
    }
  } else {
    copy = builder.sema.SubstStmt(statement, {}).get();
  }
  builder.sema.Diags.setSuppressAllDiagnostics(wasSuppressed);
  if (copy)
    statement = copy;
}

bool Rewriter::isUnaliased(VarDecl *variable) const {
  return variable && variable->hasLocalStorage() &&
         variable->getType()->isScalarType() &&
         variable->getDeclContext() == builder.function &&
         !addressed.contains(variable);
}

Stmt *Rewriter::enclose(Stmt *inner, MarkerKind kind, unsigned id,
                        json::Object fields, ArrayRef<Expr *> operands) {
  Builder b = builder.at(inner->getBeginLoc());
  Statements all;
  for (auto &[variable, use] : Uses(inner).variables)
    if (variable->hasLocalStorage() &&
        !variable->getType()->isReferenceType() &&
        !use.reference->refersToEnclosingVariableOrCapture())
      all.push_back(b.mark(
          MarkerKind::Pin, 0, json::Object{{"name", variable->getName()}},
          {b.convert(b.addressOf(use.reference), b.context().VoidPtrTy)}));
  all.append({b.mark(kind, id, std::move(fields), operands), inner,
              b.at(inner->getEndLoc()).mark(MarkerKind::End, id)});
  return b.block(all);
}

void Rewriter::rewriteChildren(Stmt *statement) {
  if (Stmt **captured = capturedBy(statement)) {
    rewrite(*captured);
    return cast<CapturedStmt>(statement)->getCapturedDecl()->setBody(*captured);
  }
  // Clang finds the loops of an OpenMP directive by their shape.
  if (auto *directive = dyn_cast<OMPLoopBasedDirective>(statement)) {
    Stmt *innermost = nullptr;
    OMPLoopBasedDirective::doForAllLoops(
        directive->getRawStmt(), true, directive->getLoopsNumber(),
        [&](unsigned, Stmt *loop) {
          for (Directive *hint : directives.hints.lookup(loop->getBeginLoc()))
            hint->decide("refused", "the loop belongs to an OpenMP directive");
          innermost = loop;
          return false;
        });
    if (Stmt **body = innermost ? bodyOf(innermost) : nullptr)
      rewrite(*body);
    return;
  }
  forEachChild(statement, [&](Stmt *&child) { rewrite(child); });
}

void Rewriter::rewrite(Stmt *&statement) {
  if (auto *directive = dyn_cast<OpenACCConstructStmt>(statement))
    return rewriteDirective(statement, *directive);
  if (OpenACCDeclareDecl *directive = declareIn(statement))
    return rewriteDeclare(statement, *directive);
  if (bodyOf(statement))
    return rewriteLoop(statement, std::nullopt);
  if (auto *branch = dyn_cast<IfStmt>(statement))
    return rewriteBranches(*branch);
  if (CallExpr *call = cacheCallIn(statement))
    return rewriteCacheAccess(statement, *call);
  if (auto *attributed = dyn_cast<AttributedStmt>(statement))
    readConstants(*attributed);
  if (auto *call = dyn_cast<CallExpr>(statement)) {
    if (Expr *query = guards.replaceQuery(*call)) {
      statement = query;
      return;
    }
    guards.check(*call);
  }
  rewriteChildren(statement);
  // MLIR holds no handlers of exceptions.
  if (isa<CXXTryStmt>(statement) && context.isInRegion)
    statement = enclose(statement, MarkerKind::Opaque, Builder::newId());
}

void Rewriter::rewriteBranches(IfStmt &branch) {
  forEachChild(&branch, [&](Stmt *&child) {
    std::optional<json::Object> guard;
    if (Expr *condition = branch.getCond();
        condition && (child == branch.getThen() || child == branch.getElse()))
      if (auto features =
              guards.grantedBy(condition, child == branch.getThen());
          !features.empty())
        guard = guards.enter(child, features);
    rewrite(child);
    if (guard) {
      guards.leave();
      child = enclose(child, MarkerKind::Guard, Builder::newId(),
                      std::move(*guard));
    }
  });
}

/// The call takes the address, the name of the macro and its policies.
void Rewriter::rewriteCacheAccess(Stmt *&block, CallExpr &call) {
  auto text = [&](unsigned index) {
    return cast<StringLiteral>(call.getArg(index)->IgnoreParenImpCasts())
        ->getString();
  };
  json::Object fields = directives.identify(
      directives.at(call.getBeginLoc(), (text(1) + "(" + text(2) + ")").str()));
  fields["policies"] = json::fixUTF8(text(2));
  unsigned id = Builder::newId();
  *block->child_begin() =
      builder.at(call.getBeginLoc())
          .mark(MarkerKind::Cache, id, std::move(fields), {call.getArg(0)});
  if (!context.isInRegion)
    block = enclose(block, MarkerKind::Plain, id);
}
