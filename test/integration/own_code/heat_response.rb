# frozen_string_literal: true

require 'openc3/packets/limits_response'

# Turns the heater off when it is hot. When it is cold it asks for the hazardous bank.
class HeatResponse < OpenC3::LimitsResponse
  def call(packet, item, old_limits_state)
    change = "from #{old_limits_state || 'nothing'} to #{item.limits.state}"
    Logger.info("#{item.name} went #{change} at #{packet.read('TEMP')}")
    cmd('LAB', 'HEAT', 'WATTS' => 0) if item.limits.state == :RED_HIGH
    cmd_no_hazardous_check('LAB HEAT with BANK SPARE') if item.limits.state == :RED_LOW
  end
end
