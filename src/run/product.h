// The whole result of a compiler command, and how it reaches the user's files.
#pragma once

#include "plan/preprocessed.h"
#include "run/conditions.h"

namespace cuweld::run {

// It names no output: where files go is up to the command alone. Paths in it are portable.
struct Product {
  std::string output;
  std::string out;
  std::string err;
  std::string ptxas_report;
  std::vector<plan::Dependency> dependencies;
  Words reference_words;     // With these, the real compiler gives the same output.
  bool comparable = true;    // False where it picks names at random.
  bool is_in_place = false;  // The output file holds these bytes already, so `output` was not loaded.

  static void fields(auto& self, auto& each) {
    each(self.output, self.out, self.err, self.ptxas_report, self.dependencies, self.reference_words, self.comparable);
  }
};

// What running the compiler, or its steps, came to.
struct Compiled {
  int status = 0;
  Product product;
  Result<Conditions> conditions = fail("it failed");  // Without them, the product serves only this once.
  std::vector<StepRecord> steps;
};

// Moves the report out of the diagnostics unless the user asked for it, and makes their paths portable.
void set_diagnostics(Product& product, const std::string& out, const std::string& err, const Context& context);
void add_dependencies(Product& product, const std::vector<plan::Dependency>& dependencies, const Context& context);
Words local_dependencies(const Product& product, const Context& context);

plan::Planned<> publish(const Product& product, const Context& context);

}  // namespace cuweld::run
