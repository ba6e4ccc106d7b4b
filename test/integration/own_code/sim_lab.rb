# frozen_string_literal: true

require 'openc3'

# Counts in NUMBERED, and is as warm as it was last told to be. With 99 W it sends packets as fast as it can.
class SimLab < OpenC3::SimulatedTarget
  def set_rates = %w[HK NUMBERED].each { |name| set_rate(name, 2) }

  def write(packet)
    @floods = packet.read('WATTS') == 99
    @tlm_packets['HK'].temp = 2 * packet.read('WATTS')
    @tlm_packets['HK'].write('MODE', 'RUN')
  end

  def read(count_100hz, _time)
    pending = get_pending_packets(count_100hz)
    cycle_tlm_item(@tlm_packets['NUMBERED'], 'N', 0.5, 3, 1) unless pending.empty?
    @floods ? pending * 5000 : pending
  end
end
