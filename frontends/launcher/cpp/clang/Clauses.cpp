#include "Clauses.h"

#include "clang/AST/OpenACCClause.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace clang;
using namespace pragmata;
namespace json = llvm::json;

Clauses::Clauses(const Builder &b, ArrayRef<const OpenACCClause *> clauses,
                 Statements &ahead) {
  json::Array arguments;
  auto add = [&](json::Value value, StringRef tag = "") {
    json::Object fields{{"value", std::move(value)}};
    if (!tag.empty())
      fields["tag"] = tag.str();
    arguments.push_back(std::move(fields));
  };
  auto operand = [&](const Expr *value) -> json::Value {
    operands.push_back(b.save(ahead, b.toNumber(const_cast<Expr *>(value))));
    return json::Object{{"operand", operands.size() - 1}};
  };
  auto size = [&](const Expr *value) -> json::Value {
    if (isa<OpenACCAsteriskSizeExpr>(value))
      return "*";
    auto constant = value->getIntegerConstantExpr(b.context());
    return constant ? constant->getExtValue() : operand(value);
  };

  for (const OpenACCClause *clause : clauses) {
    std::string name = llvm::to_string(clause->getClauseKind());
    if (const auto *gang = dyn_cast<OpenACCGangClause>(clause)) {
      for (unsigned index = 0; index < gang->getNumExprs(); ++index) {
        auto [kind, value] = gang->getExpr(index);
        add(size(value), llvm::to_string(kind));
      }
    } else if (const auto *collapse = dyn_cast<OpenACCCollapseClause>(clause)) {
      json::Value count = size(collapse->getLoopCount());
      depth = std::max<unsigned>(depth, count.getAsInteger().value_or(1));
      add(std::move(count));
    } else if (const auto *types = dyn_cast<OpenACCDeviceTypeClause>(clause)) {
      name = "device_type";
      for (const DeviceTypeArgument &each : types->getArchitectures()) {
        StringRef word = each.getIdentifierInfo()
                             ? each.getIdentifierInfo()->getName()
                             : "*";
        word.consume_front_insensitive("acc_device_");
        add(word.lower());
      }
    } else if (const auto *test = dyn_cast<OpenACCIfClause>(clause)) {
      add(operand(b.convert(const_cast<Expr *>(test->getConditionExpr()),
                            b.context().BoolTy)));
    } else if (isa<OpenACCWorkerClause, OpenACCVectorClause, OpenACCTileClause,
                   OpenACCNumGangsClause, OpenACCNumWorkersClause,
                   OpenACCVectorLengthClause>(clause)) {
      for (const Stmt *value : clause->children())
        add(size(cast<Expr>(value)));
      if (isa<OpenACCTileClause>(clause))
        depth = std::max<unsigned>(depth, arguments.size());
    } else if (!isa<OpenACCSeqClause, OpenACCAutoClause,
                    OpenACCIndependentClause>(clause)) {
      // No data moves, and each construct ends before the program goes on.
      continue;
    }
    list.push_back(json::Object{{"name", std::move(name)},
                                {"arguments", std::exchange(arguments, {})}});
  }
}
