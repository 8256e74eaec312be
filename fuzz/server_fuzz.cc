// Addresses of remote servers, and the record of their health.
#include <cstdlib>

#include "store/remote_health.h"
#include "store/server.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace cuweld;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  store::Health::parse(text, 1'001'000'000'000).render();
  const auto server = store::parse_server(text);
  if (!server || server->scheme == "file") return 0;
  // Credentials are matched to servers by name, so a name must lead back to its server, and hold none.
  const auto again = store::parse_server(server->name());
  if (again && (again->authority != server->authority || !again->credentials.empty())) std::abort();
  server->scrubbed(text);
  return 0;
}
