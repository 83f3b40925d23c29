#include "Runtime.h"

#include "Compiler.h"
#include "Relocation.h"
#include "Routines.h"

#include "mlir/Dialect/OpenACC/OpenACC.h"
#include "llvm/Support/FormatVariadic.h"

using namespace pragmata;
using namespace pragmata::fortran;
using hlfir::Entity;
namespace arith = mlir::arith;
namespace json = llvm::json;

namespace {

/// A descriptor has three words, and three for each axis.
constexpr int64_t bytesPerAxis = 24;

struct Runtime {
  Value number(int64_t value) {
    return b.createIntegerConstant(b.loc, b.getI64Type(), value);
  }
  Value number(Value value) { return b.convert(b.getI64Type(), value); }
  Value pointer(Value address) {
    return b.convert(b.getRefType(b.getI8Type()), address);
  }
  Value text(const llvm::Twine &text) {
    return pointer(fir::getBase(
        fir::factory::createStringLiteral(b, b.loc, text.str() + '\0')));
  }
  fir::CallOp call(StringRef name, mlir::ValueRange operands,
                   llvm::ArrayRef<Type> results = {}) {
    return b.make<fir::CallOp>(mlir::SymbolRefAttr::get(b.getContext(), name),
                               results, operands);
  }

  Value open(StringRef site, StringRef words, Value condition, Value queue) {
    return call("pragmata_open", {text(site), text(words), condition, queue},
                b.getI64Type())
        .getResult(0);
  }

  /// Adds `part`, which is all or a section of `whole`.
  void add(StringRef words, StringRef name, Value whole, Value part) {
    Entity holder(whole),
        data = hlfir::derefPointersAndAllocatables(b.loc, b, Entity(part));
    Entity all = hlfir::derefPointersAndAllocatables(b.loc, b, holder);
    Value base = hlfir::genVariableRawAddress(b.loc, b, all);
    bool hasSize =
        !data.isAssumedRank() && words != "attach" && words != "detach";
    Value box = hasSize ? hlfir::genVariableBox(b.loc, b, data) : Value();
    call("pragmata_variable",
         {text(words), text(name), pointer(base),
          box ? number(b.make<fir::BoxEleSizeOp>(b.getIndexType(), box))
              : number(0),
          pointer(holder.isMutableBox() ? whole : number(0)),
          number(bytesPerAxis * (std::max(holder.getRank(), 0) + 1))});
    if (!box)
      return;
    Value start = number(hlfir::genVariableRawAddress(b.loc, b, data));
    if (part != whole)
      call("pragmata_axis",
           {b.make<arith::SubIOp>(start, number(base)), number(1), number(1)});
    for (int axis = data.getRank() - 1; axis >= 0; --axis) {
      auto own = b.make<fir::BoxDimsOp>(box, b.index(axis));
      call("pragmata_axis",
           {number(0), number(own.getExtent()), number(own.getByteStride())});
    }
  }

  /// A directive with one clause, for what the descriptor at `whole` describes.
  void perform(StringRef words, StringRef clause, Value whole,
               Value queue = {}) {
    auto place = b.loc->findInstanceOf<mlir::FileLineColLoc>();
    std::string site =
        place ? llvm::formatv("{0}:{1}:{2}", place.getFilename().getValue(),
                              place.getLine(), place.getColumn())
                    .str()
              : "";
    hlfir::DeclareOp root = Path::of(whole).root;
    Value depth =
        open(site, words, number(1), queue ? queue : number(synchronous));
    add(clause, root ? nameOf(root) : "", whole, whole);
    call("pragmata_begin", {});
    call("pragmata_close", depth);
  }

  Value bytesOf(Value address) {
    Value box = hlfir::genVariableBox(b.loc, b, Entity(address));
    return number(b.make<fir::BoxEleSizeOp>(b.getIndexType(), box));
  }

  Builder &b;
};

/// The pointer or the allocatable that `value` comes from, if any.
Value descriptorOf(Value value) {
  for (; value; value = viewedBy(value))
    if (hlfir::isFortranVariableType(value.getType()) &&
        Entity(value).isMutableBox() && !value.getDefiningOp<fir::ConvertOp>())
      return value;
  return {};
}

void lowerAllocation(Operation *op, mlir::acc::DeclareActionAttr action) {
  Value whole = descriptorOf(op->getOperand(isa<fir::StoreOp>(op) ? 1 : 0));
  if (!whole)
    return;
  Builder before = Builder::before(op), after = Builder::after(op);
  if (action.getPreDealloc())
    Runtime{before}.perform("exit finalize", "delete", whole);
  if (action.getPostAlloc())
    Runtime{after}.perform("enter", "create", whole);
}

void lowerRoutine(fir::CallOp call) {
  StringRef name = calleeOf(call);
  Builder b = Builder::before(call);
  Runtime runtime{b};
  auto integerAt = [&](unsigned at) {
    return b.load(b.convert(b.getRefType(b.getI32Type()), call.getOperand(at)));
  };
  // A kernel knows the answer of C's version.
  if (name == "_QPacc_on_device") {
    Value flag = runtime.call("acc_on_device", integerAt(0), b.getI32Type())
                     .getResult(0);
    call.getResult(0).replaceAllUsesWith(b.convert(call.getType(0), flag));
    return call.erase();
  }
  // These would get only a copy of the descriptor.
  bool isQueued = name.consume_front("_QPpragmata_q");
  if ((!isQueued && !name.consume_front("_QPpragmata_")) ||
      !llvm::is_contained({"attach", "detach", "detach_finalize"}, name))
    return;
  if (Value whole = descriptorOf(call.getOperand(0)))
    runtime.perform(name == "attach"   ? "enter"
                    : name == "detach" ? "exit"
                                       : "exit finalize",
                    name.split('_').first, whole,
                    isQueued ? runtime.number(integerAt(1)) : Value());
  call.erase();
}

} // namespace

