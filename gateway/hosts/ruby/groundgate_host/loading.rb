# frozen_string_literal: true

module Groundgate
  # Finds a plugin's files and classes.
  module Loading
    class << self
      # By a word of the link's lines, as the gateway has found them.
      def files = @files ||= {}
      def rendered = @rendered ||= {}

      # The first of `folders` to have a file is the one that counts.
      def use(folders)
        $LOAD_PATH.unshift(*folders.map { |folder| File.join(folder['path'], 'lib') }.uniq)
        folders.reverse_each { |folder| rendered.merge!(folder['rendered']) }
        folders.each { |folder| add(*folder.values_at('target', 'path')) }
        @required = folders.select { |folder| folder['own'] }.flat_map { |folder| folder['required'] }.uniq
      end

      # A REQUIRE line may be for a script or a screen, so one that fails is a fault only if a class needs it.
      def require_files
        @required.shift(@required.length).each do |name|
          require name
        rescue ScriptError, StandardError => e
          GATEWAY.log('warn', "#{name} is not loaded: #{GATEWAY.describe(e)}")
        end
      end

      # One spelling for a class and for its file.
      def key_of(name) = File.basename(name.to_s).split('::').last.to_s.sub(/\.(rb|py)\z/, '').delete('_').downcase

      def class_in(file)
        (@classes ||= {})[file] ||= load_class(file)
      end

      # For a name that the plugin's code gives, which the gateway has not seen, the file is looked for here.
      def class_named(word, ending = '')
        file = files[word] || $LOAD_PATH.flat_map { |folder| Dir.glob('*.rb', base: folder).map { "#{folder}/#{_1}" } }
                                        .find { |path| [key_of(word), key_of(word) + ending].include?(key_of(path)) }
        class_in(file || raise(LoadError, "the plugin has no Ruby file for #{word}"))
      end

      private

      def add(target, path)
        GATEWAY.folders << path
        OpenC3::System.targets[target] = OpenC3::System::Target.new(target, path) unless target.empty?
      end

      def load_class(file)
        require_files
        require file
        found = ObjectSpace.each_object(Class).select { |own| named?(own, key_of(file)) }
        found.find { |own| Object.const_source_location(name_of(own))&.first == file } || found.first ||
          raise(NameError, "#{File.basename(file)} has no class of its name")
      end

      def name_of(own) = Module.instance_method(:name).bind_call(own)
      def named?(own, key) = name_of(own)&.match?(/\A[A-Z][\w:]*\z/) && key_of(name_of(own)) == key
    end
  end
end

# Ruby asks this before it loads any file. Those with ERB in them are loaded as the gateway has rendered them.
def (RubyVM::InstructionSequence).load_iseq(path)
  own = Groundgate::Loading.rendered[File.realpath(path)]
  raise LoadError, own['error'] if own&.key?('error')

  own && compile(own['text'], path, path)
end

# All that we have of COSMOS's library is loaded already, whichever of its files a plugin asks for.
module Kernel
  private

  alias require_installed require
  def require(name)
    return require_installed(name) unless name.to_s.match?(%r{\A(openc3|cosmos)(/|\.rb\z|\z)})

    Object.include(OpenC3::Api) if name.to_s.match?(%r{/script(\.rb)?\z})
    false
  end
end
