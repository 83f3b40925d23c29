#include "Uses.h"

#include "Atomics.h"
#include "Pragmas.h"

#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"
#include "clang/AST/StmtOpenACC.h"
#include "clang/AST/StmtOpenMP.h"

using namespace clang;
using namespace pragmata;

namespace {

VarDecl *variableOf(Stmt *statement) {
  auto *reference = dyn_cast_or_null<DeclRefExpr>(statement);
  auto *variable = reference && !reference->isNonOdrUse()
                       ? dyn_cast<VarDecl>(reference->getDecl())
                       : nullptr;
  return variable ? variable->getCanonicalDecl() : nullptr;
}

/// The `p` of `p->x` and of `(*p).x`, or else the `s` of `s.x`.
Expr *ownerOf(MemberExpr *member) {
  Expr *owner = member->getBase()->IgnoreParenImpCasts();
  auto *unary = dyn_cast<UnaryOperator>(owner);
  return unary && unary->getOpcode() == UO_Deref && !member->isArrow()
             ? unary->getSubExpr()->IgnoreParenImpCasts()
             : owner;
}

struct HiddenUseFinder {
  bool find(Stmt *statement, bool isHidden) {
    if (!statement)
      return false;
    auto *expression = dyn_cast<Expr>(statement);
    if (expression && areSame(context, expression, variable))
      return isHidden;
    // A lambda's copy of an array is made from such an expression.
    auto *opaque = dyn_cast<OpaqueValueExpr>(statement);
    if (opaque && opaque->getType()->isArrayType())
      return find(opaque->getSourceExpr(), true);
    auto *lambda = dyn_cast<LambdaExpr>(statement);
    auto *call = dyn_cast<CallExpr>(statement);
    FunctionDecl *callee = lambda              ? lambda->getCallOperator()
                           : call && inCallees ? call->getDirectCallee()
                                               : nullptr;
    if (callee && !callee->hasBody() && callee->isTemplateInstantiation())
      callee = callee->getTemplateInstantiationPattern();
    bool isFound = callee && !isCaptured && seen.insert(callee).second &&
                   find(callee->getBody(), true);
    forEachChild(statement, [&](Stmt *child) {
      isFound = isFound || find(child, isHidden);
    });
    return isFound;
  }

  const ASTContext &context;
  Expr *variable;
  bool inCallees, isCaptured;
  llvm::DenseSet<FunctionDecl *> seen = {};
};

/// Whether `object` may be a scalar variable under another name. An element
/// with a varying subscript is taken to be part of an array.
bool mayBeAnyScalar(Expr *object) {
  if (auto *element = dyn_cast<ArraySubscriptExpr>(object))
    return isa<IntegerLiteral>(element->getIdx()->IgnoreParenImpCasts()) &&
           element->getBase()
               ->IgnoreParenImpCasts()
               ->getType()
               ->isPointerType();
  if (auto *member = dyn_cast<MemberExpr>(object))
    return member->getMemberDecl()->getType()->isReferenceType();
  VarDecl *variable = variableOf(object);
  return variable ? variable->getType()->isReferenceType()
                  : isa<UnaryOperator>(object);
}

/// The `x` that `statement` converts to a `const` reference or pointer.
Expr *viewedAsConst(Stmt *statement) {
  auto *cast = dyn_cast<CastExpr>(statement);
  if (!cast)
    return nullptr;
  QualType type = cast->getType();
  if (cast->isGLValue())
    return type.isConstQualified() ? cast->getSubExpr() : nullptr;
  auto *address = dyn_cast<UnaryOperator>(cast->getSubExpr()->IgnoreParens());
  return address && address->getOpcode() == UO_AddrOf &&
                 type->isPointerType() &&
                 type->getPointeeType().isConstQualified()
             ? address->getSubExpr()
             : nullptr;
}

class UseFinder {
public:
  explicit UseFinder(Uses &uses) : uses(uses) {}

