#include "tools/cli/ruby.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "accessors/json_writer.hpp"
#include "targets/language/text_file.hpp"

namespace groundgate::tools {
namespace {

namespace fs = std::filesystem;

// The job comes on descriptor 3 and the result leaves on 4, so the plugin's code may print what it likes.
constexpr const char* renderer = R"ruby(
require 'erb'
require 'json'

# A file that asks for COSMOS often has constants and helpers that do not need it.
module Kernel
  alias_method :require_installed, :require
  def require(name)
    require_installed(name)
  rescue LoadError
    raise unless name.to_s.match?(%r{\A(openc3|cosmos)(/|\.rb\z|\z)})
    false
  end
end

class Renderer
  def initialize(folder, variables)
    @groundgate = { folder: folder, variables: variables, askers: [] }
    variables.each { |name, value| instance_variable_set("@#{name}", value) if name.match?(/\A[a-z_]\w*\z/i) }
  end

  def render(name, options = {})
    path = File.expand_path(name, @groundgate[:folder])
    path = File.expand_path(name, File.dirname(@groundgate[:askers].last)) unless File.exist?(path)
    run(File.read(path, mode: 'r:bom|utf-8').scrub.gsub("\r\n", "\n"), path, options[:locals] || {})
  end

  def run(text, path, locals)
    @groundgate[:askers].push(path)
    scope = empty_binding
    @groundgate[:variables].merge(locals).each { |name, value| scope.local_variable_set(name, value) if name.match?(/\A[a-z_]\w*\z/) }
    template = ERB.new(text.gsub(/^[ \t]*#.*$/) { |comment| comment.gsub('<%', '<%%') }, trim_mode: '-')
    template.filename = path
    template.result(scope)
  ensure
    @groundgate[:askers].pop
  end

  def empty_binding = binding
end

job = JSON.parse(IO.new(3, encoding: 'utf-8').read)
$LOAD_PATH.unshift(*job['folders'])
Dir.chdir(File.dirname(job['file']))
job['required'].each do |name|
  require name
rescue ScriptError, StandardError => e
  warn "warning: #{name} is not loaded: #{e.message.lines.first}"
end
IO.new(4).tap { |out| out.write(Renderer.new(Dir.pwd, job['variables']).run(job['text'], job['file'], {})) }.close
)ruby";

class MemoryFile {
public:
    // Above the numbers that the child gets, so that placing one cannot replace the other.
    MemoryFile() {
        const int low = ::memfd_create("import", MFD_CLOEXEC);
        descriptor_ = ::fcntl(low, F_DUPFD_CLOEXEC, 10);
        ::close(low);
    }
    MemoryFile(const MemoryFile&) = delete;
    MemoryFile& operator=(const MemoryFile&) = delete;
    ~MemoryFile() { ::close(descriptor_); }

    int descriptor() const { return descriptor_; }
    fs::path path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }

private:
    int descriptor_;
};

std::string describe(const RubyJob& job) {
    accessors::Object variables;
    for (const auto& [name, value] : job.variables) {
        variables.push_back({name, value});
    }
    accessors::Array folders;
    for (const fs::path& folder : job.library_folders) {
        folders.emplace_back(fs::absolute(folder).string());
    }
    return accessors::to_json(
        accessors::Object{{"file", fs::absolute(job.file).string()},
                          {"text", targets::read_text_file(job.file)},
                          {"variables", std::move(variables)},
                          {"folders", std::move(folders)},
                          {"required", accessors::Array(job.required.begin(), job.required.end())}});
}

}  // namespace

std::string render_with_ruby(const RubyJob& job) {
    const MemoryFile input;
    const MemoryFile output;
    const std::string request = describe(job);
    if (::pwrite(input.descriptor(), request.data(), request.size(), 0) != static_cast<ssize_t>(request.size())) {
        throw std::system_error(errno, std::generic_category(), "cannot hand the file to ruby");
    }
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    ::posix_spawn_file_actions_adddup2(&actions, input.descriptor(), 3);
    ::posix_spawn_file_actions_adddup2(&actions, output.descriptor(), 4);
    const std::array<const char*, 4> words{"ruby", "-e", renderer, nullptr};
    pid_t child = 0;
    const int error =
        ::posix_spawnp(&child, words[0], &actions, nullptr, const_cast<char* const*>(words.data()), environ);
    ::posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        throw std::system_error(error, std::generic_category(),
                                "import needs Ruby 3 (apt install ruby), but cannot run `ruby`");
    }
    if (int status = 0; ::waitpid(child, &status, 0) < 0 || status != 0) {
        throw std::runtime_error(
            fmt::format("{}: ruby could not render it; its own message is above", job.file.string()));
    }
    const auto where = targets::SourceLocation::of_file(job.file.string());
    return normalise_text(targets::read_file(output.path(), where), where);
}

}  // namespace groundgate::tools
