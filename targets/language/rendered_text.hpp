#pragma once

#include <string>
#include <vector>

#include "targets/model/diagnostics.hpp"
#include "targets/script/datum.hpp"

namespace groundgate::targets {

/// A file after its templates, and where each of its lines was written.
struct RenderedText {
    std::string text;
    std::vector<SourceLocation> files;    ///< The first is the file itself.
    std::vector<script::Origin> origins;  ///< Empty if nothing was rendered.

    /// Lines count from 1.
    SourceLocation place_of(int line) const {
        if (origins.empty() || line < 1) {
            return {files.front().file, line};
        }
        const script::Origin origin = origins[std::min<std::size_t>(line, origins.size()) - 1];
        return {files[origin.file].file, origin.line};
    }
};

}  // namespace groundgate::targets
