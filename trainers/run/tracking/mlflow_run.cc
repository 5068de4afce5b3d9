#include "trainers/run/tracking/mlflow_run.h"

#include <algorithm>
#include <chrono>
#include <optional>

#include "absl/strings/str_cat.h"
#include "models/io/json.h"
#include "trainers/run/tracking/mlflow_names.h"

namespace lockstep {
namespace {

constexpr char kIdTag[] = "lockstep.run_id";
constexpr char kDefaultExperiment[] = "0";
constexpr std::string_view kServedArtifacts = "mlflow-artifacts:/";
constexpr size_t kSettingsAtOnce = 100;  // It is the server's limit.

// The server leaves out a list that is empty.
Value::List ListOf(const Value& answer, std::string_view key) {
  return answer.Or(key, Value::List()).AsList();
}

Value::Dict Entry(const std::string& key, const std::string& value) {
  return {{"key", key}, {"value", value}};
}

// Returns a run's "params", "tags" or latest "metrics" by their keys.
std::map<std::string, Value> EntriesOf(const Value& run, std::string_view kind) {
  std::map<std::string, Value> entries;
  for (const Value& entry : ListOf(run.Or("data", Value::Dict()), kind))
    entries[entry.At("key").AsString()] = entry.Or("value", Value());
  return entries;
}

// take_page(token) fetches and returns a page, or None to stop. The first token is empty.
void ForEachPage(const auto& take_page) {
  std::string token;
  do {
    token = TextOf(take_page(token).Or("next_page_token", ""));
  } while (!token.empty());
}

std::optional<Value> FindRun(const MlflowServer& server, const Value::List& experiments,
                             const std::string& id) {
  const Value::List runs = ListOf(
      server.Post("runs/search", {{"experiment_ids", experiments},
                                  {"filter", absl::StrCat("tags.`", kIdTag, "` = '", id, "'")},
                                  {"max_results", 1}}),
      "runs");
  return runs.empty() ? std::nullopt : std::optional(runs[0]);
}

// A run may be resumed from a shell that names another experiment, or none.
std::optional<Value> FindRunAnywhere(const MlflowServer& server, const std::string& id) {
  std::optional<Value> run;
  ForEachPage([&](const std::string& token) {
    Value page =
        server.Post("experiments/search",
                    {{"max_results", 500}, {"page_token", token}, {"view_type", "ACTIVE_ONLY"}});
    Value::List experiments;
    for (const Value& experiment : ListOf(page, "experiments"))
      experiments.push_back(experiment.At("experiment_id"));
    if (!experiments.empty()) run = FindRun(server, experiments, id);
    return run ? Value() : page;
  });
  return run;
}

// If two jobs create an experiment at once, one fails, and finds it at its next try.
Value ChosenExperiment(const MlflowServer& server) {
  const std::string name = server.Setting("MLFLOW_EXPERIMENT_NAME"),
                    id = server.Setting("MLFLOW_EXPERIMENT_ID");
  if (name.empty()) return id.empty() ? kDefaultExperiment : id;
  try {
    return server.Get("experiments/get-by-name", {{"experiment_name", name}})
        .At("experiment")
        .At("experiment_id");
  } catch (const MlflowError& error) {
    if (error.status != 404) throw;
    return server.Post("experiments/create", {{"name", name}}).At("experiment_id");
  }
}

Value FindOrCreate(const MlflowServer& server, const TrackedRun& run) {
  const std::string id = MlflowKey(run.id);
  if (std::optional<Value> found = run.is_resumed ? FindRunAnywhere(server, id) : std::nullopt)
    return *found;
  // An earlier try may have created the run, and lost the answer.
  const Value experiment = ChosenExperiment(server);
  if (std::optional<Value> found = FindRun(server, {experiment}, id)) return *found;

  const Value::List tags = {Entry(kIdTag, id), Entry("mlflow.user", server.Setting("USER")),
                            Entry("mlflow.source.name", TextOf(run.config.At("trainer")))};
  return server
      .Post("runs/create", {{"experiment_id", experiment},
                            {"run_name", run.name},
                            {"start_time", MlflowTimestamp()},
                            {"tags", tags}})
      .At("run");
}

}  // namespace

int64_t MlflowTimestamp() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

MlflowRun::MlflowRun(const MlflowServer& server, const TrackedRun& run)
    : server_(server),
      found_(FindOrCreate(server, run)),
      latest_values_(EntriesOf(found_, "metrics")) {
  LogSettings(run.config);
  SetStatus(RunStatus::kRunning);
}

std::string MlflowRun::Info(std::string_view key) const {
  return TextOf(found_.At("info").At(key));
}

std::string MlflowRun::Page() const {
  return absl::StrCat(server_.uri(), "/#/experiments/", Info("experiment_id"), "/runs/",
                      Info("run_id"));
}

// MLflow never changes a parameter, so a resumed run's other value becomes a tag.
void MlflowRun::LogSettings(const Value& config) const {
  const auto old_parameters = EntriesOf(found_, "params"), old_tags = EntriesOf(found_, "tags");
  std::map<std::string, Value::List> news;
  for (const auto& [key, text] : MlflowParameters(config)) {
    const std::string tag = MlflowKey("resumed_with." + key);
    if (!old_parameters.contains(key)) {
      news["params"].emplace_back(Entry(key, text));
    } else if (TextOf(old_parameters.at(key)) != text || old_tags.contains(tag)) {
      news["tags"].emplace_back(Entry(tag, text));
    }
  }

  for (const auto& [kind, entries] : news) {
    for (size_t first = 0; first < entries.size(); first += kSettingsAtOnce) {
      const auto some =
          std::span(entries).subspan(first, std::min(kSettingsAtOnce, entries.size() - first));
      server_.Post("runs/log-batch",
                   {{"run_id", Info("run_id")}, {kind, Value::List(some.begin(), some.end())}});
    }
  }
}

void MlflowRun::LogMetrics(std::span<const Metric> metrics) {
  Value::List entries;
  for (const Metric& metric : metrics) {
    if (Had(metric)) continue;
    entries.emplace_back(Value::Dict{{"key", std::string(metric.key)},
                                     {"value", metric.value},
                                     {"step", metric.step},
                                     {"timestamp", metric.timestamp}});
  }
  if (!entries.empty())
    server_.Post("runs/log-batch", {{"run_id", Info("run_id")}, {"metrics", entries}});
}

// MLflow deletes no metric, so a step that a killed run makes again keeps its first numbers.
bool MlflowRun::Had(const Metric& metric) {
  const std::string key(metric.key);
  const auto latest = latest_values_.find(key);
  if (latest == latest_values_.end()) return false;
  // A finished run that is resumed with other test data gets another score at the same step.
  if (const double* value = latest->second.If<double>();
      metric.is_of_test && (value == nullptr || *value != metric.value)) {
    return false;
  }
  if (!steps_.contains(key)) steps_.emplace(key, StepsOf(key));
  return std::ranges::binary_search(steps_.at(key), metric.step);
}

std::vector<int64_t> MlflowRun::StepsOf(const std::string& key) const {
  std::vector<int64_t> steps;
  ForEachPage([&](const std::string& token) {
    std::map<std::string, std::string> query = {
        {"run_id", Info("run_id")}, {"metric_key", key}, {"max_results", "10000"}};
    if (!token.empty()) query["page_token"] = token;
    Value page = server_.Get("metrics/get-history", query);
    for (const Value& metric : ListOf(page, "metrics"))
      steps.push_back(metric.Or("step", 0).AsInt());
    return page;
  });
  std::ranges::sort(steps);
  return steps;
}

void MlflowRun::SetStatus(RunStatus status) const {
  constexpr const char* kNames[] = {"RUNNING", "FINISHED", "KILLED", "KILLED", "FAILED"};
  Value::Dict update = {{"run_id", Info("run_id")}, {"status", kNames[static_cast<int>(status)]}};
  if (status != RunStatus::kRunning) update.emplace_back("end_time", MlflowTimestamp());
  server_.Post("runs/update", update);
}

bool MlflowRun::TakesFiles() const {
  const std::string place = Info("artifact_uri");  // After two slashes it would name another host.
  return place.starts_with(kServedArtifacts) && place[kServedArtifacts.size()] != '/';
}

void MlflowRun::Upload(std::string_view name, std::string bytes) const {
  server_.Upload(absl::StrCat(Info("artifact_uri").substr(kServedArtifacts.size()), "/", name),
                 std::move(bytes));
}

}  // namespace lockstep
