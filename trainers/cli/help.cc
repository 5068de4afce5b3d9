#include "trainers/cli/help.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace lockstep {
namespace {

constexpr size_t kHelpColumns = 80;

std::string Indented(std::string_view text) {
  std::string lines;
  std::string line = "     ";
  for (const std::string_view word : absl::StrSplit(text, ' ')) {
    if (line.size() + 1 + word.size() > kHelpColumns) lines += std::exchange(line, "     ") + "\n";
    absl::StrAppend(&line, " ", word);
  }
  return lines + line + "\n";
}

std::string Entry(const CommandLine& command_line, const absl::CommandLineFlag& flag) {
  std::string entry = absl::StrCat("  --", flag.Name());
  for (const auto& [alias, name] : command_line.aliases()) {
    if (name == flag.Name()) absl::StrAppend(&entry, alias.size() == 1 ? ", -" : ", --", alias);
  }

  std::string value = flag.CurrentValue();
  for (const FlagGroup* group : command_line.spec().groups) {
    const auto stated = group->stated_defaults.find(flag.Name());
    if (stated != group->stated_defaults.end()) value = stated->second;
  }
  if (!value.empty() && value != "false") absl::StrAppend(&entry, "  (default: ", value, ")");
  return absl::StrCat(entry, "\n", Indented(flag.Help()));
}

}  // namespace

std::string Help(const CommandLine& command_line, bool is_full) {
  const auto& [usage, groups] = command_line.spec();
  const std::vector<absl::CommandLineFlag*> flags = command_line.Flags();
  std::string common, all;
  size_t listed = 0;
  for (const FlagGroup* group : groups) {
    for (const std::string& name : group->common) {
      const auto flag = std::ranges::find(flags, name, &absl::CommandLineFlag::Name);
      if (flag == flags.end()) continue;
      common += Entry(command_line, **flag);
      ++listed;
    }

    std::vector<FlagGroup::Member> members = group->members;
    std::ranges::sort(members, {}, [](const auto& member) { return member.flag->Name(); });
    absl::StrAppend(&all, "\n", group->heading, ":\n");
    for (const FlagGroup::Member& member : members) all += Entry(command_line, *member.flag);
  }

  if (is_full || listed == 0) return absl::StrCat(usage, "\n", all);
  return absl::StrCat(usage, "\n\nThe flags that most people need:\n", common,
                      "\n--helpfull lists ", flags.size() - listed, " more.\n");
}

}  // namespace lockstep
