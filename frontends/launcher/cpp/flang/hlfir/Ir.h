// What all editing of flang's IR needs.

#pragma once

#include "Markers.h"

#include "flang/Optimizer/Builder/FIRBuilder.h"
#include "flang/Optimizer/Builder/HLFIRTools.h"
#include "flang/Optimizer/HLFIR/HLFIROps.h"

namespace pragmata::fortran {

using llvm::cast;
using llvm::dyn_cast;
using llvm::dyn_cast_or_null;
using llvm::isa;
using llvm::isa_and_nonnull;
using llvm::SmallVector;
using llvm::StringRef;
using mlir::Operation;
using mlir::OpOperand;
using mlir::Type;
using mlir::Value;

/// Flang's builder, with a location.
struct Builder : fir::FirOpBuilder {
  Builder(mlir::OpBuilder at, Operation *op)
      : FirOpBuilder(at, op), loc(op->getLoc()) {}
  static Builder before(Operation *);
  static Builder after(Operation *);

  template <typename Op, typename... Arguments>
  Op make(Arguments &&...arguments) {
    return Op::create(*this, loc, std::forward<Arguments>(arguments)...);
  }
  Value convert(Type type, Value value) {
    return createConvertWithVolatileCast(loc, type, value);
  }
  Value index(int64_t number) {
    return createIntegerConstant(loc, getIndexType(), number);
  }
  Value load(Value address) { return make<fir::LoadOp>(address); }
  void store(Value value, Value address);
  /// Builds `body` to run only if `condition` holds, or is null. Its values are
  /// otherwise zero or absent.
  SmallVector<Value> when(Value condition,
                          llvm::function_ref<SmallVector<Value>()> body);
  /// A call of a marker, which takes pointers and 64-bit integers for indices.
  fir::CallOp marker(MarkerKind, unsigned id, llvm::json::Object fields = {},
                     mlir::ValueRange operands = {},
                     mlir::TypeRange results = {});

  mlir::Location loc;
};

/// The code that runs only by way of one operation, and ahead of another.
class Extent {
public:
  /// Without `end`, it goes on until the block or the loop of `begin` ends.
  Extent(Operation *begin, Operation *end);

  /// Edits may have added statements, or erased some.
  Extent refreshed() const { return {begin, end}; }
  bool contains(Operation *) const;
  bool defines(Value value) const;
  /// The operations of type `Op`, at any depth.
  template <typename Op = Operation *> SmallVector<Op> all() const {
    SmallVector<Op> found;
    Extent present = refreshed();
    for (Operation *statement : present.statements)
      statement->walk<mlir::WalkOrder::PreOrder>(
          [&](Op op) { found.push_back(op); });
    return found;
  }
  bool hasJumpOut() const;
  /// Calls `build` behind `end`, and on each other way out.
  void onExit(llvm::function_ref<void(Builder &)> build) const;

private:
  bool isOutside(mlir::Block *) const;

  Operation *begin, *end;
  llvm::SetVector<Operation *> statements;
  llvm::DenseSet<mlir::Block *> blocks;
};

/// Whether the two are computed alike, with no regard for stores between them.
bool areEquivalent(Value, Value);

/// Computes `value` again at `b`, as far as it may need an absent argument.
Value recompute(Builder &b, Value value);

/// What `assignment` assigns to, without a descriptor. It then no longer
/// allocates that.
Value targetOf(hlfir::AssignOp assignment);

/// `value` without conversions.
Value unconverted(Value value);

/// The name of the function that `op` calls, if it calls one by name.
StringRef calleeOf(Operation *op);

unsigned lineOf(Operation *);

} // namespace pragmata::fortran
