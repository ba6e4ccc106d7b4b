# frozen_string_literal: true

# Renders a plugin's templates for `groundgate import`.
#
# Jobs come on descriptor 3, a line of JSON each. Each result goes back there, with a NUL after it. So the plugin's code
# may print what it likes.

require 'erb'
require 'json'

$VERBOSE = nil # A target that is rendered under two names sets its constants twice.
GROUNDGATE_FOLDERS = [] # rubocop:disable Style/MutableConstant

# A file that asks for COSMOS often has constants and helpers that do not need it.
module Kernel
  alias require_installed require
  def require(name)
    # Two targets may each have a file of this name, and Ruby would take the one that it has loaded for both.
    own = GROUNDGATE_FOLDERS.map { |folder| File.expand_path("#{name.to_s.delete_suffix('.rb')}.rb", folder) }
    require_installed(own.find { |path| File.file?(path) } || name)
  rescue LoadError
    raise unless name.to_s.match?(%r{\A(openc3|cosmos)(/|\.rb\z|\z)})

    false
  end
end

module OpenC3; end

module Cosmos
  USERPATH = ARGV.shift
end

# Templates run as its methods, so its own variable has a name that none of theirs will.
class Renderer
  def initialize(folder, variables)
    @groundgate = { folder:, variables:, askers: [] }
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
    @groundgate[:variables].merge(locals).each do |name, value|
      scope.local_variable_set(name, value) if name.match?(/\A[a-z_]\w*\z/)
    end
    template = ERB.new(text.gsub(/^[ \t]*#.*$/) { |comment| comment.gsub('<%', '<%%') }, trim_mode: '-')
    template.filename = path
    template.result(scope)
  ensure
    @groundgate[:askers].pop
  end

  def empty_binding = binding
end

channel = IO.new(3, 'r+b')
channel.close_on_exec = true
channel.each_line do |line|
  job = JSON.parse(line.force_encoding('utf-8'))
  GROUNDGATE_FOLDERS.replace(job['folders'])
  $LOAD_PATH.replace(job['folders'] | $LOAD_PATH)
  Dir.chdir(File.dirname(job['file']))
  job['required'].each do |name|
    require name
  rescue ScriptError, StandardError => e
    $stderr.write("warning: #{name} is not loaded: #{e.message.lines.first&.chomp}\n")
  end
  text = Renderer.new(Dir.pwd, job['variables']).run(job['text'], job['file'], {})
  raise "#{job['file']} renders a NUL byte, so it is not text" if text.b.include?("\0")

  channel.write(text.b, "\0")
  channel.flush
end
