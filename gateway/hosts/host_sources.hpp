#pragma once

#include <string_view>
#include <vector>

namespace groundgate::gateway {

struct HostSource {
    std::string_view name;
    std::string_view text;
};

// The files of ruby/ and python/, which the build puts into the executable, in the order in which they are loaded.
std::vector<HostSource> ruby_host_sources();
std::vector<HostSource> python_host_sources();
/// The one file that renders templates for `groundgate import`.
std::vector<HostSource> ruby_renderer_sources();

}  // namespace groundgate::gateway
