#include "Data.h"

#include "Clauses.h"
#include "Compiler.h"
#include "Procedures.h"
#include "Routines.h"

#include "flang/Parser/tools.h"
#include "flang/Semantics/expression.h"

using namespace pragmata;
using namespace pragmata::fortran;
using Clause = parser::AccClause;
namespace json = llvm::json;

namespace {

DeviceType valueOf(Fortran::common::OpenACCDeviceType type) {
  using Named = decltype(type);
  switch (type) {
  case Named::Default:
    return DefaultDevice;
  case Named::Host:
  case Named::Multicore:
    return HostDevice;
  case Named::Nvidia:
    return NvidiaDevice;
  case Named::Radeon:
    return RadeonDevice;
  default:
    return NoDevice;
  }
}

template <typename... Kinds> bool isOneOf(const Clause &clause) {
  return (std::holds_alternative<Kinds>(clause.u) || ...);
}

/// As the runtime spells a data clause. Any other has none.
std::string wordsOf(const Clause &clause) {
  const auto *list =
      isOneOf<Clause::Copyout, Clause::Create>(clause)
          ? parser::Unwrap<parser::AccObjectListWithModifier>(clause)
          : nullptr;
  bool zeroes =
      list && std::get<0>(list->t) &&
      std::get<0>(list->t)->v == parser::AccDataModifier::Modifier::Zero;
  for (auto [is, words] :
       {std::pair(isOneOf<Clause::Copy>(clause), "copy"),
        {isOneOf<Clause::Copyin>(clause), "copyin"},
        {isOneOf<Clause::Copyout>(clause), "copyout"},
        {isOneOf<Clause::Create, Clause::DeviceResident>(clause), "create"},
        {isOneOf<Clause::Present>(clause), "present"},
        {isOneOf<Clause::NoCreate>(clause), "no_create"},
        {isOneOf<Clause::Deviceptr>(clause), "deviceptr"},
        {isOneOf<Clause::Attach>(clause), "attach"},
        {isOneOf<Clause::Detach>(clause), "detach"},
        {isOneOf<Clause::Delete>(clause), "delete"},
        {isOneOf<Clause::Device>(clause), "device"},
        {isOneOf<Clause::Self, Clause::Host>(clause), "self"},
        {isOneOf<Clause::UseDevice>(clause), "use_device"}})
    if (is)
      return words + std::string(zeroes ? " zero" : "");
  return "";
}

/// The members of a COMMON block that the scope of `name` has.
void listMembers(const Source &source, Marks &marks, const std::string &words,
                 const parser::AccObject &object) {
  parser::CharBlock place = std::get<parser::Name>(object.u).source;
  for (const semantics::Symbol *member : membersOf(source, object))
    marks.list({Listed::Data, member->name().ToString(), words},
               parser::Name{place, const_cast<semantics::Symbol *>(member)});
}

void listObjects(const Source &source, Marks &marks, const std::string &words,
                 parser::AccObjectList &objects) {
  for (parser::AccObject &object : objects.v) {
    auto *designator = std::get_if<parser::Designator>(&object.u);
    if (!designator) {
      listMembers(source, marks, words, object);
      continue;
    }
    const semantics::Symbol *variable =
        ultimateOf(parser::GetFirstName(*designator));
    if (!variable || semantics::IsNamedConstant(*variable))
      continue;
    Listed listed{Listed::Data, designator->source.ToString(), words};
    bool isWhole = parser::Unwrap<parser::Name>(*designator);
    if (isWhole && (semantics::IsAssumedSizeArray(*variable) ||
                    semantics::IsAssumedRank(*variable))) {
      if (!llvm::is_contained({"present", "deviceptr", "use_device"}, words))
        source.error(designator->source,
                     "the size of '" + listed.name +
                         "' is not known; name a section of it");
      listed.operation = words == "present" ? "known required" : words;
    }
    marks.list(std::move(listed), std::move(*designator));
  }
}

/// The routines that `init`, `shutdown` and `set` stand for.
void addCalls(const Source &source, Marks &marks, llvm::StringRef kind,
              parser::AccClauseList &clauses) {
  std::vector<Call> &calls = marks.directive.data->calls;
  llvm::SmallVector<DeviceType> types;
  if (auto *list = findClause<Clause::DeviceType>(clauses))
    for (const parser::AccDeviceTypeExpr &each : list->v.v)
      types.push_back(valueOf(each.v));
  auto *clause = findClause<Clause::DeviceNum>(clauses);
  json::Value number = clause ? termOf(source, marks, clause->v) : nullptr;
  DeviceCalls device(kind, types, clause);
  for (int type : device.types)
    calls.push_back(clause ? Call{device.routine, {number, type}}
                           : Call{device.routine, {type}});
  if (auto *queue = findClause<Clause::DefaultAsync>(clauses))
    calls.push_back(
        {"acc_set_default_async", {termOf(source, marks, queue->v)}});
}

/// The names in `a%b%c`, if `c` is no pointer and lies within a scalar `a` at a
/// fixed offset.
std::vector<const parser::Name *>
pathTo(const parser::StructureComponent &part) {
  std::vector<const parser::Name *> path;
  if (const auto *name = std::get_if<parser::Name>(&part.base.u))
    path = {name};
  else if (const auto *outer = std::get_if<
               Fortran::common::Indirection<parser::StructureComponent>>(
               &part.base.u))
    path = pathTo(outer->value());
  const semantics::Symbol *component = part.component.symbol;
  if (path.empty() || !path.back()->symbol ||
      path.back()->symbol->Rank() != 0 || !component ||
      !component->has<semantics::ObjectEntityDetails>() ||
      (path.size() > 1 && semantics::IsAllocatable(*path.back()->symbol)) ||
      semantics::IsPointer(*component))
    return {};
  path.push_back(&part.component);
  return path;
}

} // namespace

