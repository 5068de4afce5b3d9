#ifndef LOCKSTEP_TRAINERS_AUDIT_AUDIT_H_
#define LOCKSTEP_TRAINERS_AUDIT_AUDIT_H_
#include <filesystem>
#include <string>
#include <vector>

#include "models/io/output.h"
#include "trainers/audit/audited_rows.h"

namespace lockstep {

// Returns the files of an audit that is named `out`: the table, and then the page.
std::vector<std::filesystem::path> AuditFiles(std::filesystem::path out);

// Writes both to an output of those `files`, and logs what it found. The table has every row, the
// likeliest wrong label first. Throws InputError.
void Audit(const AuditedRows& data, const std::string& title,
           const std::vector<std::filesystem::path>& files, Output& output);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_AUDIT_AUDIT_H_
