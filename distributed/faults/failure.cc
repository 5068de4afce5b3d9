#include "distributed/faults/failure.h"

#include <cstdlib>
#include <ctime>
#include <fstream>
#include <nlohmann/json.hpp>

#include "distributed/base/log.h"
#include "distributed/base/printable.h"
namespace lockstep {

void LogFailure(const Failure& failure) {
  // A line break in an input error is the user's text. Libraries' errors have several lines.
  const std::string_view message = failure.message;
  const std::string_view headline =
      failure.exit_code == 2 ? message : message.substr(0, message.find('\n'));
  LogError(headline, message.substr(headline.size()));
  const char* const path = std::getenv("TORCHELASTIC_ERROR_FILE");
  if (path == nullptr || *path == '\0') return;
  const std::string shown = Printable(message);
  const nlohmann::json details = {{"py_callstack", shown},
                                  {"timestamp", std::to_string(std::time(nullptr))}};
  const nlohmann::json report = {{"message", {{"message", shown}, {"extraInfo", details}}}};
  std::ofstream(path) << report.dump(-1, ' ', /*ensure_ascii=*/true);
}

}  // namespace lockstep
