#include "trainers/text/training_rows.h"

#include <ATen/Parallel.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <set>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "absl/strings/escaping.h"
#include "distributed/base/activity.h"
#include "distributed/base/cores.h"
#include "distributed/base/file_text.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "distributed/base/progress_bar.h"
#include "models/io/json.h"
#include "trainers/data/hold_out.h"
#include "trainers/data/text/token_table.h"
#include "trainers/targets/class_list.h"
#include "trainers/targets/class_names.h"
#include "trainers/targets/label_scheme.h"
#include "trainers/targets/saved_task.h"
#include "trainers/text/nli_demo.h"

namespace lockstep {
namespace {

void AddContent(const std::filesystem::path& path, Fingerprinter& content) {
  std::error_code absent;
  if (std::filesystem::is_regular_file(path, absent))
    return ReadInChunks(path, [&](std::string_view chunk) { content.Add(chunk); });
  for (const std::filesystem::path& entry :
       std::set<std::filesystem::path>(std::filesystem::directory_iterator(path, absent), {})) {
    content.Add("/" + entry.filename().string() + "/");
    AddContent(entry, content);
  }
}

// Most sets have a few texts whose labels disagree by mistake. Many mean several labels a text.
void CheckRepeatedRows(const std::vector<uint64_t>& hashes, const std::vector<bool>& is_blank,
                       const LabelScheme& scheme, ScannedSet& scanned) {
  constexpr double kMostByMistake = 0.02;
  std::unordered_map<uint64_t, size_t> first_rows;
  int64_t count = 0;
  std::string example;
  for (size_t row = 0; row < hashes.size(); ++row) {
    if (is_blank[row] || std::isnan(scanned.labels[row])) continue;
    const size_t first = first_rows.emplace(hashes[row], row).first->second;
    if (scanned.labels[first] != scanned.labels[row] && count++ == 0)
      example = absl::StrCat("rows ", first + 1, " and ", row + 1);
  }
  if (count == 0) return;
  const std::string problem = absl::StrCat("repeats a text with another label in ", count,
                                           " of its ", hashes.size(), " rows, as in ", example);
  if (!scheme.is_surely_single &&
      static_cast<double>(count) > kMostByMistake * static_cast<double>(hashes.size()))
    throw InputError(scanned.set.path, " ", problem, kMultiLabelAdvice, kSingleLabelAdvice);
  scanned.set.warnings.push_back(problem);
}

// Describes all that decides the rows. A file that cannot be read fails later, with its cause.
std::string DataKey(const NliOptions& options, const std::vector<Source>& sources) {
  const PairFormat& format = options.format;
  const auto& [premise, hypothesis, label, id, single_text, group] = format.columns;
  Value::List parts = {premise,
                       hypothesis,
                       label,
                       id,
                       single_text,
                       group,
                       format.encoding,
                       format.header ? Value(*format.header) : Value(),
                       format.query_first,
                       SavedTask{format.scheme}.Entries(),
                       options.val_fraction,
                       options.split_seed,
                       options.build};
  for (const Label each : format.label_order) parts.emplace_back(NameOf(each));
  for (const Source& source : sources) {
    Fingerprinter content;
    AddContent(source.path, content);
    parts.emplace_back(Value::List{content.Text(), source.path.extension().string()});
  }
  return ToJson(parts);
}

// Names and warnings need not be UTF-8, as JSON must.
Value Texts(const auto& texts) {
  Value::List list;
  for (const std::string& text : texts) list.emplace_back(absl::Base64Escape(text));
  return list;
}

std::vector<std::string> TextsIn(const Value& list) {
  std::vector<std::string> texts;
  for (const Value& text : list.AsList())
    absl::Base64Unescape(text.AsString(), &texts.emplace_back());
  return texts;
}

std::string HostName() {
  std::string name(256, '\0');
  gethostname(name.data(), name.size() - 1);
  return name.substr(0, name.find('\0'));
}

}  // namespace

void AddToFingerprint(const PairSet& set, const Pair& row, Fingerprinter& fingerprint) {
  fingerprint.Add(absl::StrCat(row.premise(), "/", row.hypothesis(), "/", row.label, "/"));
  if (std::isnan(row.target)) return;
  fingerprint.Add(set.classes.empty() ? absl::StrCat(row.target)
                                      : set.classes[static_cast<size_t>(row.target)]);
}

TrainingRows::TrainingRows(const NliOptions& options, bool demo,
                           const std::filesystem::path& earlier, const Rank& rank)
    : options_(options),
      rank_(rank),
      demo_(demo),
      sources_(demo ? std::vector<Source>{{"demo_train"}} : options.train_data),
      data_key_(DataKey(options, sources_)) {
  if (rank.topology.local_rank != 0) return;
  tokens_ = TokenFile::Open(earlier);
  if (tokens_ && tokens_->header().At("data_key").AsString() == data_key_) return;
  tokens_.reset();
  Check();
}

ScannedSet TrainingRows::Scan(size_t source, const std::function<void(Pair)>& on_row) const {
  if (!demo_) return ScanPairs(sources_[source].path, options_.format, on_row);
  ScannedSet scanned{DemoPairs(sources_[0].name, 1500)};
  for (Pair& row : std::exchange(scanned.set.rows, {})) {
    scanned.labels.push_back(row.label_number());
    on_row(std::move(row));
  }
  return scanned;
}

void TrainingRows::Check() {
  while (checked_.size() < sources_.size()) {
    const bool has_classes = options_.format.scheme.kind == TargetKind::kClasses;
    Checked checked;
    std::vector<bool> is_blank;
    checked.scanned = Scan(checked_.size(), [&](const Pair& row) {
      is_blank.push_back(row.has_blank_text());
      if (!options_.format.columns.group.empty()) checked.groups.push_back(row.group);
      if (has_classes || options_.val_fraction > 0)
        checked.hashes.push_back(
            SplitHash(absl::StrCat(row.premise(), "\n", row.hypothesis()), options_.split_seed));
    });
    const auto& [set, labels] = checked.scanned;
    RequireGroups(set, options_.format);
    groups.insert(checked.groups.begin(), checked.groups.end());
    if (std::ranges::all_of(labels, [](double label) { return std::isnan(label); })) {
      throw InputError("no row of ", set.path, " has a gold label; ",
                       options_.format.columns.label.empty()
                           ? "name their column with --label_column"
                           : "it needs them in " + Excerpt(options_.format.columns.label));
    }
    if (is_blank.size() > 1 && std::ranges::count(is_blank, false) == 0)
      throw InputError("every row of ", set.path,
                       " has a blank text; name the column that holds it");
    if (has_classes)
      CheckRepeatedRows(checked.hashes, is_blank, options_.format.scheme, checked.scanned);
    checked_.push_back(std::move(checked));
  }
}

// Rows with the same tokens are one input to the model, so they take one hash, in all sets. So
// do the rows of a group.
void TrainingRows::HoldOutRows(const Tokenizer& tokenizer, int64_t vocab_size, WorkerPool& pool) {
  std::vector<std::vector<size_t>> inputs(sources_.size());
  std::unordered_map<size_t, uint64_t> shared_hashes;
  for (size_t source = 0; source < sources_.size(); ++source) {
    const std::vector<uint64_t>& hashes = checked_[source].hashes;
    ProgressBar bar("finding repeated rows", std::ssize(hashes));
    RowTokenizer rows(tokenizer, options_.max_length, vocab_size, pool,
                      [&](const Pair&, std::span<const Token> tokens, int64_t) {
                        if (inputs[source].size() < hashes.size()) {
                          const uint64_t hash = hashes[inputs[source].size()];
                          shared_hashes.emplace(inputs[source].emplace_back(HashOf(tokens)), hash);
                        }
                        bar.Advance();
                      });
    Scan(source, [&](Pair row) { rows.Add(std::move(row)); });
    rows.Flush();
  }

  std::vector<uint64_t> all_hashes, all_groups;
  for (size_t source = 0; source < sources_.size(); ++source) {
    for (const size_t input : inputs[source]) all_hashes.push_back(shared_hashes[input]);
    std::ranges::copy(checked_[source].groups, std::back_inserter(all_groups));
  }
  all_groups.resize(std::min(all_groups.size(), all_hashes.size()));  // A file may have changed.
  JoinGroups(all_groups, all_hashes);

  std::unordered_set<uint64_t> trained;
  for (size_t source = 0, first = 0; source < sources_.size(); first += inputs[source++].size()) {
    auto& [scanned, hashes, is_held, own_groups] = checked_[source];
    std::ranges::copy(std::span(all_hashes).subspan(first, inputs[source].size()), hashes.begin());
    is_held = HoldOut(hashes, scanned.labels, options_.val_fraction,
                      options_.format.scheme.has_one_class_a_row());
    for (size_t row = 0; row < hashes.size() && sources_.size() > 1; ++row) {
      if (!is_held[row] && !std::isnan(scanned.labels[row])) trained.insert(hashes[row]);
    }
  }
  for (auto& [scanned, hashes, is_held, own_groups] : checked_) {
    for (size_t row = 0; row < hashes.size(); ++row)
      is_held[row] = is_held[row] && !trained.contains(hashes[row]);
    if (std::ranges::count(is_held, true) == 0)
      throw InputError(
          "--val_fraction finds no row of ", scanned.set.path,
          own_groups.empty()
              ? " to spare, as each class has one text; check --label_column"
              : " to spare, as each class needs its groups to train; check --group_column");
  }
}

void TrainingRows::Build(const Tokenizer& tokenizer, const std::string& key, int64_t vocab_size) {
  Check();
  // The node's other ranks are waiting, so their cores are free.
  WorkerPool pool(std::min(UsableCores(), at::get_num_threads() * rank_.topology.local_size),
                  rank_.on_thread_start);
  if (options_.val_fraction > 0) HoldOutRows(tokenizer, vocab_size, pool);
  TokenFile::Writer writer;
  Fingerprinter all_rows;
  Value::List descriptions;
  for (size_t source = 0; source < sources_.size(); ++source) {
    const auto& [scanned, hashes, is_held, own_groups] = checked_[source];
    const auto& [set, labels] = scanned;
    ProgressBar bar("tokenizing", std::ssize(labels));
    Value::List held;
    int64_t count = 0, blank = 0;
    size_t seen = 0;
    RowTokenizer trained(tokenizer, options_.max_length, vocab_size, pool,
                         [&](const Pair& row, std::span<const Token> tokens, int64_t whole_length) {
                           writer.Add(tokens, whole_length, row.label_number());
                           bar.Advance();
                         });
    const size_t rows =
        Scan(source, [&](Pair row) {
          if (seen == labels.size()) return;
          row.set_label_number(labels[seen], options_.format.scheme.kind == TargetKind::kNli);
          if (const size_t number = seen++; !is_held.empty() && is_held[number]) {
            held.emplace_back(Value::List{std::string(row.id()), std::string(row.premise()),
                                          std::string(row.hypothesis()), row.label_number()});
            return;
          }
          AddToFingerprint(set, row, all_rows);
          ++count;
          blank += row.has_blank_text() ? 1 : 0;
          trained.Add(std::move(row));
        }).labels.size();
    trained.Flush();
    if (rows != labels.size())
      throw InputError(set.path, " changed while it was being read; start again once it is whole");
    descriptions.emplace_back(Value::Dict{{"count", count},
                                          {"blank", blank},
                                          {"held_out", std::move(held)},
                                          {"classes", Texts(set.classes)},
                                          {"first_uses", Texts(set.first_uses)},
                                          {"columns", Texts(set.columns)},
                                          {"warnings", Texts(set.warnings)},
                                          {"reading", Texts(std::array{set.reading})},
                                          {"two_way", set.two_way},
                                          {"uses_label_order", set.uses_label_order}});
  }
  checked_.clear();
  tokens_ = writer.Finish(Value::Dict{{"data_key", data_key_},
                                      {"key", key},
                                      {"fingerprint", all_rows.Text()},
                                      {"sets", std::move(descriptions)}});
}

void TrainingRows::Tokenize(const Tokenizer& tokenizer, const std::string& description,
                            int64_t vocab_size) {
  const Activity activity("tokenizing");
  const std::string key =
      absl::StrCat(data_key_, " ", description, " ", options_.max_length, " ", vocab_size);
  const auto has_tokens = [&] { return tokens_ && tokens_->header().At("key").AsString() == key; };
  is_reused_ = has_tokens();
  const bool is_first = rank_.topology.local_rank == 0;
  if (is_first && !is_reused_) Build(tokenizer, key, vocab_size);
  const std::string host = HostName() + " ";
  for (const std::string& offer :
       rank_.group.AllGatherText(is_first ? host + tokens_->SharedPath() : "")) {
    if (!has_tokens() && offer.starts_with(host))
      tokens_ = TokenFile::Open(offer.substr(host.size()));
  }
  // A rank in a container of its own cannot see the first one's file.
  if (!has_tokens()) Build(tokenizer, key, vocab_size);
  ReadHeader();
}

void TrainingRows::ReadHeader() {
  fingerprint = tokens_->header().At("fingerprint").AsString();
  for (const Value& saved : tokens_->header().At("sets").AsList()) {
    const Source& source = sources_[sets.size()];
    const std::vector<std::string> columns = TextsIn(saved.At("columns"));
    PairSet set{.name = options_.HeldOutName(source.name),
                .path = source.path,
                .classes = TextsIn(saved.At("classes")),
                .first_uses = TextsIn(saved.At("first_uses")),
                .columns = {columns.begin(), columns.end()},
                .two_way = saved.At("two_way").AsBool(),
                .uses_label_order = saved.At("uses_label_order").AsBool()};
    if (options_.val_fraction > 0) held_out.push_back(set);
    for (const Value& row : saved.At("held_out").AsList()) {
      const Value::List& cells = row.AsList();
      held_out.back()
          .rows
          .emplace_back(cells[0].AsString(), cells[1].AsString(), cells[2].AsString(), Label::kNone)
          .set_label_number(cells[3].AsNumber(), options_.format.scheme.kind == TargetKind::kNli);
    }
    set.name = source.name;
    set.warnings = TextsIn(saved.At("warnings"));
    set.reading = TextsIn(saved.At("reading")).at(0);
    sets.push_back(std::move(set));
    extents.push_back({extents.empty() ? 0 : extents.back().first + extents.back().count,
                       saved.At("count").AsInt(), saved.At("blank").AsInt()});
  }
}

}  // namespace lockstep
