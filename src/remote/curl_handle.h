// libcurl's handles, set up to trust what they should.
#pragma once

#include <curl/curl.h>

#include <memory>

#include "store/server.h"

namespace cuweld::remote {

using CurlHandle = std::unique_ptr<CURL, decltype(&curl_easy_cleanup)>;
using CurlPool = std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)>;

// It verifies TLS, follows no redirect and reads no .netrc, which are libcurl's defaults.
CurlHandle curl_handle_for(const store::Server& server, const std::string& url);
CurlPool new_curl_pool();
std::string curl_failure(CURLcode code);
// What to do about a server that does not accept us.
std::string advice_on_credentials(const store::Server& server);

}  // namespace cuweld::remote
