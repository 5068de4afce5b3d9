#ifndef LOCKSTEP_MODELS_IO_HTTP_H_
#define LOCKSTEP_MODELS_IO_HTTP_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace lockstep {

struct HttpRequest {
  std::string url;
  std::string token;  // This bearer token follows no redirect to another host, port or scheme.
  // With no `receive`, this is a HEAD request that follows no redirect.
  std::function<void(std::string_view)> receive;
  int64_t first_byte = 0;
};

struct HttpResponse {
  int status = 0;                              // It is 0 if no complete response arrived.
  std::string error;                           // It is empty on success.
  std::map<std::string, std::string> headers;  // The names are in lower case.
};

// Honours https_proxy, no_proxy and their like, and SSL_CERT_FILE, SSL_CERT_DIR,
// REQUESTS_CA_BUNDLE and CURL_CA_BUNDLE. Gives up on a HEAD request after 15 seconds, and on a
// download that stays silent for a minute.
HttpResponse Send(const HttpRequest& request);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_IO_HTTP_H_
