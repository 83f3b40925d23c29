#include "Data.h"

#include "Members.h"
#include "Routines.h"

#include "clang/AST/Attr.h"
#include "clang/AST/OpenACCClause.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Sema/Sema.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace clang;
using namespace pragmata;

namespace {

DeviceType deviceType(StringRef name) {
  name.consume_front_insensitive("acc_device_");
  return llvm::StringSwitch<DeviceType>(name.lower())
      .Case("default", DefaultDevice)
      .Cases({"host", "multicore"}, HostDevice)
      .Case("nvidia", NvidiaDevice)
      .Case("radeon", RadeonDevice)
      .Default(NoDevice);
}

ArrayRef<Expr *> listedBy(const OpenACCClause &clause) {
  if (const auto *self = dyn_cast<OpenACCSelfClause>(&clause))
    return self->isVarListClause() ? self->getVarList() : ArrayRef<Expr *>();
  const auto *list = dyn_cast<OpenACCClauseWithVarList>(&clause);
  return list && copiedBy(clause).empty() ? list->getVarList()
                                          : ArrayRef<Expr *>();
}

std::string modifiersOf(const OpenACCClause &clause) {
  OpenACCModifierKind all = OpenACCModifierKind::Invalid;
  llvm::TypeSwitch<const OpenACCClause *>(&clause)
      .Case<OpenACCCopyClause, OpenACCCopyInClause, OpenACCCopyOutClause,
            OpenACCCreateClause>(
          [&](auto *it) { all = it->getModifierList(); });
  auto has = [&](auto kind) { return isOpenACCModifierBitSet(all, kind); };
  bool isAlways = has(OpenACCModifierKind::Always);
  std::string words = has(OpenACCModifierKind::Zero) ? " zero" : "";
  if (!isa<OpenACCCopyOutClause>(clause) &&
      (isAlways || has(OpenACCModifierKind::AlwaysIn)))
    words += " alwaysin";
  if (isAlways || has(OpenACCModifierKind::AlwaysOut))
    words += " alwaysout";
  return words;
}

std::string spell(const ASTContext &context, const Expr *expression) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  PrintingPolicy policy = context.getPrintingPolicy();
  policy.SuppressImplicitBase = true;
  expression->printPretty(stream, nullptr, policy);
  return text;
}

/// Removes the sections from `listed`, and appends them outermost first.
Expr *stripSections(Expr *listed, SmallVectorImpl<Expr *> &sections) {
  listed = listed->IgnoreParenImpCasts();
  Expr *base = nullptr;
  if (auto *section = dyn_cast<ArraySectionExpr>(listed))
    base = section->getBase();
  else if (auto *element = dyn_cast<ArraySubscriptExpr>(listed))
    base = element->getBase();
  if (!base)
    return listed;
  base = stripSections(base, sections);
  if (sections.empty() && isa<ArraySubscriptExpr>(listed))
    return listed;
  sections.push_back(listed);
  return base;
}

} // namespace

std::string pragmata::siteOf(const SourceManager &sources,
                             SourceLocation location) {
  PresumedLoc place = sources.getPresumedLoc(sources.getExpansionLoc(location));
  return llvm::formatv("{0}:{1}:{2}", place.getFilename(), place.getLine(),
                       place.getColumn());
}

StringRef pragmata::dataClauseName(const OpenACCClause &clause) {
  return llvm::TypeSwitch<const OpenACCClause *, StringRef>(&clause)
      .Case([](const OpenACCCopyClause *) { return "copy"; })
      .Case([](const OpenACCCopyInClause *) { return "copyin"; })
      .Case([](const OpenACCCopyOutClause *) { return "copyout"; })
      .Case<OpenACCCreateClause, OpenACCDeviceResidentClause>(
          [](auto *) { return "create"; })
      .Case([](const OpenACCPresentClause *) { return "present"; })
      .Case([](const OpenACCNoCreateClause *) { return "no_create"; })
      .Case([](const OpenACCDevicePtrClause *) { return "deviceptr"; })
      .Case([](const OpenACCAttachClause *) { return "attach"; })
      .Case([](const OpenACCDetachClause *) { return "detach"; })
      .Case([](const OpenACCDeleteClause *) { return "delete"; })
      .Case([](const OpenACCDeviceClause *) { return "device"; })
      .Case<OpenACCSelfClause, OpenACCHostClause>([](auto *) { return "self"; })
      .Case([](const OpenACCUseDeviceClause *) { return "use_device"; })
      .Default(StringRef());
}

