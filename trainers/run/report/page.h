#ifndef LOCKSTEP_TRAINERS_RUN_REPORT_PAGE_H_
#define LOCKSTEP_TRAINERS_RUN_REPORT_PAGE_H_
#include <chrono>
#include <string>

#include "trainers/run/report/html.h"

namespace lockstep {

// Returns a whole page in Lockstep's style, which needs no other file. If `refresh` is positive, a
// browser reloads it so often.
std::string Page(const std::string& title, const Html& body, std::chrono::seconds refresh = {});

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_RUN_REPORT_PAGE_H_
