#include "Effects.h"

#include "Regions.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace pragmata;
using namespace pragmata::fortran;
using Flags = fir::FortranVariableFlagsEnum;

namespace {

constexpr Effect reading{true, false}, writing{false, true},
    updating{true, true};

bool isRuntime(StringRef callee) { return callee.starts_with("_Fortran"); }

/// Finds which comes first on the paths from some point: a read of a scalar, or
/// an assignment.
class Liveness {
public:
  enum Outcome : uint8_t { Neither, Read, Assigned };

  Liveness(llvm::ArrayRef<Access> accesses,
           llvm::function_ref<bool(Operation *)> readsUnseen)
      : readsUnseen(readsUnseen) {
    for (const Access &access : accesses)
      if (access.effect.reads)
        own[access.op()] = Read;
      else if (access.effect.writes &&
               Path::of(access.use->get()).parts.empty())
        own.try_emplace(access.op(), Assigned);
  }

  /// `atExit` says whether the caller may read it.
  bool isLiveAfter(Operation *point, bool atExit) {
    for (; !isa<mlir::func::FuncOp>(point); point = point->getParentOp()) {
      if (Outcome next = from(point->getNextNode(), point->getBlock());
          next != Neither)
        return next == Read;
      Operation *parent = point->getParentOp();
      if (isa<mlir::LoopLikeOpInterface>(parent) && of(parent) == Read)
        return true;
    }
    return atExit;
  }

private:
  /// `Assigned` holds on all paths, and `Read` on one.
  Outcome from(Operation *first, mlir::Block *start) {
    llvm::DenseSet<mlir::Block *> seen;
    SmallVector<std::pair<Operation *, mlir::Block *>> pending = {
        {first, start}};
    Outcome all = Assigned;
    while (!pending.empty()) {
      auto [op, block] = pending.pop_back_val();
      Outcome outcome = Neither;
      for (; op && outcome == Neither; op = op->getNextNode())
        outcome = of(op);
      if (outcome == Read)
        return Read;
      if (outcome == Assigned || isa<fir::UnreachableOp>(block->back()))
        continue;
      if (block->hasNoSuccessors())
        all = Neither;
      for (mlir::Block *next : block->getSuccessors())
        if (seen.insert(next).second)
          pending.emplace_back(&next->front(), next);
    }
    return all;
  }

  Outcome of(Operation *op) {
    if (Outcome outcome = readsUnseen(op) ? Read : own.lookup(op))
      return outcome;
    Outcome all = isa<fir::IfOp>(op) ? Assigned : Neither;
    for (mlir::Region &region : op->getRegions()) {
      Outcome inner = region.empty() || region.front().empty()
                          ? Neither
                          : from(&region.front().front(), &region.front());
      if (inner == Read)
        return Read;
      all = std::min(all, inner);
    }
    return all;
  }

  llvm::DenseMap<Operation *, Outcome> own;
  llvm::function_ref<bool(Operation *)> readsUnseen;
};

} // namespace

bool Access::isAtomic() const {
  return isa<mlir::LLVM::LLVMDialect>(op()->getDialect());
}

bool Access::isDirect() const {
  return isa<fir::LoadOp, hlfir::AssignOp, hlfir::YieldOp>(op()) ||
         (isa<fir::StoreOp>(op()) && !effect.reads);
}

Effects::Effects(mlir::ModuleOp module, const Directives &directives)
    : symbols(module), directives(directives) {
  module.walk([&](fir::EmboxProcOp procedure) {
    passesInternal |= bool(procedure.getHost());
  });
}

Effect Effects::effectOf(OpOperand &use) {
  Operation *op = use.getOwner();
  if (isa<fir::BoxDimsOp, fir::BoxEleSizeOp, fir::IsPresentOp, fir::PrefetchOp,
          hlfir::ShapeOfOp, hlfir::GetLengthOp, hlfir::CopyOutOp>(op) ||
      op->getName().getStringRef() == "omp.threadprivate")
    return {};
  if (isa<hlfir::AssignOp>(op) ||
      (isa<fir::StoreOp>(op) && use.getOperandNumber() == 1))
    return use.getOperandNumber() == 1 ? writing : reading;
  // A host passes its variables to its internal procedures that way.
  if (auto store = dyn_cast<fir::StoreOp>(op))
    return store.getMemref().getDefiningOp<fir::CoordinateOp>() ? Effect()
                                                                : updating;
  if (isa<hlfir::YieldOp>(op)) {
    auto assignment = dyn_cast<hlfir::RegionAssignOp>(op->getParentOp());
    bool isAssigned =
        isa<hlfir::ElementalAddrOp>(op->getParentOp()) ||
        (assignment && op->getParentRegion() == &assignment.getLhsRegion());
    return isAssigned ? updating : reading;
  }
  if (isa<fir::CallOp>(op)) {
    Intent intent = intentOf(use);
    return intent == Intent::In    ? reading
           : intent == Intent::Out ? writing
                                   : updating;
  }
  return isa<fir::LoadOp>(op) || isa<hlfir::hlfirDialect>(op->getDialect())
             ? reading
             : updating;
}