  void visit(Stmt *statement) {
    if (pragmata::Use *use = useOf(statement)) {
      use->isAddressed = true;
      use->isExposed |= !cast<Expr>(statement)->getType().isConstQualified();
    } else if (pragmata::Use *use = useOf(viewedAsConst(statement))) {
      use->isAddressed = true;
    } else if (auto *directive = dyn_cast<OpenACCConstructStmt>(statement)) {
      visitDirective(directive);
    } else if (!visitAccess(statement)) {
      if (auto *declarations = dyn_cast<DeclStmt>(statement))
        own.insert_range(declarations->decls());
      else if (auto *handler = dyn_cast<CXXCatchStmt>(statement))
        own.insert(handler->getExceptionDecl());
      else if (auto *call = dyn_cast<CallExpr>(statement))
        uses.hasCalls |= !call->getBuiltinCallee();
      uses.hasCalls |= isa<CXXConstructExpr, CXXNewExpr>(statement);
      visitChildren(statement);
    }
  }

private:
  void visitChildren(Stmt *statement) {
    forEachChild(statement, [&](Stmt *child) { visit(child); });
  }

  pragmata::Use *useOf(Stmt *statement) {
    if (auto *expression = dyn_cast_or_null<Expr>(statement))
      statement = expression->IgnoreParens();
    VarDecl *variable = variableOf(statement);
    if (!variable || own.contains(variable))
      return nullptr;
    pragmata::Use &use = uses.variables[variable];
    use.reference = cast<DeclRefExpr>(statement);
    return &use;
  }

  /// Returns whether `statement` reads or writes a variable, and is done with.
  bool visitAccess(Stmt *statement) {
    auto *load = dyn_cast<CastExpr>(statement);
    auto *unary = dyn_cast<UnaryOperator>(statement);
    auto *binary = dyn_cast<BinaryOperator>(statement);
    Expr *object = nullptr;
    if (load && load->getCastKind() == CK_LValueToRValue)
      object = load->getSubExpr();
    else if (unary && unary->isIncrementDecrementOp())
      object = unary->getSubExpr();
    else if (binary && binary->isAssignmentOp())
      object = binary->getLHS();
    if (object && mayBeAnyScalar(object->IgnoreParenImpCasts()))
      uses.indirectTypes.insert(
          object->getType().getCanonicalType().getTypePtr());
    pragmata::Use *use = useOf(object);
    if (!use)
      return false;
    bool isAssigned = binary && binary->getOpcode() == BO_Assign;
    use->isRead |= !isAssigned;
    use->isWritten |= !load;
    use->isAssignedApart |=
        isAssigned && !is_contained(reduced, baseVariable(object));
    if (binary)
      visit(binary->getRHS());
    return true;
  }

  void visitDirective(OpenACCConstructStmt *directive) {
    if (auto *atomic = dyn_cast<OpenACCAtomicConstruct>(directive))
      if (pragmata::Use *use = useOf(AtomicParts(*atomic).x))
        use->isAtomic = true;
    size_t outer = reduced.size();
    for (const OpenACCClause *clause : directive->clauses())
      for (Expr *listed : copiedBy(*clause)) {
        pragmata::Use *use = useOf(listed->IgnoreImpCasts());
        if (!use) {
          visit(listed);
          if (auto *found = uses.variables.find(baseVariable(listed));
              found != uses.variables.end())
            found->second.isListed = true;
          continue;
        }
        use->isListed = true;
        if (isa<OpenACCReductionClause>(clause)) {
          use->isReduced = true;
          use->isReducedOutermost |= loops == 0;
          reduced.push_back(baseVariable(listed));
        }
      }
    bool isLoop =
        isa<OpenACCLoopConstruct, OpenACCCombinedConstruct>(directive);
    loops += isLoop;
    for (Stmt *child : directive->Stmt::children()) {
      visit(child);
      for (Stmt *loop = child; isLoop && bodyOf(loop);
           loop = (*bodyOf(loop))->IgnoreContainers())
        if (pragmata::Use *use = useOf(counterOf(loop)))
          use->isCounter = true;
    }
    loops -= isLoop;
    reduced.truncate(outer);
  }

  Uses &uses;
  llvm::DenseSet<Decl *> own;
  SmallVector<VarDecl *> reduced;
  unsigned loops = 0;
};

} // namespace

Uses::Uses(Stmt *statement) { UseFinder(*this).visit(statement); }

VarDecl *pragmata::baseVariable(Expr *expression) {
  expression = expression->IgnoreParenImpCasts();
  if (auto *section = dyn_cast<ArraySectionExpr>(expression))
    return baseVariable(section->getBase());
  if (auto *element = dyn_cast<ArraySubscriptExpr>(expression))
    return baseVariable(element->getBase());
  if (auto *member = dyn_cast<MemberExpr>(expression))
    return baseVariable(member->getBase());
  return variableOf(expression);
}

