// Reads loop pragmas in place of clang's parser, which would reject them on a
// loop that has an OpenACC directive. The loops reach the AST as plain ones.

#pragma once

#include "Directives.h"

namespace clang {
class OpenACCClause;
class Preprocessor;
} // namespace clang

namespace pragmata {

/// An argument that is no literal travels in an `annotate` attribute of the
/// loop, so that clang evaluates it. This and a number are its annotation, and
/// the argument's value is `{"constant": number}`.
constexpr llvm::StringLiteral constantAnnotation = "pragmata.constant.";

/// Also records each OpenACC directive.
void takeOverPragmas(clang::Preprocessor &, Directives &);

/// Clang sees such a clause as `copyin`. It would otherwise build a copy of
/// each element of an array, and crash if the array has several dimensions.
bool isFirstPrivate(const clang::OpenACCClause &);

} // namespace pragmata
