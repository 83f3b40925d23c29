// Carries SPIR-V decorations of pointer operands, such as cache controls,
// through LLVM. They take three forms:
//
//   MLIR can write:    llvm.ptr.annotation(%p, "{6442:\"0,1\"}")
//   The optimized IR:  load %p, !spirv.DecorationCacheControlINTEL
//                      with !{i32 6442, i32 0, i32 1, i32 OPERAND}
//   The back end reads: getelementptr %p, 0, !spirv.Decorations

#include "Decorations.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace {

constexpr StringLiteral onInstruction = "spirv.DecorationCacheControlINTEL";
constexpr StringLiteral onPointer = "spirv.Decorations";

template <typename Test>
SmallVector<Instruction *> instructionsWhere(Module &module, Test test) {
  SmallVector<Instruction *> found;
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (test(instruction))
        found.push_back(&instruction);
  return found;
}

SmallVector<Instruction *> decoratedInstructions(Module &module) {
  return instructionsWhere(module, [](Instruction &instruction) {
    return instruction.hasMetadata(onInstruction);
  });
}

void append(Instruction &instruction, StringRef kind,
            ArrayRef<Metadata *> fields) {
  LLVMContext &context = instruction.getContext();
  SmallVector<Metadata *> list;
  if (MDNode *old = instruction.getMetadata(kind))
    list.append(old->op_begin(), old->op_end());
  list.push_back(MDNode::get(context, fields));
  instruction.setMetadata(kind, MDNode::get(context, list));
}

/// The numbers of each decoration in the text of an annotation.
SmallVector<SmallVector<unsigned>> parse(StringRef text) {
  SmallVector<SmallVector<unsigned>> decorations;
  while (text.consume_front("{")) {
    auto &numbers = decorations.emplace_back();
    for (unsigned number = 0; !text.consumeInteger(10, number);) {
      numbers.push_back(number);
      text = text.ltrim(":,\"");
    }
    text.consume_front("}");
  }
  return decorations;
}

} // namespace

/// Moves decorations from annotations to the instructions that use them.
extern "C" void pragmataAttachDecorations(LLVMModuleRef raw) {
  Module &module = *unwrap(raw);
  Type *word = Type::getInt32Ty(module.getContext());
  auto field = [&](unsigned number) -> Metadata * {
    return ConstantAsMetadata::get(ConstantInt::get(word, number));
  };
  auto isAnnotation = [](Instruction &instruction) {
    auto *call = dyn_cast<IntrinsicInst>(&instruction);
    return call && call->getIntrinsicID() == Intrinsic::ptr_annotation;
  };
  for (Instruction *annotation : instructionsWhere(module, isAnnotation)) {
    auto *text = cast<GlobalVariable>(annotation->getOperand(1));
    auto *bytes = cast<ConstantDataArray>(text->getInitializer());
    for (Use &use : annotation->uses())
      for (const auto &numbers : parse(bytes->getAsCString())) {
        auto fields = map_to_vector(numbers, field);
        fields.push_back(field(use.getOperandNo()));
        append(*cast<Instruction>(use.getUser()), onInstruction, fields);
      }
    annotation->replaceAllUsesWith(annotation->getOperand(0));
    annotation->eraseFromParent();
    if (text->use_empty())
      text->eraseFromParent();
  }
}

/// Moves the decorations of each operand to a GEP of its own.
extern "C" void pragmataDecoratePointers(LLVMModuleRef raw) {
  for (Instruction *instruction : decoratedInstructions(*unwrap(raw))) {
    IRBuilder<> builder(instruction);
    SmallDenseMap<unsigned, Instruction *> pointers;
    for (const MDOperand &each :
         instruction->getMetadata(onInstruction)->operands()) {
      SmallVector<Metadata *> fields(cast<MDNode>(each)->operands());
      auto *position = mdconst::extract<ConstantInt>(fields.pop_back_val());
      Use &operand = instruction->getOperandUse(position->getZExtValue());
      Instruction *&pointer = pointers[operand.getOperandNo()];
      if (!pointer) {
        Type *type = instruction->getAccessType();
        pointer = builder.Insert(GetElementPtrInst::Create(
            type ? type : builder.getInt8Ty(), operand, builder.getInt64(0)));
        operand.set(pointer);
      }
      append(*pointer, onPointer, fields);
    }
    instruction->setMetadata(onInstruction, nullptr);
  }
}

pragmata::DecorationShield::DecorationShield(Module &module) {
  for (Instruction *instruction : decoratedInstructions(module)) {
    SmallVector<Value *> operands(instruction->operands());
    auto types = map_to_vector(operands, [](Value *v) { return v->getType(); });
    Function *stub = Function::Create(
        FunctionType::get(instruction->getType(), types, /*isVarArg=*/false),
        GlobalValue::ExternalLinkage, "pragmata.decorated", module);
    stub->addFnAttr(Attribute::NoMerge);
    stub->setDoesNotThrow();
    stub->setConvergent();
    instruction->replaceAllUsesWith(
        IRBuilder<>(instruction).CreateCall(stub, operands));
    instruction->removeFromParent();
    for (Use &operand : instruction->operands())
      operand.set(PoisonValue::get(operand->getType()));
    hidden.emplace_back(stub, instruction);
  }
}

pragmata::DecorationShield::~DecorationShield() {
  for (auto &[handle, instruction] : hidden) {
    // The optimizer deletes a stub whose calls were all in dead code.
    if (auto *stub = cast_or_null<Function>(handle)) {
      for (User *user : make_early_inc_range(stub->users())) {
        auto *call = cast<CallInst>(user);
        Instruction *copy = IRBuilder<>(call).Insert(instruction->clone());
        for (Use &argument : call->args())
          copy->setOperand(argument.getOperandNo(), argument);
        call->replaceAllUsesWith(copy);
        call->eraseFromParent();
      }
      stub->eraseFromParent();
    }
    instruction->deleteValue();
  }
}
