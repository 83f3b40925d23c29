#include "Devices.h"

#include "Compiler.h"
#include "Routines.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace pragmata;

namespace {

/// The first that a program may have.
constexpr int priority = 101;

void declareGlobals(Module &module) {
  IRBuilder<> builder(module.getContext());
  for (const auto &[symbol, site, clause, name] : Compiler::get().globals) {
    GlobalVariable *global = module.getNamedGlobal(symbol);
    if (!global || global->isThreadLocal() ||
        !global->getValueType()->isSized())
      continue;
    if (!builder.GetInsertBlock()) {
      Function *start = Function::Create(
          FunctionType::get(builder.getVoidTy(), false),
          Function::InternalLinkage, "pragmata_declare_all", module);
      builder.SetInsertPoint(
          BasicBlock::Create(module.getContext(), "", start));
      builder.SetInsertPoint(builder.CreateRetVoid());
      appendToGlobalCtors(module, start, priority);
    }
    Type *pointer = builder.getPtrTy();
    builder.CreateCall(
        module.getOrInsertFunction("pragmata_declare", builder.getVoidTy(),
                                   pointer, pointer, pointer, pointer,
                                   builder.getInt64Ty()),
        {builder.CreateGlobalString(site), builder.CreateGlobalString(clause),
         builder.CreateGlobalString(name), global,
         builder.getInt64(
             module.getDataLayout().getTypeAllocSize(global->getValueType()))});
  }
}

/// On a device, `routine` only calls `bound`.
void bindRoutine(Function &routine, StringRef bound) {
  Module &module = *routine.getParent();
  IRBuilder<> builder(&*routine.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  if (DISubprogram *scope = routine.getSubprogram())
    builder.SetCurrentDebugLocation(
        DILocation::get(module.getContext(), scope->getLine(), 0, scope));
  Value *isOnDevice = builder.CreateIsNotNull(builder.CreateCall(
      module.getOrInsertFunction("acc_on_device", builder.getInt32Ty(),
                                 builder.getInt32Ty()),
      builder.getInt32(NotHostDevice)));
  Instruction *end =
      SplitBlockAndInsertIfThen(isOnDevice, builder.GetInsertPoint(), true);
  builder.SetInsertPoint(end);
  FunctionCallee callee =
      module.getOrInsertFunction(bound, routine.getFunctionType());
  Compiler::get().routines.insert(bound);
  CallInst *call = builder.CreateCall(
      callee, to_vector_of<Value *>(make_pointer_range(routine.args())));
  call->setAttributes(
      routine.getAttributes().removeFnAttributes(module.getContext()));
  call->getType()->isVoidTy() ? builder.CreateRetVoid()
                              : builder.CreateRet(call);
  end->eraseFromParent();
}

/// Data whose address the program has seen cannot move on the device, so it is
/// not shown an address that it drops.
void dropUnusedAddresses(Module &module) {
  for (StringRef routine : {"copyin", "create"})
    for (StringRef prefix : {"acc_", "acc_p", "acc_present_or_"}) {
      Function *function = module.getFunction((prefix + routine).str());
      if (!function || !function->isDeclaration() || function->arg_size() != 2)
        continue;
      for (User *user : make_early_inc_range(function->users())) {
        auto *call = dyn_cast<CallBase>(user);
        if (!call || call->getCalledFunction() != function ||
            !call->use_empty())
          continue;
        if (auto *invoke = dyn_cast<InvokeInst>(call))
          call = changeToCall(invoke);
        IRBuilder<> builder(call);
        Value *data = call->getArgOperand(0), *bytes = call->getArgOperand(1);
        builder.CreateCall(
            module.getOrInsertFunction(("acc_" + routine + "_async").str(),
                                       builder.getVoidTy(), data->getType(),
                                       bytes->getType(), builder.getInt32Ty()),
            {data, bytes, builder.getInt32(synchronous)});
        call->eraseFromParent();
      }
    }
}

} // namespace

void pragmata::prepareForDevices(Module &module) {
  declareGlobals(module);
  dropUnusedAddresses(module);
  for (const auto &[name, bound] : Compiler::get().bindings)
    if (Function *routine = module.getFunction(name);
        routine && !routine->isDeclaration() && name != bound)
      bindRoutine(*routine, bound);
  // A later call, such as a wait, may write what a directive has named.
  for (Function &function : module)
    for (Argument &argument : function.args())
      if (!function.isIntrinsic())
        argument.removeAttr(Attribute::Captures);
}
