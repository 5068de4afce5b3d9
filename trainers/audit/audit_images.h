#ifndef LOCKSTEP_TRAINERS_AUDIT_AUDIT_IMAGES_H_
#define LOCKSTEP_TRAINERS_AUDIT_AUDIT_IMAGES_H_
#include "trainers/audit/audited_rows.h"
#include "trainers/data/image/data_request.h"
#include "trainers/vision/eval/features.h"

namespace lockstep {

// Embeds every image that `request` names, in all its splits. It leaves out those that cannot be
// read, with a warning. Throws InputError.
AuditedRows ImagesToAudit(const Embedder& embedder, DataRequest request);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_AUDIT_AUDIT_IMAGES_H_
