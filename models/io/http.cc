#include "models/io/http.h"

#include <curl/curl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <exception>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"

namespace lockstep {
namespace {

struct Transfer {
  const HttpRequest& request;
  HttpResponse response;
  std::exception_ptr failure;
};

size_t OnHeader(char* data, size_t /*one*/, size_t size, Transfer* transfer) {
  const std::string_view line(data, size);
  if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
    transfer->response.headers[absl::AsciiStrToLower(line.substr(0, colon))] =
        absl::StripAsciiWhitespace(line.substr(colon + 1));
  }
  return size;
}

size_t OnBody(char* data, size_t /*one*/, size_t size, Transfer* transfer) {
  try {
    transfer->request.receive({data, size});
    return size;
  } catch (const std::exception&) {
    transfer->failure = std::current_exception();
    return CURL_WRITEFUNC_ERROR;
  }
}

// Sets `option` from the first of the variables that is set.
void SetFromEnvironment(CURL* curl, CURLoption option, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') {
      curl_easy_setopt(curl, option, value);
      return;
    }
  }
}

// The timeout that one of the Python client's variables sets, if it is longer than `least`.
long SecondsFromEnvironment(const char* name, long least) {
  constexpr long kOneDay = 86400;
  const char* value = std::getenv(name);
  long seconds = 0;
  return value != nullptr && absl::SimpleAtoi(value, &seconds) ? std::clamp(seconds, least, kOneDay)
                                                               : least;
}

// libcurl's default CA bundle is in its build environment, which a release does not include.
void FallBackToSystemCertificates(CURL* curl) {
  char* own = nullptr;
  curl_easy_getinfo(curl, CURLINFO_CAINFO, &own);
  for (const char* file : std::initializer_list<const char*>{
           own, "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
           "/etc/ssl/ca-bundle.pem"}) {
    if (file == nullptr || access(file, R_OK) != 0) continue;
    curl_easy_setopt(curl, CURLOPT_CAINFO, file);
    return;
  }
}

}  // namespace

HttpResponse Send(const HttpRequest& request) {
  const std::unique_ptr<CURL, void (*)(CURL*)> owner(curl_easy_init(), curl_easy_cleanup);
  CURL* curl = owner.get();
  Transfer transfer{request};
  std::array<char, CURL_ERROR_SIZE> error{};
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "lockstep");
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, error.data());
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 10L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, OnHeader);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &transfer);
  FallBackToSystemCertificates(curl);
  SetFromEnvironment(curl, CURLOPT_CAINFO,
                     {"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"});
  SetFromEnvironment(curl, CURLOPT_CAPATH, {"SSL_CERT_DIR"});
  // libcurl reads the other proxy variables itself, in upper and lower case.
  if (request.url.starts_with("http:")) {
    SetFromEnvironment(curl, CURLOPT_PROXY, {"http_proxy", "HTTP_PROXY"});
  }
  if (!request.token.empty()) {
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, request.token.c_str());
  }
  if (request.receive) {
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME,
                     SecondsFromEnvironment("HF_HUB_DOWNLOAD_TIMEOUT", 60));
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_RESUME_FROM_LARGE, curl_off_t{request.first_byte});
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, OnBody);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  } else {
    curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, SecondsFromEnvironment("HF_HUB_ETAG_TIMEOUT", 15));
  }

  const CURLcode code = curl_easy_perform(curl);
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  if (code == CURLE_OK || code == CURLE_HTTP_RETURNED_ERROR) transfer.response.status = status;
  if (code == CURLE_RANGE_ERROR) transfer.response.status = 416;
  if (code != CURLE_OK)
    transfer.response.error = error[0] != 0 ? error.data() : curl_easy_strerror(code);
  return transfer.response;
}

}  // namespace lockstep
