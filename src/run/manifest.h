// Whole results, found without running a compiler. A command's key leads to a list of candidates, each with
// the conditions under which its product is right. This is the local cache's part: see also remote_results.h.
#pragma once

#include "plan/key.h"
#include "run/product.h"

namespace cuweld::run {

struct Candidate {
  Conditions conditions;
  Digest product;  // Without its output, which is an entry of its own.
  Digest output;
  uint64_t output_size = 0;
  uint64_t output_checksum = 0;

  static void fields(auto& self, auto& each) {
    each(self.conditions, self.product, self.output, self.output_size, self.output_checksum);
  }
};

Digest source_digest(const Context& context);

// The error says what changed since the newest candidate; it is empty if there is none.
Result<Product> find_product(const plan::Key& command, const Context& context);
void store_product(const plan::Key& command, const Conditions& conditions, Product product, const Context& context);

}  // namespace cuweld::run
