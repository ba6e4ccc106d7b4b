#include "targets/stored/placement_json.hpp"

#include <algorithm>

#include "targets/conversions/registry.hpp"

namespace groundgate::targets {

using accessors::coding_names;

void add_placement(const Item& item, Value& json) {
    const Field& field = item.field;
    if (item.scope_size > 0) {
        json.member("scope_size") = item.scope_size;
    }
    if (field.coding != accessors::Coding::cosmos) {
        json.member("coding") = coding_names[static_cast<std::size_t>(field.coding)];
    }
    if (field.size_tag_bytes > 0) {
        json.member("size_tag_bytes") = field.size_tag_bytes;
    }
    if (field.terminator) {
        json.member("terminator") = static_cast<std::uint8_t>(*field.terminator);
    }
    if (field.counts_from_lowest_bit) {
        json.member("from_lowest_bit") = true;
    }
    if (item.is_in_structure()) {
        json.member("structure") = Object{{"name", item.structure.name},
                                          {"accessor", accessor_names[static_cast<std::size_t>(item.accessor)]}};
    }
    if (item.is_anchored) {
        json.member("anchored") = true;
    }
    if (item.presence) {
        json.member("presence") =
            Object{{"condition", item.presence->condition->describe()}, {"bits", item.presence->bits}};
        for (const ItemInput& earlier : item.presence->otherwise) {
            json.member("presence").member("otherwise").become<Array>().emplace_back(earlier.name);
        }
    }
    if (const auto& rule = item.variable_size) {
        json.member("variable_bit_size") = Object{{"length_item_name", rule->length.name},
                                                  {"length_bits_per_count", rule->bits_per_count},
                                                  {"length_value_bit_offset", rule->bit_offset},
                                                  {"length_is_raw", !rule->length.converted},
                                                  {"most_bits", rule->most_bits}};
        if (rule->extent != Extent::delimited) {
            json.member("variable_bit_size").member("extent") = extent_names[static_cast<std::size_t>(rule->extent)];
        }
    }
}

void read_placement(Item& item, const Value& json) {
    const auto narrow = [](const Value& number) { return static_cast<std::int32_t>(number.integer()); };
    Field& field = item.field;
    const auto* coding =
        std::ranges::find(coding_names, json["coding"].is_null() ? coding_names.front() : json["coding"].text());
    if (coding == coding_names.end()) {
        throw accessors::ValueError("an item's coding is not known");
    }
    field.coding = static_cast<accessors::Coding>(coding - coding_names.begin());
    field.size_tag_bytes = static_cast<std::uint8_t>(json["size_tag_bytes"].integer());
    field.terminator =
        json["terminator"].is_null() ? std::nullopt : std::optional(static_cast<char>(json["terminator"].integer()));
    field.counts_from_lowest_bit = json["from_lowest_bit"].is_true();
    if (const Value& structure = json["structure"]; !structure.is_null()) {
        item.structure.name = structure["name"].text();
        item.accessor = accessor_named(structure["accessor"].text());
    }
    item.scope_size = std::max(narrow(json["scope_size"]), 0);
    item.is_anchored = json["anchored"].is_true();
    if (const Value& presence = json["presence"]; !presence.is_null()) {
        item.presence = {conversion_from_description(presence["condition"]), narrow(presence["bits"])};
        for (const Value& earlier : presence["otherwise"].elements()) {
            item.presence->otherwise.push_back({.name = std::string(earlier.text())});
        }
    }
    if (const Value& rule = json["variable_bit_size"]; !rule.is_null()) {
        item.variable_size = {.length = {.name = std::string(rule["length_item_name"].text()),
                                         .converted = !rule["length_is_raw"].is_true()},
                              .bits_per_count = std::max(narrow(rule["length_bits_per_count"]), 1),
                              .bit_offset = narrow(rule["length_value_bit_offset"]),
                              .most_bits = rule["most_bits"].integer()};
        if (const auto* extent = std::ranges::find(extent_names, rule["extent"].text()); extent != extent_names.end()) {
            item.variable_size->extent = static_cast<Extent>(extent - extent_names.begin());
        }
    }
}

}  // namespace groundgate::targets
