# frozen_string_literal: true

# The classes that plugins use, under COSMOS's names. Packets hold only bytes: the gateway does all reading and writing
# of items.
module OpenC3
  GATEWAY = Groundgate::GATEWAY
  Values = Groundgate::Values
  # A write sends the whole buffer to the gateway and gets it back changed, so two at once would lose one change.
  WRITING = Monitor.new

  # What its definition does not state is nil.
  class PacketItem
    attr_accessor :limits
    attr_reader :definition

    def initialize(definition)
      @definition = definition
    end

    %w[name bit_offset bit_size array_size id_value default minimum maximum description units meta].each do |key|
      define_method(key) { definition[key] }
    end
    %w[data_type endianness overflow].each { |key| define_method(key) { definition[key]&.to_sym } }

    def states = definition['states']&.transform_values { |state| state['value'] }
  end

  # Fields that no definition has.
  class BinaryAccessor
    [8, 16, 32, 64].each do |bits|
      const_set("MIN_INT#{bits}", -(2**(bits - 1)))
      const_set("MAX_INT#{bits}", (2**(bits - 1)) - 1)
      const_set("MAX_UINT#{bits}", (2**bits) - 1)
    end

    class << self
      def read(bit_offset, bit_size, data_type, buffer, endianness)
        get({ bit_offset:, bit_size:, data_type:, endianness:, overflow: :ERROR }, buffer)
      end

      def write(value, bit_offset, bit_size, data_type, buffer, endianness, overflow)
        set({ bit_offset:, bit_size:, data_type:, endianness:, overflow: }, value, buffer)
      end

      def get(field, buffer)
        GATEWAY.ask('get_field', { **field, data: Values.hex(buffer) }) ||
          raise(ArgumentError, "#{buffer.bytesize} bytes are too few for the field")
      end

      def set(field, value, buffer)
        buffer.replace(Values.bytes(GATEWAY.ask('set_field', { **field, value:, data: Values.hex(buffer) })))
        value
      end
    end
  end

  # Bytes with a layout that the plugin's code gives them. An item is also a method, by its name in any case.
  class Structure
    attr_reader :default_endianness

    def initialize(default_endianness = :BIG_ENDIAN, buffer = nil)
      @default_endianness = default_endianness
      @buffer = (buffer || '').b
      @fields = {}
      @bits = 0
    end

    def initialize_copy(other)
      super
      @buffer = @buffer.dup
    end

    def buffer(copy = true) = copy ? @buffer.dup : @buffer

    def buffer=(data)
      @buffer = data.b
    end

    def length = @buffer.bytesize
    def items = @fields
    def sorted_items = items.values
    def defined_length = (@bits + 7) / 8
    def get_item(name) = items[name.to_s.upcase] || raise(ArgumentError, "there is no item '#{name}'")
    def enable_method_missing; end

    def define_item(name, bit_offset, bit_size, data_type, array_size = nil, endianness = nil, overflow = :ERROR)
      @bits = [@bits, bit_offset + (array_size || bit_size)].max
      @buffer = @buffer.ljust((@bits + 7) / 8, "\0")
      field = { name: name.upcase, bit_offset:, bit_size:, data_type:, array_size:, overflow:,
                endianness: endianness || default_endianness }
      @fields[name.upcase] = PacketItem.new(field.transform_keys(&:to_s))
    end

    def append_item(name, *more) = define_item(name, @bits, *more)
    def read(name, _value_type = :RAW, buffer = nil) = BinaryAccessor.get(get_item(name).definition, buffer || @buffer)

    def write(name, value, _value_type = :RAW)
      WRITING.synchronize { BinaryAccessor.set(get_item(name).definition, value, @buffer) }
    end

    def read_item(item, *more) = read(item.name, *more)
    def write_item(item, *more) = write(item.name, *more)

    def respond_to_missing?(name, _include_private = false)
      !name.start_with?('to_') && items.key?(name.to_s.chomp('=').upcase)
    end

    def method_missing(name, *arguments)
      return super unless respond_to_missing?(name)

      name.end_with?('=') ? write(name.to_s.chop, *arguments) : read(name.to_s)
    end

    def inspect = "#<#{self.class} of #{length} bytes>"
  end

  # Bytes with the layout of a definition, once they have been identified.
  class Packet < Structure
    attr_accessor :target_name, :packet_name, :description, :received_time, :received_count, :stored, :extra,
                  :given_values, :groundgate_command, :groundgate_bad_crc

    DEFINITIONS = Hash.new do |known, names|
      definition = GATEWAY.ask('define', names)
      known[names] = definition.merge('items' => definition['items'].to_h { |one| [one['name'], PacketItem.new(one)] })
    end

    def self.from_message(message, current: false)
      new(nil, nil, :BIG_ENDIAN, nil, Values.bytes(message['data'])).tap { |packet| packet.adopt(message, current) }
    end

    def initialize(target_name = nil, packet_name = nil, endianness = :BIG_ENDIAN, description = nil, buffer = nil)
      super(endianness, buffer)
      @target_name = target_name
      @packet_name = packet_name
      @description = description
      @received_count = 0
      @stored = false
    end

    def initialize_copy(other)
      super
      @gateways_bytes = nil
      @extra = @extra&.dup
    end

    # The gateway has the `current` packet at hand, so its bytes need not be sent with each question.
    def adopt(message, current)
      take_label(message)
      @groundgate_command = message['command']
      @received_count = message.fetch('count', 0)
      @given_values = message['given']
      @results = message['results']
      @gateways_bytes = current ? buffer : nil
    end

    # It reads current values for as long as it has the zeros that it began with.
    def stand_for_latest = tap { @zeros = @buffer }

    def check_unchanged
      raise 'a conversion can change its packet only with packet.write' unless [nil, @buffer].include?(@gateways_bytes)
    end

    def take_label(label)
      @target_name, @packet_name = label.values_at('target', 'packet') unless label['target'].to_s.empty?
      @received_time = Values.time_at(label['time']) if label['time']
      @stored ||= label.fetch('stored', false)
      @groundgate_bad_crc ||= label['bad_crc']
      @extra = label['extra'] || @extra
    end

    def to_message
      { target: target_name, packet: packet_name, command: groundgate_command, data: Values.hex(@buffer), extra:,
        time: received_time && Values.nanoseconds_of(received_time), stored: stored ? true : false,
        bad_crc: groundgate_bad_crc }
    end

    def identified? = !target_name.nil? && !packet_name.nil?
    def items = defined_by_gateway? ? DEFINITIONS[names]['items'] : super
    def defined_length = defined_by_gateway? ? DEFINITIONS[names]['defined_length'] : super
    def meta = DEFINITIONS[names].fetch('meta', {})
    def packet_time = Time.at(read('PACKET_TIMESECONDS')).round(6)
    def restore_defaults = fill('defaults')
    def fill(with) = tap { self.buffer = Values.bytes(GATEWAY.ask('blank', { **names, with: })) }

    def read(name, value_type = :CONVERTED, buffer = nil)
      return super unless @fields.empty?

      check_unchanged
      question = { item: name, type: value_type }
      return GATEWAY.ask('get_item', { current: true, **question }) if @gateways_bytes == (buffer || @buffer)

      latest = System.telemetry.value(target_name, packet_name, name, value_type) if !buffer && stands_for_latest?
      latest.nil? ? read_from(buffer || @buffer, question) : latest
    end

    def write(name, value, value_type = :CONVERTED)
      return super unless @fields.empty?

      WRITING.synchronize do
        check_unchanged
        place = @gateways_bytes ? { current: true } : { **names, data: Values.hex(@buffer) }
        @buffer.replace(Values.bytes(GATEWAY.ask('set_item', { **place, item: name, value:, type: value_type })))
        @gateways_bytes &&= buffer
        @zeros = nil
      end
      value
    end

    private

    def defined_by_gateway? = @fields.empty? && identified?
    def stands_for_latest? = @buffer.equal?(@zeros) && @buffer.count("\0") == @buffer.length

    def read_from(bytes, question)
      known = { **to_message, **names, count: received_count, results: @results }
      GATEWAY.ask('get_item', { **known, **question, data: Values.hex(bytes) })
    end

    def names
      raise 'the packet has not been identified, so it has no items' unless identified?

      { target: target_name, packet: packet_name, command: groundgate_command }
    end
  end

  # The telemetry packets, or the commands. Each has one object, which reads current values until it is written.
  class Definitions
    def initialize(command)
      @command = command
      @objects = {}
    end

    def packet(target_name, packet_name)
      names = [target_name.to_s.upcase, packet_name.to_s.upcase]
      @objects[names] ||= made(*names, '').fill('zeros').tap { |packet| packet.stand_for_latest unless @command }
    end

    def value(target_name, packet_name, item_name, type = :CONVERTED)
      GATEWAY.ask('tlm', { item: "#{target_name} #{packet_name} #{item_name}", type: })['value']
    end

    def packets(target_name)
      GATEWAY.ask('list_packets', { target: target_name, command: @command }).to_h do |name|
        [name, packet(target_name, name)]
      end
    end

    def identify(packet_data, target_names = nil)
      data = Values.hex(packet_data)
      names = GATEWAY.ask('identify', { data:, targets: target_names || System.targets.keys, command: @command })
      names && made(*names, data)
    end
    alias identify! identify

    def identify_and_define_packet(packet, target_names = nil)
      packet.identified? ? packet : identify(packet.buffer, target_names)
    end

    def build_cmd(target_name, packet_name, parameters = {}, range_check = true, raw = false)
      names = { target: target_name.upcase, packet: packet_name.upcase }
      data = GATEWAY.ask('build', { **names, command: true, parameters:, range_check:, raw: })
      made(*names.values, data).tap { |packet| packet.given_values = parameters }
    end

    private

    def made(target, packet, data)
      Packet.from_message({ 'target' => target, 'packet' => packet, 'command' => @command, 'data' => data })
    end
  end

  # Those of the link's SECRET lines, by name.
  module Secrets
    def self.get(name, **)
      place = Groundgate.link.dig('secrets', name)
      raise KeyError, "the link has no SECRET line with the name #{name}" unless place

      place['file'] ? File.read(place['file']).strip : ENV.fetch(place['variable'])
    end
  end

  # All that the plugin defines.
  module System
    Target = Struct.new(:name, :dir)

    def self.secrets = Secrets
    def self.targets = @targets ||= {}
    def self.telemetry = @telemetry ||= Definitions.new(false)
    def self.commands = @commands ||= Definitions.new(true)
  end
end

Cosmos = OpenC3
