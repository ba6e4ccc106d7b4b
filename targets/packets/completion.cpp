#include "targets/packets/completion.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "accessors/cbor.hpp"
#include "accessors/text.hpp"
#include "targets/conversions/hosted.hpp"
#include "targets/packets/item_inputs.hpp"
#include "targets/packets/records.hpp"

namespace groundgate::targets {
namespace {

/// It costs a command all, since that would go without the parameter.
void give_up_path(Item& item, Packet& packet, std::string_view problem, Warnings& warnings) {
    const bool is_needed = packet.kind == PacketKind::command || item.is_identifier();
    warnings.add(item.key_line, "{}, so {}", problem,
                 !is_needed ? item.name + " is null"
                            : packet.full_name() +
                                  (packet.kind == PacketKind::command ? " will be refused" : " is never identified"));
    packet.unsupported = is_needed ? item.key_line.prefix(problem) : packet.unsupported;
    item = {.name = item.name,
            .where = item.where,
            .field = {.type = DataType::derived},
            .read_conversion = std::make_shared<UnsupportedConversion>("JSONPath", item.key_line, std::string(problem)),
            .description = item.description};
}

void locate(Item& item, Packet& packet, accessors::JsonPathCache& paths, Warnings& warnings) {
    item.accessor = item.is_in_structure() ? item.accessor : packet.accessor;
    if (item.record &&
        (!item.read_conversion || item.read_conversion->describe()["class"].text() == "RecordConversion")) {
        item.read_conversion = conversion_of_records(item.record);
    }
    if (item.accessor == Accessor::binary) {
        if (const auto problem = layout_problem(item.field)) {
            throw ConfigError(item.where, "{}: {}", item.name, *problem);
        }
        return;
    }
    try {
        if (item.is_derived() || item.accessor == Accessor::unsupported) {
            return;
        }
        if (item.accessor == Accessor::text) {
            item.path = packet.text_template;
        } else if (item.accessor == Accessor::json || item.accessor == Accessor::cbor) {
            item.path = paths.compile(item.key_or_name());
        } else {
            item.path = std::make_shared<const accessors::XPath>(item.key_or_name());
        }
    } catch (const accessors::UnsupportedPath& error) {
        give_up_path(item, packet, error.what(), warnings);
    } catch (const accessors::ValueError& error) {
        throw ConfigError(item.key.empty() ? item.where : item.key_line, "{}", error.what());
    }
}

void tie_structure(const Packet& packet, Item& item) {
    const Item* block = packet.find(item.structure.name);
    if (block == nullptr || block->field.type != DataType::block || block->is_in_structure() ||
        item.accessor == Accessor::binary || item.accessor >= Accessor::text) {
        throw ConfigError(item.where, "{} is in the structure {}, which is no longer there", item.name,
                          item.structure.name);
    }
    item.structure.index = block - packet.items.data();
}

void compile_text_template(Packet& packet) {
    const std::vector<std::string>& marks = packet.accessor_arguments;
    if (marks.size() > 2 || std::ranges::any_of(marks, [](const std::string& mark) { return mark.size() != 1; })) {
        throw ConfigError(packet.where, "TemplateAccessor takes at most two single characters, such as < and >");
    }
    packet.text_template = std::make_shared<const accessors::TextTemplate>(
        packet.template_bytes.value_or(""), marks.empty() ? '<' : marks[0][0], marks.size() < 2 ? '>' : marks[1][0]);
}

void tie_condition(const Packet& packet, std::span<ItemInput> inputs) {
    for (ItemInput& input : inputs) {
        const Item* source = packet.find(input.name);
        if (source == nullptr) {
            throw ConfigError(packet.where, "a condition of {} reads {}, which it no longer has", packet.name,
                              input.name);
        }
        input.index = source - packet.items.data();
    }
}

std::string find_obstacle(const Packet& packet) {
    if (!packet.unsupported.empty()) {
        return fmt::format("has what groundgate does not support ({})", packet.unsupported);
    }

    if (packet.accessor == Accessor::unsupported) {
        return fmt::format("needs the accessor {}, which groundgate cannot run", packet.accessor_name);
    }
    if (packet.kind != PacketKind::command) {
        return "";
    }
    if (packet.accessor == Accessor::cbor && packet.template_bytes &&
        !accessors::parse_cbor(*packet.template_bytes).is_exact) {
        return "has a CBOR template with tags or with keys that are not text, which groundgate cannot keep";
    }
    std::set<std::string> places_filled;
    for (const Item& item : packet.text_template ? std::span(packet.items) : std::span<const Item>()) {
        if (!item.is_derived()) {
            places_filled.insert(accessors::to_upper(item.key_or_name()));
        }
    }
    for (const std::string& name : packet.text_template ? packet.text_template->names() : std::vector<std::string>()) {
        if (!places_filled.contains(name)) {
            return fmt::format("has no parameter for the place {} of its template", name);
        }
    }
    return packet.validator.empty() || packet.runs_validator ? "" : "needs a VALIDATOR that groundgate cannot run";
}

}  // namespace

void complete_packet(Packet& packet, accessors::JsonPathCache& paths, Warnings& warnings) {
    if (packet.accessor == Accessor::text) {
        compile_text_template(packet);
    }
    for (Item& item : packet.items) {
        locate(item, packet, paths, warnings);
    }
    if (packet.accessor == Accessor::binary && packet.defined_bytes() > accessors::max_packet_bytes) {
        throw ConfigError(packet.where, "a packet has at most {} bytes", accessors::max_packet_bytes);
    }
    if (!packet.is_from_xtce) {
        packet.sort_items();
    }
    tie_inputs(packet, warnings);
    tie_condition(packet, packet.criteria ? packet.criteria->inputs() : std::span<ItemInput>());
    for (Item& item : packet.items) {
        if (item.presence) {
            tie_condition(packet, item.presence->condition->inputs());
            tie_condition(packet, item.presence->otherwise);
        }
        for (const LimitsContext& context : item.limits_contexts) {
            tie_condition(packet, context.condition->inputs());
        }
        if (item.is_in_structure()) {
            tie_structure(packet, item);
        }
        packet.has_variable_sizes = packet.has_variable_sizes || item.presence;
    }
    packet.needs_host =
        packet.kind == PacketKind::telemetry &&
        (std::ranges::any_of(packet.items,
                             [](const Item& item) { return as_hosted(item.read_conversion) != nullptr; }) ||
         std::ranges::any_of(packet.processors, [](const Processor& processor) { return processor.code != nullptr; }));
    packet.obstacle = find_obstacle(packet);
}

}  // namespace groundgate::targets
