#include "Guards.h"

#include "Compiler.h"
#include "Uses.h"

#include "clang/AST/Attr.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/TargetInfo.h"
#include "llvm/ADT/SetOperations.h"

using namespace clang;
using namespace pragmata;
namespace json = llvm::json;

namespace {

/// As LLVM's attribute has them.
std::string listOf(const llvm::StringMap<bool> &features) {
  std::vector<std::string> entries;
  for (const auto &entry : features)
    entries.push_back((entry.second ? "+" : "-") + entry.first().str());
  llvm::sort(entries);
  return llvm::join(entries, ",");
}

/// The operation of the `feature` dialect that `callee` stands for.
StringRef questionOf(const FunctionDecl &callee) {
  if (callee.getBuiltinID() == Builtin::BI__builtin_cpu_supports)
    return "supports";
  if (callee.getBuiltinID() == Builtin::BI__builtin_cpu_is)
    return "processor_is";
  StringRef name = callee.getIdentifier() ? callee.getName() : "";
  return name.consume_front("__pragmata_query_") ? name : "";
}

} // namespace

Expr *Guards::replaceQuery(CallExpr &call) {
  FunctionDecl *callee = call.getDirectCallee();
  StringRef question = callee ? questionOf(*callee) : "";
  if (question.empty())
    return nullptr;
  Builder b = builder.at(call.getBeginLoc());
  auto *subject =
      dyn_cast<StringLiteral>(call.getArg(0)->IgnoreParenImpCasts());
  if (!subject || subject->getCharByteWidth() != 1) {
    b.error("a question about the processor takes a string literal");
    return nullptr;
  }
  bool isBuiltin = callee->getBuiltinID();
  Directive &directive =
      directives.at(call.getBeginLoc(),
                    ((isBuiltin ? callee->getName() : "pragmata_" + question) +
                     "(\"" + subject->getString() + "\")")
                        .str());
  json::Object fields = directives.identify(directive);
  fields["question"] = question;
  fields["subject"] = json::fixUTF8(subject->getString());

  json::Object request = fields;
  request["ask"] = "question";
  request["triple"] = b.context().getTargetInfo().getTriple().str();
  std::optional<json::Object> answer = Compiler::get().ask(std::move(request));
  const json::Array *grants = answer ? answer->getArray("grants") : nullptr;
  if (isBuiltin && answer && answer->getBoolean("is_answered") != true) {
    directive.decide("adjusted", "clang's own test answers it when the "
                                 "program runs, and it grants no features");
    return nullptr;
  }
  if (!grants)
    return nullptr;
  Expr *marker = b.call(MarkerKind::Query, Builder::newId(), std::move(fields),
                        {}, b.context().BoolTy);
  for (const json::Value &feature : *grants)
    queries[marker].insert(feature.getAsString().value_or("").str());
  return b.convert(marker, call.getType());
}

Guards::Features Guards::grantedBy(Expr *condition, bool truth) const {
  condition = condition->IgnoreParenImpCasts();
  if (auto *negation = dyn_cast<UnaryOperator>(condition);
      negation && negation->getOpcode() == UO_LNot)
    return grantedBy(negation->getSubExpr(), !truth);
  auto *junction = dyn_cast<BinaryOperator>(condition);
  if (!junction || !junction->isLogicalOp())
    return truth ? queries.lookup(condition) : Features();
  Features left = grantedBy(junction->getLHS(), truth);
  Features right = grantedBy(junction->getRHS(), truth);
  if ((junction->getOpcode() == BO_LAnd) == truth)
    llvm::set_union(left, right);
  else
    llvm::set_intersect(left, right);
  return left;
}

llvm::StringMap<bool> Guards::featuresWith(const Features &more) const {
  llvm::StringMap<bool> features;
  builder.context().getFunctionFeatureMap(features, builder.function);
  // Clang takes some features to imply more than LLVM does.
  std::vector<std::string> added;
  for (const std::string &feature : more)
    added.push_back("+" + feature);
  const TargetInfo &target = builder.context().getTargetInfo();
  llvm::StringMap<bool> implied;
  if (target.getTriple().isX86())
    target.initFeatureMap(implied, builder.context().getDiagnostics(), "x86-64",
                          added);
  for (const auto &entry : implied)
    features[entry.first()] |= entry.second;
  for (const std::string &feature : more)
    features[feature] = true;
  return features;
}

bool Guards::canRun(CallExpr &call,
                    const llvm::StringMap<bool> &features) const {
  ASTContext &context = builder.context();
  FunctionDecl *callee = call.getDirectCallee();
  if (unsigned id = callee->getBuiltinID())
    return Builtin::evaluateRequiredTargetFeatures(
        context.BuiltinInfo.getRequiredFeatures(id), features);
  llvm::StringMap<bool> required;
  context.getFunctionFeatureMap(required, callee);
  return all_of(required, [&](const auto &entry) {
    return !entry.second || features.lookup(entry.first());
  });
}

static bool isIntrinsic(const CallExpr &call) {
  const FunctionDecl *callee = call.getDirectCallee();
  return callee &&
         (callee->getBuiltinID() || (callee->hasAttr<AlwaysInlineAttr>() &&
                                     callee->hasAttr<TargetAttr>()));
}

bool Guards::needsMore(Stmt *statement,
                       const llvm::StringMap<bool> &features) const {
  auto *call = dyn_cast<CallExpr>(statement);
  bool needs = call && isIntrinsic(*call) && !canRun(*call, features);
  forEachChild(statement, [&](Stmt *child) {
    needs = needs || needsMore(child, features);
  });
  return needs;
}

std::optional<json::Object> Guards::enter(Stmt *branch,
                                          const Features &features) {
  llvm::StringMap<bool> present = featuresWith(granted.back());
  if (llvm::all_of(features, [&](auto &each) { return present.lookup(each); }))
    return std::nullopt;
  granted.push_back(granted.back());
  llvm::set_union(granted.back(), features);
  json::Object fields{{"features", listOf(featuresWith(granted.back()))}};
  if (granted.size() == 2 && needsMore(branch, present))
    fields["baseline"] = listOf(present);
  if (needsMore(branch, present))
    llvm::set_union(needed, granted.back());
  return fields;
}

void Guards::check(CallExpr &call) {
  if (isIntrinsic(call))
    calls.emplace_back(&call, granted.back());
}

void Guards::finish() {
  if (needed.empty())
    return;
  for (auto &[call, features] : calls)
    if (!canRun(*call, featuresWith(features)))
      builder.at(call->getBeginLoc())
          .error("'" + call->getDirectCallee()->getNameAsString() +
                 "' needs a feature that no guard around it grants");
  ASTContext &context = builder.context();
  const TargetInfo &target = context.getTargetInfo();
  bool isRiscV = target.getTriple().isRISCV();
  SmallVector<std::string> entries;
  if (auto *own = builder.function->getAttr<TargetAttr>())
    entries.push_back(own->getFeaturesStr().str());
  for (const std::string &feature : needed)
    if (target.isValidFeatureName(feature))
      entries.push_back((target.getTriple().isX86() ? "" : "+") + feature);
  builder.function->dropAttr<TargetAttr>();
  builder.function->addAttr(TargetAttr::CreateImplicit(
      context, (isRiscV ? "arch=" : "") + llvm::join(entries, ",")));
}
