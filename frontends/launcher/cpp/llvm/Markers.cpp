#include "Markers.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pragmata;

namespace {

constexpr StringLiteral prefix = "pragmata.";

/// In the order of `MarkerKind`.
constexpr StringLiteral kindNames[] = {
    "construct", "loop", "plain",  "opaque",  "guard", "end",
    "iteration", "copy", "last",   "cache",   "query", "pin",
    "share",     "name", "expect", "distinct"};

MemoryEffects effectsOf(MarkerKind kind) {
  switch (kind) {
  case MarkerKind::Last:
  case MarkerKind::Query:
  case MarkerKind::Expect:
    return MemoryEffects::none();
  case MarkerKind::Copy:
  case MarkerKind::Share:
    return MemoryEffects::inaccessibleOrArgMemOnly();
  default:
    return MemoryEffects::inaccessibleMemOnly();
  }
}

} // namespace

std::string pragmata::markerName(MarkerKind kind, unsigned id,
                                 const json::Value &payload) {
  return formatv("{0}{1}.{2} {3}", prefix, kindNames[static_cast<int>(kind)],
                 id, payload);
}

std::optional<std::pair<MarkerKind, unsigned>>
pragmata::parseMarkerName(StringRef name) {
  if (!name.consume_front(prefix))
    return std::nullopt;
  auto [kind, rest] = name.split('.');
  const auto *found = find(kindNames, kind);
  unsigned id = 0;
  if (found == std::end(kindNames) || rest.consumeInteger(10, id))
    return std::nullopt;
  return {{static_cast<MarkerKind>(found - kindNames), id}};
}

bool pragmata::isMarker(const Function &function) {
  return parseMarkerName(function.getName()).has_value();
}

std::optional<Marker> Marker::of(Value &value) {
  auto *call = dyn_cast<CallInst>(&value);
  Function *callee = call ? call->getCalledFunction() : nullptr;
  auto parsed = callee ? parseMarkerName(callee->getName()) : std::nullopt;
  if (!parsed)
    return std::nullopt;
  return Marker{call, parsed->first, parsed->second};
}

std::vector<Marker> Marker::allIn(Function &function) {
  std::vector<Marker> markers;
  for (Instruction &instruction : instructions(function))
    if (auto marker = of(instruction))
      markers.push_back(*marker);
  return markers;
}

std::string Marker::field(StringRef name) const {
  StringRef text = call->getCalledFunction()->getName().split(' ').second;
  json::Value payload = cantFail(json::parse(text));
  return payload.getAsObject()->getString(name).value_or("").str();
}

void Marker::dissolve() const {
  if (kind == MarkerKind::Copy || kind == MarkerKind::Last ||
      kind == MarkerKind::Expect)
    call->replaceAllUsesWith(call->getArgOperand(0));
  else if (kind == MarkerKind::Query)
    call->replaceAllUsesWith(Constant::getNullValue(call->getType()));
  call->eraseFromParent();
}

SmallVector<Function *> pragmata::declareMarkers(Module &module) {
  DenseSet<Function *> users;
  for (Function &marker : module) {
    auto parsed = parseMarkerName(marker.getName());
    if (!parsed)
      continue;
    MarkerKind kind = parsed->first;
    marker.setMemoryEffects(effectsOf(kind));
    for (auto attribute :
         {Attribute::NoUnwind, Attribute::WillReturn, Attribute::NoFree,
          Attribute::NoSync, Attribute::NoMerge, Attribute::NoDuplicate})
      marker.addFnAttr(attribute);
    if (kind == MarkerKind::Expect)
      marker.addFnAttr(Attribute::Speculatable);
    if (kind == MarkerKind::Copy)
      marker.addRetAttr(Attribute::NoAlias);
    for (Argument &argument : marker.args()) {
      argument.removeAttr(Attribute::NoUndef);
      if (argument.getType()->isPointerTy() && kind != MarkerKind::Last)
        argument.addAttr(Attribute::getWithCaptureInfo(module.getContext(),
                                                       CaptureInfo::none()));
    }
    for (User *user : marker.users()) {
      auto *call = cast<CallInst>(user);
      // An operand may be a variable that has no value yet.
      call->setAttributes({});
      users.insert(call->getFunction());
    }
  }
  SmallVector<Function *> functions;
  for (Function &function : module)
    if (users.contains(&function))
      functions.push_back(&function);
  return functions;
}
