#pragma once

#include <set>
#include <string>
#include <vector>

#include "targets/script/machine.hpp"

namespace groundgate::targets::script {

/// What can be learnt from files of Ruby or Python without understanding all of them. It points into their text.
struct Outline {
    struct Class {
        std::string name;
        std::string scope;  ///< For its constants.
        std::string parent;
        bool is_plain = true;  ///< Nothing in or before it could change what its methods do.
    };
    struct Function {
        std::string name;
        std::string scope;
        Source source;
        bool is_of_class = false;  ///< Ruby's `def self.`
    };

    /// The last of this name. Null if there is none.
    const Function* find(std::string_view scope, std::string_view name) const;

    std::vector<Class> classes;
    std::vector<Function> functions;
    std::set<std::string> readers;      ///< From `attr_reader`, each after its scope.
    std::set<std::string> math_scopes;  ///< Those with `include Math`.
    Imports imports;
};

/// Adds a file to `outline`, and runs the statements that set constants. Where one cannot be run, every constant that
/// it might set or change becomes unknown, so that none has a value that the real language would not give it.
void read_outline(const Source& source, Outline& outline, Arena& arena, Globals& globals, Host& host);

}  // namespace groundgate::targets::script
