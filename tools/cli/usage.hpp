#pragma once

#include <string>
#include <vector>

// The command line as plain data, and the texts that are made from it.
namespace groundgate::tools {

struct Argument {
    std::vector<std::string> names;  ///< As in `-o` and `--output`. A positional has one, without dashes.
    std::string value;               ///< As in `FILE`. Empty for a flag.
    std::vector<std::string> choices;
    std::string help;
    std::string variable;  ///< The environment variable that stands in for it.
    bool is_required = false;
    bool repeats = false;

    bool takes_file() const { return value == "FILE" || value == "PATH"; }
    bool takes_folder() const { return value == "DIR"; }
};

struct Usage {
    std::string name;
    std::string summary;
    std::string example;
    std::vector<Argument> positionals;
    std::vector<Argument> options;
    std::vector<Usage> subcommands;
};

std::string man_page(const Usage& program);
std::string bash_completion(const Usage& program);
std::string zsh_completion(const Usage& program);
std::string fish_completion(const Usage& program);

}  // namespace groundgate::tools
