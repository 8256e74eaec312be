#include "run/manifest.h"

#include "os/environment.h"
#include "os/files.h"
#include "os/mapped_file.h"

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

Digest save_by_content(std::string_view bytes, const Context& context) {
  const Digest key = digest_of(bytes);
  context.store.put(key, bytes, Scope::this_machine);
  return key;
}

// As after a touch, or a return to another branch. Comparing takes a tenth of the time of unpacking and writing.
bool is_in_place(const Candidate& candidate, const Context& context) {
  const std::string& path = context.call.output;
  if (os::status_of(path).value_or(os::FileStatus{}).size != candidate.output_size) return false;
  if (os::variable_is_on("CUWELD_VERIFY")) return false;
  const auto file = os::MappedFile::open(path);
  return file && checksum_of(file->bytes()) == candidate.output_checksum;
}

std::optional<Product> load_product(const Candidate& candidate, const Context& context) {
  auto product = context.store.load<Product>(candidate.product, Scope::this_machine);
  if (!product) return std::nullopt;
  product->is_in_place = is_in_place(candidate, context) && context.store.keep(candidate.output);
  if (product->is_in_place) return product;
  auto output = context.store.get(candidate.output, Scope::this_machine);
  if (!output) return std::nullopt;
  product->output = std::move(*output);
  return product;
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
      if (auto product = load_product(*candidate, context)) return std::move(*product);
    }
    reasons.push_back(broken.value_or("its result was trimmed from the cache, or damaged"));
  }
  return fail("{}", reasons.empty() ? "" : reasons[0]);
}

void store_product(const plan::Key& command, const Conditions& conditions, Product product, const Context& context) {
  const std::string output = std::exchange(product.output, {});
  const Candidate candidate{.conditions = conditions,
                            .product = save_by_content(encoded(product), context),
                            .output = save_by_content(output, context),
                            .output_size = output.size(),
                            .output_checksum = checksum_of(output)};
  const Listing listing{.source = source_digest(context), .candidate = save_by_content(encoded(candidate), context)};
  // Two writers may each drop the other's listing. That costs a miss, never a wrong hit.
  auto listings = load_listings(command.digest(), context);
  std::erase(listings, listing);
  listings.insert(listings.begin(), listing);
  listings.resize(std::min(listings.size(), candidate_limit));
  context.store.save(command.digest(), listings, Scope::this_machine);
}

}  // namespace cuweld::run
