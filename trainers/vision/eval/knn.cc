#include "trainers/vision/eval/knn.h"

#include <torch/types.h>

#include "distributed/base/activity.h"
#include "models/ssl/l2_normalize.h"
#include "trainers/data/keyed_random.h"
#include "trainers/vision/eval/thumbnails.h"

namespace lockstep {
namespace {

constexpr int64_t kQueries = 4;
constexpr int64_t kNeighbours = 6;

Html Figure(const ImageSource& source, int64_t sample, const std::string& note, const char* kind) {
  return Thumbnail(source, sample, source.classes()[source.label(sample)] + note, kind);
}

constexpr int64_t kMaxSimilarities = int64_t{1} << 24;  // Held at one time.
// With fewer, reading a large bank again for each batch of queries would take most of the time.
constexpr int64_t kMinQueriesAtOnce = 256;

std::vector<int64_t> Part(const std::vector<int64_t>& samples, Share share) {
  return {samples.begin() + share.begin, samples.begin() + share.end};
}

// The cosines and the rows of each query's nearest neighbours, found in a piece of the bank at a
// time.
std::pair<at::Tensor, at::Tensor> Nearest(const at::Tensor& bank, const at::Tensor& queries,
                                          int64_t neighbours) {
  constexpr int64_t kPiece = kMaxSimilarities / kMinQueriesAtOnce;
  const auto best = [&](const at::Tensor& cosines) {
    return cosines.topk(std::min(neighbours, cosines.size(1)));
  };
  std::vector<at::Tensor> cosines;
  std::vector<at::Tensor> rows;
  for (int64_t first = 0; first < bank.size(0); first += kPiece) {
    const auto [values, columns] = best(queries.mm(bank.slice(0, first, first + kPiece).t()));
    cosines.push_back(values);
    rows.push_back(columns + first);
  }
  if (cosines.size() == 1) return {cosines[0], rows[0]};
  const auto [values, columns] = best(at::cat(cosines, 1));
  return {values, at::cat(rows, 1).gather(1, columns)};
}

}  // namespace

Html ShowNeighbours(const FeatureSet& queries, const FeatureSet& bank) {
  Html html = Html::Element("h2", "Nearest neighbours") +
              Html::Element("p",
                            "Validation images, and the images whose features are nearest to each, "
                            "with their classes and cosines.");
  const at::Tensor lengths = bank.features.norm(2, 1).clamp_min_(1e-12);
  const int64_t count = std::min(kQueries, std::ssize(queries.samples));
  for (int64_t i = 0; i < count; ++i) {
    const int64_t row = (2 * i + 1) * std::ssize(queries.samples) / (2 * count);
    const auto [cosines, nearest] = bank.features.mv(L2Normalize(queries.features[row], 0))
                                        .div_(lengths)
                                        .cpu()
                                        .topk(std::min(kNeighbours, lengths.size(0)));
    Html figures = Figure(queries.source, queries.samples[row], "", "query");
    for (int64_t j = 0; j < nearest.size(0); ++j) {
      const int64_t sample = bank.samples[nearest[j].item<int64_t>()];
      if (&bank.source == &queries.source && sample == queries.samples[row]) continue;
      figures += Figure(bank.source, sample, absl::StrFormat(", %.3f", cosines[j].item<double>()),
                        "neighbour");
    }
    html += Html::Element("section", figures);
  }
  return html;
}

at::Tensor PredictByKnn(const at::Tensor& bank, const at::Tensor& bank_labels, int64_t classes,
                        const at::Tensor& queries, const KnnOptions& options, int64_t best) {
  std::vector<at::Tensor> predictions;
  for (const at::Tensor& some :
       queries.split(std::max(kMinQueriesAtOnce, kMaxSimilarities / bank.size(0)))) {
    const auto [cosines, nearest] = Nearest(bank, some, options.neighbours);
    const at::Tensor weights = options.temperature > 0 ? (cosines / options.temperature).softmax(1)
                                                       : at::ones_like(cosines);
    const at::Tensor votes =
        some.new_zeros({some.size(0), classes}).scatter_add_(1, bank_labels.take(nearest), weights);
    predictions.push_back(
        best == 1
            ? votes.argmax(1)
            : votes.argsort(/*stable=*/true, 1, /*descending=*/true).slice(1, 0, best).clone());
    NoteProgress();
  }
  return at::cat(predictions);
}

std::vector<int64_t> FirstOfEachClass(const ImageSource& source, double fraction) {
  std::vector<int64_t> wanted(source.classes().size());
  for (int64_t i = 0; i < source.size(); ++i) {
    if (source.label(i) >= 0) ++wanted[source.label(i)];
  }
  // lrint sends halves to the even number, as Python's round does.
  for (int64_t& count : wanted) count = std::max<int64_t>(1, std::lrint(fraction * count));
  std::vector<int64_t> samples;
  for (int64_t i = 0; i < source.size(); ++i) {
    if (source.label(i) >= 0 && wanted[source.label(i)]-- > 0) samples.push_back(i);
  }
  return samples;
}

KnnScore ScoreByKnn(const Embedder& embedder, const ImageData& data, const KnnOptions& options,
                    Collectives& collectives, BadImages& bad_images) {
  const ImageSource& labelled = data.bank ? *data.bank : *data.train;
  std::vector<int64_t> members = FirstOfEachClass(labelled, options.bank_fraction);
  if (options.max_bank > 0 && std::ssize(members) > options.max_bank) {
    KeyedRandom(RandomUse::kOrder, {}).Shuffle(members);
    members.resize(options.max_bank);
    std::ranges::sort(members);
  }
  std::vector<BadImage> bad;
  at::Tensor bank = collectives.AllGather(
      L2Normalize(
          embedder.Embed(labelled, Part(members, collectives.ShareOf(std::ssize(members))), bad)),
      std::ssize(members));
  DropBad(bad_images.Share(std::exchange(bad, {})), members, bank);

  const std::vector<int64_t> queries = FirstOfEachClass(*data.val, options.query_fraction);
  std::vector<int64_t> mine = Part(queries, collectives.ShareOf(std::ssize(queries)));
  at::Tensor features = L2Normalize(embedder.Embed(*data.val, mine, bad));
  const std::set<int64_t> unreadable = bad_images.Share(bad);
  DropBad(unreadable, mine, features);
  if (members.empty() || unreadable.size() == queries.size())
    return {.unreadable = std::ssize(unreadable)};
  const auto predict = [&, labels = LabelsOf(labelled, members, bank.device())](int64_t neighbours,
                                                                                int64_t best) {
    return PredictByKnn(bank, labels, std::ssize(labelled.classes()), features,
                        {neighbours, options.temperature}, best);
  };
  const at::Tensor truth = LabelsOf(*data.val, mine, bank.device());
  std::vector<at::Tensor> sums = {predict(options.neighbours, 1).eq(truth).sum(),
                                  at::ones_like(truth).sum()};
  for (const int64_t neighbours : options.other_neighbours) {
    const at::Tensor hits = predict(neighbours, 5).eq(truth.unsqueeze(1));
    sums.insert(sums.end(), {hits.select(1, 0).sum(), hits.sum()});
  }
  const at::Tensor counts = at::stack(sums);
  collectives.AllReduceSum(counts);
  const auto count = counts[1].item<int64_t>();
  const auto percent = [&](int64_t i) { return 100.0 * counts[i].item<int64_t>() / count; };
  std::vector<std::pair<double, double>> others;
  for (int64_t i = 2; i < counts.size(0); i += 2) others.emplace_back(percent(i), percent(i + 1));
  return {count, percent(0), std::ssize(unreadable),
          collectives.rank() == 0
              ? ShowNeighbours({*data.val, mine, features}, {labelled, members, bank})
              : Html(),
          others};
}

}  // namespace lockstep
