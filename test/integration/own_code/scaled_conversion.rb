# frozen_string_literal: true

require 'openc3/conversions/conversion'

# Multiplies by another item, of this packet or of any. A few values make it misbehave.
class ScaledConversion < OpenC3::Conversion
  def initialize(item)
    super()
    @item = item
  end

  def call(value, packet, buffer)
    Logger.info('waiting to go') if value == 70
    sleep(0.01) while value == 70 && !File.exist?('go')
    buffer.setbyte(0, 7) if value == 71
    System.commands.build_cmd('LAB', 'PAIR') if value == 72
    value * (@item.include?(' ') ? tlm(@item) || 0 : packet.read(@item))
  end
end
