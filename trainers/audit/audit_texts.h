#ifndef LOCKSTEP_TRAINERS_AUDIT_AUDIT_TEXTS_H_
#define LOCKSTEP_TRAINERS_AUDIT_AUDIT_TEXTS_H_

#include <cstdint>
#include <filesystem>
#include <optional>

#include "models/repository/repository.h"
#include "trainers/audit/audited_rows.h"
#include "trainers/run/run_options.h"
#include "trainers/text/nli_options.h"

namespace lockstep {

// Embeds every row of a table, as the mean of its tokens' states. Throws InputError.
AuditedRows TextsToAudit(FoundModel found, NliOptions text, const std::filesystem::path& table,
                         const RunOptions& run, c10::Device device,
                         std::optional<int64_t> batch_size);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_AUDIT_AUDIT_TEXTS_H_
