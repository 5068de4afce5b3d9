// A program that links this ends without LibTorch's static destructors, which spend a tenth of a
// second unregistering every operator, in each rank and then in its launcher.

#include <cstdio>
#include <cstdlib>

namespace {

// Exit handlers run last to first. This one is registered after those of the shared libraries and
// before the program's own, which therefore still run.
[[gnu::constructor(101)]] void SkipLibrariesAtExit() {
  on_exit(
      [](int code, void* /*unused*/) {
        std::fflush(nullptr);
        std::_Exit(code);
      },
      nullptr);
}

}  // namespace
