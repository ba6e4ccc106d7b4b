# frozen_string_literal: true

module Groundgate
  # The gateway's call that a thread is writing for. Only that has passed the checks on a command. `ending` is :STOP or
  # :DISCONNECT, if a protocol has said so.
  Writing = Struct.new(:call, :packet, :ending, :has_written) do
    def self.current = Thread.current[:groundgate_writing]
  end

  # Of the one link that this process has: its name and its targets.
  def self.link = @link ||= {}

  # Older plugins neither take nor give back the last argument, `extra`.
  def self.pass_through(owner, name, *arguments)
    arities = (@arities ||= {}.compare_by_identity)[owner.class] ||= {}
    arity = arities[name] ||= owner.class.instance_method(name).arity
    result = owner.__send__(name, *(arity.negative? ? arguments : arguments.first(arity)))
    result.is_a?(Array) ? result + arguments.drop(result.length) : [result, *arguments.drop(1)]
  end

  # The gateway's calls about what it has read, in their order. nil stands for the end of a connection.
  class Inbox
    attr_accessor :open
    attr_reader :calls, :unanswered

    def initialize
      @calls = Queue.new
    end

    # Answers the last call first: asking for more shows that it has given all its packets.
    def take
      answer if unanswered
      call = open ? calls.pop : nil
      @open = !call.nil?
      @unanswered = call && call['id']
      GATEWAY.busy << (@reader = Thread.current) if unanswered
      call
    end

    private

    def answer
      GATEWAY.busy.delete_at(GATEWAY.busy.index(@reader))
      GATEWAY.tell({ answer: unanswered })
      @unanswered = nil
    end
  end
  INBOX = Inbox.new

  # What the plugin's code writes of its own accord is a command, and comes back to the class's methods once it has
  # passed the checks.
  module Submitting
    def self.submit(packet)
      target = packet.target_name || Groundgate.link['command_targets'].first.to_s
      OpenC3::Api.send_command({ target:, packet: packet.packet_name, data: Values.hex(packet.buffer(false)) })
    end

    def write(packet) = Submitting.submit(packet)
    def write_raw(data, *) = Writing.current ? super : OpenC3::Api.send_command({ data: Values.hex(data) })

    def write_interface(...)
      Writing.current&.has_written = true
      super(...)
    end
  end
end

