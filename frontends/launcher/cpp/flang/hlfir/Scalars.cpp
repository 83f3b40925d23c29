#include "Scalars.h"

#include "Shadows.h"

#include "flang/Optimizer/Builder/Complex.h"

using namespace pragmata;
using namespace pragmata::fortran;
using Flags = fir::FortranVariableFlagsEnum;
namespace json = llvm::json;

namespace {

auto hasRole(Listed::Role role) {
  return [role](const Listed &listed) { return listed.role == role; };
}

/// The variable to which a loop assigns its counter.
Value counterOf(Operation *loop) {
  if (!isa<fir::DoLoopOp, fir::DoConcurrentLoopOp>(loop))
    return {};
  for (Operation &op : loop->getRegion(0).front())
    if (!isa<fir::ConvertOp>(op))
      return isa<fir::StoreOp>(op) ? op.getOperand(1) : Value();
  return {};
}

/// Whether `variable` is that of a loop around `op`, so that nothing may write
/// it.
bool isActiveCounter(Value variable, Operation *op, Region &region) {
  for (Operation *outer = op; outer; outer = outer->getParentOp())
    if (Value counter = counterOf(outer);
        counter && areEquivalent(counter, variable))
      return true;
  auto declaration = variable.getDefiningOp<hlfir::DeclareOp>();
  auto memory = declaration
                    ? declaration.getMemref().getDefiningOp<fir::AllocaOp>()
                    : nullptr;
  // The index of a DO CONCURRENT is a temporary with a name.
  if (memory && memory.getBindcName() && !memory.getUniqName())
    return true;
  return llvm::any_of(region.withDescendants(), [&](Region *loop) {
    return loop->iteration && loop->lists(variable, hasRole(Listed::Counter)) &&
           loop->extent().contains(op);
  });
}

/// Has a call take a temporary in place of its `argument`.
void passTemporary(OpOperand &argument, Value variable, Intent intent) {
  Builder before = Builder::before(argument.getOwner()),
          after = Builder::after(argument.getOwner());
  Value temporary = before.createTemporary(
      before.loc, fir::unwrapRefType(variable.getType()));
  if (intent != Intent::Out)
    before.store(before.load(variable), temporary);
  if (intent != Intent::In)
    after.store(after.load(temporary), variable);
  temporary = before.convert(argument.get().getType(), temporary);
  auto optional = argument.get().getDefiningOp<mlir::arith::SelectOp>();
  argument.set(optional ? before.make<mlir::arith::SelectOp>(
                              optional.getCondition(), temporary,
                              optional.getFalseValue())
                        : temporary);
}

/// Whether `access` passes a whole scalar to a procedure, and only once.
bool isArgument(const Access &access) {
  Value passed = access.use->get();
  return isa<fir::CallOp>(access.op()) && Path::of(passed).parts.empty() &&
         fir::isa_ref_type(passed.getType()) &&
         (!access.effect.writes ||
          llvm::count(access.op()->getOperands(), passed) == 1);
}

class Scalar {
public:
  Scalar(Region &region, Effects &effects, hlfir::DeclareOp declaration)
      : region(region), effects(effects), declaration(declaration),
        variable(declaration.getBase()), name(nameOf(declaration)),
        accesses(effects.accessesOf(variable, scope())) {}

  void shadow(const Effects::Hidden &hidden,
              llvm::ArrayRef<hlfir::DeclareOp> others, unsigned &nextId) {
    auto isAtomic = [&](Access &it) {
      return it.isAtomic() || effects.reachesAtomic(*it.use);
    };
    if (llvm::any_of(accesses, isAtomic) || isAliased(others))
      return;
    if (isLeftToReductions()) {
      // The gangs need a place for their total even if it is absent.
      if (Value own = has(declaration, Flags::optional) ? share() : Value())
        own.getDefiningOp()->removeDiscardableAttr(shadowAttribute);
      return;
    }
    bool mayChange = llvm::any_of(
        accesses, [&](Access &it) { return intentOf(it) != Intent::In; });
    bool isCounter = isListed(Listed::Counter);
    bool isFirstPrivate = region.isCompute() &&
                          region.directive.name != "kernels" &&
                          !region.lists(variable, hasRole(Listed::Mapped));
    Effect unseen = hidden.on(declaration);
    if (hidden.hasUnknown && effects.isExposed(declaration) &&
        (!isFirstPrivate || isCounter))
      unseen = {true, !isCounter};
    if (unseen.writes || (unseen.reads && mayChange))
      return keepShared(mayChange);
    if (!mayChange) {
      Builder b = region.ahead();
      passTemporaries(fortran::shadow(
          b, scope(), variable,
          loadScalar(b, variable, region.isMirrored() && !isFirstPrivate)));
    } else if (isFirstPrivate && !isUpdatedByRoutine()) {
      makeFirstPrivate(isCounter, nextId);
    } else if (!isFirstPrivate && !isWrittenByCalleeOfEachGang()) {
      share();
    }
  }

private:
  Extent scope() const {
    return region.isCompute() ? region.scope() : region.extent();
  }

