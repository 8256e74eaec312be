#include "remote/uploads.h"

#include "store/entry.h"

namespace cuweld::remote {
namespace {

// A page that is damaged counts as empty, and so is replaced.
Result<std::vector<Digest>> read_page(const Digest& page, Cache& cache, Transfer& transfer) {
  CUWELD_TRY(Entries found, cache.get({page}, transfer));
  return decoded<std::vector<Digest>>(store::unpack(page, found[page]).value_or("")).value_or(std::vector<Digest>{});
}

// Reading it back shows a server that never replaces an entry, and most races with another writer.
Result<> add_to_list(const Digest& list, const Digest& member, Cache& cache, Transfer& transfer) {
  for (size_t number = 0; number < store::list_page_limit; ++number) {
    const Digest page = store::page_of(list, number);
    CUWELD_TRY(auto members, read_page(page, cache, transfer));
    if (has_element(members, member)) break;
    members.insert(members.begin(), member);
    members.resize(std::min(members.size(), store::list_length_limit));
    CUWELD_CHECK(cache.put({{page, store::pack(page, encoded(members)).value_or("")}}, transfer));
    CUWELD_TRY(const auto stored, read_page(page, cache, transfer));
    if (has_element(stored, member)) break;
  }
  return {};
}

}  // namespace

Result<> send_uploads(const Uploads& uploads, Cache& cache, Transfer& transfer) {
  CUWELD_CHECK(cache.put(uploads.entries, transfer));
  for (const auto& [list, member] : uploads.additions) {
    CUWELD_CHECK(add_to_list(list, decoded<Digest>(member).value_or(Digest{}), cache, transfer));
  }
  return {};
}

}  // namespace cuweld::remote