void Effects::collect(Value value, SmallVector<Access> &accesses) {
  for (OpOperand &use : value.getUses()) {
    Operation *op = use.getOwner();
    auto views = llvm::filter_to_vector(op->getResults(), [&](Value result) {
      return viewedBy(result) == value;
    });
    if (isa<fir::ResultOp>(op))
      views.push_back(op->getParentOp()->getResult(use.getOperandNumber()));
    else if (isa<mlir::arith::SelectOp>(op) && views.empty())
      views.push_back(op->getResult(0));
    for (Value view : views)
      collect(view, accesses);
    // What makes a number of an address only tests it.
    if (Effect effect = views.empty() && !isa<fir::ConvertOp>(op)
                            ? effectOf(use)
                            : Effect())
      accesses.push_back({&use, effect});
  }
}

SmallVector<Access> Effects::accessesOf(Value variable) {
  SmallVector<Access> accesses;
  if (auto whole = variable.getDefiningOp<hlfir::DeclareOp>())
    for (Value result : whole.getResults())
      collect(result, accesses);
  else
    collect(variable, accesses);
  return accesses;
}

SmallVector<Access> Effects::accessesOf(Value variable, const Extent &within) {
  return llvm::filter_to_vector(accessesOf(variable), [&](Access &access) {
    return within.contains(access.op());
  });
}

mlir::func::FuncOp Effects::bodyOf(Operation *call) {
  auto function = symbols.lookup<mlir::func::FuncOp>(calleeOf(call));
  return function && !function.isExternal() ? function : nullptr;
}

Intent Effects::intentOf(OpOperand &argument) {
  Operation *call = argument.getOwner();
  unsigned position = argument.getOperandNumber();
  StringRef callee = calleeOf(call);
  if (isRuntime(callee))
    return callee.contains("ioOutput") || callee.contains("CharacterCompare")
               ? Intent::In
               : Intent::InOut;
  mlir::func::FuncOp body = bodyOf(call);
  if (!body || position >= body.getNumArguments()) {
    // A function returns a string through its first two arguments.
    position -=
        llvm::any_of(call->getResultTypes(), llvm::IsaPred<fir::BoxCharType>)
            ? 2
            : 0;
    auto declared = directives.intents.find(callee);
    return declared != directives.intents.end() &&
                   position < declared->second.size()
               ? declared->second[position]
               : Intent::Unknown;
  }
  Value dummy = body.getArgument(position);
  if (auto [known, isNew] = intents.try_emplace(dummy, Intent::InOut); !isNew)
    return known->second;
  auto variable = dummy.hasOneUse()
                      ? dyn_cast<hlfir::DeclareOp>(*dummy.user_begin())
                      : nullptr;
  SmallVector<Access> accesses = accessesOf(dummy);
  bool isCaptured =
      llvm::any_of(accesses,
                   [](Access &access) {
                     hlfir::DeclareOp root = Path::of(access.use->get()).root;
                     return root && has(root, Flags::internal_assoc);
                   }) ||
      (variable && has(variable, Flags::internal_assoc));
  Intent intent = Intent::InOut;
  if ((variable && has(variable, Flags::intent_in)) ||
      (!isCaptured &&
       llvm::none_of(accesses, [](Access &it) { return it.effect.writes; })))
    intent = Intent::In;
  else if (variable && isPlainScalar(dummy) && !isLive(variable, variable))
    intent = Intent::Out;
  return intents[dummy] = intent;
}

bool Effects::reachesAtomic(OpOperand &argument, unsigned depth) {
  constexpr unsigned maxDepth = 4;
  mlir::func::FuncOp body = bodyOf(argument.getOwner());
  unsigned position = argument.getOperandNumber();
  return body && depth < maxDepth && position < body.getNumArguments() &&
         llvm::any_of(
             accessesOf(body.getArgument(position)),
             [&](Access access) {
               return access.isAtomic() ||
                      reachesAtomic(*access.use, depth + 1);
             });
}

