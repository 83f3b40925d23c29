// What the operations of all four dialects share.

#ifndef PRAGMATA_DIRECTIVE_TD
#define PRAGMATA_DIRECTIVE_TD

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

// An operation that Rust verifies.
class Pragmata_Op<Dialect dialect, string mnemonic, list<Trait> traits = []>
    : Op<dialect, mnemonic, traits> {
  let hasVerifier = 1;
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::verify() { return ::pragmata::verifyInRust(*this); }
  }];
}

// Ends a region and hands values to its parent. It may be left out when there are none.
class Pragmata_YieldOp<Dialect dialect, list<string> parents, list<Trait> traits = []>
    : Pragmata_Op<dialect, "yield", [Pure, Terminator, ParentOneOf<parents>] # traits> {
  let summary = "Yields values to the enclosing operation";
  let arguments = (ins Variadic<AnyType>:$values);
  let builders = [OpBuilder<(ins), [{ /* no values */ }]>];
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

// A clause list that may name values. They are the operation's operands, in written order.
defvar ClausesWithValues = "`` custom<Clauses>($clauses, $values, type($values))";

// A clause list of constants alone.
defvar Clauses = "`` custom<Clauses>($clauses)";

// Sealing numbers each directive. The number is its row in the report.
defvar Id = OptionalAttr<I64Attr>;

#endif
