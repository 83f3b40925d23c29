#include "Outline.h"

#include "Compiler.h"
#include "Regions.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Scalar/ADCE.h"
#include "llvm/Transforms/Scalar/InstSimplifyPass.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace pragmata;

namespace {

/// The code that one run of a region, or one iteration of its loop, executes.
struct Scope {
  Region region;
  Instruction *start;
};

/// Outer ones come first.
std::vector<Scope> scopesOf(Function &function) {
  std::vector<Scope> scopes;
  DenseMap<unsigned, size_t> byId;
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
    for (Instruction &instruction : *block) {
      auto marker = Marker::of(instruction);
      if (marker && marker->beginsRegion()) {
        byId[marker->id] = scopes.size();
        scopes.push_back({Region(*marker, Region::WithPads), marker->call});
      } else if (marker && marker->kind == MarkerKind::Iteration) {
        scopes.push_back({scopes[byId[marker->id]].region, marker->call});
      }
    }
  return scopes;
}

SmallVector<AllocaInst *> variablesOf(Function &function) {
  SmallVector<AllocaInst *> variables;
  for (Instruction &instruction : function.getEntryBlock())
    if (auto *variable = dyn_cast<AllocaInst>(&instruction);
        variable && variable->isStaticAlloca())
      variables.push_back(variable);
  return variables;
}

/// Clang marks the lifetimes of only some variables, and at -O0 of none. Pins
/// keep a variable from looking as if it were declared where it is used.
void markLifetimes(Function &function, ArrayRef<Scope> scopes) {
  DominatorTree tree(function);
  for (AllocaInst *variable : variablesOf(function)) {
    auto isHome = [&](const Scope &scope) {
      return scope.region.confines(*variable) &&
             all_of(variable->uses(), [&](const Use &use) {
               return tree.dominates(scope.start, use);
             });
    };
    auto home = find_if(reverse(scopes), isHome);
    if (home == scopes.rend())
      continue;
    if (none_of(variable->users(), IsaPred<LifetimeIntrinsic>))
      IRBuilder<>(home->start->getNextNode()).CreateLifetimeStart(variable);
    // No value of a scalar then seems to come from the iteration before.
    Type *type = variable->getAllocatedType();
    for (User *user : to_vector(variable->users()))
      if (auto *start = dyn_cast<LifetimeIntrinsic>(user);
          start && start->getIntrinsicID() == Intrinsic::lifetime_start &&
          type->isSingleValueType())
        IRBuilder<>(start->getNextNode())
            .CreateStore(UndefValue::get(type), variable);
  }
}

/// The phis of a variable inherit its name, for messages to use.
void usePins(Function &function) {
  for (const Marker &pin : Marker::allIn(function))
    if (pin.kind == MarkerKind::Pin) {
      if (auto *variable = dyn_cast<AllocaInst>(pin.call->getArgOperand(0)))
        variable->setName("$" + pin.field("name") + ".");
      pin.dissolve();
    }
}

/// At -O0 a debugger expects variables in memory. Only those that a region
/// writes are promoted, and each region reads the others ahead of its start.
void promoteForRegions(Function &function, ArrayRef<Scope> scopes) {
  SmallVector<AllocaInst *> written;
  for (AllocaInst *variable : variablesOf(function)) {
    if (!isAllocaPromotable(variable))
      continue;
    auto isWrite = [&](User *user) {
      return isa<StoreInst>(user) && any_of(scopes, [&](const Scope &scope) {
               return scope.region.contains(user);
             });
    };
    if (any_of(variable->users(), isWrite)) {
      written.push_back(variable);
      continue;
    }
    for (const Scope &scope : scopes) {
      Value *ahead = nullptr;
      for (User *user : to_vector(variable->users())) {
        auto *load = dyn_cast<LoadInst>(user);
        if (!load || !scope.region.contains(load))
          continue;
        BasicBlock *before = scope.region.blocks[0]->getSinglePredecessor();
        if (!ahead)
          ahead = IRBuilder<>(before->getTerminator())
                      .CreateLoad(load->getType(), variable);
        load->replaceAllUsesWith(ahead);
        load->eraseFromParent();
      }
    }
  }
  DominatorTree tree(function);
  PromoteMemToReg(written, tree);
}

/// Returns the first region of `function` of one of `kinds`, outermost first.
std::optional<Marker> firstRegion(Function &function,
                                  ArrayRef<MarkerKind> kinds) {
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
    if (auto marker = Marker::of(block->front());
        marker && is_contained(kinds, marker->kind))
      return marker;
  return std::nullopt;
}

void dissolveRegion(const Marker &begin) {
  for (const Marker &marker : Marker::allIn(*begin.call->getFunction()))
    if (marker.id == begin.id && marker.kind <= MarkerKind::End)
      marker.dissolve();
}

bool catchesByType(const Region &region) {
  return any_of(region.blocks, [](BasicBlock *block) {
    return block->isLandingPad() &&
           any_of(block->getLandingPadInst()->operands(), IsaPred<GlobalValue>);
  });
}

Function *extractGuard(const Marker &begin) {
  Region all(begin, Region::WithPads);
  // A handler outside the guard would not understand the selector of a pad.
  Function *guarded =
      catchesByType(all) ? Region(begin, Region::WithoutPads).extract("guarded")
                         : all.extract("guarded");
  if (guarded)
    guarded->addFnAttr("target-features", begin.field("features"));
  else if (!begin.field("baseline").empty())
    Compiler::get().fail("a feature guard in '" +
                         begin.call->getFunction()->getName() +
                         "' has jumps or handlers that keep it from being "
                         "compiled apart; move its code into a function");
  return guarded;
}

/// Leaves only the regions that are raised. Returns the functions it has made.
SmallVector<Function *> extractUnraised(Function &host) {
  SmallVector<Function *> made;
  while (auto begin =
             firstRegion(host, {MarkerKind::Opaque, MarkerKind::Guard})) {
    Function *function = begin->kind == MarkerKind::Guard
                             ? extractGuard(*begin)
                             : Region(*begin, Region::WithPads).extract("try");
    dissolveRegion(*begin);
    if (function)
      made.push_back(function);
  }
  return made;
}

} // namespace

