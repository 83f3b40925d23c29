#include "Directives.h"

#include "Compiler.h"

#include "clang/Basic/SourceManager.h"

using namespace clang;
using namespace pragmata;
namespace json = llvm::json;

Directive &Directives::at(SourceLocation location, StringRef text) {
  Directive *&known = byLocation[location];
  if (!known) {
    Compiler::get().start();
    known = &all.emplace_back();
    known->location = location;
    known->text = text;
  }
  return *known;
}

json::Object Directives::identify(const Directive &directive) const {
  PresumedLoc place = sources.getPresumedLoc(directive.location);
  return json::Object{{"file", json::fixUTF8(place.getFilename())},
                      {"line", place.getLine()},
                      {"column", place.getColumn()},
                      {"text", json::fixUTF8(directive.text)}};
}

json::Array Directives::rows() const {
  json::Array rows;
  for (const Directive &directive : all) {
    if (directive.status.empty() &&
        sources.isInSystemHeader(directive.location))
      continue;
    json::Object row = identify(directive);
    if (!directive.status.empty())
      row["outcome"] = json::Array{directive.status, directive.detail};
    rows.push_back(std::move(row));
  }
  return rows;
}
