#include "run/manifest.h"

namespace cuweld::run {
namespace {

using store::Scope;

// Enough for the branches and undone edits that a developer returns to.
constexpr size_t candidate_limit = 24;

struct Listing {
  Digest source;  // Tells most candidates apart without loading them.
  Digest candidate;

  bool operator==(const Listing&) const = default;
  static void fields(auto& self, auto& each) { each(self.source, self.candidate); }
};

std::vector<Listing> load_listings(const Digest& key, const Context& context) {
  auto listings = context.store.load<std::vector<Listing>>(key, Scope::this_machine).value_or(std::vector<Listing>{});
  if (listings.size() > candidate_limit) listings.resize(candidate_limit);
  return listings;
}

Digest save_by_content(const auto& value, const Context& context) {
  const std::string bytes = encoded(value);
  const Digest key = digest_of(bytes);
  context.store.put(key, bytes, Scope::this_machine);
  return key;
}

}  // namespace

Digest source_digest(const Context& context) {
  return context.digests.of(context.call.source).value_or(FileFact{}).digest;
}

Result<Product> find_product(const plan::Key& command, const Context& context) {
  Words reasons;
  const Digest source = source_digest(context);
  for (const auto& listing : load_listings(command.digest(), context)) {
    if (listing.source != source) {
      reasons.push_back(context.call.source + " changed");
      continue;
    }
    const auto candidate = context.store.load<Candidate>(listing.candidate, Scope::this_machine);
    const auto broken = candidate ? first_broken(candidate->conditions, context) : std::nullopt;
    if (candidate && !broken) {
      if (auto product = context.store.load<Product>(candidate->product, Scope::this_machine))
        return std::move(*product);
    }
    reasons.push_back(broken.value_or("its result was trimmed from the cache, or damaged"));
  }
  return fail("{}", reasons.empty() ? "" : reasons[0]);
}

void store_product(const plan::Key& command, const Conditions& conditions, const Product& product,
                   const Context& context) {
  const Candidate candidate{.conditions = conditions, .product = save_by_content(product, context)};
  const Listing listing{.source = source_digest(context), .candidate = save_by_content(candidate, context)};
  // Two writers may each drop the other's listing. That costs a miss, never a wrong hit.
  auto listings = load_listings(command.digest(), context);
  std::erase(listings, listing);
  listings.insert(listings.begin(), listing);
  listings.resize(std::min(listings.size(), candidate_limit));
  context.store.save(command.digest(), listings, Scope::this_machine);
}

}  // namespace cuweld::run