ArrayRef<Expr *> pragmata::copiedBy(const OpenACCClause &clause) {
  if (isa<OpenACCPrivateClause, OpenACCReductionClause>(clause) ||
      isFirstPrivate(clause))
    return cast<OpenACCClauseWithVarList>(clause).getVarList();
  return {};
}

Expr *pragmata::counterOf(Stmt *statement) {
  auto *loop = dyn_cast<ForStmt>(statement);
  Expr *step = loop ? loop->getInc() : nullptr;
  while (step && !isa<DeclRefExpr, MemberExpr>(step)) {
    auto *call = dyn_cast<CXXOperatorCallExpr>(step);
    Stmt *first = step->children().empty() ? nullptr : *step->child_begin();
    step = call ? call->getArg(0) : dyn_cast_or_null<Expr>(first);
  }
  return step;
}

Stmt **pragmata::bodyOf(Stmt *loop) {
  Stmt *body = nullptr;
  if (auto *counted = dyn_cast<ForStmt>(loop))
    body = counted->getBody();
  else if (auto *range = dyn_cast<CXXForRangeStmt>(loop))
    body = range->getBody();
  else if (auto *testFirst = dyn_cast<WhileStmt>(loop))
    body = testFirst->getBody();
  else if (auto *testLast = dyn_cast<DoStmt>(loop))
    body = testLast->getBody();
  return body ? &*llvm::find(loop->children(), body) : nullptr;
}

void pragmata::forEachChild(Stmt *statement,
                            llvm::function_ref<void(Stmt *&)> visit) {
  auto visitAll = [&](auto children) {
    for (Stmt *&child : children)
      if (child)
        visit(child);
  };
  if (auto *lambda = dyn_cast<LambdaExpr>(statement))
    return visitAll(llvm::make_range(
        lambda->child_begin(),
        std::next(lambda->child_begin(), lambda->capture_size())));
  if (auto *directive = dyn_cast<OpenACCConstructStmt>(statement))
    for (const OpenACCClause *clause : directive->clauses())
      if (!isa<OpenACCClauseWithVarList>(clause) || !copiedBy(*clause).empty())
        visitAll(const_cast<OpenACCClause *>(clause)->children());
  visitAll(statement->children());
}

bool pragmata::hides(const ASTContext &context, Stmt *statement, Expr *variable,
                     bool inCallees) {
  VarDecl *base = baseVariable(variable);
  return HiddenUseFinder{context, variable, inCallees,
                         base && base->hasLocalStorage()}
      .find(statement, false);
}

bool pragmata::areSame(const ASTContext &context, Expr *one, Expr *other) {
  if (one->getStmtClass() != other->getStmtClass())
    return false;
  if (isa<DeclRefExpr>(one))
    return variableOf(one) && variableOf(one) == variableOf(other);
  if (auto *member = dyn_cast<MemberExpr>(one))
    return member->getMemberDecl() ==
               cast<MemberExpr>(other)->getMemberDecl() &&
           areSame(context, ownerOf(member), ownerOf(cast<MemberExpr>(other)));
  if (isa<CXXThisExpr>(one))
    return true;
  llvm::FoldingSetNodeID first, second;
  one->Profile(first, context, /*Canonical=*/true);
  other->Profile(second, context, /*Canonical=*/true);
  return first == second;
}

bool pragmata::substitute(const ASTContext &context, Stmt *&statement,
                          Expr *old, Expr *replacement) {
  auto *expression = dyn_cast<Expr>(statement);
  if (expression && areSame(context, expression, old)) {
    // A debugger and the report go by the location of each use.
    auto *reference = dyn_cast<DeclRefExpr>(replacement);
    statement = reference
                    ? DeclRefExpr::Create(context, {}, {}, reference->getDecl(),
                                          false, expression->getExprLoc(),
                                          expression->getType(), VK_LValue)
                    : replacement;
    return true;
  }
  bool isFound = false;
  forEachChild(statement, [&](Stmt *&child) {
    isFound |= substitute(context, child, old, replacement);
  });
  return isFound;
}
