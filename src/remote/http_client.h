// HTTP requests, side by side over connections that are kept.
#pragma once

#include "remote/curl_handle.h"
#include "remote/transfer.h"

namespace cuweld::remote {

struct HttpExchange {
  std::string method = "GET";
  std::string url;
  Words headers;
  std::string_view upload;

  int status = 0;
  std::string body;

  bool succeeded() const { return status / 100 == 2; }
};

class HttpClient {
 public:
  explicit HttpClient(store::Server server);
  // Retries what the server says is transient. Fails only where an exchange got no status at all.
  Result<> perform(std::vector<HttpExchange>& exchanges, Transfer& transfer);
  // A sentence on a status that was not expected.
  std::string refusal(const HttpExchange& exchange) const;

 private:
  struct Attempt;
  void prepare(Attempt& attempt) const;
  void run_all(std::vector<Attempt>& attempts, const Transfer& transfer);

  store::Server server_;
  CurlPool pool_ = new_curl_pool();
};

}  // namespace cuweld::remote
