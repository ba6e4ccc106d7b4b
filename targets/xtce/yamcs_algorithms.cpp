#include "targets/xtce/yamcs_algorithms.hpp"

#include <algorithm>

#include "accessors/text.hpp"

namespace groundgate::targets::xtce {

YamcsAlgorithm::YamcsAlgorithm(const Leaf& leaf)
    : element(leaf.encoding[leaf.is_argument() ? "ToBinaryTransformAlgorithm" : "FromBinaryTransformAlgorithm"]),
      is_encoder_(leaf.is_argument()) {
    constexpr std::string_view package = "org.yamcs.algo.";
    std::string call = element["AlgorithmText"].text();
    std::erase_if(call, [](char character) {
        return accessors::is_space(character) || std::string_view("{}\"');").find(character) != std::string_view::npos;
    });
    const std::size_t end = call.find(is_encoder_ ? "Encoder" : "Decoder");
    if (!call.starts_with(package) || end == std::string::npos ||
        leaf.encoding.element().tag() != "BinaryDataEncoding") {
        return;
    }
    name_ = call.substr(package.size(), end - package.size());
    std::ranges::replace(call, ',', ' ');
    for (const std::string& word : accessors::split_words(call.substr(std::min(call.find('('), call.size() - 1) + 1))) {
        const std::size_t colon = word.find(':');
        options_[colon == std::string::npos ? "" : word.substr(0, colon)] = word.substr(colon + 1);
    }
}

std::string YamcsAlgorithm::option(const std::string& key, std::string_view fallback) const {
    const auto found = options_.find(key);
    return found != options_.end() ? found->second : std::string(fallback);
}

std::int64_t YamcsAlgorithm::number(const std::string& key, std::int64_t fallback) const {
    const Value value = options_.contains(key) ? parse_number(option(key)) : fallback;
    if (!(value == Value(static_cast<std::int32_t>(value.integer())))) {
        throw Unsupported(element, fmt::format("the argument '{}' of {}", option(key), name_));
    }
    return value.integer();
}

Bytes YamcsAlgorithm::pfield() const {
    const std::int64_t first = number(is_encoder_ ? "pfield" : "implicitPField", -1);
    const std::int64_t second = first >= 0x80 ? number(is_encoder_ ? "pfieldCont" : "implicitPFieldCont", -1) : -1;
    return Bytes(first < 0 ? 0 : 1, static_cast<char>(first)) + Bytes(second < 0 ? 0 : 1, static_cast<char>(second));
}

bool YamcsAlgorithm::writes_pfield() const {
    return is_encoder_ && option("implicitPfield") == "false";
}

}  // namespace groundgate::targets::xtce
