#include "Members.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"

using namespace clang;
using namespace pragmata;

namespace {

struct MemberFinder {
  void visit(Stmt *statement) {
    auto *expression = dyn_cast_or_null<Expr>(statement);
    std::optional<Member> member = expression ? find(expression) : std::nullopt;
    if (!member) {
      if (statement)
        forEachChild(statement, [&](Stmt *child) { visit(child); });
      return;
    }
    auto *name = dyn_cast<DeclRefExpr>(member->owner);
    if ((member->isWhole || !expression->getType()->isPointerType()) &&
        seen.insert({name ? name->getDecl() : nullptr, member->offset,
                     member->bytes})
            .second)
      all.push_back(*member);
  }

  std::optional<Member> find(Expr *expression) const {
    QualType type = expression->getType();
    auto *access = dyn_cast<MemberExpr>(expression);
    if (!access) {
      type = type->isPointerType() ? type->getPointeeType() : type;
      if (!isOwner(expression) || !type->isRecordType() || !hasSize(type))
        return std::nullopt;
      return Member{expression, 0, bytesOf(type), true};
    }
    auto *field = dyn_cast<FieldDecl>(access->getMemberDecl());
    if (!field || field->isBitField() || field->getType()->isReferenceType() ||
        !hasSize(type))
      return std::nullopt;
    Expr *base = access->getBase()->IgnoreParenNoopCasts(context);
    if (access->isArrow())
      base = base->IgnoreParenLValueCasts();
    std::optional<Member> outer = find(base);
    if (!outer || (access->isArrow() && !outer->isWhole))
      return std::nullopt;
    auto bits = static_cast<int64_t>(context.getFieldOffset(field));
    return Member{outer->owner,
                  outer->offset +
                      context.toCharUnitsFromBits(bits).getQuantity(),
                  bytesOf(type), false};
  }

  bool isOwner(Expr *expression) const {
    auto *name = dyn_cast<DeclRefExpr>(expression);
    auto *variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
    return variable ? !name->isNonOdrUse() && !variable->isImplicit() &&
                          uses.variables.contains(variable->getCanonicalDecl())
                    : isa<CXXThisExpr>(expression);
  }

  int64_t bytesOf(QualType type) const {
    return context.getTypeSizeInChars(type).getQuantity();
  }

  const ASTContext &context;
  const Uses &uses;
  SmallVector<Member> all = {};
  llvm::DenseSet<std::tuple<Decl *, int64_t, int64_t>> seen = {};
};

} // namespace

SmallVector<Member> pragmata::membersIn(const ASTContext &context,
                                        Stmt *statement, const Uses &uses) {
  MemberFinder finder{context, uses};
  finder.visit(statement);
  return finder.all;
}

bool pragmata::hasSize(QualType type) {
  const RecordDecl *record = type->getAsRecordDecl();
  return !type->isIncompleteType() &&
         !(record && record->hasFlexibleArrayMember());
}
