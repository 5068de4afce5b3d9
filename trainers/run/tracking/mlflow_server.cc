#include "trainers/run/tracking/mlflow_server.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "distributed/base/input_error.h"
#include "models/io/json.h"

namespace lockstep {
namespace {

constexpr char kCredentials[] =
    "set MLFLOW_TRACKING_TOKEN, or MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD";

}  // namespace

void CheckMlflowUri(std::string_view uri) {
  // The run folder records the flag, so it must hold no secret. The message omits the address.
  if (uri.find_first_of("@?#") != std::string_view::npos)
    throw InputError("--mlflow takes an address with no user, password or query; ", kCredentials);
  if (std::string_view host = uri;
      !(absl::ConsumePrefix(&host, "http://") || absl::ConsumePrefix(&host, "https://")) ||
      host.empty() || absl::StrContains(host, ' ')) {
    throw InputError("--mlflow=", uri,
                     " is not a tracking server's address, such as http://localhost:5000; "
                     "`mlflow server` starts one");
  }
}

MlflowServer::MlflowServer(std::string_view uri, std::stop_token stop,
                           std::function<void()> on_progress)
    : uri_(absl::StripSuffix(uri, "/")),
      stop_(std::move(stop)),
      on_progress_(std::move(on_progress)) {}

std::string MlflowServer::Setting(std::string_view name) const {
  return std::string(Variable(environment_, name));
}

Value MlflowServer::Get(std::string_view endpoint,
                        const std::map<std::string, std::string>& query) const {
  std::string url = absl::StrCat(uri_, "/api/2.0/mlflow/", endpoint);
  const char* separator = "?";
  for (const auto& [name, value] : query)
    absl::StrAppend(&url, std::exchange(separator, "&"), name, "=", EscapeForUrl(value));
  return Call({.method = "GET", .url = url});
}

Value MlflowServer::Post(std::string_view endpoint, const Value::Dict& body) const {
  return Call({.method = "POST",
               .url = absl::StrCat(uri_, "/api/2.0/mlflow/", endpoint),
               .content_type = "application/json",
               .body = ToJson(body)});
}

void MlflowServer::Upload(std::string_view path, std::string bytes) const {
  Call({.method = "PUT",
        .url = absl::StrCat(uri_, "/api/2.0/mlflow-artifacts/artifacts/", path),
        .content_type = "application/octet-stream",
        .body = std::move(bytes)});
}

Value MlflowServer::Call(HttpCall call) const {
  call.token = Setting("MLFLOW_TRACKING_TOKEN");
  call.user = Setting("MLFLOW_TRACKING_USERNAME");
  call.password = Setting("MLFLOW_TRACKING_PASSWORD");
  call.stop = stop_;
  call.on_progress = on_progress_;
  const HttpResponse response = Perform(call);
  Value answer = ParseJson(response.body).value_or(Value());
  if (response.error.empty() && answer.If<Value::Dict>() != nullptr) return answer;

  std::string problem = response.error.empty() ? "its answer is not MLflow's" : response.error;
  if (response.status == 401 || response.status == 403) {
    absl::StrAppend(&problem, "; ", kCredentials);
  } else if (const Value* message = answer.Find("message")) {
    absl::StrAppend(&problem, ": ", TextOf(*message));
  } else if (response.headers.contains("location")) {
    const std::string& target = response.headers.at("location");
    absl::StrAppend(&problem, ", which leads to ", target.substr(0, target.find('?')));
  }
  throw MlflowError(response.status, problem);
}

}  // namespace lockstep
