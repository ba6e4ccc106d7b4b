// Starting the hosts that we ship, for Ruby and Python.
#pragma once

#include <span>

#include "gateway/hosts/host.hpp"
#include "targets/model/plugin_code.hpp"

namespace groundgate::gateway {

/// Of a file of code.
std::string language_of(const std::filesystem::path& file);

Launch host_launch(const std::string& language, const targets::PluginCode& code, const std::string& scope);
/// The first call. The files of `targets` take precedence over those of others.
accessors::Value start_call(const targets::PluginCode& code, std::span<const std::string> targets);
/// The call that makes an object of the class. The host keeps it, and later calls name it by `key`.
accessors::Value load_call(const targets::PluginClass& own, std::string key);
/// A key that no other use of a class has.
std::string object_key(const targets::PluginClass& own);

}  // namespace groundgate::gateway