module OpenC3
  # Takes bytes through its protocols, in both directions.
  class Interface
    include Api
    attr_accessor :name, :target_names, :tlm_target_names, :cmd_target_names, :options, :protocol_info, :read_protocols,
                  :write_protocols, :read_count, :write_count, :bytes_read, :bytes_written

    def initialize
      @name, @target_names, @tlm_target_names, @cmd_target_names =
        Groundgate.link.values_at('name', 'targets', 'telemetry_targets', 'command_targets').map(&:dup)
      @options = {}
      @protocol_info = []
      @read_protocols = []
      @write_protocols = []
      @read_count = @write_count = @bytes_read = @bytes_written = 0
      @read_allowed = @write_allowed = @write_raw_allowed = true
      singleton_class.prepend(Groundgate::Submitting)
    end

    def set_option(option_name, option_values) = @options[option_name.upcase] = option_values.dup

    def add_protocol(protocol_class, protocol_args, read_write)
      protocol = protocol_class.new(*protocol_args)
      protocol.interface = self
      @protocol_info << [protocol_class, protocol_args, read_write.to_sym]
      @read_protocols << protocol unless read_write.to_sym == :WRITE
      @write_protocols.unshift(protocol) unless read_write.to_sym == :READ
      protocol
    end

    def protocols = @read_protocols | @write_protocols
    def scope = ENV.fetch('OPENC3_SCOPE')
    def connection_string = name
    def read_allowed? = @read_allowed
    def connect = protocols.each(&:connect_reset)
    def post_connect; end
    def connected? = raise(NotImplementedError, "#{self.class} has no method connected?")
    def disconnect = protocols.each(&:disconnect_reset)
    def read_interface = raise(NotImplementedError, "#{self.class} has no method read_interface")
    def write_interface(*) = raise(NotImplementedError, "#{self.class} has no method write_interface")
    def read_interface_base(data, _extra = nil) = @bytes_read += data.bytesize
    def write_interface_base(data, _extra = nil) = @bytes_written += data.bytesize
    def convert_packet_to_data(packet) = [packet.buffer, packet.extra]

    def convert_data_to_packet(data, extra = nil)
      Packet.new(nil, nil, :BIG_ENDIAN, nil, data).tap { |packet| packet.extra = extra }
    end

    # The protocols are asked for what they hold, with no data, until they have nothing. Only then is more read.
    def read
      may_hold_more = !@read_protocols.empty?
      loop do
        data, extra = may_hold_more ? [''.b, nil] : read_interface
        return nil if data.nil?

        result, may_hold_more = read_through_protocols(data, extra)
        return nil if result == :DISCONNECT && !drop_stream
        return result.tap { @read_count += 1 } if result.is_a?(Packet)
      end
    end

    def write(packet)
      writing = Groundgate::Writing.current
      return Groundgate::Submitting.submit(packet) unless writing

      @write_count += 1
      writing.ending = catch(:groundgate_ending) { write_through_protocols(packet, writing) }
    end

    def write_raw(data, extra = nil) = Groundgate.pass_through(self, :write_interface, data, extra)

    private

    # True if there are others to go on reading.
    def drop_stream = false

    def read_through_protocols(data, extra)
      has_given = false
      @read_protocols.each do |protocol|
        data, extra = Groundgate.pass_through(protocol, :read_data, data, extra)
        return [data, has_given && data != :DISCONNECT] if data.nil? || data.is_a?(Symbol)

        has_given ||= !data.empty?
      end
      [data.empty? ? :STOP : read_packet_from(data, extra), has_given]
    end

    def read_packet_from(data, extra)
      packet, = Groundgate.pass_through(self, :convert_data_to_packet, data, extra)
      @read_protocols.reduce(packet) { |result, protocol| result.is_a?(Packet) ? protocol.read_packet(result) : result }
    end

    def write_through_protocols(packet, writing)
      writing.packet = packet = through_each(:write_packet, packet).first
      data, extra = convert_packet_to_data(packet)
      data, extra = through_each(:write_data, data, extra)
      Groundgate.pass_through(self, :write_interface, data, extra)
      through_each(:post_write_interface, packet, data, extra)
      nil
    end

    def through_each(name, *arguments)
      @write_protocols.reduce(arguments) do |given, protocol|
        results = Groundgate.pass_through(protocol, name, *given)
        results.first.nil? || results.first.is_a?(Symbol) ? throw(:groundgate_ending, results.first || :STOP) : results
      end
    end
  end

  # A stand-in for a built-in interface, whose medium the gateway has. A server's clients are streams, and each is read
  # through protocols of its own.
  class BuiltInInterface < Interface
    # Those of the medium. A protocol and its arguments may follow.
    GROUNDGATE_ARGUMENTS = [].freeze

    def initialize(*arguments)
      super()
      own = self.class::GROUNDGATE_ARGUMENTS
      own.zip(arguments) { |name, value| instance_variable_set("@#{name}", value) }
      @groundgate_chains = {}
      @groundgate_dropped = []
      @groundgate_first_chain = @read_protocols
      protocol, *protocol_args = arguments.drop(own.length)
      add_protocol(OpenC3.protocol_class(protocol), protocol_args, :READ_WRITE) if ConfigParser.handle_nil(protocol)
    end

    def transport_words
      values = self.class::GROUNDGATE_ARGUMENTS.map { |name| instance_variable_get("@#{name}") }
      [self.class::GROUNDGATE_NAME, *values.map { |value| BuiltInProtocol.word_for(value) }] unless values.empty?
    end

    def connect
      super
      @groundgate_connected = true
    end

    def connected? = @groundgate_connected || false

    def disconnect
      @groundgate_connected = false
      @groundgate_chains.each_value { |chain| chain.each(&:disconnect_reset) }.clear
      @read_protocols = @groundgate_first_chain
      super
    end

    def read_interface
      call = next_read or return nil
      @groundgate_stream = call['stream']
      @read_protocols = @groundgate_chains[call['stream']] ||= free_chain
      Values.bytes(call['data']).tap { |data| read_interface_base(data) }
    end

    def write_interface(data, extra = nil)
      writing = Groundgate::Writing.current
      return write_raw(data) unless writing

      write_interface_base(data)
      packet = Values.hex(writing.packet.buffer(false))
      GATEWAY.ask('transmit', { write: writing.call, data: Values.hex(data), packet: })
      [data, extra]
    end

    private

    def next_read
      while (call = Groundgate::INBOX.take)
        return call unless call['call'] == 'end_stream' || @groundgate_dropped.include?(call['stream'])

        end_stream(call['stream']) if call['call'] == 'end_stream'
      end
    end

    def end_stream(stream)
      @groundgate_dropped.delete(stream)
      @groundgate_chains.delete(stream)&.each(&:disconnect_reset)
    end

    def drop_stream
      end_stream(@groundgate_stream)
      GATEWAY.tell({ call: 'closed', stream: @groundgate_stream })
      @groundgate_dropped << @groundgate_stream
    end

    # The first chain has the objects that also write, so it is used whenever it is free.
    def free_chain
      return @groundgate_first_chain if @groundgate_chains.values.none? { _1.equal?(@groundgate_first_chain) }

      @protocol_info.reject { |_, _, direction| direction == :WRITE }.map do |own, arguments|
        own.new(*arguments).tap { |protocol| protocol.interface = self }
      end
    end
  end

  {
    tcpip_client_interface: %w[hostname write_port read_port write_timeout read_timeout],
    tcpip_server_interface: %w[write_port read_port write_timeout read_timeout],
    udp_interface: %w[hostname write_dest_port read_port write_src_port interface_address ttl write_timeout read_timeout
                      bind_address],
    serial_interface: %w[write_port_name read_port_name baud_rate parity stop_bits write_timeout read_timeout],
    mqtt_interface: %w[hostname port ssl],
    mqtt_stream_interface: %w[hostname port ssl write_topic read_topic]
  }.each do |name, arguments|
    own = const_set(name.to_s.split('_').map(&:capitalize).join, Class.new(BuiltInInterface))
    own.const_set(:GROUNDGATE_NAME, name.to_s)
    own.const_set(:GROUNDGATE_ARGUMENTS, arguments)
  end
end
