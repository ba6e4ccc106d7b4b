#pragma once

#include "targets/xtce/draft.hpp"

namespace groundgate::targets::xtce {

/// An encoding's FromBinaryTransformAlgorithm, or for an argument its ToBinaryTransformAlgorithm. Some are only calls
/// of Yamcs's own classes, as in `org.yamcs.algo.TimeBinaryDecoder({type: CUC})`, and those need no code to be run.
class YamcsAlgorithm {
public:
    explicit YamcsAlgorithm(const Leaf& leaf);

    /// By the name of the class, without `Decoder` or `Encoder`.
    bool is(std::string_view name) const { return name_ == name; }
    /// Whether there is none, or one that is read here.
    bool is_understood() const {
        return !element || is("LeadingSizeBinary") || is("RemainingBinary") || is("TimeBinary");
    }

    /// The key is empty for an argument that stands alone.
    std::string option(const std::string& key, std::string_view fallback = "") const;
    /// Throws Unsupported.
    std::int64_t number(const std::string& key, std::int64_t fallback) const;

    // Of a time.
    /// Empty if only the packet has it.
    Bytes pfield() const;
    bool writes_pfield() const;

    Element element;  ///< None if the encoding has no algorithm.

private:
    bool is_encoder_;
    std::string name_;
    std::map<std::string, std::string> options_;
};

}  // namespace groundgate::targets::xtce