void fortran::openDirective(Region &region) {
  const Data &data = *region.directive.data;
  const Row &row = *region.directive.row;
  Builder b = region.ahead();
  Runtime runtime{b};
  auto valueOf = [&](const json::Value &term) {
    const json::Object *operand = term.getAsObject();
    return operand ? region.operands[*operand->getInteger("operand")]
                   : runtime.number(*term.getAsInteger());
  };
  auto holds = [&](const json::Value &term,
                   arith::CmpIPredicate predicate) -> Value {
    return b.make<arith::CmpIOp>(predicate, valueOf(term), runtime.number(0));
  };
  Value isOn =
      b.make<arith::AndIOp>(holds(data.condition, arith::CmpIPredicate::ne),
                            holds(data.isOnHost, arith::CmpIPredicate::eq));
  b.when(data.calls.empty() ? Value() : isOn, [&] {
    for (const Call &each : data.calls)
      runtime.call(each.callee,
                   llvm::map_to_vector(each.arguments, [&](auto &it) {
                     return b.convert(b.getI32Type(), valueOf(it));
                   }));
    return SmallVector<Value>();
  });
  if (data.words.empty())
    return;

  Value depth = runtime.open(row.site(), data.words,
                             b.make<arith::ExtUIOp>(b.getI64Type(), isOn),
                             valueOf(data.queue));
  for (const json::Value &queue : data.awaited)
    runtime.call("pragmata_await", valueOf(queue));
  SmallVector<Variable> variables =
      llvm::filter_to_vector(region.variables(), [](const Variable &it) {
        return it.listed.role == Listed::Data;
      });
  for (Variable &each : variables)
    b.when(presenceOf(b, each.whole), [&] {
      Value whole = recompute(b, each.whole);
      runtime.add(each.listed.operation, each.listed.name, whole,
                  each.section ? recompute(b, each.section) : whole);
      return SmallVector<Value>();
    });
  runtime.call("pragmata_begin", {});

  Extent extent = region.extent();
  if (region.isCompute() && extent.hasJumpOut())
    return Compiler::get().diagnose(
        {Diagnostic::Error, row.file, row.line, row.column,
         "this construct cannot become a kernel, since a branch leads out of "
         "it [device]"});
  auto close = [&](Builder &after) {
    Runtime{after}.call("pragmata_close", depth);
  };
  if (region.end || !region.isCompute())
    extent.onExit(close);
  for (const Variable &each : variables)
    if (each.listed.operation == "use_device")
      readdress(b, region.extent(), each.whole, [&](Value address) {
        Value own = runtime.pointer(address);
        return runtime.call("pragmata_use_device", own, own.getType())
            .getResult(0);
      });
}

void fortran::lowerActions(mlir::func::FuncOp function) {
  SmallVector<Operation *> all;
  function.walk([&](Operation *op) { all.push_back(op); });
  for (Operation *op : all)
    if (auto action = op->getAttrOfType<mlir::acc::DeclareActionAttr>(
            "acc.declare_action"))
      lowerAllocation(op, action);
    else if (auto call = dyn_cast<fir::CallOp>(op))
      lowerRoutine(call);
}

void fortran::separateMembers(mlir::func::FuncOp function) {
  function.walk([&](hlfir::DeclareOp member) {
    if (!member.getStorage() ||
        !fir::isa_ref_type(member.getMemref().getType()) ||
        Entity(member.getBase()).isMutableBox())
      return;
    Builder b = Builder::before(member);
    Runtime runtime{b};
    Value address = runtime.pointer(member.getMemref());
    address = runtime.call("pragmata_member", address, address.getType())
                  .getResult(0);
    member.getMemrefMutable().assign(
        b.convert(member.getMemref().getType(), address));
  });
}

Value fortran::readMirror(Builder &b, Value address) {
  Runtime runtime{b};
  Value cell = b.createTemporary(b.loc, fir::unwrapRefType(address.getType()));
  runtime.call("pragmata_read", {runtime.pointer(address),
                                 runtime.pointer(cell), runtime.bytesOf(cell)});
  return b.load(cell);
}

void fortran::writeMirror(Builder &b, Value value, Value address) {
  Runtime runtime{b};
  Value cell = b.createTemporary(b.loc, fir::unwrapRefType(address.getType()));
  b.store(value, cell);
  runtime.call(
      "pragmata_write",
      {runtime.pointer(address), runtime.pointer(cell), runtime.bytesOf(cell)});
}