void fortran::addWait(const Source &source, Marks &marks,
                      std::optional<parser::AccWaitArgument> &argument) {
  Data &data = *marks.directive.data;
  if (!argument || std::get<1>(argument->t).empty()) {
    data.words += " wait_all";
    return;
  }
  auto &[device, queues] = argument->t;
  json::Value number = device ? termOf(source, marks, *device) : nullptr;
  for (parser::ScalarIntExpr &queue : queues)
    if (device)
      data.calls.push_back(
          {"acc_wait_device", {termOf(source, marks, queue), number}});
    else
      data.awaited.push_back(termOf(source, marks, queue));
}

void fortran::addData(const Source &source, Marks &marks, llvm::StringRef kind,
                      parser::AccClauseList &clauses) {
  Data &data = marks.directive.data.emplace();
  if (llvm::is_contained({"init", "shutdown", "set"}, kind))
    addCalls(source, marks, kind, clauses);
  else
    data.words = kind == "serial" ? "parallel" : kind.str();
  // A compute construct has read its own.
  for (const json::Value &each : marks.directive.clauses)
    if (const json::Object *clause = each.getAsObject();
        clause->getString("name") == "if")
      data.condition =
          *clause->getArray("arguments")->front().getAsObject()->get("value");

  for (Clause &clause : clauses.v) {
    auto *self = std::get_if<Clause::Self>(&clause.u);
    if (auto *test = std::get_if<Clause::If>(&clause.u);
        test && marks.directive.kind == Directive::DataOnly) {
      data.condition = marks.operand(test->v.thing.value());
    } else if (self && kind != "update") {
      auto *flag = parser::Unwrap<parser::Expr>(self->v);
      data.isOnHost =
          flag ? marks.operand(*const_cast<parser::Expr *>(flag)) : 1;
    } else if (auto *async = std::get_if<Clause::Async>(&clause.u)) {
      data.queue = async->v ? termOf(source, marks, *async->v) : defaultQueue;
    } else if (auto *wait = std::get_if<Clause::Wait>(&clause.u)) {
      addWait(source, marks, wait->v);
    } else if (isOneOf<Clause::Finalize, Clause::IfPresent>(clause)) {
      data.words +=
          isOneOf<Clause::Finalize>(clause) ? " finalize" : " if_present";
    } else if (std::string words = wordsOf(clause); !words.empty()) {
      parser::AccObjectList *objects = nullptr;
      forEach<parser::AccObjectList>(clause, [&](auto &it) { objects = &it; });
      if (objects)
        listObjects(source, marks, words, *objects);
    }
  }
}

