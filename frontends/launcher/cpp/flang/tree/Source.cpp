#include "Source.h"

#include "Compiler.h"

#include "llvm/Support/Path.h"

using namespace pragmata;
using namespace pragmata::fortran;

namespace {

std::string pathOf(const parser::SourcePosition &place) {
  return llvm::sys::path::remove_leading_dotslash(*place.path).str();
}

} // namespace

parser::SourcePosition Source::positionOf(parser::CharBlock part) const {
  const parser::AllCookedSources &all = flang.getAllCookedSources();
  const parser::AllSources &files = all.allSources();
  auto range = all.GetProvenanceRange(parser::CharBlock(part.begin(), 1));
  auto place = range ? files.GetSourcePosition(range->start()) : std::nullopt;
  return place ? *place
               : *files.GetSourcePosition(
                     files.GetFirstFileProvenance()->start());
}

parser::CharBlock Source::lineOf(parser::CharBlock part) const {
  parser::CharBlock all = flang.getParsing().cooked().AsCharBlock();
  llvm::StringRef text(all.begin(), all.size());
  size_t at = part.begin() - all.begin();
  llvm::StringRef line =
      text.slice(text.rfind('\n', at) + 1, text.find('\n', at)).trim();
  return {line.data(), line.size()};
}

Row &Source::addRow(parser::CharBlock part) const {
  parser::CharBlock line = lineOf(part);
  return addRow(positionOf(line), line.ToString());
}

Row &Source::addRow(const parser::SourcePosition &place,
                    llvm::StringRef text) const {
  Compiler::get().start();
  return directives.rows.emplace_back(
      Row{pathOf(place), static_cast<unsigned>(place.line),
          static_cast<unsigned>(place.column), text.str()});
}

void Source::error(parser::CharBlock part, const llvm::Twine &message) const {
  parser::SourcePosition place = positionOf(part);
  Compiler::get().diagnose(
      {Diagnostic::Error, pathOf(place), static_cast<unsigned>(place.line),
       static_cast<unsigned>(place.column), message.str()});
}
