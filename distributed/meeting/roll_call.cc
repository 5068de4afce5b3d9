#include "distributed/meeting/roll_call.h"

#include <fcntl.h>

#include <algorithm>
#include <random>
#include <thread>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "distributed/base/cores.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/base/topology.h"
#include "distributed/meeting/endpoint.h"
#include "distributed/meeting/network.h"

// The notice:         id, LoopbackIdentity, port, addresses...
// Rank 0 to a rank:   "open" or "full", id
//                     "awaiting", ranks
//                     "roster", rank 0's address, core sharers, hosts...
//                     "refused" or "failed", message
// A rank to rank 0:   id, rank, world size, host, cores, config
namespace lockstep {
namespace {

using std::chrono::milliseconds;

constexpr char kNoticeKey[] = "lockstep/notice";
constexpr char kRemoteRankKey[] = "lockstep/elsewhere";  // A rank on another machine sets it.
constexpr milliseconds kPollInterval(10);
constexpr milliseconds kGreetingTimeout(2000);
enum Hello { kId, kRank, kWorldSize, kHost, kCores, kConfig, kHelloFields };

Fields HelloOf(const JoinRequest& request, const std::string& id) {
  return {id,
          std::to_string(request.rank),
          std::to_string(request.world_size),
          HostName(),
          AffinityText(),
          EncodeSharedConfig(request.config)};
}

[[noreturn]] void ThrowRepeated(const JoinRequest& request, int64_t rank) {
  throw InputError("rank ", rank, " has already joined at ", request.endpoint.ToString(),
                   "; give each process its own --rank, and each job its own --dist_url");
}

bool OnOneMachine(const Lifeline& lifeline) {
  const std::string own = LocalAddress(lifeline.socket());
  return IsLoopbackAddress(own) || own == PeerAddress(lifeline.socket());
}

// Connects to the rank 0 that wrote `notice`. Returns a closed Lifeline if that process is gone.
Lifeline ConnectToRankZero(const JoinRequest& request, const Fields& notice) {
  if (notice.size() < 3) return {};
  std::vector<std::string> hosts(notice.begin() + 3, notice.end());
  if (!hosts.empty() && request.endpoint.file.empty())
    hosts.insert(hosts.begin(), request.endpoint.host);
  if (notice[1] == LoopbackIdentity()) hosts = {"127.0.0.1"};
  for (const std::string& host : hosts) {
    Lifeline lifeline(Connect(host, static_cast<int>(NumberAt(notice, 2)), kGreetingTimeout));
    if (lifeline.open()) AwaitInput({}, {lifeline.socket().get()}, kGreetingTimeout);
    const std::optional<Fields> greeting = lifeline.Receive();
    if (greeting == Fields{"full", notice[0]}) ThrowRepeated(request, request.rank);
    if (greeting == Fields{"open", notice[0]}) return lifeline;
  }
  return {};
}

Roster JoinAsClient(const JoinRequest& request, const KeyValueStore& store,
                    JoinDeadline& deadline) {
  Roster roster;
  Lifeline& lifeline = roster.lifelines.emplace_back();
  for (Fields notice; !lifeline.open();) {
    notice = SplitFields(store.get(kNoticeKey));
    lifeline = ConnectToRankZero(request, notice);
    roster.attempt = notice[0];
    if (lifeline.open()) break;
    if (notice.size() == 3 && notice[1] != LoopbackIdentity() &&
        store.get(kRemoteRankKey) != notice[0]) {
      store.set(kRemoteRankKey, notice[0]);
    }
    deadline.Check("rank 0");
    std::this_thread::sleep_for(kPollInterval);
  }
  lifeline.Send(HelloOf(request, roster.attempt));
  for (std::string awaited = "rank 0"; lifeline.open(); deadline.Check(awaited)) {
    AwaitInput(roster.lifelines, {}, kPollInterval * 10);
    while (const std::optional<Fields> message = lifeline.Receive()) {
      const std::string& kind = message->at(0);
      if (kind == "refused") throw InputError(message->at(1));
      if (kind == "failed") throw std::runtime_error(message->at(1));
      if (kind == "awaiting") awaited = message->at(1);
      if (kind != "roster") continue;
      roster.address = OnOneMachine(lifeline) ? message->at(1) : LocalAddress(lifeline.socket());
      roster.core_sharers = static_cast<int>(NumberAt(*message, 2));
      roster.hosts.assign(message->begin() + 3, message->end());
      return roster;
    }
  }
  throw std::runtime_error("rank 0 died before all ranks had joined at " +
                           request.endpoint.ToString());
}

// This runs on rank 0.
class RollCallServer {
 public:
  RollCallServer(const JoinRequest& request, const KeyValueStore& store)
      : request_(request), store_(store), hellos_(request.world_size) {
    if (ConnectToRankZero(request, SplitFields(store.get(kNoticeKey))).open())
      ThrowRepeated(request, 0);
    std::random_device random;
    roster_.attempt = absl::StrFormat("%08x%08x", random(), random());
    roster_.lifelines.resize(request.world_size);
    hellos_[0] = HelloOf(request, roster_.attempt);
    StartListening(/*outward=*/false);
  }

