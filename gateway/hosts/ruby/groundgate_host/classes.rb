# frozen_string_literal: true

# The classes that definitions name.
module OpenC3
  # Turns a raw value into an engineering value, or the other way round.
  class Conversion
    include Api
    attr_accessor :converted_type, :converted_bit_size, :converted_array_size, :params

    def call(_value, _packet, _buffer) = raise(NotImplementedError, "#{self.class} has no method call")
  end

  # The one built-in conversion that plugins extend.
  class PolynomialConversion < Conversion
    attr_accessor :coeffs

    def initialize(*coeffs)
      super()
      @coeffs = coeffs.flatten.map { |one| Float(one) }
    end

    def call(value, _packet, _buffer) = coeffs.each_with_index.sum { |one, power| one * (value.to_f**power) }
  end

  # The lines of a definition file.
  class GenericConversion < Conversion
    def initialize(source, file, line)
      super()
      code = "def call(value, packet, buffer); myself = packet\n#{source}\nend"
      instance_eval(code, file, line - 1)
    end
  end

  # Follows a packet type, and keeps `results` for its processor conversions.
  class Processor
    include Api
    attr_accessor :name, :value_type, :results

    def initialize(value_type = :CONVERTED)
      @name = self.class.name.upcase
      @value_type = value_type.to_s.upcase.to_sym
      @results = {}
    end

    def reset; end
  end

  # Is called when an item's limits state changes.
  class LimitsResponse
    include Api

    def initialize(*) = super()
  end

  # Each check gives true, false or nil, and some words.
  class CommandValidator
    include Api

    def initialize(*) = super()
    def pre_check(_command) = [true, nil]
    def post_check(_command) = [nil, 'the validator has no post_check']
  end
end

module Groundgate
  # Has a method for each of the gateway's calls about those classes.
  class Objects
    Limits = Struct.new(:state, :enabled)

    def initialize
      @by_key = {}
    end

    def load(call)
      file, arguments, source, line = call['class'].values_at('file', 'arguments', 'source', 'line')
      Loading.require_files
      @by_key[call['object']] =
        source ? OpenC3::GenericConversion.new(source, file, line) : Loading.class_in(file).new(*arguments)
      nil
    end

    def convert(call)
      packet = current_packet(call)
      result = @by_key[call['object']].call(call['value'], packet, packet.buffer(!packet.groundgate_command))
      packet.check_unchanged
      result
    end

    def process(call)
      processor = @by_key[call['object']]
      packet = current_packet(call)
      # COSMOS's manual shows a value before the packet, which the plugins in use do not take.
      processor.call(*(processor.method(:call).arity == 3 ? [nil] : []), packet, packet.buffer)
      processor.results.transform_keys { |name| name.to_s.upcase }
    end

    def respond(call)
      packet = OpenC3::Packet.from_message(call['packet'])
      item = packet.get_item(call['item']).dup
      item.limits = Limits.new(call['state'].to_sym, true)
      @by_key[call['object']].call(packet, item, call['old_state']&.to_sym)
      nil
    end

    def pre_check(call) = check(call)
    def post_check(call) = check(call)

    private

    def current_packet(call)
      @packet = OpenC3::Packet.from_message(call['packet'], current: true) if call['packet']
      @packet
    end

    def check(call)
      verdict, message = @by_key[call['object']].public_send(call['call'], OpenC3::Packet.from_message(call['packet']))
      { verdict: verdict && true, message: message&.to_s }
    end
  end
end
