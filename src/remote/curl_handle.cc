#include "remote/curl_handle.h"

#include "store/remote_settings.h"

namespace cuweld::remote {

CurlHandle curl_handle_for(const store::Server& server, const std::string& url) {
  CurlHandle handle(curl_easy_init(), curl_easy_cleanup);
  const auto set_file = [&](CURLoption option, const std::string& file) {
    if (!file.empty()) curl_easy_setopt(handle.get(), option, file.c_str());
  };
  curl_easy_setopt(handle.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(handle.get(), CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle.get(), CURLOPT_USERAGENT, "cuweld/" CUWELD_VERSION);
  set_file(CURLOPT_CAINFO, server.authorities_file);
  set_file(CURLOPT_SSLCERT, server.credentials.certificate_file);
  set_file(CURLOPT_SSLKEY, server.credentials.key_file);
  return handle;
}

CurlPool new_curl_pool() { return {curl_multi_init(), curl_multi_cleanup}; }

std::string curl_failure(CURLcode code) {
  if (code != CURLE_PEER_FAILED_VERIFICATION) return curl_easy_strerror(code);
  return "its TLS certificate is not trusted, or is for another host; CUWELD_REMOTE_CA names your own authority";
}

std::string advice_on_credentials(const store::Server& server) {
  if (!server.is_the_projects_choice)
    return server.credentials.empty() ? "no credentials are set" : "check your credentials";
  return formatted("it was sent no credentials, as only {} names it; to trust it, name it in the environment or in {}",
                   server.origin, store::user_settings_file());
}

}  // namespace cuweld::remote
