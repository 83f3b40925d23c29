#include "Locations.h"

#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace pragmata;

namespace {

std::string pathOf(const DILocation &location) {
  DICompileUnit *unit = location.getScope()->getSubprogram()->getUnit();
  SmallString<128> path;
  if (location.getDirectory() != unit->getDirectory() &&
      sys::path::is_relative(location.getFilename()))
    path = location.getDirectory();
  sys::path::append(path, location.getFilename());
  return json::fixUTF8(path);
}

DISubprogram *defineSubprogram(DIBuilder &builder, Function &function,
                               DIFile *file, unsigned line,
                               DISubprogram::DISPFlags flags) {
  DISubprogram *subprogram = builder.createFunction(
      file, function.getName(), "", file, line,
      builder.createSubroutineType(builder.getOrCreateTypeArray({})), line,
      DINode::FlagArtificial, flags | DISubprogram::SPFlagDefinition);
  function.setSubprogram(subprogram);
  builder.finalizeSubprogram(subprogram);
  return subprogram;
}

} // namespace

unsigned Locations::numberOf(DILocation *location) {
  auto [known, isNew] = numbers.try_emplace(location, entries.size() + 1);
  if (isNew)
    entries.push_back({location, nullptr});
  return known->second;
}

/// Each value of a variable gets a `freeze` that nothing uses, and whose number
/// names the variable. It comes back as a call of `llvm.fake.use`.
void Locations::keepVariables(Instruction &instruction, DISubprogram *scope) {
  IRBuilder<> builder(&instruction);
  for (DbgVariableRecord &record :
       filterDbgVars(instruction.getDbgRecordRange())) {
    if (!record.isDbgValue() || record.isKillLocation() ||
        record.hasArgList() || record.getExpression()->getNumElements() != 0)
      continue;
    entries.push_back({record.getDebugLoc(), record.getVariable()});
    // The records stay on `instruction`, over which this iterates.
    auto *freeze = new FreezeInst(record.getValue());
    BasicBlock::iterator ahead = instruction.getIterator();
    ahead.setHeadBit(true);
    freeze->insertBefore(ahead);
    freeze->setDebugLoc(
        DILocation::get(scope->getContext(), entries.size(), 0, scope));
  }
}

void Locations::number(Module &sent) {
  sent.addModuleFlag(Module::Warning, "Debug Info Version",
                     DEBUG_METADATA_VERSION);
  DIBuilder builder(sent);
  DIFile *file = builder.createFile("numbers", "");
  builder.createCompileUnit(DISourceLanguageName(dwarf::DW_LANG_C), file, "",
                            false, "", 0, "", DICompileUnit::LineTablesOnly);
  for (Function &function : sent) {
    if (function.isDeclaration())
      continue;
    DISubprogram *scope = defineSubprogram(builder, function, file, 0, {});
    for (Instruction &instruction : instructions(function)) {
      DILocation *own = instruction.getDebugLoc();
      instruction.setDebugLoc(DILocation::get(
          sent.getContext(), own ? numberOf(own) : 0, 0, scope));
      if (function.hasOptNone())
        keepVariables(instruction, scope);
      instruction.dropDbgRecords();
    }
  }
  builder.finalize();
}

json::Array Locations::table() const {
  json::Array table;
  for (const Entry &entry : entries) {
    // Messages speak of the user's loop, and not of what was inlined into it.
    DILocation *location = entry.location;
    while (location->getInlinedAt())
      location = location->getInlinedAt();
    table.push_back(json::Object{{"file", pathOf(*location)},
                                 {"line", location->getLine()},
                                 {"column", location->getColumn()},
                                 {"is_variable", entry.variable != nullptr}});
  }
  return table;
}

void Locations::restore(Function &function, DISubprogram *origin) const {
  LLVMContext &context = function.getContext();
  std::vector<std::pair<Instruction *, const Entry *>> numbered;
  for (Instruction &instruction : instructions(function)) {
    unsigned number =
        instruction.getDebugLoc() ? instruction.getDebugLoc().getLine() : 0;
    numbered.emplace_back(&instruction, number && number <= entries.size()
                                            ? &entries[number - 1]
                                            : nullptr);
  }
  stripDebugInfo(function);
  if (!origin)
    return;

  // The code seems to be inlined from where it was written, so that its scopes
  // and variables hold.
  DIBuilder builder(*function.getParent(), false, origin->getUnit());
  DILocation *start = DILocation::get(
      context, origin->getLine(), 0,
      defineSubprogram(builder, function, origin->getFile(), origin->getLine(),
                       origin->getSPFlags()));
  DenseMap<const MDNode *, MDNode *> chains;
  DenseMap<std::pair<DILocalVariable *, DILocation *>, Value *> slots;
  for (auto [instruction, entry] : numbered) {
    if (!entry) {
      instruction->setDebugLoc(
          DILocation::get(context, 0, 0, start->getScope()));
      continue;
    }
    DILocation *own = entry->location;
    DILocation *location = DILocation::get(
        context, own->getLine(), own->getColumn(), own->getScope(),
        DebugLoc::appendInlinedAt(own, start, context, chains));
    instruction->setDebugLoc(location);
    auto *use = dyn_cast<IntrinsicInst>(instruction);
    if (!entry->variable || !use ||
        use->getIntrinsicID() != Intrinsic::fake_use)
      continue;
    Value *value = use->getArgOperand(0);
    Value *&slot = slots[{entry->variable, location->getInlinedAt()}];
    if (!slot) {
      BasicBlock::iterator head = function.getEntryBlock().begin();
      slot = new AllocaInst(value->getType(), 0, "", head);
      builder.insertDeclare(slot, entry->variable, builder.createExpression(),
                            location, head);
    }
    IRBuilder<>(use).CreateStore(value, slot);
    use->eraseFromParent();
  }
}
