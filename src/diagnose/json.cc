#include "diagnose/json.h"

#include <nlohmann/json.hpp>

namespace cuweld::diagnose {
namespace {

using Report = nlohmann::ordered_json;

std::string printed(const Report& report) {
  return report.dump(2, ' ', false, Report::error_handler_t::replace) + "\n";
}

Report or_null(const std::string& text) { return text.empty() ? Report() : Report(text); }

}  // namespace

std::string as_json(const std::vector<Explanation>& explanations) {
  Report causes = Report::array();
  for (const auto& [name, cause, origin, fix] : explanations) {
    causes.push_back({{"name", name}, {"cause", cause}, {"origin", or_null(origin)}, {"fix", fix}});
  }
  return printed({{"version", 1}, {"causes", causes}});
}

std::string as_json(const Findings& findings, const Machine& machine) {
  Report report{
      {"version", 1},       {"ok", std::ranges::count(findings, Finding::Level::problem, &Finding::level) == 0},
      {"driver", nullptr},  {"gpus", Report::array()},
      {"toolkit", nullptr}, {"checks", Report::array()}};
  if (machine.driver && *machine.driver) {
    report["driver"] = {{"version", (*machine.driver)->version}, {"cuda", (*machine.driver)->cuda.text()}};
  }
  for (const auto& gpu : machine.gpus)
    report["gpus"].push_back({{"name", gpu.name}, {"architecture", gpu.architecture.sm()}});
  if (const auto* toolkit = machine.toolkit()) {
    report["toolkit"] = {{"version", toolkit->version.full_text()}, {"root", toolkit->root.string()}};
  }
  for (const auto& [level, text, fix, check] : findings) {
    report["checks"].push_back({{"check", check}, {"level", name_of(level)}, {"text", text}, {"fix", or_null(fix)}});
  }
  return printed(report);
}

std::string as_json(const Path& file, const std::vector<Module>& modules, const std::vector<Verdict>& verdicts) {
  const Contents contents = contents_of(modules);
  Report gpus = Report::array();
  for (const auto& [gpu, way, reason, fix] : verdicts) {
    const bool runs = way != Verdict::Way::fails;
    const std::string from = !runs || contents.kernels == 0 ? "" : way == Verdict::Way::ptx ? "ptx" : "machine-code";
    gpus.push_back({{"architecture", gpu.sm()},
                    {"runs", runs},
                    {"from", or_null(from)},
                    {"reason", reason},
                    {"fix", or_null(fix)}});
  }
  return printed({{"version", 1},
                  {"file", file.string()},
                  {"kernels", contents.kernels},
                  {"machine_code", contents.machine_code},
                  {"ptx", contents.ptx},
                  {"gpus", gpus}});
}

}  // namespace cuweld::diagnose
