// Device code that is spread over files.
#include "diagnose/inquiry.h"
#include "diagnose/symbols.h"
#include "kernels/names.h"

namespace cuweld::diagnose {
namespace {

constexpr std::string_view registration_prefix = "__cudaRegisterLinkedBinary";

std::string separable_advice(const Inquiry& inquiry, const Clue& clue) {
  const std::string setting =
      inquiry.is_legacy_target(clue)
          ? "set(CUDA_SEPARABLE_COMPILATION ON) before the cuda_add_ command"
          : formatted("set_target_properties({} PROPERTIES CUDA_SEPARABLE_COMPILATION ON)", inquiry.target_of(clue));
  return formatted("turn on separable compilation (-rdc=true) for both files: {}; or define it inline in a header",
                   setting);
}

void explain_unresolved_function(Inquiry& inquiry, const Clue& clue) {
  const std::string symbol = clue.subject();
  const std::string readable = kernels::demangled(symbol);
  const std::string name = base_name(readable);
  const bool is_runtime = name.starts_with("cuda") || name.starts_with("__cuda");
  if (is_runtime && (contains(name, "LaunchDevice") || contains(name, "GetParameterBuffer"))) {
    return inquiry.conclude({"needs-separable-compilation", "device code launches a kernel, which needs -rdc=true",
                             inquiry.target_origin(clue), "turn on separable compilation, and link cudadevrt"});
  }
  // What the C and C++ libraries or another compiler's runtime should have supplied is in no file of the project.
  const Words standard = split(
      "pow sqrt exp log log2 sin cos abs fabs floor ceil round ldexp fmod isnan isinf isfinite signbit min max memcpy "
      "memset memmove memcmp strlen abort exit",
      " ");
  const bool is_foreign = name.empty() || has_element(standard, name) || name.starts_with('_') ||
                          contains(symbol, ".") || contains(symbol, "$") || symbol.starts_with("_ZSt") ||
                          symbol.starts_with("_ZNSt") || readable.starts_with("operator ");
  const auto spots = find_device_definitions(inquiry.evidence.source_directory, name);
  const bool would_be_found = inquiry.evidence.is_certain && !inquiry.evidence.source_directory.empty();
  if (spots.empty() && (is_foreign || would_be_found)) return;
  const std::string where =
      spots.empty() ? "not defined in the same file" : "defined in another file, at " + spots[0].place();
  inquiry.conclude(
      {"needs-separable-compilation",
       formatted("device code calls {}, which is {}; without -rdc each file stands alone", readable, where),
       inquiry.target_origin(clue), separable_advice(inquiry, clue)});
}

// `objects` names both, as "a.o and b.o".
void explain_defined_twice(Inquiry& inquiry, const std::string& readable, const std::string& objects, bool by_nvlink) {
  const auto spots = find_device_definitions(inquiry.evidence.source_directory, base_name(readable));
  const auto in_header = std::ranges::find_if(spots, is_header, &Spot::file);
  if (in_header == spots.end() && (!by_nvlink || !spots.empty() || !contains(readable, "("))) return;
  inquiry.conclude(
      {"device-function-in-header",
       formatted("the __device__ function {} is defined in both {}, {} a header defines it without `inline`", readable,
                 objects, in_header == spots.end() ? "as happens when" : "because"),
       in_header == spots.end() ? "" : in_header->place()});
}

// GNU ld names one object on the line or the line before, and the other after the semicolon.
std::string objects_in(const Clue& clue) {
  Words objects;
  for (const auto& word : split((clue.before.empty() ? "" : clue.before.back()) + " " + clue.line, " :;")) {
    if (word.ends_with(".o") || word.ends_with(".o)")) objects.push_back(word);
  }
  return objects.size() < 2 ? "objects" : objects[objects.size() - 2] + " and " + objects.back();
}

void explain_duplicates(Inquiry& inquiry) {
  constexpr size_t most_looked_up = 8;
  size_t looked_up = 0;
  for (const auto& clue : inquiry.log.clues(Sign::device_defined_twice)) {
    if (clue.captures[1] == clue.captures[2] || ++looked_up > most_looked_up) continue;
    explain_defined_twice(inquiry, kernels::demangled(clue.captures[0]), clue.captures[1] + " and " + clue.captures[2],
                          true);
  }
  for (const auto& clue : inquiry.log.clues(Sign::defined_twice)) {
    if (contains(clue.subject(), registration_prefix)) {
      inquiry.conclude({"device-link-twice",
                        "the same relocatable objects were device-linked twice, and both results "
                        "reach one binary",
                        inquiry.target_origin(clue)});
    } else if (++looked_up <= most_looked_up && !inquiry.has_concluded("device-function-in-header")) {
      explain_defined_twice(inquiry, clue.subject(), objects_in(clue), false);
    }
  }
}

}  // namespace

void find_device_link_causes(Inquiry& inquiry) {
  for (const auto& clue : inquiry.log.clues(Sign::unresolved_device_function)) {
    if (!inquiry.has_concluded("needs-separable-compilation")) explain_unresolved_function(inquiry, clue);
  }
  explain_duplicates(inquiry);
  for (const auto sign : {Sign::undefined_symbol, Sign::unresolved_symbol}) {
    for (const auto& clue : inquiry.log.clues(sign)) {
      if (!contains(clue.subject(), registration_prefix)) continue;
      inquiry.conclude({"no-device-link", "an object was compiled with -rdc=true or -dc, and no device link took it in",
                        inquiry.target_origin(clue)});
    }
  }
  for (const auto& clue : inquiry.log.clues(Sign::not_position_independent)) {
    if (!contains(clue.line, "__nv_module_id") && !contains(clue.line, "__fatbinwrap") &&
        !contains(clue.line, "_link.o") && !contains(clue.line, "dlink.o")) {
      continue;
    }
    inquiry.conclude({"pic-device-link",
                      "the device link's object was compiled without -fPIC, and goes into a shared "
                      "library",
                      inquiry.target_origin(clue)});
  }
}

}  // namespace cuweld::diagnose