  Intent intentOf(const Access &access) const {
    if (!isa<fir::CallOp>(access.op()))
      return !access.effect.writes ? Intent::In
             : access.isDirect()   ? Intent::Out
                                   : Intent::InOut;
    Value passed = Path::of(access.use->get()).root
                       ? Path::of(access.use->get()).root.getBase()
                       : variable;
    return has(declaration, Flags::intent_in) ||
                   isActiveCounter(passed, access.op(), region)
               ? Intent::In
               : effects.intentOf(*access.use);
  }

  bool isAssigned() const {
    return llvm::any_of(accesses, [&](const Access &it) {
      return intentOf(it) == Intent::Out;
    });
  }

  bool isOfLoopsCopy(const Access &access) const {
    return llvm::any_of(region.descendants(), [&](Region *loop) {
      return loop->lists(variable, hasRole(Listed::Private)) &&
             loop->extent().contains(access.op());
    });
  }

  bool isListed(Listed::Role role) const {
    return region.lists(variable, hasRole(role)) ||
           llvm::any_of(region.descendants(), [&](Region *inner) {
             return inner->lists(variable, hasRole(role));
           });
  }

  bool isAliased(llvm::ArrayRef<hlfir::DeclareOp> others) const {
    Path path = Path::of(variable);
    // A construct that makes a copy of a target says that no pointer is meant.
    path.isTarget &= !region.isCompute() ||
                     region.directive.name == "kernels" ||
                     region.lists(variable, hasRole(Listed::Mapped));
    bool hasPointees =
        path.isTarget && llvm::any_of(scope().all(), [](Operation *op) {
          return isa<fir::CallOp, fir::DispatchOp>(op)
                     ? !MarkCall::of(op)
                     : llvm::any_of(op->getOperandTypes(), fir::isPointerType);
        });
    return hasPointees || isSecondName(declaration) ||
           has(declaration, Flags::fortran_volatile | Flags::asynchronous) ||
           llvm::any_of(others, [&](hlfir::DeclareOp other) {
             return other != declaration &&
                    path.mayOverlap(Path::of(other.getBase()));
           });
  }

  /// Whether the reductions of loops are to update the variable itself.
  bool isLeftToReductions() const {
    SmallVector<Region *> reducing =
        llvm::filter_to_vector(region.descendants(), [&](Region *it) {
          return it->lists(variable, hasRole(Listed::Reduction)) &&
                 !it->directive.has("seq");
        });
    auto isApart = [&](const Access &access) {
      return access.effect.writes && llvm::none_of(reducing, [&](Region *loop) {
               return loop->extent().contains(access.op());
             });
    };
    return region.isCompute() && !reducing.empty() &&
           (llvm::any_of(reducing,
                         [](Region *loop) { return !loop->outermostLoop(); }) ||
            llvm::none_of(accesses, isApart));
  }

  bool isInLoop(Operation *op) const {
    return llvm::any_of(region.descendants(), [&](Region *inner) {
      return inner->isLoop() && inner->extent().contains(op);
    });
  }

  bool isWrittenByCalleeOfEachGang() const {
    return region.directive.name == "parallel" &&
           llvm::any_of(accesses, [&](const Access &access) {
             return isArgument(access) && intentOf(access) != Intent::In &&
                    !isInLoop(access.op());
           });
  }

  /// Whether it is left to the orphaned loops of a routine to accumulate.
  bool isUpdatedByRoutine() const {
    return !isAssigned() && llvm::any_of(accesses, [&](const Access &access) {
      return isArgument(access) && intentOf(access) == Intent::InOut &&
             !isInLoop(access.op()) &&
             effects.hiddenIn({access.op()}).hasLoopDirective;
    });
  }

  void keepShared(bool mayChange) {
    if (mayChange && region.directive.row)
      region.keepInOrder("its iterations share '" + name +
                         "' with a procedure that it calls");
  }

  /// Those of which nothing is known keep the variable, if `keepsUnknown`.
  void passTemporaries(Value own, bool keepsUnknown = false) {
    for (const Access &access : effects.accessesOf(own, scope()))
      if (Intent intent = intentOf(access);
          isArgument(access) && !(keepsUnknown && intent == Intent::Unknown))
        passTemporary(*access.use, own, intent);
  }

  void makeFirstPrivate(bool isCounter, unsigned &nextId) {
    Builder ahead = region.ahead(), head = region.head();
    Value first = loadScalar(ahead, variable);
    bool isWritten = llvm::any_of(accesses, [&](const Access &access) {
      return intentOf(access) == Intent::Out && !isOfLoopsCopy(access);
    });
    bool isRead =
        llvm::any_of(accesses, [](Access &it) { return it.effect.reads; });
    Value own = fortran::shadow(head, region.scope(), variable, first);
    passTemporaries(own, /*keepsUnknown=*/true);
    if (isCounter || !region.end ||
        !region.live.contains(declaration.getUniqName()))
      return;
    // What others may read is taken for a temporary if the construct reads it.
    json::Object fields{
        {"name", name},
        {"is_read_later", isWritten && (isLocal(declaration) || !isRead)}};
    Builder tail = Builder::before(region.end),
            after = Builder::after(region.end);
    SmallVector<Value> parts;
    for (auto [last, start] :
         llvm::zip(partsOf(tail, tail.load(own)), partsOf(ahead, first)))
      parts.push_back(tail.marker(MarkerKind::Last, nextId++, fields,
                                  {last, start}, {last.getType()})
                          .getResult(0));
    writeBack(after, variable, first,
              parts.size() == 1
                  ? parts[0]
                  : fir::factory::Complex(after, after.loc)
                        .createComplex(first.getType(), parts[0], parts[1]));
  }

