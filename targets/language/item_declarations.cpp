#include <algorithm>
#include <array>
#include <utility>

#include "accessors/binary.hpp"
#include "accessors/text.hpp"
#include "accessors/wide_integer.hpp"
#include "targets/language/definition_context.hpp"
#include "targets/language/literals.hpp"

namespace groundgate::targets {
namespace {

/// The twelve keywords are one grammar. Which parts a keyword has shows in its name.
struct Form {
    bool appends;
    bool identifies;
    bool is_array;
    bool is_parameter;

    explicit Form(std::string_view keyword)
        : appends(keyword.starts_with("APPEND_")),
          identifies(keyword.find("ID_") != std::string_view::npos),
          is_array(keyword.find("ARRAY_") != std::string_view::npos),
          is_parameter(keyword.ends_with("PARAMETER")) {}

    std::size_t type_index() const { return appends ? 2 : 3; }

    /// The arguments between the type and the description.
    std::vector<std::string> value_names(bool is_numeric) const {
        if (is_array) {
            return {"<total bits>"};
        }
        if (is_parameter && is_numeric) {
            return {"<minimum>", "<maximum>", identifies ? "<ID value>" : "<default>"};
        }
        if (is_parameter || identifies) {
            return {identifies ? "<ID value>" : "<default>"};
        }
        return {};
    }