/// The last of its kind that holds for any device.
template <typename Clause> const Clause *DataDirective::find() const {
  const Clause *found = nullptr;
  bool isGeneral = true;
  for (const OpenACCClause *clause : clauses) {
    if (const auto *types = dyn_cast<OpenACCDeviceTypeClause>(clause))
      isGeneral = any_of(types->getArchitectures(), [](auto &it) {
        return !it.getIdentifierInfo() ||
               deviceType(it.getIdentifierInfo()->getName()) == DefaultDevice;
      });
    if (isa<Clause>(clause) && (isGeneral || !found))
      found = cast<Clause>(clause);
  }
  return found;
}

void DataDirective::call(StringRef name, ArrayRef<Expr *> operands) {
  statements.push_back(b.callExternal(name, operands, b.context().VoidTy));
}

Expr *DataDirective::condition() {
  QualType flag = b.context().BoolTy;
  Expr *all = b.number(1);
  if (const auto *test = find<OpenACCIfClause>()) {
    // A compute construct reads it again.
    Stmt *&operand = *const_cast<OpenACCIfClause *>(test)->children().begin();
    operand = b.save(statements, b.convert(cast<Expr>(operand), flag));
    all = b.toNumber(cast<Expr>(operand));
  }
  const auto *self = find<OpenACCSelfClause>();
  if (!self || self->isVarListClause())
    return all;
  if (!self->hasConditionExpr())
    return b.number(0);
  Expr *isOnHost =
      b.toNumber(b.convert(const_cast<Expr *>(self->getConditionExpr()), flag));
  return b.binary(all, BO_And, b.binary(isOnHost, BO_Xor, b.number(1)));
}

void DataDirective::await(Expr *device, ArrayRef<Expr *> queues) {
  QualType integer = b.context().IntTy;
  for (Expr *queue : queues)
    if (device)
      call("acc_wait_device",
           {b.convert(queue, integer), b.convert(device, integer)});
    else
      call("pragmata_await", {b.toNumber(queue)});
}

Expr *DataDirective::open(std::string words) {
  Expr *isOn = condition(), *queue = b.number(synchronous);
  if (const auto *async = find<OpenACCAsyncClause>())
    queue = async->hasIntExpr()
                ? b.toNumber(const_cast<Expr *>(async->getIntExpr()))
                : b.number(defaultQueue);
  SmallVector<OpenACCWaitClause *> waits;
  for (const OpenACCClause *clause : clauses)
    if (const auto *wait = dyn_cast<OpenACCWaitClause>(clause))
      waits.push_back(const_cast<OpenACCWaitClause *>(wait));
    else if (isa<OpenACCFinalizeClause, OpenACCIfPresentClause>(clause))
      words += " " + llvm::to_string(clause->getClauseKind());
  if (any_of(waits, [](auto *it) { return it->getLParenLoc().isInvalid(); }))
    words += " wait_all";

  Expr *site = b.text(siteOf(b.sema.SourceMgr, b.location));
  Expr *depth =
      b.save(statements,
             b.callExternal("pragmata_open", {site, b.text(words), isOn, queue},
                            b.context().LongLongTy));
  for (OpenACCWaitClause *wait : waits)
    if (wait->getLParenLoc().isValid())
      await(wait->getDevNumExpr(), wait->getQueueIdExprs());
  for (const OpenACCClause *clause : clauses)
    for (Expr *listed : listedBy(*clause))
      if (StringRef name = dataClauseName(*clause); !name.empty())
        add(name + modifiersOf(*clause), listed->IgnoreParenImpCasts());
  return depth;
}