void fortran::addKnown(Marks &marks, const Names &used, bool isDefaultPresent) {
  for (auto [variable, name] : used)
    if (const semantics::DeclTypeSpec *type = variable->GetType();
        !semantics::IsAssumedRank(*variable) &&
        evaluate::IsVariable(*variable) &&
        (variable->Rank() > 0 || (type && type->AsDerived())))
      marks.list({Listed::Data, name.ToString(),
                  isDefaultPresent ? "known required" : "known"},
                 name);
}

void fortran::addMembers(Marks &marks, const Names &used,
                         const parser::Block &body) {
  llvm::DenseSet<const parser::Name *> owners;
  llvm::StringSet<> seen;
  auto isRecord = [&](const semantics::Symbol *variable) {
    return used.contains(variable) && variable->Rank() == 0 &&
           variable->GetType() && variable->GetType()->AsDerived() &&
           evaluate::IsVariable(*variable);
  };
  auto add = [&](llvm::ArrayRef<const parser::Name *> path, const char *words) {
    parser::DataRef part{used.lookup(ultimateOf(*path[0]))};
    std::string text = path[0]->ToString();
    for (const parser::Name *component : path.drop_front()) {
      part = parser::DataRef(
          Fortran::common::Indirection(parser::StructureComponent(
              std::move(part), parser::Name(*component))));
      text += "%" + component->ToString();
    }
    parser::Designator designator{std::move(part)};
    designator.source = path[0]->source;
    if (seen.insert(text).second)
      marks.list({Listed::Data, text, words}, std::move(designator));
  };
  // A walk comes to `a%b%c` first, then to `a%b`, and then to `a`.
  forEach<parser::StructureComponent>(
      body, [&](const parser::StructureComponent &part) {
        const parser::Name *owner = &parser::GetFirstName(part);
        std::vector<const parser::Name *> path = pathTo(part);
        if (!path.empty() && isRecord(ultimateOf(*owner)) &&
            !owners.contains(owner)) {
          if (!semantics::IsAllocatable(*part.component.symbol))
            add(path, "member");
          else if (!semantics::IsAllocatableOrPointer(*ultimateOf(*owner)))
            add(path, "known");
        }
        if (!path.empty() || std::holds_alternative<parser::Name>(part.base.u))
          owners.insert(owner);
      });
  forEach<parser::Name>(body, [&](const parser::Name &name) {
    if (!owners.contains(&name) && isRecord(ultimateOf(name)))
      add(&name, "member whole");
  });
}

void fortran::declareGlobals(const Source &source, const Row &row,
                             parser::AccClauseList &clauses) {
  for (Clause &clause : clauses.v) {
    std::string words = llvm::StringRef(wordsOf(clause)).split(' ').first.str();
    auto isGlobal = [&](parser::AccObject &object) {
      std::vector<const semantics::Symbol *> all = membersOf(source, object);
      if (all.empty() || !all[0])
        return true;
      const semantics::Symbol *block =
          semantics::FindCommonBlockContaining(*all[0]);
      if (!block && !all[0]->owner().IsModule() &&
          !all[0]->owner().IsSubmodule() &&
          (!semantics::IsSaved(*all[0]) ||
           all[0]->owner().kind() == semantics::Scope::Kind::MainProgram))
        return false;
      // `link` needs nothing, since kernels find every variable by its address.
      if (words != "create" && words != "copyin")
        return words.empty();
      const semantics::Symbol &whole = block ? *block : *all[0];
      if (!semantics::IsNamedConstant(whole))
        Compiler::get().globals.push_back({symbolOf(source, whole), row.site(),
                                           words, whole.name().ToString()});
      return true;
    };
    forEach<parser::AccObjectList>(
        clause, [&](auto &objects) { objects.v.remove_if(isGlobal); });
  }
}
