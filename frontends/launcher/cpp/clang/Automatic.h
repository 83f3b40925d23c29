// Finds the nests that `--auto` takes.

#pragma once

#include "Directives.h"

#include "clang/AST/Decl.h"

namespace pragmata {

/// Gives each outermost nest of `function` that has no directive the pragma
/// that stands for the flag.
void addAutomaticHints(clang::FunctionDecl &function, Directives &);

} // namespace pragmata
