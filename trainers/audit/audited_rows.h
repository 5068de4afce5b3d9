#ifndef LOCKSTEP_TRAINERS_AUDIT_AUDITED_ROWS_H_
#define LOCKSTEP_TRAINERS_AUDIT_AUDITED_ROWS_H_

#include <ATen/ATen.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "models/io/value.h"
#include "trainers/run/report/html.h"
#include "trainers/targets/target.h"

namespace lockstep {

// A data set as the audit sees it, whether of images or of texts.
struct AuditedRows {
  struct Row {
    Value::List cells;  // It has one for each of `columns`.
    std::string label;  // It is as the data spells it.
    std::optional<ParsedLabel> parsed;
    uint64_t group = 0;  // It is as GroupNamed returns it.
  };

  std::vector<std::string>
      columns;  // They tell the user which row is meant. The first is its name.
  std::vector<Row> rows;
  at::Tensor features;             // They are float32 [rows, feature_size], on the CPU.
  std::shared_ptr<Target> target;  // It is null if no row has a label.
  std::function<Html(int64_t row)> show;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_AUDIT_AUDITED_ROWS_H_
