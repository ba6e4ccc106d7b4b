#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "test/fuzz/targets.hpp"

/// FUZZ_TARGET names the function to run.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using groundgate::fuzz::all_targets;
    static const char* const name = std::getenv("FUZZ_TARGET");
    static const auto* const target =
        std::ranges::find(all_targets, name != nullptr ? name : "", &groundgate::fuzz::Target::name);
    if (target == all_targets.end()) {
        std::abort();
    }
    target->run({reinterpret_cast<const char*>(data), size});
    return 0;
}
