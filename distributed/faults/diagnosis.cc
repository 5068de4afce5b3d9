#include "distributed/faults/diagnosis.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "distributed/base/topology.h"

namespace lockstep {

void Diagnosis::OnHeartbeat(int rank, const Status& status) {
  Watched& watched = ranks_[rank];
  watched.silent = {};
  if (status.progress != watched.status.progress) watched.idle = {};
  watched.status = status;
}

void Diagnosis::Advance(Deadlines::Seconds time) {
  int64_t fewest = INT64_MAX;
  for (const auto& [rank, watched] : ranks_) fewest = std::min(fewest, watched.status.collectives);
  for (auto& [rank, watched] : ranks_) {
    watched.silent += time;
    watched.idle = watched.status.collectives > fewest ? Deadlines::Seconds() : watched.idle + time;
  }
}

// Ranks that fail together do not time out at the same instant. So once one has, Silence and Stall
// name every rank that is past half of the timeout.
std::optional<std::string> Diagnosis::Silence() const {
  std::vector<int> silent;
  bool overdue = false;
  for (const auto& [rank, watched] : ranks_) {
    overdue |= watched.silent > deadlines_.silence;
    if (watched.silent > deadlines_.silence / 2) silent.push_back(rank);
  }
  if (!overdue) return std::nullopt;
  return absl::StrCat(Who(silent), " sent no heartbeat for ", deadlines_.silence.count(),
                      " s (--dist_timeout), and may be frozen or unreachable; last seen ",
                      Where(silent[0]));
}

std::optional<std::string> Diagnosis::Stall() const {
  if (std::ranges::none_of(ranks_,
                           [&](const auto& rank) { return rank.second.idle > deadlines_.stall; })) {
    return std::nullopt;
  }
  std::map<std::string, std::vector<int>> by_place;
  for (const auto& [rank, watched] : ranks_) {
    if (watched.idle <= deadlines_.stall / 2) continue;
    by_place[absl::StrCat(Where(rank), ", after starting collective ", watched.status.collectives,
                          " (", watched.status.collective, ")")]
        .push_back(rank);
  }
  // If ranks wait in different collectives, the smallest group is named first.
  std::multimap<size_t, std::string> places;
  for (const auto& [place, ranks] : by_place)
    places.emplace(ranks.size(), Who(ranks) + " " + place);
  return absl::StrCat("no progress for ", deadlines_.stall.count(), " s (--stall_timeout) by ",
                      absl::StrJoin(places, "; nor by ", [](std::string* text, const auto& place) {
                        *text += place.second;
                      }));
}

std::string Diagnosis::Death(int rank) const {
  return absl::StrCat(Who({rank}), " died; last seen ", Where(rank));
}

std::string Diagnosis::Who(const std::vector<int>& ranks) const {
  const std::string& host = hosts_[ranks[0]];
  const bool one_host = std::ranges::all_of(ranks, [&](int rank) { return hosts_[rank] == host; });
  return absl::StrCat(RanksText(ranks), " on ", host, one_host ? "" : " and others");
}

std::string Diagnosis::Where(int rank) const {
  const Status& status = ranks_.at(rank).status;
  return absl::StrCat("at step ", status.step, " (", status.activity, ")");
}

}  // namespace lockstep
