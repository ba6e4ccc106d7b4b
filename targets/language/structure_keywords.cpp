#include <array>

#include "accessors/text.hpp"
#include "targets/conversions/registry.hpp"
#include "targets/conversions/scripted.hpp"
#include "targets/language/definition_context.hpp"
#include "targets/language/literals.hpp"
#include "targets/packets/packet_reader.hpp"

// The keywords that make one item's place depend on something else.

namespace groundgate::targets {
namespace {

using Context = DefinitionContext;

const Packet& find_source(const Statement& statement, const Context& context, std::size_t first) {
    const PacketKind kind = choice_arg(statement, first, "kind", {"CMD", "COMMAND", "TLM", "TELEMETRY"}) < 2
                                ? PacketKind::command
                                : PacketKind::telemetry;
    Target& target = context.target_named(statement.arg(first + 1));
    Packet* source = target.packets(kind).find(accessors::to_upper(statement.arg(first + 2)));
    if (source == nullptr || source == context.open_packet) {
        throw ConfigError(statement.where, "{} has no other packet '{}' so far{}", target.name,
                          statement.arg(first + 2),
                          did_you_mean_one_of(statement.arg(first + 2), target.packets(kind)));
    }
    if (source->defined_bytes() > accessors::max_packet_bytes) {
        throw ConfigError(source->where, "a packet has at most {} bytes", accessors::max_packet_bytes);
    }
    close_gaps(*source);
    return *source;
}

/// `field`, which is given within a structure, as it lies in the packet around that.
Field relocate(Field field, const Field& block) {
    if (field.type == DataType::derived) {
        return field;
    }
    // Where the block ends: from the start, or else from the end of the packet.
    const std::int64_t end = block.bit_size > 0 ? block.bit_offset + block.bit_size : block.bit_size;
    const bool is_open_ended = field.is_open_ended();
    field.bit_offset += field.bit_offset < 0 ? end : block.bit_offset;
    if (is_open_ended) {
        (field.array_bits ? *field.array_bits : field.bit_size) += block.bit_size > 0 ? end - field.bit_offset : end;
    }
    return field;
}

/// Why the structure cannot be followed. Empty if it can.
std::string structure_problem(const Packet& packet, const Item& block, const Packet& source) {
    if (packet.accessor != Accessor::binary) {
        return "a STRUCTURE in a packet that is not binary";
    }
    if (source.accessor >= Accessor::text) {
        return "a STRUCTURE that needs " + source.accessor_name;
    }
    for (const Item& member : source.accessor == Accessor::binary ? std::span(source.items) : std::span<const Item>()) {
        if (member.variable_size || member.presence ||
            (!member.is_in_structure() && member.field.is_open_ended() && block.field.bit_size > 0 &&
             relocate(member.field, block.field).is_open_ended())) {
            return fmt::format("{} has no fixed size, so it cannot be part of this STRUCTURE", member.name);
        }
    }
    return "";
}

Item member_of(const Statement& statement, const Item& block, Accessor accessor, Item member) {
    Field& field = member.field;
    if (member.is_in_structure()) {
        member.structure.name = block.name + "." + member.structure.name;
        field.bit_offset = relocate({.bit_offset = field.bit_offset, .bit_size = 1}, block.field).bit_offset;
    } else if (accessor != Accessor::binary && !member.is_derived()) {
        // It is found by its key, and takes none of the packet's bits for itself.
        member.structure.name = block.name;
        member.accessor = accessor;
        member.key_line = member.key.empty() ? member.where : member.key_line;
        member.key = member.key_or_name();
        member.variable_size.reset();
        field.bit_offset = block.field.bit_offset;
        field.bit_size = 0;
        field.array_bits = field.array_bits ? std::optional<std::int64_t>(0) : std::nullopt;
    } else {
        field = relocate(field, block.field);
    }
    member.name = block.name + "." + member.name;
    member.scope_size += block.name.size() + 1;
    member.where = statement.where;
    member.id_value = {};
    for (std::shared_ptr<Conversion>* conversion : {&member.read_conversion, &member.write_conversion}) {
        // A conversion is bound to the items that it reads, so each copy of the member needs its own. A hosted one
        // looks its items up as it runs, and can be shared.
        if (!*conversion || (*conversion)->is_hosted()) {
            continue;
        }
        const auto original = std::dynamic_pointer_cast<ScriptedConversion>(*conversion);
        *conversion = conversion_from_description((*conversion)->describe());
        if (const auto copy = std::dynamic_pointer_cast<ScriptedConversion>(*conversion); copy && original) {
            copy->stand_in = original->stand_in;
        }
    }
    return member;
}

void add_structure(const Statement& statement, Context& context) {
    constexpr std::size_t most_items = 100'000;
    Packet& packet = context.packet(statement);
    const bool appends = statement.keyword.starts_with("APPEND_");
    const std::size_t size_index = appends ? 1 : 2;
    const Packet& source = find_source(statement, context, size_index + 1);
    const auto defined_bits = static_cast<std::int64_t>(source.defined_bytes()) * 8;
    Item block{.name = name_arg(statement, 0, "structure", context.has_cosmos4_names),
               .where = statement.where,
               .hidden = true,
               .overlap = true};
    block.field = {
        .bit_offset = appends ? packet.head_bits + packet.tail_bits : integer_arg(statement, 1, "bit offset"),
        .bit_size = accessors::equal_ignoring_case(statement.arg(size_index), "DEFINED")
                        ? defined_bits
                        : integer_arg(statement, size_index, "bit size"),
        .type = DataType::block,
        .order = packet.order};
    if (source.accessor == Accessor::binary && block.field.bit_size > 0 && block.field.bit_size < defined_bits) {
        throw ConfigError(statement.where, "{} needs {} bits, not {}", source.full_name(), defined_bits,
                          block.field.bit_size);
    }
    if (packet.item_positions.size() + source.items.size() > most_items) {
        throw ConfigError(statement.where, "structures give a packet at most {} items", most_items);
    }
    if (packet.kind == PacketKind::command) {
        Bytes content = source.template_bytes.value_or("");
        content.resize(std::max(content.size(), source.accessor == Accessor::binary ? source.defined_bytes() : 0));
        block.default_value = Blob{std::move(content)};
    }
    packet.unsupported = source.unsupported.empty() ? packet.unsupported : source.unsupported;
    put_item(packet, block, *context.lists);
    if (const std::string problem = structure_problem(packet, block, source); !problem.empty()) {
        packet.unsupported = statement.where.prefix(problem);
        context.warnings.add(statement.where, "{}; {} {}", problem, packet.full_name(),
                             packet.kind == PacketKind::command ? "will be refused" : "is never identified");
    }
    for (const Item& member : source.items) {
        // Even a STRUCTURE that cannot be followed gets its members, as placeholders, since later lines may select
        // them.
        put_item(packet,
                 packet.unsupported.empty() ? member_of(statement, block, source.accessor, member)
                                            : Item{.name = block.name + "." + member.name,
                                                   .where = statement.where,
                                                   .field = {.type = DataType::derived}},
                 *context.lists);
    }
    context.open_item = &packet.items[packet.item_positions.at(block.name)];
}

void set_variable_size(const Statement& statement, Context& context) {
    Item& item = context.item(statement);
    Field& field = item.field;
    const VariableSize rule{
        .length = ItemInput{.name = accessors::to_upper(statement.arg(0)), .converted = true},
        .bits_per_count = statement.args.size() > 1 ? integer_arg(statement, 1, "bits per count") : 8,
        .bit_offset = statement.args.size() > 2 ? integer_arg(statement, 2, "bit offset") : 0};
    const bool is_one_integer = field.is_integer() && !field.array_bits;
    if (rule.bits_per_count < 1) {
        throw ConfigError(statement.where, "the bits per count must be positive");
    }
    if ((!field.is_bytes() && !field.array_bits && !is_one_integer) || field.bit_offset < 0 || field.total_bits() < 0) {
        throw ConfigError(
            statement.where,
            "VARIABLE_BIT_SIZE is for an integer, text, bytes or an array, with no negative offset or size");
    }
    if (is_one_integer && field.bit_size == 0) {
        field.bit_size = variable_integer_bits.front();
        context.open_packet->head_bits = std::max(context.open_packet->head_bits, field.bit_offset + field.bit_size);
    }
    if (is_one_integer) {
        field.order = ByteOrder::big_endian;  // A little-endian bit field would run backwards over its own length.
    }
    item.variable_size = rule;
}

constexpr auto structure_table = std::to_array<Keyword<Context>>({
    {"STRUCTURE", "<name> <bit offset> <bits|DEFINED> <CMD|TLM> <target> <packet>", 6, 6, add_structure},
    {"APPEND_STRUCTURE", "<name> <bits|DEFINED> <CMD|TLM> <target> <packet>", 5, 5, add_structure},
    {"VARIABLE_BIT_SIZE", "<length item> [bits per count] [bit offset]", 1, 3, set_variable_size},
});

}  // namespace

DefinitionKeywords structure_keywords() {
    return structure_table;
}

}  // namespace groundgate::targets
