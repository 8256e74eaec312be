// A compile as a graph: steps are commands, and the files that they declare are the edges.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "plan/host_flags.h"

namespace cuweld::plan {

// Plans, keys and debug information name the scratch folder by this, wherever it really is.
constexpr std::string_view scratch_mark = "/cuweld-scratch";
inline std::string in_scratch(std::string_view name) { return std::string(scratch_mark) + "/" + std::string(name); }

// The file that becomes the compile's output.
constexpr std::string_view product_name = "cuweld-product";

enum class Tool : uint8_t { preprocessor, cudafe, cicc, ptxas, fatbinary, host_compiler, assembler };

struct Step {
  Tool tool = Tool::preprocessor;
  std::string name;  // Such as "ptxas sm_80"; unique in its plan.
  Words words;
  Words inputs;  // Names in the scratch folder. The main input comes first, and so does the main output.
  Words outputs;

  // The word after `option`, or an empty string.
  std::string value_after(std::string_view option) const;
  void set_value_after(std::string_view option, const std::string& value);
  // Changes a file's name in the words and among the outputs.
  void rename_output(const std::string& from, const std::string& to);
};

struct Plan {
  std::map<std::string, std::string> environment;
  std::vector<Step> steps;  // In nvcc's order, which is the order of their diagnostics.
  std::string diagnostics;  // nvcc's own warnings.
  int toolkit_version = 0;  // 1209 for CUDA 12.9.

  HostTraits host;
  bool host_is_clang = false;
  bool device_records_locations = false;

  // Scratch files that several steps care about; empty where the plan has none.
  std::string host_text;
  std::string module_id;
  std::string stub;           // The kernels' launch stubs, as the host half includes them.
  std::string stub_step;      // The cicc step that writes them.
  std::string fatbin_source;  // The fatbin as C, as the stubs include it.

  const Step* find(Tool tool) const;
};

}  // namespace cuweld::plan
