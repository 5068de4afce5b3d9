#ifndef LOCKSTEP_TRAINERS_RUN_TRACKING_MLFLOW_SERVER_H_
#define LOCKSTEP_TRAINERS_RUN_TRACKING_MLFLOW_SERVER_H_

#include <functional>
#include <map>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>

#include "distributed/base/environment.h"
#include "models/io/http.h"
#include "models/io/value.h"

namespace lockstep {

// Throws an InputError unless this is the address of a tracking server, with no secret in it.
void CheckMlflowUri(std::string_view uri);

struct MlflowError : std::runtime_error {
  MlflowError(int status, const std::string& message)
      : std::runtime_error(message), status(status) {}

  int status;  // It is HTTP's, or 0 if no answer came.
};

// The REST API of an MLflow tracking server. Its credentials are MLFLOW_TRACKING_USERNAME and
// MLFLOW_TRACKING_PASSWORD, or else MLFLOW_TRACKING_TOKEN. A call that fails throws an MlflowError.
class MlflowServer {
 public:
  // `stop` and `on_progress` are those of each HttpCall.
  MlflowServer(std::string_view uri, std::stop_token stop, std::function<void()> on_progress);

  const std::string& uri() const { return uri_; }
  // Returns the value of an environment variable, or "".
  std::string Setting(std::string_view name) const;

  // An endpoint is such as "runs/create".
  Value Get(std::string_view endpoint, const std::map<std::string, std::string>& query) const;
  Value Post(std::string_view endpoint, const Value::Dict& body) const;
  // `path` starts from the root of the artifacts that the server keeps.
  void Upload(std::string_view path, std::string bytes) const;

 private:
  Value Call(HttpCall call) const;

  std::string uri_;
  Environment environment_ = CurrentEnvironment();
  std::stop_token stop_;
  std::function<void()> on_progress_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_RUN_TRACKING_MLFLOW_SERVER_H_
