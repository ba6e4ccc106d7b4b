#include "targets/language/unread_files.hpp"

#include <algorithm>
#include <array>

#include "accessors/text.hpp"

namespace groundgate::targets {
namespace {

namespace fs = std::filesystem;

constexpr auto other_forms = std::to_array<std::pair<std::string_view, std::string_view>>({
    {".CSV", "CSV"},
    {".TSV", "CSV"},
    {".XLS", "a spreadsheet"},
    {".XLSX", "a spreadsheet"},
    {".XLSM", "a spreadsheet"},
    {".ODS", "a spreadsheet"},
    {".JSON", "JSON, such as an F Prime dictionary"},
    {".YAML", "YAML"},
    {".YML", "YAML"},
    {".DAT", "a SCOS MIB"},
    {".XML", "XML other than XTCE, such as EDS"},
    {".PROTO", "Protocol Buffers"},
    {".DBC", "a CAN database"},
    {".DOCX", "a document"},
    {".RTF", "a document"},
    {".ZIP", "an archive"},
});

}  // namespace

void leave_out_misnamed(const fs::path& folder, std::string_view wanted, Warnings& warnings) {
    const std::string upper = accessors::to_upper(wanted);
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
        const std::string name = entry.path().filename().string();
        const std::string own = accessors::to_upper(name);
        if (name != wanted && (own == upper || own == upper + ".TXT") &&
            !fs::equivalent(entry.path(), folder / wanted, ignored)) {
            warnings.leave_out({LeftOut::Kind::other, name, SourceLocation::of_file(entry.path().string()),
                                fmt::format("only a file named {} is read", wanted)});
        }
    }
}

void leave_out_screens(const Target& target, const PluginFiles& files, Warnings& warnings) {
    for (const fs::path& screen : visible_files_in(files.folder() / "targets" / target.folder_name / "screens")) {
        if (accessors::to_upper(screen.extension().string()) == ".TXT") {
            warnings.left_out.push_back(
                {LeftOut::Kind::screen, target.name + " " + accessors::to_upper(screen.stem().string()),
                 SourceLocation::of_file(screen.string()), "the console does not show COSMOS's screens"});
        }
    }
}

std::vector<LeftOut> definitions_in_other_forms(const Target& target, const PluginFiles& files) {
    std::vector<LeftOut> unread;
    for (const fs::path& file : visible_files_in(files.folder() / "targets" / target.folder_name / "cmd_tlm")) {
        const auto* form = std::ranges::find(other_forms, accessors::to_upper(file.extension().string()),
                                             [](const auto& entry) { return entry.first; });
        if (form != other_forms.end() && !files.was_read(file)) {
            unread.push_back({LeftOut::Kind::other, file.filename().string(), SourceLocation::of_file(file.string()),
                              fmt::format("definitions are read from COSMOS's .txt files and from XTCE, not from {}",
                                          form->second)});
        }
    }
    return unread;
}

}  // namespace groundgate::targets
