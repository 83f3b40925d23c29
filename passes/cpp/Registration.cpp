// Registers Rust passes and pipelines by name, with options. See
// src/pipeline/registration.rs.

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ComplexToLLVM/ComplexToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/OpenMPToLLVM/ConvertOpenMPToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

extern "C" {

struct PragmataOption {
  MlirStringRef name, description;
  bool isFlag;
};

/// Everything that it points to lives as long as the process.
struct PragmataPass {
  MlirStringRef name, description;
  const PragmataOption *options;
  size_t optionCount;
  const MlirDialectHandle *dialects;
  size_t dialectCount;
  const void *definition;
};

/// Each takes one value for each option.
bool pragmataRunPass(const void *definition, MlirOperation,
                     const MlirStringRef *values, void *pass);
void pragmataExpandPipeline(const void *definition, const MlirStringRef *values,
                            MlirStringCallback, void *text);
}

namespace {

/// `convert-to-llvm` needs these, and a host may not have registered them.
void registerConversions(DialectRegistry &registry) {
  arith::registerConvertArithToLLVMInterface(registry);
  cf::registerConvertControlFlowToLLVMInterface(registry);
  mlir::index::registerConvertIndexToLLVMInterface(registry);
  registerConvertComplexToLLVMInterface(registry);
  registerConvertFuncToLLVMInterface(registry);
  registerConvertMathToLLVMInterface(registry);
  registerConvertMemRefToLLVMInterface(registry);
  registerConvertOpenMPToLLVMInterface(registry);
  ub::registerConvertUBToLLVMInterface(registry);
}

/// The options of `Owner`, declared at run time.
template <typename Owner> class OptionSet {
public:
  OptionSet(Owner &owner, const PragmataPass &pass) {
    for (const auto &option : ArrayRef(pass.options, pass.optionCount)) {
      Slot &slot = slots.emplace_back();
      llvm::cl::desc description(unwrap(option.description));
      if (option.isFlag)
        slot.flag.reset(new Flag(owner, unwrap(option.name), description));
      else
        slot.text.reset(new Text(owner, unwrap(option.name), description));
    }
  }

  SmallVector<MlirStringRef> values() const {
    return llvm::map_to_vector(slots, [](const Slot &slot) {
      return wrap(slot.text ? StringRef(*slot.text)
                            : StringRef(*slot.flag ? "true" : ""));
    });
  }

private:
  using Flag = typename Owner::template Option<bool>;
  using Text = typename Owner::template Option<std::string>;
  struct Slot {
    std::unique_ptr<Flag> flag;
    std::unique_ptr<Text> text;
  };
  std::vector<Slot> slots;
};

class RustPass : public OperationPass<> {
public:
  explicit RustPass(const PragmataPass &pass)
      : OperationPass(TypeID::getFromOpaquePointer(&pass)), pass(pass),
        options(*this, pass) {}

  StringRef getName() const override { return unwrap(pass.name); }
  StringRef getArgument() const override { return unwrap(pass.name); }
  StringRef getDescription() const override { return unwrap(pass.description); }

  void getDependentDialects(DialectRegistry &registry) const override {
    for (MlirDialectHandle dialect : ArrayRef(pass.dialects, pass.dialectCount))
      mlirDialectHandleInsertDialect(dialect, wrap(&registry));
    if (pass.dialectCount)
      registerConversions(registry);
  }

  void runOnOperation() override {
    if (!pragmataRunPass(pass.definition, wrap(getOperation()),
                         options.values().data(), this))
      signalPassFailure();
  }

  LogicalResult runNested(Operation *op, StringRef text) {
    OpPassManager manager(op->getName(), OpPassManager::Nesting::Implicit);
    return success(succeeded(parsePassPipeline(text, manager)) &&
                   succeeded(runPipeline(manager, op)));
  }

  std::unique_ptr<Pass> clonePass() const override {
    return std::make_unique<RustPass>(pass);
  }

private:
  const PragmataPass &pass;
  OptionSet<Pass> options;
};

} // namespace

extern "C" void pragmataRegisterPass(const PragmataPass *pass) {
  registerPass([pass] { return std::make_unique<RustPass>(*pass); });
}

extern "C" bool pragmataRunPipeline(void *pass, MlirOperation op,
                                    MlirStringRef text) {
  return succeeded(
      static_cast<RustPass *>(pass)->runNested(unwrap(op), unwrap(text)));
}

extern "C" void pragmataRegisterPipeline(const PragmataPass *pipeline) {
  using detail::PassOptions;
  auto build = [pipeline](OpPassManager &manager, StringRef given, auto fail) {
    PassOptions owner;
    OptionSet options(owner, *pipeline);
    if (failed(owner.parseFromString(given)))
      return LogicalResult(failure());
    std::string text, complaint;
    pragmataExpandPipeline(
        pipeline->definition, options.values().data(),
        [](MlirStringRef part, void *text) {
          *static_cast<std::string *>(text) += unwrap(part);
        },
        &text);
    llvm::raw_string_ostream complaints(complaint);
    if (failed(parsePassPipeline(text, manager, complaints)))
      return fail(complaint);
    return success();
  };
  auto describe = [pipeline](function_ref<void(const PassOptions &)> visit) {
    PassOptions owner;
    OptionSet options(owner, *pipeline);
    visit(owner);
  };
  registerPassPipeline(unwrap(pipeline->name), unwrap(pipeline->description),
                       build, describe);
}
