#include "tools/importing/plain_plugin.hpp"

#include <algorithm>
#include <fstream>

#include "accessors/text.hpp"

namespace groundgate::importing {

namespace fs = std::filesystem;

std::string with_tags_escaped(std::string_view text) {
    std::string plain(text);
    for (std::size_t tag = plain.find("<%"); tag != std::string::npos; tag = plain.find("<%", tag + 3)) {
        plain.insert(tag + 1, 1, '%');
    }
    return plain;
}

std::string as_word(std::string_view text) {
    std::string word = with_tags_escaped(text);
    std::ranges::replace_if(word, [](unsigned char byte) { return byte < ' '; }, ' ');
    if (!word.empty() && word.find_first_of(" \"'#&\\\xC2\xE2") == std::string::npos) {
        return word;
    }
    // A definition file has no way to escape a quote. So a word with both kinds has its single quotes turned into
    // backticks.
    const char quote = word.find('"') == std::string::npos ? '"' : '\'';
    std::ranges::replace(word, quote, '`');
    return quote + word + (word.ends_with('\\') ? " " : "") + quote;
}

std::string plain_name(std::string_view text, std::string_view fallback) {
    constexpr std::size_t longest = 64;
    std::string spaced(text.substr(0, longest));
    std::ranges::replace_if(spaced, [](unsigned char byte) { return std::isalnum(byte) == 0; }, ' ');
    const std::string_view kept = accessors::trim(spaced);
    const bool starts_well = !kept.empty() && std::isalpha(static_cast<unsigned char>(kept.front())) != 0;
    return accessors::join(accessors::split_words(starts_well ? spaced : fmt::format("{} {}", fallback, kept)), "_");
}

std::string left_out_line(const targets::LeftOut& part) {
    return fmt::format("LEFT_OUT {} {} {}\n", accessors::to_upper(part.kind_name()), as_word(part.what),
                       as_word(part.why));
}

void write_file(const fs::path& path, std::string_view text) {
    fs::create_directories(path.parent_path());
    if (!(std::ofstream(path, std::ios::binary) << text).flush()) {
        throw std::runtime_error("cannot write " + path.string());
    }
}

void copy_writable(const fs::path& from, const fs::path& to) {
    fs::create_directories(to.parent_path());
    fs::copy_file(from, to);
    fs::permissions(to, fs::perms::owner_write, fs::perm_options::add);
}

}  // namespace groundgate::importing
