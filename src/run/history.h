// What this machine remembers of a file's earlier compiles: for the schedule, and for `cuweld cache why`.
#pragma once

#include <map>

#include "plan/key.h"
#include "store/store.h"

namespace cuweld::run {

struct StepCost {
  int64_t cpu_ns = 0;
  uint64_t memory = 0;

  static void fields(auto& self, auto& each) { each(self.cpu_ns, self.memory); }
};

struct LastPtx {
  Digest digest;
  bool survived_an_edit = false;

  static void fields(auto& self, auto& each) { each(self.digest, self.survived_an_edit); }
};

// Only ever a guide to what is quick: no result depends on it.
struct Experience {
  std::map<std::string, StepCost> costs;  // By step name.
  std::map<std::string, LastPtx> ptx;
  bool host_warns = false;  // So its inputs need their true line numbers.
  bool device_warns = false;
  bool module_ids_differ = false;  // cicc's own guess was wrong.

  static void fields(auto& self, auto& each) {
    each(self.costs, self.host_warns, self.device_warns, self.module_ids_differ, self.ptx);
  }
};

struct History {
  std::string source;
  std::string output;
  plan::Key command;
  Words account;  // Sentences on what the last compile reused, and why not more.
  Experience experience;

  static void fields(auto& self, auto& each) {
    each(self.source, self.output, self.command, self.account, self.experience);
  }
};

// `file` is a source or an output.
std::optional<History> load_history(store::Store& store, const Path& file);
void save_history(store::Store& store, const History& history);

}  // namespace cuweld::run
