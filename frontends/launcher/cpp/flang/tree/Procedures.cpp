#include "Procedures.h"

#include "Clauses.h"
#include "Compiler.h"

#include "flang/Evaluate/characteristics.h"
#include "flang/Lower/Mangler.h"
#include "flang/Optimizer/Support/InternalNames.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace pragmata;
using namespace pragmata::fortran;
namespace json = llvm::json;

namespace {

std::string mangled(const semantics::Symbol &procedure) {
  Fortran::lower::mangle::ScopeBlockIdMap blocks;
  return Fortran::lower::mangle::mangleName(procedure, blocks);
}

/// Whether flang calls it by its own name.
bool isDirect(const semantics::Symbol &symbol) {
  return (symbol.has<semantics::SubprogramDetails>() ||
          symbol.has<semantics::ProcEntityDetails>()) &&
         !symbol.attrs().test(semantics::Attr::INTRINSIC) &&
         !semantics::IsDummy(symbol) && !semantics::IsPointer(symbol) &&
         !semantics::IsStmtFunction(symbol);
}

std::vector<Intent> intentsOf(const semantics::Symbol &procedure) {
  std::vector<Intent> intents;
  if (const auto *details = procedure.detailsIf<semantics::SubprogramDetails>())
    for (const semantics::Symbol *dummy : details->dummyArgs()) {
      if (!dummy)
        continue;
      bool isOnlyRead = semantics::IsIntentIn(*dummy) ||
                        dummy->attrs().test(semantics::Attr::VALUE);
      intents.push_back(isOnlyRead                         ? Intent::In
                        : semantics::IsIntentOut(*dummy)   ? Intent::Out
                        : semantics::IsIntentInOut(*dummy) ? Intent::InOut
                                                           : Intent::Unknown);
    }
  return intents;
}

json::Array levelOf(const semantics::OpenACCRoutineDeviceTypeInfo &routine) {
  json::Object gang = bareClause("gang");
  if (routine.gangDim())
    gang["arguments"] =
        json::Array{json::Object{{"tag", "dim"}, {"value", routine.gangDim()}}};
  if (routine.isGang() || routine.gangDim())
    return json::Array{std::move(gang)};
  if (routine.isWorker() || routine.isVector() || routine.isSeq())
    return json::Array{bareClause(routine.isWorker()   ? "worker"
                                  : routine.isVector() ? "vector"
                                                       : "seq")};
  return {};
}

} // namespace

std::string fortran::symbolOf(const Source &source,
                              const semantics::Symbol &symbol) {
  bool hasUnderscore =
      source.flang.getInvocation().getCodeGenOpts().Underscoring;
  if (symbol.has<semantics::CommonBlockDetails>())
    return semantics::GetCommonBlockObjectName(symbol, hasUnderscore);
  std::string name = mangled(symbol);
  return fir::NameUniquer::needExternalNameMangling(name)
             ? symbol.name().ToString() + (hasUnderscore ? "_" : "")
             : name;
}

llvm::DenseSet<const semantics::Symbol *>
fortran::describeProcedures(const Source &source) {
  Directives &directives = source.directives;
  llvm::DenseSet<const semantics::Symbol *> seen, inner;
  auto describe = [&](const parser::Name &name) {
    const semantics::Symbol *symbol = ultimateOf(name);
    if (!symbol || !isDirect(*symbol) || !seen.insert(symbol).second)
      return;
    if (std::vector<Intent> intents = intentsOf(*symbol); !intents.empty())
      directives.intents[mangled(*symbol)] = std::move(intents);
    const auto *details = symbol->detailsIf<semantics::SubprogramDetails>();
    if (!details || details->openACCRoutineInfos().empty())
      return;
    inner.insert(symbol);
    Compiler::get().routines.insert(symbolOf(source, *symbol));
    if (const auto *bound = details->openACCRoutineInfos()[0].bindName()) {
      const auto *text = std::get_if<std::string>(bound);
      Compiler::get().bindings.emplace_back(
          symbolOf(source, *symbol),
          text ? *text
               : symbolOf(
                     source,
                     std::get<semantics::SymbolRef>(*bound)->GetUltimate()));
    }
    if (json::Array level = levelOf(details->openACCRoutineInfos()[0]);
        !level.empty())
      directives.routines[mangled(*symbol)] = std::move(level);
  };
  forEach<parser::Name>(source.tree(), describe);

  // Flang keeps no directive for a procedure that has no interface.
  forEach<parser::OpenACCRoutineConstruct>(source.tree(), [&](auto &routine) {
    auto &[keyword, name, clauses] = routine.t;
    if (name && name->symbol && isDirect(*ultimateOf(*name)) &&
        findClause<parser::AccClause::Gang>(clauses))
      directives.routines.try_emplace(mangled(*ultimateOf(*name)),
                                      json::Array{bareClause("gang")});
  });

  auto addCallees = [&](const auto &construct) {
    forEach<parser::Name>(construct,
                          [&](auto &name) { inner.insert(ultimateOf(name)); });
  };
  forEach<parser::OpenACCCombinedConstruct>(source.tree(), addCallees);
  forEach<parser::OpenACCLoopConstruct>(source.tree(), addCallees);
  return inner;
}

void fortran::checkModules(const Source &source) {
  llvm::StringSet<> seen;
  forEach<parser::ModuleStmt>(
      source.tree(), [&](auto &module) { seen.insert(module.v.ToString()); });
  forEach<parser::UseStmt>(source.tree(), [&](const parser::UseStmt &use) {
    std::string name = use.moduleName.ToString();
    if (!seen.insert(name).second)
      return;
    std::vector<std::string> directories = {"."};
    llvm::append_range(
        directories,
        source.flang.getInvocation().getFortranOpts().searchDirectories);
    for (const std::string &directory : directories) {
      std::string path = (llvm::Twine(directory) + "/" + name + ".mod").str();
      auto start = llvm::MemoryBuffer::getFileSlice(path, 2, 0);
      // It is compressed by gzip.
      if (start && (*start)->getBuffer() == "\x1f\x8b")
        source.error(
            use.moduleName.source,
            llvm::Twine("gfortran has written ") + path +
                ", and flang cannot read its modules; compile the source of '" +
                name + "' with pragmata-fc or flang");
      if (start)
        break;
    }
  });
}
