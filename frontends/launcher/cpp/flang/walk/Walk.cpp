#include "Walk.h"

#include "flang/Common/template.h"
#include "flang/Parser/parse-tree-visitor.h"

using namespace pragmata;
using namespace pragmata::fortran;

namespace {

struct Visitor {
  template <typename T> bool Pre(T &node) const {
    if constexpr (Fortran::common::HasMember<T *, Node>)
      return enter(&node);
    return true;
  }
  template <typename T> void Post(T &) const {}

  llvm::function_ref<bool(Node)> enter;
};

} // namespace

void fortran::walk(Node root, llvm::function_ref<bool(Node)> enter) {
  Visitor visitor{enter};
  std::visit([&](auto *node) { parser::Walk(*node, visitor); }, root);
}