void Effects::addCall(Operation *op, Summary &summary) {
  StringRef callee = calleeOf(op);
  if (std::optional<MarkCall> mark = MarkCall::of(op))
    summary.own.hasLoopDirective |=
        directives.all[mark->id].kind == Directive::Loop;
  else if (mlir::func::FuncOp body = bodyOf(op))
    summary.callees.push_back(body);
  else if (isa<fir::CallOp, fir::DispatchOp>(op)) {
    auto declaration = symbols.lookup<mlir::func::FuncOp>(callee);
    bool isFlangs = callee.starts_with("llvm.") ||
                    callee.starts_with("pragmata.") ||
                    callee == "acc_on_device" ||
                    (declaration && declaration->hasAttr("fir.runtime"));
    summary.own.hasUnknown |= !isFlangs || callee.contains("Namelist");
  }
}

const Effects::Summary &Effects::summaryOf(mlir::func::FuncOp function) {
  auto [entry, isNew] = summaries.try_emplace(function);
  Summary &summary = entry->second;
  if (!isNew)
    return summary;
  function.walk([&](Operation *op) {
    addCall(op, summary);
    auto variable = dyn_cast<hlfir::DeclareOp>(op);
    if (!variable)
      return;
    Value whole =
        variable.getStorage() ? variable.getStorage() : variable.getMemref();
    if (!has(variable, Flags::host_assoc) &&
        !unconverted(whole).getDefiningOp<fir::AddrOfOp>())
      return;
    Effect effect;
    for (Access access : accessesOf(variable.getBase()))
      effect |= access.isAtomic() ? reading : access.effect;
    if (effect)
      summary.own.variables.emplace_back(variable, effect);
  });
  return summary;
}

Effects::Hidden Effects::hiddenIn(llvm::ArrayRef<Operation *> operations) {
  Summary all;
  for (Operation *op : operations)
    if (!MarkCall::of(op))
      addCall(op, all);
  llvm::DenseSet<Operation *> seen;
  while (!all.callees.empty()) {
    mlir::func::FuncOp callee = all.callees.pop_back_val();
    if (!seen.insert(callee).second)
      continue;
    const Summary &summary = summaryOf(callee);
    all.callees.append(summary.callees);
    all.own.variables.append(summary.own.variables);
    all.own.hasUnknown |= summary.own.hasUnknown;
    all.own.hasLoopDirective |= summary.own.hasLoopDirective;
  }
  return all.own;
}

Effect Effects::Hidden::on(hlfir::DeclareOp variable) const {
  Effect all;
  // A copy has the name of its original, and a callee's locals are its own.
  if (variable.getMemref().getDefiningOp<fir::AllocaOp>() &&
      !has(variable, Flags::internal_assoc))
    return all;
  for (auto [other, effect] : variables)
    if (Storage::of(other).overlaps(Storage::of(variable)))
      all |= effect;
  return all;
}

bool Effects::isExposed(hlfir::DeclareOp variable) const {
  return isGlobal(variable) ||
         (passesInternal &&
          has(variable, Flags::host_assoc | Flags::internal_assoc));
}

bool Effects::isLive(hlfir::DeclareOp variable, Operation *point) {
  if (variable.getStorage() ||
      has(variable, Flags::target | Flags::fortran_volatile))
    return true;
  bool isReachable = !variable.getMemref().getDefiningOp<fir::AllocaOp>() ||
                     has(variable, Flags::internal_assoc);
  auto readsUnseen = [&](Operation *op) {
    if (!isReachable || !isa<fir::CallOp, fir::DispatchOp>(op))
      return false;
    Hidden hidden = hiddenIn({op});
    return hidden.on(variable).reads ||
           (hidden.hasUnknown && isExposed(variable)) ||
           calleeOf(op).contains("Namelist");
  };
  return Liveness(accessesOf(variable.getBase()), readsUnseen)
      .isLiveAfter(point, !isLocal(variable));
}

bool Effects::isReadFirst(Value variable, Operation *point) {
  Operation *first = nullptr;
  bool isRead = false;
  for (Access access : accessesOf(variable)) {
    Operation *statement =
        point->getBlock()->findAncestorOpInBlock(*access.op());
    if (!statement || !point->isBeforeInBlock(statement) ||
        (first && first->isBeforeInBlock(statement)))
      continue;
    // One that stands in a branch or a loop is not certain.
    isRead = first != statement && access.isDirect() && !access.effect.writes &&
             statement == access.op();
    first = statement;
  }
  return isRead;
}
