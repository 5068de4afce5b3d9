// TCP helpers. An IPv4 address is always written in IPv4 form, even when the socket is IPv6.

#ifndef LOCKSTEP_DISTRIBUTED_MEETING_NETWORK_H_
#define LOCKSTEP_DISTRIBUTED_MEETING_NETWORK_H_

#include <chrono>
#include <string>
#include <vector>

#include "distributed/base/file_descriptor.h"

namespace lockstep {

// Tries each of the host's addresses for up to `timeout`. Returns an invalid descriptor on failure.
FileDescriptor Connect(const std::string& host, int port, std::chrono::milliseconds timeout);

std::string LocalAddress(const FileDescriptor& socket);
std::string PeerAddress(const FileDescriptor& socket);

bool IsLoopbackAddress(const std::string& address);

// Returns the addresses at which other machines might reach this one.
std::vector<std::string> OutwardAddresses();

std::string HostName();

// Two processes get the same text exactly if they can reach each other on loopback.
std::string LoopbackIdentity();

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_MEETING_NETWORK_H_
