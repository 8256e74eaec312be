// Our changes to nvcc's plan: they make objects reproducible, shorten the critical path, and get the figures.
#pragma once

#include "plan/step.h"

namespace cuweld::plan {

struct Adaptation {
  std::string source_name;  // Relative to the checkout where it can be.
  bool adds_figures = false;
  bool fast = false;
};

void adapt(Plan& plan, const Adaptation& how);

// Where the host compiler lists the headers that it read.
constexpr std::string_view host_dependencies_name = "cuweld-host.d";
// The host half with the fatbin in it, which the assembler reads.
constexpr std::string_view whole_assembly_name = "cuweld-whole.s";

bool takes_seed(const Plan& plan);
void add_seed(Step& step, uint32_t seed);
// A file that defines nothing external gets its module id from the seed, or at random.
bool is_arbitrary_module_id(std::string_view id, uint32_t seed);

// Lets cicc start before cudafe++ has written the module id, by working out its own, as its last output.
Step with_own_module_id(const Step& cicc, const Plan& plan);
// cicc's front end alone, on `input`. Its outputs are the optimiser's whole input and the stubs.
Step front_end_of(const Step& cicc, const std::string& input);

// The words that make the real nvcc give the object that the adapted plan gives.
Words reference_words(const Plan& plan, const Adaptation& how, std::optional<uint32_t> seed);
bool may_be_reference_words(const Words& words, const std::string& source_name);

}  // namespace cuweld::plan