  /// Returns its stand-in, if it gets one.
  Value share() {
    auto isUnknown = [&](const Access &it) {
      return intentOf(it) == Intent::Unknown;
    };
    auto isOther = [](const Access &it) {
      return !it.isDirect() && !isArgument(it);
    };
    if (llvm::any_of(accesses, isOther) ||
        (llvm::any_of(accesses, isUnknown) && !isAssigned())) {
      for (Region *loop : region.withDescendants())
        if (loop->isPromised() && hasAccess(*loop, /*isDirect=*/false) &&
            hasAccess(*loop, /*isDirect=*/true))
          copyInEachIteration(*loop);
      return {};
    }
    Builder b = region.ahead();
    bool isMirrored = region.isMirrored();
    // What the host does with its own copy later says nothing of the device's.
    bool isLive =
        region.live.contains(declaration.getUniqName()) ||
        (isMirrored && region.lists(variable, hasRole(Listed::Mapped)));
    Value first = loadScalar(b, variable, isMirrored),
          own = fortran::shadow(b, scope(), variable, first);
    passTemporaries(own);
    if (isLive)
      region.extent().onExit([&](Builder &after) {
        writeBack(after, variable, first, after.load(own), isMirrored);
      });
    return own;
  }

  bool hasAccess(const Region &loop, bool isDirect) const {
    return llvm::any_of(
        accesses, [isDirect, scope = loop.scope()](const Access &access) {
          return access.isDirect() == isDirect && scope.contains(access.op());
        });
  }

  /// A callee may only read it, or may return a value in it. Both then work. It
  /// cannot update it atomically, since the loop's own read would be a race.
  void copyInEachIteration(Region &loop) {
    Builder b = loop.head();
    Value first = loadScalar(b, variable),
          own = fortran::shadow(b, loop.scope(), variable, first);
    // The compiler is to see no conflict, since there may be none.
    Value unseen =
        b.convert(fir::ReferenceType::get(first.getType(), /*isVolatile=*/true),
                  variable);
    loop.scope().onExit(
        [&](Builder &last) { writeBack(last, unseen, first, last.load(own)); });
  }

  Region &region;
  Effects &effects;
  hlfir::DeclareOp declaration;
  Value variable;
  std::string name;
  SmallVector<Access> accesses;
};

} // namespace

void fortran::resolveAssociateNames(mlir::func::FuncOp function) {
  function.walk([](hlfir::DeclareOp name) {
    auto whole = name.getMemref().getDefiningOp<hlfir::DeclareOp>();
    if (whole && isPlainScalar(whole.getBase()) &&
        name->getResultTypes() == whole->getResultTypes()) {
      name->replaceAllUsesWith(whole);
      name.erase();
    }
  });
}

void fortran::findLiveScalars(Region &region, Effects &effects) {
  Extent extent = region.extent();
  bool hasOtherExit = !region.end || extent.hasJumpOut();
  for (hlfir::DeclareOp variable : variablesOf(extent))
    if (isPlainScalar(variable.getBase()) &&
        llvm::any_of(effects.accessesOf(variable.getBase(), extent),
                     [](Access it) { return it.effect.writes; }) &&
        (hasOtherExit || effects.isLive(variable, region.end)))
      region.live.insert(variable.getUniqName());
}

void fortran::shadowScalars(Region &region, Effects &effects,
                            unsigned &nextId) {
  Extent extent = region.extent();
  Effects::Hidden hidden = effects.hiddenIn(extent.all());
  SmallVector<hlfir::DeclareOp> variables = variablesOf(extent);
  auto getsCopy = [&](const Listed &it) {
    return !region.isCompute() && it.isCopied() && !region.directive.has("seq");
  };
  for (hlfir::DeclareOp variable : variables)
    if (isPlainScalar(variable.getBase()) && !has(variable, Flags::parameter) &&
        (!region.lists(variable.getBase(), getsCopy) ||
         region.lists(variable.getBase(), hasRole(Listed::Counter))))
      Scalar(region, effects, variable).shadow(hidden, variables, nextId);
  for (hlfir::DeclareOp inner : extent.all<hlfir::DeclareOp>())
    for (const Access &access : effects.accessesOf(inner.getBase()))
      if (isPlainScalar(inner.getBase()) && isArgument(access) &&
          isActiveCounter(inner.getBase(), access.op(), region))
        passTemporary(*access.use, inner.getBase(), Intent::In);
}
