# frozen_string_literal: true

require 'json'
require 'monitor'

# Runs a plugin's own Ruby for groundgate, in a child process. docs/plugin-code.md says what it offers. The build lists
# these files in the order in which they are loaded.
module Groundgate
  # An error whose answer has one more member, which tells the gateway what kind it is.
  class MarkedError < RuntimeError; end

  # The values that JSON has no form for.
  module Values
    module_function

    def time_at(nanoseconds) = Time.at(0, nanoseconds, :nanosecond)
    def hex(data) = data.unpack1('H*')
    def bytes(hex) = [hex].pack('H*')

    def nanoseconds_of(time)
      nanoseconds = (time.to_r * 1_000_000_000).to_i
      nanoseconds.bit_length > 63 ? raise(RangeError, "#{time} is not within the years 1678 to 2261") : nanoseconds
    end

    def tagged(value)
      case value
      when String then tagged_text(value)
      when Array then value.map { |element| tagged(element) }
      when Hash then value.to_h { |key, member| [key.to_s, tagged(member)] }
      when Time then { json_class: 'Time', raw: nanoseconds_of(value) }
      when Integer, Symbol, true, false, nil then value
      when Numeric then value.to_f
      else raise TypeError, "a #{value.class} cannot be a value"
      end
    end

    def tagged_text(text)
      is_text = text.encoding == Encoding::BINARY ? text.match?(/\A[ -~\t\r\n]*\z/n) : text.valid_encoding?
      is_text ? text : { json_class: 'String', raw: text.bytes }
    end

    def untagged(value)
      return value.map { |element| untagged(element) } if value.is_a?(Array)
      return value unless value.is_a?(Hash)

      case value['json_class']
      when 'String' then value['raw'].pack('C*')
      when 'Float' then JSON.parse(value['raw'], allow_nan: true)
      when 'Time' then time_at(value['raw'])
      else value.transform_values { |member| untagged(member) }
      end
    end
  end

  # An exception that ends one of the plugin's own threads shows in the gateway's status.
  module ReportedThread
    def initialize(*arguments, &work)
      super(*arguments) do |*given|
        work.call(*given)
      rescue StandardError => e
        Thread.current.report_on_exception = false
        GATEWAY.log('failure', GATEWAY.describe(e))
        raise
      end
    end
  end

  # The conversation with the gateway, in lines of JSON. docs/host-protocol.md has the messages. Any thread may send.
  # The main thread reads, and hands each answer to the thread that waits for it.
  class Channel
    # The threads that owe an answer, the one that has owed it longest first; and where the plugin's files are.
    attr_reader :busy, :folders

    def initialize
      @input = $stdin.dup.binmode
      @output = $stdout.dup.binmode
      @output.sync = false
      # What a plugin prints must not pass for a message.
      $stdin.reopen(File::NULL)
      $stdout.reopen($stderr).sync = true
      @sending = Monitor.new
      @last_id = 0
      @waiting = {}
      @busy = []
      @folders = [Dir.pwd]
    end

    def send_line(line, flush: true)
      @sending.synchronize do
        @output.write(line)
        @output.flush if flush
      end
    end

    def tell(message, flush = true) = send_line(line_for(message), flush:)
    def log(level, text) = tell({ call: 'log', level:, text: text.to_s.dup.force_encoding('utf-8').scrub })

    def ask(call, members = {})
      id = @sending.synchronize { @last_id += 1 }
      answers = @waiting[id] = Queue.new
      tell({ call:, id:, during: Thread.current[:groundgate_call], **members })
      receive while answers.empty? && Thread.current == Thread.main
      answer = answers.pop
      raise answer['error'] if answer.key?('error')

      answer['value']
    end

    def answer(call)
      outer = Thread.current[:groundgate_call]
      Thread.current[:groundgate_call] = call['id']
      busy << Thread.current
      line = answer_line(call['id']) { yield call }
      busy.delete_at(busy.index(Thread.current))
      Thread.current[:groundgate_call] = outer
      send_line(line)
    end

    def describe(error)
      words = error.message.dup.force_encoding('utf-8').scrub.lines.first.to_s.chomp.gsub("#{folders.first}/", '')
      [place_in(error.backtrace), error.is_a?(MarkedError) ? words : "#{error.class}: #{words}"].compact.join(': ')
    end

    def fail_with(error)
      tell({ call: 'failed', error: })
      exit!(1)
    end

    def run(&on_call)
      @on_call = on_call
      Thread.prepend(ReportedThread)
      # A signal's handler may take no lock.
      trap('ALRM') do
        places = busy.map { |thread| place_in(thread.backtrace) }
        Thread.new { fail_with(places.compact.first || 'its code') }.join
      end
      loop { receive }
    end

    private

    def line_for(message) = "#{JSON.generate(Values.tagged(message), allow_nan: true)}\n"

    def answer_line(id)
      line_for({ answer: id, value: yield })
    rescue Exception => e # rubocop:disable Lint/RescueException
      line_for({ answer: id, error: describe(e), **(e.is_a?(MarkedError) ? { e.mark => true } : {}) })
    end

    def receive
      line = @input.gets
      exit!(0) unless line&.end_with?("\n")
      message = JSON.parse(line.force_encoding('utf-8'), max_nesting: false)
      message = Values.untagged(message) if line.include?('json_class')
      message.key?('answer') ? @waiting.delete(message['answer']) << message : @on_call.call(message)
    end

    # The innermost that is in the plugin's own files.
    def place_in(backtrace)
      frame = backtrace&.find { |line| folders.any? { |folder| line.start_with?("#{folder}/") } }
      frame && frame[/\A.*?:\d+/].delete_prefix("#{folders.first}/")
    end
  end

  GATEWAY = Channel.new
end