Expr *DataDirective::openWait(OpenACCWaitConstruct &wait) {
  bool isForAll = wait.getQueueIdExprs().empty();
  Expr *depth = open(isForAll ? "wait wait_all" : "wait");
  await(wait.getDevNumExpr(), wait.getQueueIdExprs());
  return depth;
}

void DataDirective::variable(const Twine &words, StringRef name, Expr *base,
                             Expr *bytes, Expr *pointer) {
  QualType address = b.context().VoidPtrTy;
  auto addressOr = [&](Expr *value) {
    return b.convert(value ? value : b.number(0), address);
  };
  call("pragmata_variable",
       {b.text(words.str()), b.text(name), addressOr(base),
        bytes ? bytes : b.number(0), addressOr(pointer), b.sizeOf(address)});
}

void DataDirective::add(const Twine &clause, Expr *listed) {
  SmallVector<Expr *> sections;
  Expr *object = stripSections(listed, sections);
  std::string words = clause.str(), name = spell(b.context(), listed);
  QualType type = object->getType();
  if (!object->isOrdinaryOrBitFieldObject() || object->refersToBitField())
    return b.at(listed->getExprLoc())
        .error("'" + name + "' has no address, and so cannot be on a device");
  // A pointer alone stands for its target in these clauses.
  bool meansTarget = words == "deviceptr" || words == "use_device" ||
                     (words == "present" && sections.empty());
  if (words == "attach" || words == "detach")
    variable(words, name, nullptr, nullptr, b.addressOf(object));
  else if (type->isPointerType() && meansTarget)
    variable(words == "present" ? "known required" : words, name, object,
             nullptr);
  else if (!sections.empty() && !meansTarget)
    addSection(words, listed);
  else
    variable(words, name, b.addressOf(object),
             type->isIncompleteType() ? nullptr : b.sizeOf(type));
}

void DataDirective::addSection(const Twine &words, Expr *listed) {
  SmallVector<Expr *> sections;
  Expr *base = stripSections(listed, sections), *pointer = nullptr;
  SmallVector<QualType> types = {base->getType()};
  for (size_t count = sections.size(); count; --count)
    types.push_back(
        types.back()->isPointerType()
            ? types.back()->getPointeeType()
            : b.context().getAsArrayType(types.back())->getElementType());
  if (types[0]->isPointerType() && base->isGLValue()) {
    pointer = b.save(statements, b.addressOf(base));
    base = b.objectAt(pointer, types[0]);
  }
  auto sizeOf = [&](QualType type) {
    return type->isVoidType() ? b.number(1) : b.sizeOf(type);
  };
  // The bounds may call functions that have directives of their own.
  SmallVector<std::pair<Expr *, Expr *>> axes;
  for (auto [each, whole, element] : zip(sections, types, drop_begin(types))) {
    auto *section = dyn_cast<ArraySectionExpr>(each);
    Expr *first = section ? section->getLowerBound()
                          : cast<ArraySubscriptExpr>(each)->getIdx();
    first = first ? b.save(statements, b.toNumber(first)) : b.number(0);
    Expr *count = section && section->getColonLocFirst().isValid()
                      ? section->getLength()
                      : b.number(1);
    if (!count)
      count = b.binary(b.binary(b.sizeOf(whole), BO_Div, sizeOf(element)),
                       BO_Sub, first);
    axes.emplace_back(first, b.save(statements, b.toNumber(count)));
  }
  variable(words, spell(b.context(), listed), base, sizeOf(types.back()),
           pointer);
  for (auto [at, axis] : enumerate(axes)) {
    if (at > 0 && types[at]->isPointerType())
      call("pragmata_rows", {});
    call("pragmata_axis", {axis.first, axis.second, sizeOf(types[at + 1])});
  }
}

