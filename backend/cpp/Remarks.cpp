#include "Remarks.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DiagnosticInfo.h"

using namespace llvm;

int64_t pragmata::loopNumber(const Instruction &branch) {
  MDNode *id = branch.getMetadata(LLVMContext::MD_loop);
  MDNode *number = id ? findOptionMDForLoopID(id, "pragmata.loop") : nullptr;
  if (!number)
    return -1;
  return mdconst::extract<ConstantInt>(number->getOperand(1))->getSExtValue();
}

int64_t pragmata::loopNumber(const DiagnosticInfo &info) {
  const auto *remark = dyn_cast<DiagnosticInfoIROptimization>(&info);
  const BasicBlock *header = remark ? remark->getCodeRegion() : nullptr;
  // A memset or a memcpy is reported in the preheader.
  if (header && remark->getPassName() == "loop-idiom")
    header = header->getSingleSuccessor();
  if (header)
    for (const BasicBlock *block : predecessors(header))
      if (int64_t number = loopNumber(*block->getTerminator()); number >= 0)
        return number;
  return -1;
}

std::optional<pragmata::LoopRemark>
pragmata::LoopRemark::of(const DiagnosticInfo &info) {
  const auto *remark = dyn_cast<DiagnosticInfoIROptimization>(&info);
  if (!remark || info.getSeverity() != DS_Remark)
    return std::nullopt;
  // The vectorizer's remarks on a hinted loop have no pass name.
  StringRef pass = remark->getPassName();
  if (pass.empty())
    pass = "loop-vectorize";
  if (!isLoopPass(pass))
    return std::nullopt;
  LoopRemark found = {
      loopNumber(info), !remark->isPassed() && !remark->isMissed(),
      pass.str(),       remark->getRemarkName().str(),
      remark->getMsg(), {}};
  for (const auto &argument : remark->getArgs())
    found.arguments.emplace_back(argument.Key, argument.Val);
  return found;
}