  Roster Call(JoinDeadline& deadline) {
    try {
      for (std::string awaited; !(awaited = Awaited()).empty(); deadline.Check(awaited)) {
        if (awaited != announced_) SendToAll({"awaiting", announced_ = awaited});
        if (!outward_ && store_.get(kRemoteRankKey) == roster_.attempt)
          StartListening(/*outward=*/true);
        AwaitInput(pending_, {roster_.listener.get()}, kPollInterval);
        Admit();
        if (Awaited().empty()) break;
      }
      RequireSameConfig(Column(kConfig));
    } catch (const InputError& error) {
      SendToAll({"refused", error.what()});
      throw;
    } catch (const std::exception& error) {
      SendToAll({"failed", error.what()});
      throw;
    }
    SendRoster();
    return std::move(roster_);
  }

 private:
  // The socket listens on loopback only, until a rank on another machine sets kRemoteRankKey.
  void StartListening(bool outward) {
    Listener listener = Listen(outward ? Endpoint{.host = "::"} : Endpoint());
    fcntl(listener.socket.get(), F_SETFL, O_NONBLOCK);
    roster_.listener = std::move(listener.socket);
    outward_ = outward;
    Fields notice = {roster_.attempt, LoopbackIdentity(), std::to_string(listener.port)};
    if (outward) {
      std::ranges::move(OutwardAddresses(), std::back_inserter(notice));
      notice.push_back(HostName());
    }
    store_.set(kNoticeKey, JoinFields(notice));
  }

  void Admit() {
    for (Lifeline next; (next = Accept(roster_.listener)).open();) {
      pending_.emplace_back(std::move(next)).Send({"open", roster_.attempt});
    }
    for (Lifeline& connection : pending_) {
      const std::optional<Fields> hello = connection.Receive();
      if (!hello) continue;
      if (hello->size() == kHelloFields && hello->at(kId) == roster_.attempt)
        Register(*hello, connection);
      connection = Lifeline();
    }
    std::erase_if(pending_, [](const Lifeline& connection) { return !connection.open(); });
    for (int rank = 1; rank < request_.world_size; ++rank) {
      Lifeline& lifeline = roster_.lifelines[rank];
      if (hellos_[rank].empty() || lifeline.Receive() || lifeline.open()) continue;
      throw std::runtime_error(absl::StrCat("rank ", rank, " on ", hellos_[rank][kHost],
                                            " died before all ranks had joined"));
    }
  }

  void Register(const Fields& hello, Lifeline& lifeline) {
    const int64_t rank = NumberAt(hello, kRank);
    if (NumberAt(hello, kWorldSize) != request_.world_size || rank < 0 ||
        rank >= request_.world_size) {
      throw InputError("rank ", rank, " on ", hello[kHost], " expects ", hello[kWorldSize],
                       " ranks, but rank 0 expects ", request_.world_size,
                       "; give all the same --world_size, and each node as many ranks");
    }
    if (!hellos_[rank].empty()) ThrowRepeated(request_, rank);
    hellos_[rank] = hello;
    roster_.lifelines[rank] = std::move(lifeline);
  }

  // Returns "" once all ranks have joined.
  std::string Awaited() const {
    std::vector<int> missing;
    for (int rank = 0; rank < request_.world_size; ++rank) {
      if (hellos_[rank].empty()) missing.push_back(rank);
    }
    return missing.empty() ? "" : RanksText(missing);
  }

  Fields Column(Hello field) const {
    Fields column;
    for (const Fields& hello : hellos_) column.push_back(hello[field]);
    return column;
  }

  void SendToAll(const Fields& message) {
    for (Lifeline& lifeline : roster_.lifelines) lifeline.Send(message);
    if (message[0] == "awaiting") return;
    for (Lifeline& connection : pending_) connection.Send(message);
  }

  void SendRoster() {
    roster_.hosts = Column(kHost);
    for (const Lifeline& lifeline : roster_.lifelines) {
      if (lifeline.open() && !OnOneMachine(lifeline))
        roster_.address = LocalAddress(lifeline.socket());
    }
    std::map<std::pair<std::string, std::string>, int> sharers;
    for (const Fields& hello : hellos_) ++sharers[{hello[kHost], hello[kCores]}];
    const auto sharers_of = [&](int rank) {
      return sharers[{hellos_[rank][kHost], hellos_[rank][kCores]}];
    };
    roster_.core_sharers = sharers_of(0);
    for (int rank = 1; rank < request_.world_size; ++rank) {
      Fields message = {"roster", roster_.address, std::to_string(sharers_of(rank))};
      message.insert(message.end(), roster_.hosts.begin(), roster_.hosts.end());
      roster_.lifelines[rank].Send(message);
    }
  }

  const JoinRequest& request_;
  const KeyValueStore& store_;
  Roster roster_;
  std::vector<Fields> hellos_;     // A rank's entry is empty until it has joined.
  std::vector<Lifeline> pending_;  // These peers have not yet sent their hello.
  std::string announced_;
  bool outward_ = false;
};

}  // namespace

void JoinDeadline::Check(const std::string& awaited) {
  const Clock::duration waited = Clock::now() - start_;
  if (waited < reminder_ && waited < request_.timeout) return;
  const std::string wait =
      absl::StrCat("waiting for ", awaited, " at ", request_.endpoint.ToString());
  if (waited >= request_.timeout) {
    throw std::runtime_error("gave up " + wait + "; see that it starts, or raise --join_timeout");
  }
  if (request_.logs_waiting) LogWarning("still " + wait);
  reminder_ += std::min<Clock::duration>(reminder_ * 2, std::chrono::minutes(1));
}

Roster RollCall(const JoinRequest& request, const KeyValueStore& store, JoinDeadline& deadline) {
  return request.rank == 0 ? RollCallServer(request, store).Call(deadline)
                           : JoinAsClient(request, store, deadline);
}

}  // namespace lockstep