void DataDirective::introduce(Stmt *body, const Uses &uses,
                              bool isDefaultPresent) {
  for (auto &[declared, use] : uses.variables) {
    Expr *object = use.reference;
    QualType type = object->getType();
    bool isPointer = type->isPointerType();
    if (declared->isImplicit() || type->isFunctionPointerType() ||
        (type->isScalarType() && !isPointer && !use.isAddressed))
      continue;
    bool isRequired = isDefaultPresent &&
                      (isPointer || !type->isScalarType()) &&
                      !(declared->hasGlobalStorage() && !isPointer &&
                        type.isConstant(b.context()));
    variable(isRequired ? "known required" : "known", declared->getName(),
             isPointer ? object : b.addressOf(object),
             isPointer || !hasSize(type) ? nullptr : b.sizeOf(type));
  }
  for (auto [owner, offset, bytes, isWhole] :
       membersIn(b.context(), body, uses)) {
    variable(isWhole ? "member whole" : "member", "",
             owner->getType()->isPointerType() ? owner : b.addressOf(owner),
             b.number(bytes));
    call("pragmata_axis", {b.number(offset), b.number(1), b.number(1)});
  }
}

void DataDirective::begin() { call("pragmata_begin", {}); }

Stmt *DataDirective::close(Expr *depth) const {
  return b.callExternal("pragmata_close", depth, b.context().VoidTy);
}

Stmt *DataDirective::closeOnExit(Expr *depth) const {
  ASTContext &context = b.context();
  Statements declaration;
  VarDecl *guard =
      baseVariable(b.declare(declaration, context.LongLongTy, depth));
  guard->addAttr(CleanupAttr::CreateImplicit(
      context,
      b.external("pragmata_close_at", context.VoidTy,
                 QualType(context.getPointerType(context.LongLongTy)))));
  return declaration[0];
}

void DataDirective::useDevice(Frame &frame) {
  QualType address = b.context().VoidPtrTy;
  for (const OpenACCClause *clause : clauses)
    for (Expr *listed : listedBy(*clause)) {
      SmallVector<Expr *> sections;
      Expr *object = stripSections(listed, sections);
      QualType type = object->getType();
      Expr *base = type->isPointerType() ? object : b.addressOf(object);
      Expr *own = b.callExternal("pragmata_use_device",
                                 b.convert(base, address), address);
      if (type->isPointerType())
        shadow(frame, statements, object, b.convert(own, type));
      else
        frame.substitute(object, b.objectAt(b.save(statements, own), type));
    }
}

void DataDirective::control(OpenACCDirectiveKind kind) {
  Expr *isOn = b.convert(condition(), b.context().BoolTy);
  Statements calls;
  auto call = [&](StringRef name, ArrayRef<const Expr *> operands) {
    SmallVector<Expr *> all;
    for (const Expr *operand : operands)
      all.push_back(b.convert(const_cast<Expr *>(operand), b.context().IntTy));
    calls.push_back(b.callExternal(name, all, b.context().VoidTy));
  };
  SmallVector<DeviceType> types;
  for (const OpenACCClause *clause : clauses)
    if (const auto *list = dyn_cast<OpenACCDeviceTypeClause>(clause))
      for (const DeviceTypeArgument &each : list->getArchitectures())
        types.push_back(each.getIdentifierInfo()
                            ? deviceType(each.getIdentifierInfo()->getName())
                            : NoDevice);
  const auto *number = find<OpenACCDeviceNumClause>();
  DeviceCalls device(llvm::to_string(kind), types, number);
  for (DeviceType type : device.types)
    if (number)
      call(device.routine, {number->getIntExpr(), b.number(type)});
    else
      call(device.routine, b.number(type));
  if (const auto *queue = find<OpenACCDefaultAsyncClause>())
    call("acc_set_default_async", queue->getIntExpr());
  statements.push_back(IfStmt::Create(
      b.context(), b.location, IfStatementKind::Ordinary, nullptr, nullptr,
      isOn, b.location, b.location, b.block(calls)));
}
