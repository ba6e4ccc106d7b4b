#pragma once

#include <string_view>

namespace groundgate::gateway {

/// `index.html`, `app.js` or `app.css`. Empty for any other, and for all in a build without the console.
std::string_view console_file(std::string_view name);

}  // namespace groundgate::gateway
