#include <algorithm>
#include <array>

#include "accessors/text.hpp"
#include "targets/language/definition_context.hpp"
#include "targets/language/literals.hpp"
#include "targets/language/text_file.hpp"

namespace groundgate::targets {
namespace {

using accessors::to_upper;
using Context = DefinitionContext;
using enum PacketKind;

void open(Packet* packet, Context& context) {
    context.open_packet = packet;
    context.open_item = nullptr;
    context.open_group = nullptr;
}

/// As in COSMOS, only the files of SYSTEM can speak for another target: any other may be loaded under several names.
Target& target_of(const Statement& statement, const Context& context) {
    return context.target.name == "SYSTEM" ? context.target_named(statement.arg(0)) : context.target;
}

template <PacketKind Kind>
void start_packet(const Statement& statement, Context& context) {
    Target& target = target_of(statement, context);
    Packet packet{.kind = Kind,
                  .target_name = target.name,
                  .name = name_arg(statement, 1, "packet", context.has_cosmos4_names),
                  .where = statement.where,
                  .order = byte_order_arg(statement, 2),
                  .description = statement.arg_or_empty(3)};
    PacketList& packets = target.packets(Kind);
    if (const Packet* earlier = packets.find(packet.name); earlier != nullptr && earlier->is_from_xtce) {
        throw ConfigError(statement.where, "{}", earlier->where.prefix(packet.name + " is already defined here"));
    }
    if (packets.find(packet.name) != nullptr) {
        context.warnings.add(statement.where, "{} is defined again, which replaces it", packet.full_name());
        context.lists->forget(list_prefix(packet));
    }
    open(&packets.add(std::move(packet)), context);
}

template <PacketKind Kind>
void select_packet(const Statement& statement, Context& context) {
    PacketList& packets = target_of(statement, context).packets(Kind);
    open(packets.find(to_upper(statement.arg(1))), context);
    if (context.open_packet == nullptr) {
        throw ConfigError(statement.where, "{} has no {} '{}' so far{}", target_of(statement, context).name,
                          Kind == command ? "command" : "telemetry packet", statement.arg(1),
                          did_you_mean_one_of(statement.arg(1), packets));
    }
}

template <PacketKind Kind>
void select_item(const Statement& statement, Context& context) {
    Packet& packet = context.packet(statement, Kind);
    const auto found = packet.item_positions.find(to_upper(statement.arg(0)));
    if (found == packet.item_positions.end()) {
        throw ConfigError(statement.where, "{} has no item '{}'{}", packet.full_name(), statement.arg(0),
                          did_you_mean_one_of(statement.arg(0), packet.items));
    }
    context.open_item = &packet.items[found->second];
}

template <PacketKind Kind>
void delete_item(const Statement& statement, Context& context) {
    select_item<Kind>(statement, context);
    remove_item(*context.open_packet, to_upper(statement.arg(0)), *context.lists);
    context.open_item = nullptr;
}

void start_limits_group(const Statement& statement, Context& context) {
    open(nullptr, context);
    Target& target = context.target;
    const std::string name = to_upper(statement.arg(0));
    context.open_group =
        &context.lists->find_or_add("groups of " + target.name, target.limits_groups, name, &LimitsGroup::name);
    context.open_group->name = name;
}

void add_to_limits_group(const Statement& statement, Context& context) {
    if (context.open_group == nullptr) {
        throw ConfigError(statement.where, "LIMITS_GROUP_ITEM must follow a LIMITS_GROUP line");
    }
    context.open_group->items.emplace_back(
        Array{to_upper(statement.arg(0)), to_upper(statement.arg(1)), to_upper(statement.arg(2))});
}

void set_template(const Statement& statement, Context& context) {
    auto& content = context.packet(statement).template_bytes;
    if (statement.keyword == "TEMPLATE") {
        content = statement.arg(0);
    } else if (statement.keyword == "TEMPLATE_BASE64") {
        content = accessors::from_base64(statement.arg(0));
        if (!content) {
            throw ConfigError(statement.where, "the template is not base64");
        }
    } else {
        const std::filesystem::path path = context.file.parent_path() / statement.arg(0);
        context.files.check_inside(path, statement.where);
        context.files.note_read(path);
        content = read_file(path, statement.where);
    }
}

template <bool Packet::* Flag>
void set_flag(const Statement& statement, Context& context) {
    context.packet(statement).*Flag = true;
}

void set_hidden(const Statement& statement, Context& context) {
    (context.open_item != nullptr ? context.open_item->hidden : context.packet(statement).hidden) = true;
}

void add_meta(const Statement& statement, Context& context) {
    Object& meta = context.open_item != nullptr ? context.open_item->meta : context.packet(statement).meta;
    const std::string name = to_upper(statement.arg(0));
    const std::vector<std::string> values = statement.args_from(1);
    context.lists->find_or_add(context.list_key(statement), meta, name, &accessors::Member::key) = {
        name, Array(values.begin(), values.end())};
}

void set_hazardous(const Statement& statement, Context& context) {
    context.packet(statement).hazard = statement.arg_or_empty(0);
}

void set_response(const Statement& statement, Context& context) {
    context.packet(statement, command).response = {context.target_named(statement.arg(0)).name,
                                                   to_upper(statement.arg(1))};
}

void require_command(const Statement& statement, Context& context) {
    context.packet(statement, command);
}

constexpr std::string_view packet_usage = "<target> <name> <BIG_ENDIAN|LITTLE_ENDIAN> [description]";

constexpr auto packet_table = std::to_array<Keyword<Context>>({
    {"TELEMETRY", packet_usage, 3, 4, start_packet<telemetry>},
    {"COMMAND", packet_usage, 3, 4, start_packet<command>},
    {"SELECT_TELEMETRY", "<target> <name>", 2, 2, select_packet<telemetry>},
    {"SELECT_COMMAND", "<target> <name>", 2, 2, select_packet<command>},
    {"SELECT_ITEM", "<name>", 1, 1, select_item<telemetry>},
    {"SELECT_PARAMETER", "<name>", 1, 1, select_item<command>},
    {"DELETE_ITEM", "<name>", 1, 1, delete_item<telemetry>},
    {"DELETE_PARAMETER", "<name>", 1, 1, delete_item<command>},
    {"LIMITS_GROUP", "<name>", 1, 1, start_limits_group},
    {"LIMITS_GROUP_ITEM", "<target> <packet> <item>", 3, 3, add_to_limits_group},

    {"TEMPLATE", "<text>", 1, 1, set_template},
    {"TEMPLATE_BASE64", "<text>", 1, 1, set_template},
    {"TEMPLATE_FILE", "<path>", 1, 1, set_template},
    {"ALLOW_SHORT", "", 0, 0, set_flag<&Packet::allow_short>},
    {"IGNORE_OVERLAP", "", 0, 0, set_flag<&Packet::ignore_overlap>},
    {"CATCHALL", "", 0, 0, set_flag<&Packet::catch_all>},
    {"RESTRICTED", "", 0, 0, set_flag<&Packet::restricted>},
    {"DISABLED", "", 0, 0, set_flag<&Packet::disabled>},
    {"VIRTUAL", "", 0, 0, set_flag<&Packet::is_virtual>},
    {"SUBPACKET", "", 0, 0, set_flag<&Packet::subpacket>},
    {"DISABLE_MESSAGES", "", 0, 0, set_flag<&Packet::messages_disabled>},
    {"HIDDEN", "", 0, 0, set_hidden},
    {"META", "<name> [values...]", 1, any_number, add_meta},
    {"HAZARDOUS", "[why]", 0, 1, set_hazardous},
    {"RESPONSE", "<target> <packet>", 2, 2, set_response},
    {"ERROR_RESPONSE", "<target> <packet>", 2, 2, require_command},
    {"SCREEN", "<target> <screen>", 2, 2, require_command},
    {"RELATED_ITEM", "<target> <packet> <item>", 3, 3, require_command},
});

}  // namespace

DefinitionKeywords packet_keywords() {
    return packet_table;
}

}  // namespace groundgate::targets
