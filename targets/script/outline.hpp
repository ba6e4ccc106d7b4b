#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "targets/script/machine.hpp"

namespace groundgate::targets::script {

/// What can be learnt from a file of Ruby or Python without understanding all of it.
struct Outline {
    struct Class {
        std::string name;
        std::string scope;  ///< For its constants.
        std::string parent;
        bool is_plain = true;  ///< Its body has nothing that could change what its methods do.
    };
    struct Function {
        std::string name;
        std::string scope;
        Source source;
    };

    std::vector<Class> classes;
    std::vector<Function> functions;
};

/// Cuts a file into parts by their indentation, and runs those that set constants. Where a part cannot be run, every
/// constant that it names is left undefined, so that none has a value that the real language would not give it.
Outline read_outline(const Source& source, Arena& arena, Globals& globals, Host& host);

int indentation_of(std::string_view line);

}  // namespace groundgate::targets::script
