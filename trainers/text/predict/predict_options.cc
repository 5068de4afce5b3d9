#include "trainers/text/predict/predict_options.h"

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "models/text/tokenizer/unicode.h"

namespace lockstep {

std::string PredictOptions::Hypothesis(const std::string& candidate) const {
  return absl::StrReplaceAll(hypothesis_template, {{"{}", candidate}});
}

void CheckPrediction(const PredictOptions& options, NliOptions& nli) {
  const bool has_pair = !options.premise.empty() || !options.hypothesis.empty();
  const int inputs = !options.predict.empty() + has_pair + !options.text.empty();
  if (inputs != 1) {
    throw InputError(
        inputs == 0 ? "there is nothing to answer; give" : "there is more than one input; keep",
        " one of --predict=FILE, --text, and --premise with --hypothesis");
  }
  if (options.premise.empty() != options.hypothesis.empty())
    throw InputError("--premise and --hypothesis go together; give both, or one text with --text");
  for (const std::string& text :
       {options.premise, options.hypothesis, options.text, options.hypothesis_template}) {
    if (!IsUtf8(text))
      throw InputError(Excerpt(text), " is not UTF-8; check the terminal's encoding");
  }
  if (!nli.train_data.empty() || !nli.eval_data.empty() || !nli.resume_path.empty())
    throw InputError(
        "a prediction neither trains nor scores; drop --train_data, --eval_data and --resume_path, "
        "or run it afterwards");
  ColumnNames& columns = nli.format.columns;
  if (options.predict.empty()) columns = {.single_text = !has_pair};
  if (options.zero_shot.empty()) return;
  if (has_pair || !columns.hypothesis.empty())
    throw InputError(
        "--zero_shot makes the hypotheses itself; give one text, with --text or --text_column");
  if (nli.format.scheme.kind != TargetKind::kNli)
    throw InputError(
        "--zero_shot lists the candidates, and scores them by entailment; drop --labels and "
        "--regression");
  if (!absl::StrContains(options.hypothesis_template, "{}")) {
    throw InputError("--template=", Excerpt(options.hypothesis_template),
                     " has no slot; put {} where each candidate goes, as in 'This is about {}.'");
  }
  columns.single_text = true;
}

}  // namespace lockstep
