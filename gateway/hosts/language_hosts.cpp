#include "gateway/hosts/language_hosts.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "accessors/json_writer.hpp"
#include "gateway/hosts/host_sources.hpp"

namespace groundgate::gateway {

using accessors::Array;
using accessors::Object;
using accessors::Value;

namespace {

// Each loads the host's files from descriptor 3, so that the executable needs nothing beside it.
constexpr const char* ruby_loader =
    "JSON.parse(IO.new(3).read).each { |name, text| eval(text, TOPLEVEL_BINDING.dup, name) }";
constexpr const char* python_loader = R"(import json, sys, types
for name, text in json.load(open(3)).items():
    module = name[:-3].replace('/', '.')
    exec(compile(text, name, 'exec'), vars(sys.modules.setdefault(module, types.ModuleType(module)))))";

}  // namespace

std::string language_of(const std::filesystem::path& file) {
    return file.extension() == ".py" ? "python" : "ruby";
}

Launch host_launch(const std::string& language, const targets::PluginCode& code, const std::string& scope) {
    const bool is_python = language == "python";
    Object files;
    for (const auto& [name, text] : is_python ? python_host_sources() : ruby_host_sources()) {
        files.push_back({std::string(name), text});
    }
    return {.words = is_python ? std::vector<std::string>{"python3", "-B", "-u", "-X", "utf8", "-c", python_loader}
                               : std::vector<std::string>{"ruby", "-E", "utf-8", "-r", "json", "-e", ruby_loader},
            .folder = code.root,
            .environment = {{"OPENC3_SCOPE", scope}, {"COSMOS_SCOPE", scope}},
            .attachment = accessors::to_json(files)};
}

Value start_call(const targets::PluginCode& code, std::span<const std::string> targets) {
    const auto is_own = [&targets](const targets::PluginCode::Folder& folder) {
        return std::ranges::count(targets, folder.target) > 0;
    };
    Array folders;
    for (const bool wants_own : {true, false}) {
        for (const targets::PluginCode::Folder& folder : code.folders) {
            if (is_own(folder) == wants_own) {
                folders.emplace_back(Object{{"target", folder.target},
                                            {"own", wants_own},
                                            {"path", folder.path.string()},
                                            {"required", Array(folder.required.begin(), folder.required.end())},
                                            {"rendered", folder.rendered}});
            }
        }
    }
    return Object{{"call", "start"}, {"version", host_protocol_version}, {"folders", std::move(folders)}};
}

Value load_call(const targets::PluginClass& own, std::string key) {
    Value description =
        Object{{"file", own.file.string()}, {"arguments", Array(own.arguments.begin(), own.arguments.end())}};
    if (own.file.extension() != ".rb" && own.file.extension() != ".py") {
        description.member("source") = own.source;
        description.member("line") = own.where.line;
    }
    return Object{{"call", "load"}, {"object", std::move(key)}, {"class", std::move(description)}};
}

std::string object_key(const targets::PluginClass& own) {
    return fmt::format("{}", fmt::ptr(&own));
}

}  // namespace groundgate::gateway