    void check_count(const Statement& statement, bool is_numeric) const {
        std::vector<std::string> names = value_names(is_numeric);
        const std::size_t required = type_index() + 1 + names.size();
        if (statement.args.size() < required || statement.args.size() > required + 2) {
            names.insert(names.begin(), appends ? "<name> <bits> <type>" : "<name> <bit offset> <bits> <type>");
            check_argument_count(statement, accessors::join(names, " ") + " [description] [byte order]", required,
                                 required + 2);
        }
    }
};

std::string item_name(const Statement& statement, const Form& form, bool as_cosmos4) {
    std::string name = name_arg(statement, 0, "item", as_cosmos4);
    if (std::ranges::count(receipt_item_names, name) > 0 || name == "COSMOS_DATA_TAG" || name == "COSMOS_EXTRA") {
        throw ConfigError(statement.where, "the name {} is reserved", name);
    }
    if (form.is_array && name.find_first_of("[]") != std::string::npos) {
        throw ConfigError(statement.where, "the array name '{}' cannot hold brackets", name);
    }
    return name;
}

/// The value that reading the item gives when it holds `declared`.
Value identifier_value(const Statement& statement, const Field& field, const Value& declared) {
    if (field.type == DataType::derived) {
        throw ConfigError(statement.where, "a DERIVED item cannot identify a packet");
    }
    if (is_wide_integer(field) && !layout_problem(field) &&
        std::cmp_less_equal(field.bit_size / 8, accessors::max_packet_bytes)) {
        // An integer this wide may be read back as text, so the value is written and read again to get the same form.
        try {
            const Field alone{.bit_size = field.bit_size, .type = field.type};
            Bytes bytes((field.bit_size + 7) / 8, '\0');
            write_binary(alone, declared, bytes);
            Value read;
            read_binary(alone, bytes, read);
            return read;
        } catch (const accessors::ValueError& error) {
            throw ConfigError(statement.where, "the ID value does not fit: {}", error.what());
        }
    }
    const bool fits = field.is_integer() ? declared.get_if<Integer>() != nullptr
                                         : field.type != DataType::floating || declared.is_number();
    if (!fits || declared.is_null()) {
        throw ConfigError(statement.where, "the ID value is not a value of the type {}", name_of(field.type));
    }
    return field.type == DataType::floating ? Value(*declared.to_double()) : declared;
}

void place_at_end(const Statement& statement, const Packet& packet, Field& field, Warnings& warnings) {
    if (field.type == DataType::derived) {
        return;
    }
    field.bit_offset = packet.head_bits + packet.tail_bits;
    if (packet.accessor != Accessor::binary || field.array_bits || !field.is_little_endian_bit_field() ||
        field.bit_offset % 8 + field.bit_size <= 8) {
        return;
    }
    if (field.bit_size > 64 && field.bit_offset % 8 == 0 && field.bit_size % 8 == 0) {
        field.bit_offset += field.bit_size - 8;
        return;
    }
    const std::string advice = "give the offset of its most significant bit with " +
                               statement.keyword.substr(std::string_view("APPEND_").size());
    // COSMOS loads such telemetry, if the field is small. In a command it would overwrite another parameter.
    if (field.bit_size > 8 || packet.kind == PacketKind::command) {
        throw ConfigError(statement.where, "a little-endian bit field that leaves its byte cannot be appended; {}",
                          advice);
    }
    warnings.add(statement.where, "this little-endian bit field continues into the byte before it; {}", advice);
}

void declare_item(const Statement& statement, DefinitionContext& context) {
    const Form form(statement.keyword);
    Packet& packet = context.packet(statement, form.is_parameter ? PacketKind::command : PacketKind::telemetry);
    if (statement.args.size() <= form.type_index()) {
        form.check_count(statement, true);
    }
    Item item{.name = item_name(statement, form, context.has_cosmos4_names), .where = statement.where};
    Field& field = item.field;
    field.bit_size = integer_arg(statement, form.type_index() - 1, "bit size");
    field.type = static_cast<DataType>(choice_arg(statement, form.type_index(), "type", accessors::data_type_names));
    const bool is_numeric = field.is_number() || item.is_derived();
    form.check_count(statement, is_numeric);

    std::size_t next = form.type_index() + 1;
    if (form.is_array) {
        field.array_bits = integer_arg(statement, next++, "array's size");
        item.default_value = form.is_parameter ? Value(Array{}) : Value();
    } else if (form.is_parameter) {
        if (is_numeric) {
            item.minimum = bound_arg(statement, next++, field);
            item.maximum = bound_arg(statement, next++, field);
        }
        item.default_value = typed_arg(statement, next++, field);
    }
    if (form.identifies) {
        item.id_value = identifier_value(statement, field,
                                         form.is_parameter ? item.default_value : typed_arg(statement, next++, field));
    }
    item.description = statement.arg_or_empty(next++);
    field.order = next < statement.args.size() ? byte_order_arg(statement, next) : packet.order;
    if (std::ranges::count(accessors::byte_order_names, item.description) > 0 && next == statement.args.size() &&
        item.description != name_of(field.order)) {
        context.warnings.add(statement.where, "{0} is read as the description of {1}; for a byte order write \"\" {0}",
                             item.description, item.name);
    }
    if (form.appends) {
        place_at_end(statement, packet, field, context.warnings);
    } else {
        field.bit_offset = integer_arg(statement, 1, "bit offset");
    }

    if (packet.find(item.name) != nullptr) {
        context.warnings.add(statement.where, "{} is defined again, which replaces it", item.name);
    }
    context.open_item = &put_item(packet, std::move(item), *context.lists);
}

constexpr Keyword<DefinitionContext> declaration(std::string_view name) {
    return {.name = name, .min_args = 0, .max_args = any_number, .apply = declare_item};
}

constexpr auto declaration_table = std::to_array<Keyword<DefinitionContext>>({
    declaration("APPEND_ITEM"),
    declaration("APPEND_ID_ITEM"),
    declaration("APPEND_ARRAY_ITEM"),
    declaration("APPEND_PARAMETER"),
    declaration("APPEND_ID_PARAMETER"),
    declaration("APPEND_ARRAY_PARAMETER"),
    declaration("ITEM"),
    declaration("ID_ITEM"),
    declaration("ARRAY_ITEM"),
    declaration("PARAMETER"),
    declaration("ID_PARAMETER"),
    declaration("ARRAY_PARAMETER"),
});

}  // namespace

DefinitionKeywords item_declarations() {
    return declaration_table;
}

}  // namespace groundgate::targets
