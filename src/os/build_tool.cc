#include "os/build_tool.h"

#include "base/text.h"
#include "os/files.h"

namespace cuweld::os {

std::string build_tool_identity() {
  // Positions in /proc/PID/stat, counted from the field after the name.
  constexpr size_t parent_field = 1;
  constexpr size_t start_time_field = 19;
  std::string identity;
  for (std::string process = "self"; process != "0";) {
    const std::string stat = read_file(formatted("/proc/{}/stat", process)).value_or("");
    const size_t name_begin = stat.find('(') + 1;
    const size_t name_end = stat.rfind(')');
    if (name_end == std::string::npos) break;
    const std::string name = stat.substr(name_begin, name_end - name_begin);
    const Words fields = split(std::string_view(stat).substr(name_end + 1), " ");
    if (fields.size() <= start_time_field) break;
    if (name == "make" || name == "gmake" || name.starts_with("ninja")) {
      identity = process + '-' + fields[start_time_field];
    } else if (!identity.empty() && !name.ends_with("sh") && name != "cmake") {
      break;
    }
    process = fields[parent_field];
  }
  return identity;
}

}  // namespace cuweld::os
