# frozen_string_literal: true

module Groundgate
  # A protocol has kept a command from being written.
  class Dropped < MarkedError
    def mark = :unsent
  end

  # Runs one link's interface: a thread reads it, and another connects, writes and disconnects. It has a method for each
  # of the gateway's calls.
  class Link
    LONGEST_HELD_SECONDS = 0.002

    def initialize
      @calls = Queue.new
      Thread.new { answer_calls }
    end

    def take(call)
      case call['call']
      when 'read', 'end_stream' then INBOX.calls << call
      when 'disconnect' then (INBOX.calls << nil) && (@calls << call)
      else @calls << call
      end
    end

    def start(call)
      own = Groundgate.link.merge!(call['link'])
      @purpose = call['purpose']
      Loading.files.merge!(own['files'])
      @interface = make_interface(own['interface'])
      own['options'].each { |name, values| @interface.set_option(name, values) }
      own['protocols'].each { |line| add_protocol(line) }
      description
    end

    def connect(_call)
      INBOX.open = true
      if @purpose == 'decode'
        OpenC3::BuiltInInterface.instance_method(:connect).bind_call(@interface)
      else
        @interface.connect
        @interface.post_connect
      end
      @connected = true
    end

    def disconnect(_call)
      was_connected = @connected
      @connected = false
      finish_reading if @reader && built_in?
      disconnect_interface(was_connected)
      spent = !@reader.nil? && @reader.join(1).nil?
      @reader = nil
      nil while !spent && INBOX.take
      { spent: }
    end

    def write(call)
      writing = Thread.current[:groundgate_writing] = Writing.new(call['id'], OpenC3::Packet.from_message(call))
      name, argument = call['target'] ? [:write, writing.packet] : [:write_raw, writing.packet.buffer]
      @interface.class.instance_method(name).bind_call(@interface, argument)
      outcome_of(writing)
    ensure
      Thread.current[:groundgate_writing] = nil
    end

    private

    def built_in? = @interface.is_a?(OpenC3::BuiltInInterface)

    def answer_calls
      Thread.current[:groundgate_may_not_wait] = true
      while (call = @calls.pop)
        GATEWAY.answer(call) { public_send(call['call'], call) }
        @reader = Thread.new { read_packets } if call['call'] == 'connect' && @connected
      end
    end

    def make_interface(words)
      return OpenC3::BuiltInInterface.new unless words

      simulated = !Loading.files.key?(words[0]) && Loading.key_of(words[0]) == 'simulatedtargetinterface'
      own = simulated ? OpenC3::SimulatedTargetInterface : Loading.class_named(words[0])
      # The constructor of an interface with its own transport might connect to the instrument. Only a running gateway
      # may cause that.
      return own.new(*words.drop(1)) if @purpose == 'run' || own <= OpenC3::BuiltInInterface

      Loading.class_named(words[1]) if simulated
      OpenC3::BuiltInInterface.new
    end

    def add_protocol(line)
      direction = [('READ' if line['reads']), ('WRITE' if line['writes'])].compact.join('_').to_sym
      @interface.add_protocol(OpenC3.protocol_class(line['words'][0]), line['words'].drop(1), direction)
    end

    def description
      { transport: (@interface.transport_words if built_in?),
        options: @interface.options.transform_values { |values| values.map(&:to_s) },
        built_in: @interface.protocols.grep(OpenC3::BuiltInProtocol).map(&:groundgate_words) }
    end

    # What has been read is still to be delivered.
    def finish_reading
      @reader.join(0.01) while @reader.alive? && INBOX.open && (INBOX.unanswered || INBOX.calls.size > 1)
      @reader.join(1)
    end

    def disconnect_interface(was_connected)
      @interface.disconnect
    rescue StandardError
      raise if was_connected
    end

    def outcome_of(writing)
      GATEWAY.tell({ call: 'closed', reason: 'a protocol asked for a disconnect' }) if writing.ending == :DISCONNECT
      raise Dropped, 'one of its protocols dropped it' if writing.ending && !writing.has_written

      { packet: Values.hex(writing.packet.buffer(false)) }
    end

    def read_packets
      Thread.current[:groundgate_may_not_wait] = true
      return unless @interface.read_allowed?

      send_packets
      GATEWAY.tell({ call: 'closed' }) if @connected && (INBOX.open || !built_in?)
    rescue Exception => e # rubocop:disable Lint/RescueException
      GATEWAY.fail_with(GATEWAY.describe(e)) if @connected || built_in?
    end

    def send_packets
      # Our own `read` returns as soon as it has a packet, so packets can be flushed together. A plugin's might block,
      # and leave some unsent.
      may_hold = built_in? && @interface.method(:read).owner == OpenC3::Interface
      held_since = 0
      while (built_in? || @connected) && (packet = @interface.read)
        now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
        due = !may_hold || now - held_since > LONGEST_HELD_SECONDS
        held_since = now if due
        send_packet(packet, due)
      end
    end

    def send_packet(packet, flush)
      if packet.target_name || packet.stored || packet.extra || packet.received_time || packet.groundgate_bad_crc
        GATEWAY.tell({ call: 'packet', **packet.to_message }, flush)
      else
        GATEWAY.send_line(%({"call":"packet","data":"#{Values.hex(packet.buffer(false))}"}\n), flush:)
      end
    end
  end
end
