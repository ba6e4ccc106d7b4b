# frozen_string_literal: true

module OpenC3
  # One layer between bytes and packets. Older plugins neither give `extra` to these methods nor expect it back.
  class Protocol
    include Api
    attr_accessor :interface, :allow_empty_data, :extra

    def initialize(allow_empty_data = nil)
      @allow_empty_data = ConfigParser.handle_true_false_nil(allow_empty_data)
      reset
    end

    def reset; end
    def connect_reset = reset
    def disconnect_reset = reset
    def read_data(data, *extra) = data.empty? && stops_empty_data? ? :STOP : with_extra(data, extra)
    def read_packet(packet) = packet
    def write_packet(packet) = packet
    def write_data(data, *extra) = with_extra(data, extra)
    def post_write_interface(packet, data, *extra) = [packet, data, *extra]

    private

    def with_extra(data, extra) = extra.empty? ? data : [data, extra.first]

    # No data is a chance for the protocols after this one to give up what they hold.
    def stops_empty_data?
      allow_empty_data.nil? ? interface.nil? || interface.read_protocols.last.equal?(self) : !allow_empty_data
    end
  end

  # A stand-in for a built-in protocol, whose work the gateway does.
  class BuiltInProtocol < Protocol
    attr_reader :groundgate_words

    def self.word_for(argument) = argument.nil? ? 'nil' : argument.to_s

    def initialize(*arguments)
      @groundgate_words = [self.class::GROUNDGATE_NAME, *arguments.map { |one| BuiltInProtocol.word_for(one) }]
      super(nil)
    end

    def reset
      @data = ''.b
      @groundgate_frames = []
      @groundgate_label = nil
      @groundgate_in_step = true
      GATEWAY.tell({ call: 'protocol_reset', layer: object_id }) if @groundgate_in_use
    end

    def read_data(data, *extra)
      take_data(data, extra)
      frame, own_extra = next_frame
      return super if frame == :STOP && data.empty?

      frame.is_a?(Symbol) ? frame : with_extra(frame, extra.map { own_extra || @extra })
    end

    def read_packet(packet) = packet.tap { packet.take_label(@groundgate_label) if @groundgate_label }

    def write_packet(packet)
      packet.buffer = Values.bytes(ask_gateway('protocol_edit', packet.buffer(false), of: packet.to_message))
      @groundgate_written = packet
    end

    def write_data(data, *extra)
      with_extra(Values.bytes(ask_gateway('protocol_wrap', data, of: @groundgate_written&.to_message)), extra)
    end

    private

    def take_data(data, extra)
      @extra = extra.first unless data.empty?
      @data << data.b
    end

    def next_frame = reduce_to_single_packet

    def reduce_to_single_packet
      unless @data.empty?
        frames, @groundgate_in_step = ask_gateway('protocol_read', @data.slice!(0..)).values_at('frames', 'in_step')
        @groundgate_frames.concat(frames)
      end
      frame = @groundgate_frames.shift
      return @groundgate_in_step ? :STOP : :DISCONNECT unless frame

      @groundgate_label = frame.is_a?(Hash) ? frame : nil
      [Values.bytes(@groundgate_label ? frame['data'] : frame), @extra]
    end

    def ask_gateway(call, data, **members)
      @groundgate_in_use = true
      GATEWAY.ask(call, { layer: object_id, words: groundgate_words, data: Values.hex(data), **members })
    end
  end

  # Plugins extend it to cut frames from `@data` by themselves, so for them its reading has to be done here.
  class BurstProtocol < BuiltInProtocol
    GROUNDGATE_NAME = 'BURST'

    def initialize(discard_leading_bytes = 0, sync_pattern = nil, fill_fields = nil, *more)
      @discard_leading_bytes = Integer(ConfigParser.handle_nil(discard_leading_bytes) || 0)
      @sync_pattern = ConfigParser.handle_nil(sync_pattern)&.hex_to_byte_string
      @fill_fields = ConfigParser.handle_true_false_nil(fill_fields)
      super
    end

    private

    def next_frame
      skip_to_sync_pattern if @sync_pattern
      return :STOP if @data.empty? || !@data.start_with?(@sync_pattern || '')

      frame, extra = reduce_to_single_packet
      frame.is_a?(String) ? [frame.byteslice(@discard_leading_bytes..) || ''.b, extra] : frame
    end

    def skip_to_sync_pattern
      @data = @data.b
      @data.slice!(0, @data.index(@sync_pattern) || [@data.length - @sync_pattern.length + 1, 0].max)
    end

    def reduce_to_single_packet = [@data.slice!(0..), @extra]
  end

  names = %w[BURST CFS_CHECKSUM CMD_RESPONSE COBS CRC FIXED IGNORE_PACKET LENGTH PREIDENTIFIED SLIP TEMPLATE TERMINATED]
  STAND_INS = names.to_h do |name|
    class_name = "#{name.split('_').map(&:capitalize).join}Protocol"
    own = Class.new(BuiltInProtocol) { const_set(:GROUNDGATE_NAME, name) }
    const_set(class_name, own) unless const_defined?(class_name)
    [class_name.downcase, own]
  end

  def self.protocol_class(word)
    key = Groundgate::Loading.key_of(word)
    own = STAND_INS[key] || STAND_INS["#{key}protocol"] unless Groundgate::Loading.files.key?(word)
    own || Groundgate::Loading.class_named(word.to_s, 'protocol')
  end
end
