#ifndef LOCKSTEP_DISTRIBUTED_BASE_VERSION_H_
#define LOCKSTEP_DISTRIBUTED_BASE_VERSION_H_

namespace lockstep {

inline constexpr char kVersion[] = "0.1.0";

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_BASE_VERSION_H_
