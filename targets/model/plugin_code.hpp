// A plugin's own Ruby and Python, where the user allows it to run. The definitions only describe it: whoever loads them
// supplies what runs it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "targets/model/packet.hpp"

namespace groundgate::targets {

class CommandBuffer;
struct PluginCode;

/// One use of a class: a conversion, a processor, a limits response or a validator.
struct PluginClass {
    std::string name;  ///< As written.
    std::string language;
    std::filesystem::path file;  ///< For a GENERIC conversion, the definition file.
    std::vector<std::string> arguments;
    std::string source;  ///< The code of a GENERIC conversion.
    std::string target;
    SourceLocation where;
    std::shared_ptr<const PluginCode> code;
};

/// Runs the classes of the one packet that is being received. A class that fails gives null.
class ReadRunner {
public:
    virtual ~ReadRunner() = default;

    virtual Value convert(const Item& item, const Value& raw) = 0;
    /// Gives its results, by name.
    virtual Value process(const PluginClass& processor) = 0;
};

class WriteRunner {
public:
    virtual ~WriteRunner() = default;

    /// The class may write other parameters into `buffer`. Throws ValueError.
    virtual Value convert(const PluginClass& conversion, const Item& parameter, const Value& value,
                          CommandBuffer& buffer) = 0;
};

/// What a child process needs in order to load a plugin's classes.
struct PluginCode {
    struct Folder {
        std::string target;  ///< Empty for the plugin's own, whose `lib` serves all targets.
        std::filesystem::path path;
        std::vector<std::string> required;  ///< By its target.txt.
        /// The files that have ERB, by path: `text` as it is rendered, or else the `error`.
        Object rendered;
    };

    std::filesystem::path root;
    std::vector<Folder> folders;
    std::size_t fingerprint = 0;  ///< Changes with any file under a `lib`.
    std::shared_ptr<WriteRunner> write_runner;
    std::shared_ptr<const void> files;  ///< Keeps an unpacked gem on the disk.
};

}  // namespace groundgate::targets
