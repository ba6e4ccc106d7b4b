#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "targets/model/diagnostics.hpp"
#include "targets/model/vocabulary.hpp"

namespace groundgate::targets {

class ReadRunner;

/// What is known of a packet besides its bytes.
struct Receipt {
    Time time;
    std::uint64_t count = 0;
    const Value* processed = nullptr;  ///< Its processors' results, by processor and then by name.
    /// What PacketDecoder::held_states() gave when the packet came, or a null value if that was empty. With it, the
    /// limits states are those of that moment, whichever packets the decoder has seen before.
    const Value* held_states = nullptr;
    ReadRunner* runner = nullptr;  ///< Only while the plugin's own classes are being run on the packet.
};

/// Another item of the same packet, which a conversion reads.
struct ItemInput {
    std::string name;
    bool converted = false;
    /// Among the packet's items, and beyond them among receipt_item_names. Set once the packet is complete.
    std::size_t index = 0;
};

/// The name of the input that holds the parameters that a command was given. No item can have it.
inline constexpr std::string_view given_values_name = "{GIVEN}";

class ItemSource {
public:
    virtual ~ItemSource() = default;
    virtual Value read(const ItemInput& input) const = 0;
    /// Null for a command that is being built.
    virtual const Receipt* receipt() const { return nullptr; }
    /// The whole packet. Empty for a command that is being built.
    virtual ByteView packet_bytes() const { return {}; }
    /// Why a conversion has no answer.
    virtual void report(std::string_view /*problem*/) const {}
};

/// Turns a raw value into an engineering value, or the other way round.
class Conversion {
public:
    Conversion() = default;
    virtual ~Conversion() = default;

    /// Null if there is no answer, as for an input that is missing or of the wrong type.
    virtual Value convert(const Value& value, const ItemSource& packet) const = 0;
    /// The form that COSMOS keeps in Redis: `class`, `params` and the type of the result.
    virtual Value describe() const = 0;
    virtual std::span<ItemInput> inputs() { return {}; }
    /// COSMOS loads a user's code whatever it reads, and finds a missing item only when it runs.
    virtual bool is_users_code() const { return false; }
    /// It is a HostedConversion.
    bool is_hosted() const { return is_hosted_; }

protected:
    explicit Conversion(bool is_hosted) : is_hosted_(is_hosted) {}

private:
    bool is_hosted_ = false;
};

/// Stands in for code that groundgate cannot run. Its result is never guessed.
class UnsupportedConversion final : public Conversion {
public:
    explicit UnsupportedConversion(std::string class_name, SourceLocation where = {}, std::string reason = "")
        : class_name_(std::move(class_name)), where_(std::move(where)), reason_(std::move(reason)) {}

    // Neither of these is stored.
    const SourceLocation& where() const { return where_; }
    const std::string& reason() const { return reason_; }

    Value convert(const Value& /*value*/, const ItemSource& /*packet*/) const override { return {}; }
    Value describe() const override { return Object{{"class", class_name_}, {"unsupported", true}}; }

private:
    std::string class_name_;
    SourceLocation where_;
    std::string reason_;
};

inline bool is_unsupported(const Conversion* conversion) {
    return dynamic_cast<const UnsupportedConversion*>(conversion) != nullptr;
}

}  // namespace groundgate::targets
