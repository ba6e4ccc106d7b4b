# frozen_string_literal: true

module OpenC3
  # Plays an instrument, by filling in its packets.
  class SimulatedTarget
    include Api
    attr_accessor :tlm_packets

    def initialize(target_name)
      @tlm_packets = System.telemetry.packets(target_name).transform_values { |packet| packet.dup.fill('ids') }
      @groundgate_rates = {}
      @groundgate_steps = {}
    end

    def set_rates; end
    def write(_packet) = raise(NotImplementedError, "#{self.class} has no method write")
    def read(count_100hz, _time) = get_pending_packets(count_100hz)
    def tick_period_seconds = 0.01
    def tick_increment = 1

    # The packet is due once in so many hundredths of a second.
    def set_rate(packet_name, rate)
      @groundgate_rates[packet_name.upcase] = rate if @tlm_packets.key?(packet_name.upcase)
    end

    def get_pending_packets(count_100hz)
      @groundgate_rates.filter_map { |name, rate| @tlm_packets[name] if rate.positive? && (count_100hz % rate).zero? }
    end

    # Moves the item one step, and turns round at each end.
    def cycle_tlm_item(packet, item_name, low, high, step)
      key = [packet.packet_name, item_name]
      value = packet.read(item_name)
      # An end that the item cannot hold exactly may read back as just beyond itself.
      moves = value.between?(low, high) || @groundgate_steps.key?(key)
      value = (value.clamp(low, high) + (moves ? @groundgate_steps.fetch(key, step) : 0)).clamp(low, high)
      @groundgate_steps[key] = value == low ? step.abs : -step.abs if [low, high].any? { |bound| value == bound }
      packet.write(item_name, value)
    end
  end

  # Runs a simulated target.
  class SimulatedTargetInterface < Interface
    def initialize(sim_target_file)
      super()
      @sim_target_class = Groundgate::Loading.class_named(sim_target_file)
      @pending_packets = []
      @turn = Mutex.new
    end

    def connect
      @sim_target ||= @sim_target_class.new(@target_names[0]).tap(&:set_rates)
      super
      @count_100hz = 0
      @next_tick = now
      @sleeper = Sleeper.new
      @connected = true
    end

    def connected? = @connected || false

    def disconnect
      @connected = false
      @sleeper&.cancel
      @pending_packets = []
      super
    end

    def first_pending_packet = @pending_packets.shift

    def read
      while connected?
        packet = first_pending_packet or next tick
        @read_protocols.each { |protocol| packet = protocol.read_packet(packet) if packet.is_a?(Packet) }
        return nil if packet == :DISCONNECT
        return packet if packet.is_a?(Packet)
      end
    end

    def write_interface(*) = @turn.synchronize { @sim_target.write(Groundgate::Writing.current.packet) }
    def write_raw(*) = raise('a simulated target takes no raw writes')

    private

    def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

    def tick
      return if @sleeper.sleep([@next_tick - now, 0].max)

      # Ticks that were missed, as while the gateway was not reading, are not made up for.
      @next_tick = [@next_tick + @sim_target.tick_period_seconds, now].max
      @pending_packets = @turn.synchronize { @sim_target.read(@count_100hz, Time.now).map(&:dup) }
      @count_100hz += @sim_target.tick_increment
    end
  end
end
