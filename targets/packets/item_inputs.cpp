#include "targets/packets/item_inputs.hpp"

#include <algorithm>
#include <vector>

#include "targets/conversions/scripted.hpp"

namespace groundgate::targets {
namespace {

/// What is wrong, if the packet has no such item.
std::optional<std::string> tie(const Packet& packet, std::string_view scope, ItemInput& input,
                               const Warnings& warnings) {
    constexpr std::size_t most_hints = 20;  // Each compares the name with that of every item.
    if (const Item* source = packet.find(std::string(scope) + input.name)) {
        input.index = source - packet.items.data();
    } else if (input.name == given_values_name) {
        input.index = packet.items.size() + receipt_item_names.size();
    } else if (const auto index = packet.receipt_index(input.name)) {
        input.index = *index;
    } else {
        return fmt::format("reads '{}', which is not an item of {}{}", input.name, packet.full_name(),
                           warnings.messages.size() < most_hints ? did_you_mean_one_of(input.name, packet.items) : "");
    }
    return std::nullopt;
}

void give_up(const Item& item, std::shared_ptr<Conversion>& conversion, std::string_view problem, Warnings& warnings) {
    if (const auto scripted = std::dynamic_pointer_cast<ScriptedConversion>(conversion);
        scripted && scripted->stand_in) {
        conversion = scripted->stand_in;
        return;
    }
    warnings.add(item.where, "the conversion of {} cannot run: it {}", item.name, problem);
    conversion = std::make_shared<UnsupportedConversion>(std::string(conversion->describe()["class"].text()),
                                                         item.where, fmt::format("its conversion {}", problem));
}

void tie_conversion(const Packet& packet, const Item& item, std::shared_ptr<Conversion>& conversion,
                    Warnings& warnings) {
    for (ItemInput& input : conversion ? conversion->inputs() : std::span<ItemInput>()) {
        const auto problem = tie(packet, item.scope(), input, warnings);
        if (problem && !conversion->is_users_code()) {
            throw ConfigError(item.where, "the conversion of {} {}", item.name, *problem);
        }
        if (problem) {
            give_up(item, conversion, *problem, warnings);
            return;
        }
    }
}

void tie_size(const Packet& packet, Item& item) {
    ItemInput& length = item.variable_size->length;
    if (const auto problem = tie(packet, item.scope(), length, {})) {
        throw ConfigError(item.where, "the VARIABLE_BIT_SIZE of {} {}", item.name, *problem);
    }
    const Item* source = length.index < packet.items.size() ? &packet.items[length.index] : nullptr;
    if (source == nullptr || (source >= &item && source->field.bit_offset >= 0) || source->field.array_bits) {
        throw ConfigError(item.where, "the size of {} must come from one number that precedes it", item.name);
    }
}

/// Follows what each conversion reads in turn. A cycle is an error, and a conversion that could give no answer, or
/// would take too long over it, becomes unsupported.
class InputCheck {
public:
    InputCheck(Packet& packet, Warnings& warnings)
        : packet_(packet), warnings_(warnings), costs_(packet.items.size()) {}

    void run() {
        for (Item& item : packet_.items) {
            check_reading(item);
        }
        for (Item& item : packet_.items) {
            check(item, item.write_conversion);
        }
    }

private:
    struct Cost {
        std::int64_t reads = 0;
        std::int64_t values = 0;  ///< An array has many, and its conversion runs for each.
    };
    static constexpr Cost limit{.reads = 1024, .values = 4'000'000};
    static constexpr std::size_t max_depth = 256;

    static std::int64_t elements_of(const Item& item) {
        constexpr std::int64_t if_unknown = 65'536;
        const Field& field = item.field;
        return !field.array_bits                                                    ? 1
               : *field.array_bits > 0 && field.bit_size > 0 && !item.variable_size ? *field.array_bits / field.bit_size
                                                                                    : if_unknown;
    }

    static bool gives_bytes_to_python(const Item& source, const Conversion& conversion) {
        return source.field.type == DataType::block && !conversion.is_hosted() &&
               conversion.describe()["language"].text() == "python";
    }

    Cost check_reading(Item& item) {
        std::optional<Cost>& cost = costs_[&item - packet_.items.data()];
        if (!cost) {
            if (std::ranges::count(open_, &item) > 0) {
                throw ConfigError(item.where, "the conversion of {} depends on itself", item.name);
            }
            if (open_.size() > max_depth) {
                throw ConfigError(item.where, "{} is in a chain of over {} conversions", item.name, max_depth);
            }
            open_.push_back(&item);
            cost = check(item, item.read_conversion);
            open_.pop_back();
        }
        return *cost;
    }

    Cost check(const Item& item, std::shared_ptr<Conversion>& conversion) {
        if (!conversion) {
            return {.values = elements_of(item)};
        }
        const bool is_for_reading = &conversion == &item.read_conversion;
        std::string problem =
            is_for_reading && gives_bytes_to_python(item, *conversion) ? "takes a BLOCK in Python" : "";
        Cost cost{.values = 1};
        for (const ItemInput& input : conversion->inputs()) {
            ++cost.reads;
            const bool is_own = input.index < packet_.items.size();
            const Item* source = is_own                                  ? &packet_.items[input.index]
                                 : input.name.starts_with("PACKET_TIME") ? packet_.find("PACKET_TIME")
                                                                         : nullptr;
            if (source == nullptr) {
                continue;
            }
            const bool converts = source->read_conversion && (input.converted || source->is_derived() || !is_own);
            const Cost more = converts ? check_reading(packet_.items[source - packet_.items.data()])
                                       : Cost{.values = elements_of(*source)};
            cost = {cost.reads + more.reads, cost.values + more.values};
            if (converts ? is_unsupported(source->read_conversion.get())
                         : gives_bytes_to_python(*source, *conversion)) {
                problem = fmt::format("reads {}, {}", source->name,
                                      converts ? "whose own conversion cannot" : "a BLOCK, in Python");
            }
        }
        cost.values = std::min(cost.values, limit.values + 1) * elements_of(item);
        if (cost.reads > limit.reads || (cost.reads > 0 && cost.values > limit.values)) {
            problem = fmt::format("needs over {} reads of other items, or over {} of their values", limit.reads,
                                  limit.values);
        }
        if (problem.empty()) {
            return cost;
        }
        give_up(item, conversion, problem, warnings_);
        return {};
    }

    Packet& packet_;
    Warnings& warnings_;
    std::vector<std::optional<Cost>> costs_;  ///< Of reading each item, converted.
    std::vector<const Item*> open_;           ///< Those whose inputs are being followed.
};

}  // namespace

void tie_inputs(Packet& packet, Warnings& warnings) {
    for (Item& item : packet.items) {
        tie_conversion(packet, item, item.read_conversion, warnings);
        tie_conversion(packet, item, item.write_conversion, warnings);
        if (packet.has_variable_sizes && item.is_identifier() && item.field.bit_offset >= 0) {
            throw ConfigError(item.where, "the ID item {} cannot follow an item of variable size", item.name);
        }
        if (item.variable_size && packet.accessor == Accessor::binary) {
            if (item.variable_size->has_length_item()) {
                tie_size(packet, item);
            }
            packet.has_variable_sizes = true;
        }
    }
    for (Processor& processor : packet.processors) {
        if (const auto problem = processor.code ? std::nullopt : tie(packet, "", processor.input, warnings)) {
            throw ConfigError(processor.where, "the processor {} {}", processor.name, *problem);
        }
    }
    InputCheck(packet, warnings).run();
}

}  // namespace groundgate::targets
