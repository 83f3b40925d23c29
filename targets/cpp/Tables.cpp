// Reads LLVM's tables of processors and features, which its C API does not
// show.

#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/RISCVTargetParser.h"

using namespace llvm;

extern "C" void pragmataInitializeTargets() {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmParsers();
  InitializeAllAsmPrinters();
}

/// Takes a name, a summary, and two lists of names that end in commas.
using Report = void (*)(const char *name, const char *summary,
                        const char *implied, const char *tuning, void *data);

/// Reports each feature of `triple` with those that it directly implies, or
/// else each processor with its features. Names and summaries are static.
extern "C" void pragmataListNames(const char *triple, bool features,
                                  Report report, void *data) {
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(Triple(triple), error);
  if (!target)
    return;
  std::unique_ptr<MCSubtargetInfo> info(
      target->createMCSubtargetInfo(Triple(triple), "", ""));
  auto names = [&](const FeatureBitArray &bits) {
    std::string list;
    for (const auto &feature : info->getAllProcessorFeatures())
      if (bits.getAsBitset().test(feature.Value))
        list.append(feature.Key).append(",");
    return list;
  };
  if (features)
    for (const auto &each : info->getAllProcessorFeatures())
      report(each.Key, each.Desc, names(each.Implies).c_str(), "", data);
  else
    for (const auto &each : info->getAllProcessorDescriptions())
      report(each.Key, "", names(each.Implies).c_str(),
             names(each.TuneImplies).c_str(), data);
}

/// Gives the vendor, architecture and implementation of a RISC-V processor, if
/// LLVM knows them.
extern "C" bool pragmataGetRiscvIds(const char *processor, uint64_t *ids) {
  RISCV::CPUModel model = RISCV::getCPUModel(processor);
  ids[0] = model.MVendorID;
  ids[1] = model.MArchID;
  ids[2] = model.MImpID;
  return model.isValid();
}
