// The custom directives of the assembly formats. They give no clause a meaning.

#pragma once

#include "mlir/IR/OpImplementation.h"

namespace pragmata {

using Operand = mlir::OpAsmParser::UnresolvedOperand;

/// `[name(tag: argument, ...), ...]`, stored as src/clause.rs describes.
mlir::ParseResult parseClauses(mlir::OpAsmParser &, mlir::ArrayAttr &clauses,
                               llvm::SmallVectorImpl<Operand> &values,
                               llvm::SmallVectorImpl<mlir::Type> &types);
void printClauses(mlir::OpAsmPrinter &, mlir::Operation *,
                  mlir::ArrayAttr clauses, mlir::ValueRange values,
                  mlir::TypeRange types);

/// The same, where no argument may be a value.
mlir::ParseResult parseClauses(mlir::OpAsmParser &, mlir::ArrayAttr &clauses);
void printClauses(mlir::OpAsmPrinter &, mlir::Operation *,
                  mlir::ArrayAttr clauses);

/// `%value`, with `: type` unless it is an index.
mlir::ParseResult parseLoopName(mlir::OpAsmParser &, Operand &, mlir::Type &);
void printLoopName(mlir::OpAsmPrinter &, mlir::Operation *, mlir::Value,
                   mlir::Type);

/// A list of loop names.
mlir::ParseResult parseLoopNames(mlir::OpAsmParser &,
                                 llvm::SmallVectorImpl<Operand> &,
                                 llvm::SmallVectorImpl<mlir::Type> &);
void printLoopNames(mlir::OpAsmPrinter &, mlir::Operation *, mlir::ValueRange,
                    mlir::TypeRange);

/// An optional loop name, then clauses.
mlir::ParseResult parseLoopHint(mlir::OpAsmParser &, std::optional<Operand> &,
                                mlir::Type &, mlir::ArrayAttr &clauses);
void printLoopHint(mlir::OpAsmPrinter &, mlir::Operation *, mlir::Value,
                   mlir::Type, mlir::ArrayAttr clauses);

/// Nothing, or `-> type, ...`, in parentheses or not.
mlir::ParseResult parseResults(mlir::OpAsmParser &,
                               llvm::SmallVectorImpl<mlir::Type> &);
void printResults(mlir::OpAsmPrinter &, mlir::Operation *, mlir::TypeRange);

/// Nothing: each result that the text names is an index.
mlir::ParseResult parseIndices(mlir::OpAsmParser &,
                               llvm::SmallVectorImpl<mlir::Type> &);
inline void printIndices(mlir::OpAsmPrinter &, mlir::Operation *,
                         mlir::TypeRange) {}

/// A string without quotes.
mlir::ParseResult parseWord(mlir::OpAsmParser &, mlir::StringAttr &);
void printWord(mlir::OpAsmPrinter &, mlir::Operation *, mlir::StringAttr);

} // namespace pragmata
