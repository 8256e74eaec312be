#include "run/header_conditions.h"

#include "plan/directives.h"
#include "run/file_search.h"

namespace cuweld::run {
namespace {

std::string folder_of(const std::string& path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string::npos) return ".";
  return path.substr(0, std::max<size_t>(slash, 1));
}

class HeaderSurvey {
 public:
  HeaderSurvey(const Preprocessing& run, const Context& context)
      : run_(run), context_(context), search_(context, run.started_ns) {}

  Result<Conditions> conditions() {
    for (const auto& path : run_.files) CUWELD_CHECK(read_source(path));
    for (const auto& name : run_.pre_includes) includes_[name].insert(".");
    // A name made by a macro shows only in the path of the file that it found.
    for (const auto& path : run_.files) {
      for (const auto& folder : run_.search_path) add_name_under(folder, path);
      for (const auto& folder : computing_folders_) add_name_under(folder, path);
    }
    for (const auto& [name, beside] : includes_) retrace(name, beside, false);

    const plan::Probes probes = reader_.probes();
    if (probes.unreadable) return fail("a __has_include is given a computed name");
    for (const auto& name : probes.angled) retrace(name, {}, true);
    for (const auto& name : probes.quoted) retrace(name, source_folders_, true);

    for (const auto& path : further_files_) {
      if (!conditions_.require_file(context_, path)) return fail("{} cannot be read", path);
    }
    if (const auto& path = search_.unsettled()) return fail("{} was written during the compile", *path);
    search_.add_absences_to(conditions_);
    return conditions_;
  }

 private:
  // #pragma once takes files of one size and time for the same file, and the output then names only one.
  using Likeness = std::pair<uint64_t, int64_t>;
  static Likeness likeness_of(const os::FileStatus& file) { return {file.size, file.modified_ns / 1'000'000'000}; }

  Result<> read_source(const std::string& path) {
    const auto status = os::status_of(path);
    if (!status || status->kind != os::FileStatus::Kind::file) return fail("{} is not a plain file", path);
    CUWELD_TRY(const std::string text, os::read_file(path));
    search_.check_settled(path);
    conditions_.files.push_back({.path = context_.roots.portable_path(path),
                                 .digest = digest_of(text),
                                 .size = text.size(),
                                 .stamp = status->stamp()});
    likenesses_.insert(likeness_of(*status));

    const plan::FileDirectives found = reader_.read(text);
    if (found.is_volatile) return fail("{} uses the date, the time or #embed", path);
    const std::string folder = folder_of(path);
    source_folders_.insert(folder);
    if (found.computes_a_name) computing_folders_.insert(folder);
    for (const auto& name : found.quoted) includes_[name].insert(folder);
    for (const auto& name : found.angled) includes_.try_emplace(name);
    // An include by absolute path reads this checkout's file from any other checkout too.
    if (context_.roots.mentioned_in(text)) conditions_.require_fact(context_, fact::location);
    return {};
  }

  void add_name_under(const std::string& folder, const std::string& path) {
    const std::string prefix =
        folder == "." && !path.starts_with('/') ? "" : folder + (folder.ends_with('/') ? "" : "/");
    if (!path.starts_with(prefix)) return;
    includes_[path.substr(prefix.size())].insert(computing_folders_.begin(), computing_folders_.end());
  }

  // Goes through every folder, for #include_next. A gap matters if a file that was read lies behind it; for
  // __has_include, any gap and any file does.
  void retrace(const std::string& name, const std::set<std::string>& beside, bool is_probe) {
    Words folders(beside.begin(), beside.end());
    append(folders, run_.search_path);
    std::vector<FileSearch::Missing> gaps;
    for (const auto& folder : folders) {
      const auto attempt = search_.look_for(folder, name);
      const bool matters = is_probe || (attempt.found && likenesses_.contains(likeness_of(*attempt.found)));
      if (!attempt.found) gaps.push_back(attempt.missing);
      if (!matters) continue;
      for (const auto& gap : std::exchange(gaps, {})) search_.require_absent(gap);
      if (attempt.found && !listed_.contains(attempt.path) && !is_listed_by_real_path(folder, name)) {
        further_files_.insert(attempt.path);
      }
    }
  }

  // gcc names system headers by their real paths. One fact on the folder then stands for all its files.
  bool is_listed_by_real_path(const std::string& folder, const std::string& name) {
    const auto [real, is_new] = real_folders_.try_emplace(folder);
    if (is_new) real->second = os::real_path(folder);
    if (!listed_.contains(real->second + '/' + name)) return false;
    const std::string fact_name = fact::real_path(context_, folder);
    if (!conditions_.facts.contains(fact_name)) conditions_.require_fact(context_, fact_name);
    return true;
  }

  const Preprocessing& run_;
  const Context& context_;
  FileSearch search_;
  plan::DirectiveReader reader_;
  Conditions conditions_;
  std::set<std::string> listed_{run_.files.begin(), run_.files.end()};
  std::map<std::string, std::set<std::string>> includes_;  // Each name, with the folders searched before the path.
  std::map<std::string, std::string> real_folders_;
  std::set<std::string> source_folders_;
  std::set<std::string> computing_folders_;
  std::set<std::string> further_files_;
  std::set<Likeness> likenesses_;
};

}  // namespace

Result<Conditions> header_conditions(const Preprocessing& run, const Context& context) {
  return HeaderSurvey(run, context).conditions();
}

}  // namespace cuweld::run
