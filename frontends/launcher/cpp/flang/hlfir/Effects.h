// Who reads and writes a variable, in plain sight and in callees.

#pragma once

#include "../Directives.h"
#include "Variables.h"

namespace pragmata::fortran {

struct Effect {
  Effect &operator|=(Effect other) {
    reads |= other.reads;
    writes |= other.writes;
    return *this;
  }
  explicit operator bool() const { return reads || writes; }

  bool reads = false, writes = false;
};

/// A use of a variable or of a part of it.
struct Access {
  Operation *op() const { return use->getOwner(); }
  bool isAtomic() const;
  /// Whether it is a load or an assignment.
  bool isDirect() const;

  OpOperand *use;
  Effect effect;
};

class Effects {
public:
  Effects(mlir::ModuleOp, const Directives &);

  SmallVector<Access> accessesOf(Value variable);
  SmallVector<Access> accessesOf(Value variable, const Extent &within);
  /// What the callee does with the argument of a call.
  Intent intentOf(OpOperand &argument);

  /// What the procedures that some code calls do by use and host association.
  struct Hidden {
    Effect on(hlfir::DeclareOp) const;

    /// With one declaration of each variable. Atomic accesses do not count.
    SmallVector<std::pair<hlfir::DeclareOp, Effect>> variables;
    /// Whether some of them are in another file.
    bool hasUnknown = false;
    bool hasLoopDirective = false;
  };
  Hidden hiddenIn(llvm::ArrayRef<Operation *> operations);
  /// Whether a callee passes `argument` to an atomic operation.
  bool reachesAtomic(OpOperand &argument, unsigned depth = 0);
  /// Whether a procedure in another file may access `variable`.
  bool isExposed(hlfir::DeclareOp variable) const;

  /// Whether the value of a scalar just after `point` may ever be read.
  bool isLive(hlfir::DeclareOp, Operation *point);
  /// Whether the code after `point` in its block is sure to read a scalar
  /// before it writes that.
  bool isReadFirst(Value variable, Operation *point);

private:
  struct Summary {
    Hidden own;
    SmallVector<mlir::func::FuncOp> callees;
  };

  void collect(Value, SmallVector<Access> &);
  Effect effectOf(OpOperand &);
  mlir::func::FuncOp bodyOf(Operation *call);
  void addCall(Operation *, Summary &);
  const Summary &summaryOf(mlir::func::FuncOp);

  mlir::SymbolTable symbols;
  const Directives &directives;
  /// Whether an internal procedure is passed as an argument.
  bool passesInternal = false;
  llvm::DenseMap<Value, Intent> intents;
  std::map<Operation *, Summary> summaries;
};

} // namespace pragmata::fortran
