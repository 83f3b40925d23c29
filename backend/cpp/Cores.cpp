#include "Cores.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

void pragmata::obeyNumCores(Module &module) {
  if (!module.getFunction("__kmpc_fork_call") &&
      !module.getFunction("__kmpc_fork_call_if"))
    return;
  IRBuilder<> builder(module.getContext());
  Function *start =
      Function::Create(FunctionType::get(builder.getVoidTy(), false),
                       Function::InternalLinkage, "pragmata.cores", module);
  builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", start));
  Value *name = builder.CreateGlobalString("ACC_NUM_CORES");
  ReturnInst *end = builder.CreateRetVoid();
  builder.SetInsertPoint(end);
  auto call = [&](StringRef function, Type *result, Value *argument) {
    return builder.CreateCall(
        module.getOrInsertFunction(function, result, argument->getType()),
        argument);
  };
  auto goOnIf = [&](Value *condition) {
    builder.SetInsertPoint(
        SplitBlockAndInsertIfThen(condition, builder.GetInsertPoint(), false));
  };
  Value *text = call("getenv", builder.getPtrTy(), name);
  goOnIf(builder.CreateIsNotNull(text));
  Value *count = call("atoi", builder.getInt32Ty(), text);
  goOnIf(builder.CreateICmpSGT(count, builder.getInt32(0)));
  call("omp_set_num_threads", builder.getVoidTy(), count);
  appendToGlobalCtors(module, start, UINT16_MAX);
}
