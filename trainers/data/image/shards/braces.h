#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_SHARDS_BRACES_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_SHARDS_BRACES_H_

#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

// Expands a pattern as WebDataset does. "a-{08..10}.tar" gives a-08.tar, a-09.tar and a-10.tar,
// "{a,b}.tar" gives a.tar and b.tar, braces may repeat and nest, and "::" joins patterns. Any other
// name gives itself. Throws InputError if there would be over a million.
std::vector<std::string> ExpandBraces(std::string_view pattern);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_SHARDS_BRACES_H_
