// OpenACC's `atomic` directive, in terms of clang's atomic builtins.

#pragma once

#include "Builder.h"

namespace clang {
class OpenACCAtomicConstruct;
} // namespace clang

namespace pragmata {

clang::Stmt *expandAtomic(const Builder &, clang::OpenACCAtomicConstruct &);

} // namespace pragmata
