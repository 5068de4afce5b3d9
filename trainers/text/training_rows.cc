#include "trainers/text/training_rows.h"

#include <ATen/Parallel.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "absl/strings/escaping.h"
#include "distributed/base/activity.h"
#include "distributed/base/cores.h"
#include "distributed/base/input_error.h"
#include "distributed/base/progress_bar.h"
#include "models/io/json.h"
#include "trainers/data/hold_out.h"
#include "trainers/data/text/token_table.h"
#include "trainers/targets/saved_task.h"
#include "trainers/text/nli_demo.h"

namespace lockstep {
namespace {

constexpr size_t kRowsAtOnce = 4096;
constexpr size_t kBytesAtOnce = 16 << 20;

// Describes all that decides the rows. A file that cannot be read fails later, with its cause.
std::string DataKey(const NliOptions& options, const std::vector<Source>& sources) {
  const PairFormat& format = options.format;
  const auto& [premise, hypothesis, label, id, single_text] = format.columns;
  Value::List parts = {premise,
                       hypothesis,
                       label,
                       id,
                       single_text,
                       format.encoding,
                       SavedTask{format.scheme}.Entries(),
                       options.val_fraction,
                       options.split_seed,
                       options.build};
  for (const Label each : format.label_order) parts.emplace_back(NameOf(each));
  for (const Source& source : sources) {
    Fingerprinter content;
    std::ifstream file;
    if (std::error_code absent; std::filesystem::is_regular_file(source.path, absent))
      file.open(source.path, std::ios::binary);
    for (std::string chunk(1 << 20, '\0'); file.read(chunk.data(), std::ssize(chunk)).gcount() > 0;
         NoteProgress())
      content.Add(std::string_view(chunk).substr(0, file.gcount()));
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
    const bool holds_out = options_.val_fraction > 0;
    std::vector<uint64_t> hashes;
    Checked checked{Scan(checked_.size(), [&](const Pair& row) {
      if (holds_out)
        hashes.push_back(
            SplitHash(absl::StrCat(row.premise(), "\n", row.hypothesis()), options_.split_seed));
    })};
    const auto& [set, labels] = checked.scanned;
    if (std::ranges::all_of(labels, [](double label) { return std::isnan(label); }))
      throw InputError("no row of ", set.path,
                       " has a gold label; name their column with --label_column");
    if (holds_out) {
      checked.is_held = HoldOut(hashes, labels, options_.val_fraction,
                                options_.format.scheme.has_one_class_a_row());
      if (std::ranges::count(checked.is_held, true) == 0)
        throw InputError("--val_fraction finds no row of ", set.path,
                         " to spare, as each class has one text; check --label_column");
    }
    checked_.push_back(std::move(checked));
  }
}

void TrainingRows::Build(const Tokenizer& tokenizer, const std::string& key, int64_t vocab_size) {
  Check();
  // The node's other ranks are waiting, so their cores are free.
  WorkerPool pool(std::min(UsableCores(), at::get_num_threads() * rank_.topology.local_size),
                  rank_.on_thread_start);
  TokenFile::Writer writer;
  Fingerprinter all_rows;
  Value::List descriptions;
  for (size_t source = 0; source < sources_.size(); ++source) {
    const auto& [scanned, is_held] = checked_[source];
    const auto& [set, labels] = scanned;
    ProgressBar bar("tokenizing", std::ssize(labels));
    std::vector<Pair> waiting;
    Value::List held;
    int64_t count = 0, blank = 0;
    size_t seen = 0, bytes = 0;
    const auto encode_waiting = [&] {
      std::vector<std::pair<std::vector<Token>, int64_t>> encoded(waiting.size());
      pool.Wait(pool.Submit(std::ssize(waiting), [&](int64_t i, int) {
        encoded[i].first =
            EncodeRow(tokenizer, waiting[i], options_.max_length, vocab_size, encoded[i].second);
      }));
      for (size_t i = 0; i < waiting.size(); ++i)
        writer.Add(encoded[i].first, encoded[i].second, waiting[i].label_number());
      bar.Advance(std::ssize(waiting));
      waiting.clear();
      bytes = 0;
    };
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
          bytes += row.premise().size() + row.hypothesis().size();
          waiting.push_back(std::move(row));
          if (waiting.size() == kRowsAtOnce || bytes >= kBytesAtOnce) encode_waiting();
        }).labels.size();
    encode_waiting();
    if (rows != labels.size())
      throw InputError(set.path, " changed while it was being read; start again once it is whole");
    descriptions.emplace_back(Value::Dict{{"count", count},
                                          {"blank", blank},
                                          {"held_out", std::move(held)},
                                          {"classes", Texts(set.classes)},
                                          {"first_uses", Texts(set.first_uses)},
                                          {"columns", Texts(set.columns)},
                                          {"warnings", Texts(set.warnings)},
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
    sets.push_back(std::move(set));
    extents.push_back({extents.empty() ? 0 : extents.back().first + extents.back().count,
                       saved.At("count").AsInt(), saved.At("blank").AsInt()});
  }
}

}  // namespace lockstep
