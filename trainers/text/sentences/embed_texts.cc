#include "trainers/text/sentences/embed_texts.h"

#include <torch/types.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/base/printable.h"
#include "distributed/base/progress_bar.h"
#include "models/io/atomic_file.h"
#include "models/io/output.h"
#include "models/text/sentence_folder.h"
#include "models/weights/npy.h"
#include "models/weights/state_dict.h"
#include "trainers/data/text/text_table.h"
#include "trainers/targets/saved_task.h"
#include "trainers/text/sentences/sentence_model.h"
#include "trainers/text/text_head.h"

namespace lockstep {

void EmbedTexts(FoundModel found, NliOptions text, EmbedOptions options, const RunOptions& run,
                c10::Device device) {
  if (!text.format.columns.hypothesis.empty() ||
      (!text.format.columns.premise.empty() && !text.format.columns.single_text))
    throw InputError("embed takes one text a row; name its column with --text_column");
  Output output({options.out}, text.overwrite, {options.data});
  SentenceFolder folder = SentenceFolder::Open(std::move(found));
  text.format.columns.single_text = true;
  if (const std::optional<SavedTask> saved = SavedTaskOf(folder.encoder)) {
    UseAsTrained(*saved, text);
    if (saved->inputs.Find("max_length") != nullptr) options.model.max_length = text.max_length;
  }
  const TextTable table(options.data, text.format, text.named_columns.premise);

  const std::string prompt =
      options.prompt ? *options.prompt : folder.steps.Prompt(options.prompt_name);
  if (!prompt.empty()) LogProgress("=> each text follows the prompt " + Excerpt(prompt));
  SentenceModel model(std::move(folder), options.model, options.batch_size, run, device);
  AtomicFile& file = output.Open(options.out);
  file.Write(NpyHeader(table.size(), model.dimension()));
  ProgressBar bar("embedding texts", table.size());
  table.ForEach([&](TextTable::Rows& rows) {
    file.Write(Store(model.Embed(rows.texts, prompt)).bytes());
    bar.Advance(std::ssize(rows.texts));
  });
  output.Commit();

  model.WarnOfTruncation("texts");
  LogProgress(absl::StrCat("=> wrote ", table.size(), " embeddings of ", model.dimension(),
                           " values to ", options.out.string()));
}

}  // namespace lockstep