StringRef pragmata::obstacle(const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  if (instruction.isEHPad() || isa<InvokeInst, ResumeInst>(instruction))
    return "it has to handle exceptions";
  if (isa<CallBrInst, IndirectBrInst>(instruction) ||
      any_of(instruction.operands(), IsaPred<BlockAddress>))
    return "it has a computed goto or an asm goto";
  if (isa<VAArgInst, VAStartInst>(instruction))
    return "it reads variadic arguments";
  if (call && (call->isMustTailCall() || call->canReturnTwice()))
    return "it calls setjmp, or has a musttail call";
  if (instruction.getType()->isTokenTy() ||
      instruction.getFunction()->isPresplitCoroutine())
    return "it stands in a coroutine";
  return "";
}

void Outliner::refuse(const Marker &marker, StringRef why) {
  refusals.push_back(json::Object{
      {"marker", marker.call->getCalledFunction()->getName().str()},
      {"why", why.str()}});
  marker.dissolve();
}

void Outliner::abandon(Function &function, StringRef why) {
  for (const Marker &marker : Marker::allIn(function))
    refuse(marker, why);
}

void Outliner::outline(Function &host) {
  removeUnreachableBlocks(host);
  Region::delimitAll(host);
  std::vector<Scope> scopes = scopesOf(host);
  markLifetimes(host, scopes);
  usePins(host);
  // The front end gave the whole function the features that its guards need.
  for (const Marker &marker : Marker::allIn(host))
    if (marker.kind == MarkerKind::Guard && !marker.field("baseline").empty())
      host.addFnAttr("target-features", marker.field("baseline"));

  analyses.invalidate(host, PreservedAnalyses::none());
  auto run = [&](auto pass) {
    analyses.invalidate(host, pass.run(host, analyses));
  };
  if (host.hasOptNone()) {
    promoteForRegions(host, scopes);
  } else {
    run(SROAPass(SROAOptions::PreserveCFG));
    run(InstSimplifyPass());
  }
  // Only the scalars that are read after a construct keep their `Last`.
  run(ADCEPass());
  outlineRegions(host);
}

void Outliner::outlineRegions(Function &host) {
  for (Function *function : extractUnraised(host))
    outlineRegions(*function);
  for (const Marker &marker : Marker::allIn(host))
    if (marker.kind == MarkerKind::Construct || marker.kind == MarkerKind::Loop)
      Region(marker, Region::WithPads).dropExceptions();
  EliminateUnreachableBlocks(host);

  while (auto begin =
             firstRegion(host, {MarkerKind::Construct, MarkerKind::Loop,
                                MarkerKind::Plain})) {
    Region region(*begin, Region::WithoutPads);
    StringRef why;
    MarkerKind kind = begin->kind;
    for (BasicBlock *block : region.blocks)
      for (Instruction &instruction : *block) {
        if (why.empty() && !isa<InvokeInst>(instruction))
          why = obstacle(instruction);
        // A hinted loop may stand around OpenACC.
        if (auto inner = Marker::of(instruction))
          kind = std::min(kind, inner->kind);
      }
    if (Function *unit = why.empty() ? region.extract("unit") : nullptr) {
      units.push_back({unit, kind});
      continue;
    }
    // A construct's loops mean nothing without it.
    for (const Marker &marker : Marker::allIn(host))
      if (marker.kind != MarkerKind::Query &&
          (marker.id == begin->id ||
           (begin->kind != MarkerKind::Plain && region.contains(marker.call))))
        refuse(marker, why.empty() ? "a jump leads into it, or its exceptions "
                                     "have several handlers or clean-ups"
                                   : why);
  }
  for (const Marker &marker : Marker::allIn(host))
    if (marker.kind != MarkerKind::Query && marker.kind != MarkerKind::Share)
      refuse(marker, "a jump or an exception handler leads into its code");
  analyses.invalidate(host, PreservedAnalyses::none());
}
