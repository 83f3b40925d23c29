// Reads LLVM's tables of processors and features, which its C API does not
// show.

#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;

extern "C" void pragmataInitializeTargets() {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmParsers();
  InitializeAllAsmPrinters();
}

/// Reports each feature of `triple`, or else each processor.
extern "C" void pragmataListNames(const char *triple, bool features,
                                  void (*report)(const char *, void *),
                                  void *data) {
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(Triple(triple), error);
  if (!target)
    return;
  std::unique_ptr<MCSubtargetInfo> info(
      target->createMCSubtargetInfo(Triple(triple), "", ""));
  if (features)
    for (const auto &feature : info->getAllProcessorFeatures())
      report(feature.Key, data);
  else
    for (const auto &processor : info->getAllProcessorDescriptions())
      report(processor.Key, data);
}

/// Whether `cpu` with `features` has every feature in `wanted`.
extern "C" bool pragmataHasFeatures(const char *triple, const char *cpu,
                                    const char *features, const char *wanted) {
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(Triple(triple), error);
  if (!target)
    return false;
  std::unique_ptr<MCSubtargetInfo> info(
      target->createMCSubtargetInfo(Triple(triple), cpu, features));
  return info->checkFeatures(wanted);
}
