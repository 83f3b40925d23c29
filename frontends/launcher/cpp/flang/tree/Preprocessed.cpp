#include "Preprocessed.h"

#include "Comments.h"

#include "llvm/Support/FormatVariadic.h"

using namespace pragmata;
using namespace pragmata::fortran;
using llvm::StringRef;

namespace {

/// Whether `line` starts a statement, in the cooked source or in the output.
bool startsStatement(StringRef line) {
  return line.ltrim().find_first_not_of("!#&") == 0;
}

} // namespace

std::string fortran::restoreHints(StringRef text,
                                  Fortran::frontend::CompilerInstance &flang) {
  std::vector<std::string> lines;
  std::map<const char *, size_t> positions;
  parser::CharBlock cooked = flang.getParsing().cooked().AsCharBlock();
  llvm::SmallVector<StringRef> statements;
  StringRef(cooked.begin(), cooked.size()).split(statements, '\n');
  llvm::erase_if(statements, std::not_fn(startsStatement));
  for (StringRef line : llvm::split(text, '\n')) {
    if (startsStatement(line) && positions.size() < statements.size())
      positions.emplace(statements[positions.size()].ltrim().begin(),
                        lines.size());
    lines.push_back(line.str());
  }

  Directives unused;
  bool keepsOpenMP = flang.getFrontendOpts().features.IsEnabled(
      Fortran::common::LanguageFeature::OpenMP);
  std::vector<std::string> inserted(lines.size());
  for (const Comment &comment : findComments({flang, unused})) {
    if (keepsOpenMP && StringRef(comment.text).starts_with("!$omp"))
      continue;
    // One that was in the wrong column stays there.
    std::string hint =
        (StringRef(comment.text).starts_with("!$acc") ? " " : "") +
        comment.text;
    auto next = positions.find(comment.next.begin());
    size_t at = next == positions.end() ? lines.size() - 1 : next->second;
    // It takes the empty line that it has left, so that all keep their numbers.
    size_t lead = 0;
    if (next != positions.end())
      lead = Source{flang, unused}.positionOf(comment.next).line -
             comment.place.line;
    auto isGap = [](StringRef line) {
      return line.empty() || line.starts_with("!");
    };
    if (lead && lead <= at && lines[at - lead].empty() &&
        llvm::all_of(llvm::ArrayRef(lines).slice(at - lead, lead), isGap)) {
      lines[at - lead] = hint;
      continue;
    }
    // A long gap has become a line marker, which then follows one for the hint.
    size_t marker = at;
    while (marker && isGap(lines[marker - 1]))
      --marker;
    if (marker && StringRef(lines[marker - 1]).starts_with("#line"))
      inserted[marker - 1] +=
          llvm::formatv("#line \"{0}\" {1}\n{2}\n", *comment.place.path,
                        comment.place.line, hint);
    else
      inserted[at] += hint + "\n";
  }
  for (auto [line, hints] : llvm::zip(lines, inserted))
    line.insert(0, hints);
  return llvm::join(lines, "\n");
}
