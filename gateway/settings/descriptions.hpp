// Settings in words, for the log and for `status`.
#pragma once

#include <string>

#include "gateway/settings/settings.hpp"
#include "targets/model/plugin.hpp"

namespace groundgate::gateway {

/// As in `LAB_INT: commands are inhibited`.
std::string describe_setting(const SettingName& name, const accessors::Value& value);

/// The settings that make the gateway differ from the plugin's files. A setting for a name that the plugin no longer
/// has is kept, but is not listed until the name is back.
accessors::Array list_settings(const Settings& settings, const targets::Plugin& plugin);

/// Like ==, but the order of an object's members does not count, and NaN equals itself.
bool is_same_json(const accessors::Value& left, const accessors::Value& right);

}  // namespace groundgate::gateway
