#include "Comments.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace pragmata;
using namespace pragmata::fortran;
using llvm::StringRef;

namespace {

/// The lines of the preprocessed source that come from one file, by offset.
using Lines = std::map<size_t, parser::CharBlock>;

StringRef textOf(const parser::SourceFile &file) {
  return {file.content().data(), file.bytes()};
}

/// Takes the sentinel off `line`, if it has one that flang ignores.
StringRef takeSentinel(StringRef &line, bool isFixedForm) {
  StringRef rest = line.ltrim();
  bool isIndented = rest.size() < line.size();
  if (!rest.consume_front("!")) {
    if (!isFixedForm || isIndented || rest.find_first_of("cC*") != 0)
      return {};
    rest = rest.drop_front();
  }
  for (StringRef sentinel : {"gcc$", "$pragmata", "$omp", "$acc"})
    if ((sentinel != "$acc" || (isFixedForm && isIndented)) &&
        rest.consume_front_insensitive(sentinel)) {
      line = rest.split('!').first.rtrim();
      return sentinel;
    }
  return {};
}

/// The comments of `file`, each with the offset of its first line.
std::map<size_t, std::string> scan(const parser::SourceFile &file,
                                   bool isFixedForm) {
  std::map<size_t, std::string> found;
  StringRef text = textOf(file);
  for (size_t at = text.find('$'); at != StringRef::npos;
       at = text.find('$', text.find('\n', at))) {
    size_t start = text.rfind('\n', at) + 1;
    StringRef line = text.slice(start, text.find('\n', at));
    StringRef sentinel = takeSentinel(line, isFixedForm);
    if (sentinel.empty())
      continue;
    std::string *last = found.empty() ? nullptr : &found.rbegin()->second;
    bool isMarked = isFixedForm && sentinel.starts_with("$") &&
                    line.find_first_not_of(" \t0") == 0;
    if (last && (isMarked || last->back() == '&')) {
      line = isMarked ? line.drop_front() : line.ltrim().ltrim('&');
      *last = StringRef(*last).rtrim('&').str() + line.lower();
    } else {
      found[start] = ("!" + sentinel + " " + line.ltrim().lower()).str();
    }
  }
  return found;
}

/// Drops the comments under a false `#if`. The preprocessor tells which those
/// are, by what it leaves of a copy that has a `!dir$` ahead of each.
void dropSkipped(const parser::SourceFile &file, parser::Options options,
                 std::map<size_t, std::string> &comments) {
  llvm::SmallString<128> path;
  int descriptor = 0;
  if (llvm::sys::fs::createTemporaryFile("pragmata", "F", descriptor, path))
    return;
  llvm::FileRemover remover(path);
  auto probe = [](size_t at) { return llvm::formatv("probe{0}_", at).str(); };
  {
    llvm::raw_fd_ostream copy(descriptor, /*shouldClose=*/true);
    size_t done = 0;
    for (size_t at : llvm::make_first_range(comments))
      copy << textOf(file).slice(std::exchange(done, at), at) << "!dir$ "
           << probe(at) << "\n";
  }
  options.searchDirectories.insert(
      options.searchDirectories.begin(),
      llvm::sys::path::parent_path(file.path()).str());
  parser::AllSources files;
  parser::AllCookedSources all(files);
  parser::Parsing parsing(all);
  parsing.Prescan(path.str().str(), options);
  std::string left = parsing.cooked().AsCharBlock().ToString();
  for (auto each = comments.begin(); each != comments.end();)
    each = StringRef(left).contains(probe(each->first)) ? std::next(each)
                                                        : comments.erase(each);
}

} // namespace

std::vector<Comment> fortran::findComments(const Source &source) {
  const parser::CookedSource &cooked = source.flang.getParsing().cooked();
  llvm::MapVector<const parser::SourceFile *, Lines> files;
  StringRef all(cooked.AsCharBlock().begin(), cooked.AsCharBlock().size());
  for (StringRef line : llvm::split(all, '\n')) {
    line = line.trim();
    if (line.empty() || line.starts_with("!"))
      continue;
    size_t offset = 0;
    if (auto range = cooked.GetProvenanceRange({line.begin(), 1}))
      if (const parser::SourceFile *file =
              source.flang.getAllSources().GetSourceFile(range->start(),
                                                         &offset))
        files[file].try_emplace(offset, line.data(), line.size());
  }

  const parser::Options &options =
      source.flang.getInvocation().getFortranOpts();
  std::vector<Comment> comments;
  for (auto &[file, lines] : files) {
    std::map<size_t, std::string> found = scan(*file, options.isFixedForm);
    if (!found.empty() && textOf(*file).contains("endif"))
      dropSkipped(*file, options, found);
    for (auto &[offset, text] : found) {
      auto next = lines.upper_bound(offset);
      comments.push_back(
          {file->GetSourcePosition(
               textOf(*file).find_first_not_of(" \t", offset)),
           text, next == lines.end() ? parser::CharBlock() : next->second});
    }
  }
  return comments;
}
