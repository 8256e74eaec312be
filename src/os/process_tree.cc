#include "os/process_tree.h"

#include <chrono>
#include <csignal>
#include <map>
#include <thread>

#include "base/text.h"
#include "os/files.h"

namespace cuweld::os {
namespace {

// The parent of a process that is still running.
std::optional<int> parent_of(int process) {
  const auto status = read_file(formatted("/proc/{}/stat", process));
  if (!status) return std::nullopt;
  const Words fields = split(std::string_view(*status).substr(status->rfind(')') + 1), " ");
  if (fields.size() < 2 || fields[0] == "Z") return std::nullopt;
  return parse_number(fields[1]);
}

}  // namespace

std::vector<int> signal_tree(int root, int signal) {
  std::multimap<int, int> children;
  for (const auto& entry : list_directory("/proc")) {
    const auto process = parse_number(entry.filename().native());
    if (!process) continue;
    if (const auto parent = parent_of(*process)) children.emplace(*parent, *process);
  }
  std::vector<int> tree{root};
  for (size_t i = 0; i < tree.size(); ++i) {
    const auto [first, last] = children.equal_range(tree[i]);
    for (auto child = first; child != last; ++child) tree.push_back(child->second);
  }
  for (const int process : tree) ::kill(process, signal);
  return tree;
}

void await_exit_or_kill(const std::vector<int>& processes) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 3s;
  for (const int process : processes) {
    while (parent_of(process)) {
      if (std::chrono::steady_clock::now() > deadline) {
        ::kill(process, SIGKILL);
        break;
      }
      std::this_thread::sleep_for(2ms);
    }
  }
}

}  // namespace cuweld::os
