# frozen_string_literal: true

require 'time'

# The calls that a plugin makes of the gateway, and the small tools that COSMOS's library has for it.
module OpenC3
  USERPATH = Dir.pwd

  # A check of telemetry has not passed.
  class CheckError < Groundgate::MarkedError
    def mark = :check
  end

  # Every base class has these, and sees our other classes without their module's name.
  module Api
    include OpenC3

    POLLING_SECONDS = 0.05

    # The threads that read and write the link do not wait for the outcome, since the command needs them to get one.
    def self.send_command(members)
      members = { **members, made_at: Process.clock_gettime(Process::CLOCK_BOOTTIME, :nanosecond) }
      Thread.current[:groundgate_may_not_wait] ? GATEWAY.tell({ call: 'cmd', **members }) : GATEWAY.ask('cmd', members)
    end

    def self.command_from(words, keywords)
      # Ruby takes parameters that are written without braces for keywords.
      parameters, options = keywords.partition { |key, _| key.is_a?(String) }.map(&:to_h)
      parameters.merge!(words.pop) if words.last.is_a?(Hash)
      # An unknown keyword may have been meant as a parameter, which would then be sent with its default.
      unknown = options.keys - %i[validate log_message timeout scope token manual]
      raise ArgumentError, "cmd takes no keyword #{unknown.first}" unless unknown.empty?

      { text: words.join(' '), parameters:, **options.slice(:validate, :log_message) }
    end

    # Gives why it does not hold, or nil. An old value shows nothing, so it never passes.
    def self.fault_in(text, type)
      *names, comparison = text.split(' ', 4)
      value, doubt = GATEWAY.ask('tlm', { item: names.join(' '), type: }).values_at('value', 'doubt')
      return doubt || 'it has no value' if doubt || value.nil?

      # The comparison is the plugin's own Ruby, as in `> 5`.
      holds = binding.eval("value #{comparison}", __FILE__, __LINE__) # rubocop:disable Security/Eval
      "the value is #{value.inspect}" unless holds
    end

    def self.fault_after(text, timeout, polling_rate, type)
      deadline = Process.clock_gettime(Process::CLOCK_MONOTONIC) + timeout
      while (fault = fault_in(text, type)) && Process.clock_gettime(Process::CLOCK_MONOTONIC) < deadline
        Kernel.sleep([polling_rate, POLLING_SECONDS].min)
      end
      fault
    end

    # The gateway makes every check, whichever of these is called.
    ['', '_raw'].product(['', '_no_range_check', '_no_hazardous_check', '_no_checks']) do |raw, checks|
      define_method("cmd#{raw}#{checks}") do |*words, **keywords|
        Api.send_command({ **Api.command_from(words, keywords), raw: !raw.empty? })
      end
    end

    { tlm: :CONVERTED, tlm_raw: :RAW, tlm_formatted: :FORMATTED, tlm_with_units: :WITH_UNITS }.each do |name, usual|
      define_method(name) { |*names, type: usual, **| GATEWAY.ask('tlm', { item: names.join(' '), type: })['value'] }
    end

    def wait_check(text, timeout, polling_rate = 1, type: :CONVERTED, **)
      start = Time.now
      fault = Api.fault_after(text, timeout, polling_rate, type)
      raise CheckError, "'#{text}' did not hold within #{timeout} s: #{fault}" if fault

      Time.now - start
    end

    def check(text, type: :CONVERTED, **) = wait_check(text, 0, type:)

    def wait(what, timeout = 0, polling_rate = 1, type: :CONVERTED, **)
      what.is_a?(String) ? Api.fault_after(what, timeout, polling_rate, type).nil? : Kernel.sleep(what)
    end
  end

  # Its lines go to the gateway's log.
  module Logger
    %i[DEBUG INFO WARN ERROR FATAL].each_with_index { |name, number| const_set(name, number) }

    class << self
      attr_accessor :level

      def instance = self
      def debug(*, **) = nil

      { info: 'info', warn: 'warn', error: 'error', fatal: 'error' }.each do |name, level|
        define_method(name) { |message = nil, **, &block| GATEWAY.log(level, message || block&.call) }
      end
    end
  end

  # The words of a line are all text. These give the values that some stand for.
  module ConfigParser
    module_function

    def handle_nil(value) = value.is_a?(String) && ['', 'NIL', 'NONE', 'NULL'].include?(value.upcase) ? nil : value

    def handle_true_false(value)
      value.is_a?(String) ? { 'TRUE' => true, 'FALSE' => false }.fetch(value.upcase, value) : value
    end

    def handle_true_false_nil(value) = handle_true_false(handle_nil(value))
  end

  # A sleep that another thread can end.
  class Sleeper
    def initialize
      @lock = Mutex.new
      @changed = ConditionVariable.new
      @cancelled = false
    end

    # True if it has been cancelled.
    def sleep(seconds)
      @lock.synchronize do
        @changed.wait(@lock, seconds) unless @cancelled
        @cancelled
      end
    end

    def cancel
      @lock.synchronize do
        @cancelled = true
        @changed.broadcast
      end
    end
  end

  # The gateway's CRC protocol works it out, with the same defaults.
  class Crc
    def initialize(*parameters)
      bits = self.class::BITS
      @words = ['CRC', 'nil', false, 'ERROR', -bits, bits, 'BIG_ENDIAN', *parameters].map(&:to_s)
    end

    def calc(data) = GATEWAY.ask('wrap', { words: @words, data: Values.hex(data) })[(-self.class::BITS / 4)..].to_i(16)
  end
  [8, 16, 32, 64].each { |bits| const_set("Crc#{bits}", Class.new(Crc) { const_set(:BITS, bits) }) }

  def self.kill_thread(owner, thread, timeout = 1, *)
    return if thread.nil? || thread == Thread.current || !thread.alive?

    owner.graceful_kill if owner.respond_to?(:graceful_kill)
    thread.kill unless thread.join(timeout)
  end

  def self.close_socket(socket) = socket&.close
end

# COSMOS's library adds these to Ruby's own classes, and plugins count on them.
class String
  def hex_to_byte_string = [sub(/\A0x/i, '').then { |digits| digits.length.odd? ? "0#{digits}" : digits }].pack('H*')
  def simple_formatted = unpack1('H*').upcase
  def formatted(*) = bytes.map { |byte| format('%02X', byte) }.join(' ')
end

# As above.
class Exception
  def formatted(*) = full_message(highlight: false)
end

# As above.
class Time
  def sys = self
  def formatted(*) = strftime('%Y/%m/%d %H:%M:%S.%L')
  def to_nsec_from_epoch = Groundgate::Values.nanoseconds_of(self)
  def self.from_nsec_from_epoch(nanoseconds) = Groundgate::Values.time_at(nanoseconds)
end
