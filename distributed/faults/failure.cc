#include "distributed/faults/failure.h"

#include <rapidjson/pointer.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <cstdlib>
#include <ctime>
#include <fstream>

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
  rapidjson::Document report;
  rapidjson::Pointer("/message/message").Set(report, shown.c_str());
  rapidjson::Pointer("/message/extraInfo/py_callstack").Set(report, shown.c_str());
  rapidjson::Pointer("/message/extraInfo/timestamp")
      .Set(report, std::to_string(std::time(nullptr)).c_str());

  rapidjson::StringBuffer text;
  rapidjson::Writer<rapidjson::StringBuffer, rapidjson::UTF8<>, rapidjson::ASCII<>> writer(text);
  report.Accept(writer);
  std::ofstream(path) << text.GetString();
}

}  // namespace lockstep
